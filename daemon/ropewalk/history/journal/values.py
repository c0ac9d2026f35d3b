"""What goes into the journal and comes out of it."""

from collections.abc import Sequence
from functools import cached_property
from os import fsdecode, fsencode
from typing import Any, Literal, NamedTuple

from msgspec import msgpack

from ropewalk.edits.plan import HunkId
from ropewalk.history.record import StepRecord

State = Literal["pending", "done", "uncertain", "discarded"]

# The `unsaved` column: the step is on disk, only in a buffer, or went with that buffer's text.
SAVED, UNSAVED, LOST = range(3)

STEP_COLUMNS = """operation, position, path, destination, kind, added, removed, file, unsaved,
    parts, kept, undone, session, number, reverses IS NOT NULL, agent, time"""


class Author(NamedTuple):
    """Who made an operation, and the client's id for the call."""

    call: str
    session: str
    agent: str
    tool: str


class Hold(NamedTuple):
    """An editor's unsaved work in a file, and the fingerprint of the disk that it started from."""

    path: str
    pid: int
    editor: str
    baseline: str


class Entry(NamedTuple):
    """A step about to be taken, and whether it goes to a buffer.

    Its result is version `number` of `file`. It has `parts` that can be kept or undone apart.
    """

    record: StepRecord
    unsaved: bool
    file: int
    number: int
    parts: int


class JournalStep:
    """A row of STEP_COLUMNS and its record: a step, and which of its parts were kept or undone."""

    def __init__(self, row: Sequence[Any]) -> None:
        self.operation: int = row[0]
        self.position: int = row[1]
        self.path = fsdecode(row[2])
        self.destination = fsdecode(row[3]) if row[3] else None
        self.kind: str = row[4]
        self.added: int = row[5]
        self.removed: int = row[6]
        # The timeline that has the step; 0 for a step of format 1 that has none.
        self.file: int = row[7] or 0
        self.unsaved: bool = row[8] == UNSAVED
        self.lost: bool = row[8] == LOST
        self.parts = range(row[9])
        self.kept = stored_parts(row[10])
        self.undone = stored_parts(row[11])
        self.session: str = row[12]
        self.number: int = row[13]
        self.is_undo = bool(row[14])
        self.agent: str = row[15]
        self.time: float = row[16]
        self._record: bytes = row[17]

    @cached_property
    def record(self) -> StepRecord:
        """What the step did. It has hunks only if it is of format 1."""
        return msgpack.decode(self._record, type=StepRecord)

    @property
    def is_undone(self) -> bool:
        """Whether all of it was taken back."""
        return len(self.undone) == len(self.parts)

    def hunk_ids(self) -> list[HunkId]:
        """All its parts."""
        return [(self.operation, self.position, part) for part in self.parts]


class Operation(NamedTuple):
    """One call that changed files. Its steps run from the last to the first."""

    id: int
    time: float
    state: State
    author: Author
    reverses: list[HunkId]
    steps: list[JournalStep]


def stored_parts(stored: bytes | None) -> set[int]:
    """The `kept` or `undone` column."""
    return msgpack.decode(stored, type=set[int]) if stored else set()


def stored_hunks(stored: bytes | None) -> list[HunkId]:
    """The `reverses` column."""
    return msgpack.decode(stored, type=list[HunkId]) if stored else []


def folder_bounds(folder: str) -> tuple[bytes, bytes]:
    """The range of stored paths that lie under a folder."""
    if not (prefix := fsencode(folder).rstrip(b"/")):
        return b"", b"\xff"  # `/` holds every drive
    return prefix + b"/", prefix + b"0"  # the byte after the slash
