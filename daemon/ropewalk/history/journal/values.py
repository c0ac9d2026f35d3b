"""What goes into the journal and comes out of it."""

from collections.abc import Sequence
from functools import cached_property
from os import fsdecode
from typing import Any, Literal, NamedTuple

from msgspec import msgpack

from ropewalk.edits.plan import HunkId
from ropewalk.history.record import StepRecord
from ropewalk.history.undo import Reversal

State = Literal["pending", "done", "uncertain", "discarded"]

# The `unsaved` column: the step is on disk, only in a buffer, or went with that buffer's text.
SAVED, UNSAVED, LOST = range(3)

STEP_COLUMNS = """operation, position, path, destination, kind, added, removed, serial, unsaved,
    parts, kept, undone, session, agent, time, reverses IS NOT NULL"""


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
    """A step about to be taken, the serial of its result, and whether it goes to a buffer."""

    record: StepRecord
    serial: int
    unsaved: bool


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
        self.serial: int = row[7]
        self.unsaved: bool = row[8] == UNSAVED
        self.parts = range(row[9])
        self.kept = stored_parts(row[10])
        self.undone = stored_parts(row[11])
        self.session: str = row[12]
        self.agent: str = row[13]
        self.time: float = row[14]
        self.is_undo = bool(row[15])
        self._record: bytes = row[16]

    @cached_property
    def record(self) -> StepRecord:
        """What the step did."""
        return msgpack.decode(self._record, type=StepRecord)

    @property
    def is_undone(self) -> bool:
        """Whether all of it was taken back."""
        return len(self.undone) == len(self.parts)

    def hunk_ids(self) -> list[HunkId]:
        """All its parts."""
        return [(self.operation, self.position, part) for part in self.parts]

    def reversal(self, *, unreviewed: bool = False) -> Reversal:
        """The parts that are still in force, or only those of them that were not kept."""
        settled = self.undone | self.kept if unreviewed else self.undone
        parts = [part for part in self.parts if part not in settled]
        return Reversal(self.operation, self.position, self.record, self.serial, parts)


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
