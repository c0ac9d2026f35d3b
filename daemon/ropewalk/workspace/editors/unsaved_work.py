"""What is known of a buffer's unsaved work: where it started, how it went, and what is kept."""

import time
from collections import deque
from enum import Enum
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ropewalk_buffers import UTF8, Snapshot

# An editor has surely backed a buffer up if it was left alone for this long.
_PAUSE_SECONDS = 5.0
_MOST_FINGERPRINTED_BYTES = 1 << 20


class Certainty(Enum):
    """How well a buffer's base is known."""

    SURE = "sure"
    # It is the file as we first saw it, and history has yet to say whether the buffer is older.
    UNCHECKED = "unchecked"
    # The same, once history has had nothing to say.
    ASSUMED = "assumed"


class Base(NamedTuple):
    """The version of the file that a buffer was loaded from, saved as, or last merged with."""

    # That of the file read as UTF-8, so that it holds in any encoding. It is empty for no file.
    fingerprint: str
    text: Snapshot | None = None
    encoding: str = UTF8
    certainty: Certainty = Certainty.SURE
    # What the bytes show of their encoding, which a fingerprint leaves out; None if unknown.
    signature: str | None = None
    # Whether the buffer got this version by a merge, which the person can undo.
    is_merged: bool = False

    def is_converted_in(self, other: Base) -> bool:
        """Whether another version of the file has another encoding or BOM."""
        return None not in (self.signature, other.signature) and self.signature != other.signature

    def is_same_version(self, other: Base) -> bool:
        """Whether the two stand for the same bytes."""
        return self.fingerprint == other.fingerprint and not self.is_converted_in(other)


class Draft(Struct, frozen=True):
    """What is kept of an unsaved buffer: its base and, once its editor has left, its `Trail`."""

    pid: int
    time: float
    base: tuple[str, bytes | None, str, Certainty, str | None, bool]
    restorable: bool
    text: bytes | None
    fingerprints: list[str]
    has_paused: bool
    # The buffer's own `draft`, if it left before that was merged, and what that merge needs.
    earlier: Draft | None = None
    opened_with: bytes | None = None
    has_saved: bool = False
    # When the buffer opened. A lost window may leave after its successor, so this gives the order.
    opened: float = 0.0

    def after(self, earlier: Draft | None) -> Draft:
        """The same, as the continuation of another."""
        # A save ends the editor's backup, so no text from before it can come back.
        inherited = earlier.fingerprints if earlier and not self.has_saved else ()
        fingerprints = list(dict.fromkeys([*self.fingerprints, *inherited]))
        return replace(self, earlier=earlier, fingerprints=fingerprints)

    @property
    def lacks_backup(self) -> bool:
        """An editor backs a buffer up when its changes pause; without a pause it may have none."""
        is_at_risk = not self.has_paused or bool(self.earlier and self.earlier.lacks_backup)
        return self.restorable and is_at_risk and self.text is not None


class Conflict(NamedTuple):
    """Changes on disk that could not be merged into a `version` of a buffer."""

    base: Snapshot | None
    disk: Base
    version: int
    time: float
    # Such as ", at line 3" or ", as the file is empty now". It may be empty.
    place: str
    # Those that were told.
    sessions: set[str]
    # The buffer's, by which a later save is known.
    last_saved: Base | None


class Trail:
    """The texts that a buffer has had since it was last saved."""

    def __init__(self, before: Trail | None = None) -> None:
        self.recent: deque[Snapshot] = deque(maxlen=16)
        # With auto-save, the next save may be writing one of these by the time we hear of the last.
        self.before_save: tuple[Snapshot, ...] = tuple(before.recent) if before else ()
        # By these, a backup that the editor restores is known for an earlier state of the buffer.
        self.fingerprints: deque[str] = deque(maxlen=50_000)
        self.began = self._changed = time.monotonic()
        self._paused = False
        # Whether the editor's window went silent, so that a pause says nothing of a backup.
        self.is_cut_off = False

    @property
    def has_paused(self) -> bool:
        """Whether the editor has had time to back up one of the texts."""
        is_idle = time.monotonic() - self._changed > _PAUSE_SECONDS
        return not self.is_cut_off and (self._paused or (is_idle and bool(self.recent)))

    def add(self, text: Snapshot, *, is_backed_up: bool = False) -> None:
        """Takes the next unsaved text."""
        self._paused, self._changed = is_backed_up or self.has_paused, time.monotonic()
        if not self.recent:
            self.began = self._changed
        self.recent.append(text)
        if len(text.rope) <= _MOST_FINGERPRINTED_BYTES:
            self.fingerprints.append(text.fingerprint)
