"""The edits made since a session last read all of a file, which a whole-file write may undo."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ropewalk_buffers import Delta, LineSet, Rope, Snapshot

_MOST_HUNKS = 64
_MOST_HUNK_BYTES = 2048


class HunkText(NamedTuple):
    """The lines that a change took out and put in, between the lines above and below it."""

    above: bytes
    removed: bytes
    added: bytes
    below: bytes

    @classmethod
    def all_of(cls, delta: Delta, most: int) -> list[HunkText]:
        """The first hunks of a delta. Of a long one, only the opening lines are kept."""
        old, new, texts = delta.old, delta.new, []
        for a, b, c, d in delta.hunks[:most]:
            above, start, end, below = map(old.line_start, (a - 1, a, b, b + 1))
            added = _opening(new, new.line_start(c), new.line_start(d))
            removed = _opening(old, start, end)
            texts.append(
                cls(_opening(old, above, start), removed, added, _opening(old, end, below))
            )
        return texts


class SinceWholeRead(Struct, frozen=True):
    """Subagents share a session, so a write may come from one that knows only `snapshot`."""

    # The text at the last whole read or, if there was none, at the last whole write.
    snapshot: Snapshot | None = None
    was_read: bool = False
    # The hunks of the session's recent edits, and how many of them are the last edit's.
    hunks: tuple[HunkText, ...] = ()
    last_edit_hunks: int = 0
    # A whole read may take several pages: the snapshot being read, and its lines so far.
    paging: tuple[int, LineSet] | None = None

    def after_read(self, snapshot: Snapshot, rows: Sequence[tuple[int, int]]) -> SinceWholeRead:
        """The record once a read has shown these lines."""
        earlier = self.paging[1] if self.paging and self.paging[0] == snapshot.serial else LineSet()
        if (shown := earlier.plus(rows)).covers(0, snapshot.rope.line_count):
            return SinceWholeRead(snapshot, was_read=True)
        return replace(self, paging=(snapshot.serial, shown))

    def after_edit(self, delta: Delta, after: Snapshot, *, is_overwrite: bool) -> SinceWholeRead:
        """The record once the session's own edit has landed."""
        if is_overwrite and not self.was_read:  # no reader can be holding an older text
            return SinceWholeRead(after)
        latest = HunkText.all_of(delta, _MOST_HUNKS // 4)
        hunks = (*self.hunks, *latest)[-_MOST_HUNKS:]
        return SinceWholeRead(self.snapshot, self.was_read, hunks, len(latest))


def _opening(rope: Rope, start: int, stop: int) -> bytes:
    if stop - start <= _MOST_HUNK_BYTES:
        return rope.slice(start, stop)
    text = rope.slice(start, start + _MOST_HUNK_BYTES)
    return text[: text.rfind(b"\n") + 1]
