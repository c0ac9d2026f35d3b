"""The text of a file as a session last saw it, and what others have changed since."""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from ropewalk_buffers import BEYOND, Delta, LineRegion, LineSet, Snapshot

_NO_LINES = LineSet()
_DELTAS_KEPT = 4


class LastSeen(Struct, frozen=True):
    """The text of a session's last view or edit, and the state of each of its lines.

    All line numbers are 0-based and refer to `snapshot`.
    """

    snapshot: Snapshot
    # Shown to the session or written by it, and not changed since.
    seen: LineSet = _NO_LINES
    # Shown since the last change by someone else.
    fresh: LineSet = _NO_LINES
    # Changed by someone else and not shown since.
    unseen: LineSet = _NO_LINES
    # The gaps between lines where someone else deleted some, not shown since.
    cuts: tuple[int, ...] = ()
    # Changed by someone else, and neither shown nor mentioned since.
    untold: LineSet = _NO_LINES
    # Line numbers that name another line since someone else's change, not shown since.
    renumbered: LineSet = _NO_LINES
    # Others' latest changes, kept until the session has seen all their effects.
    foreign: tuple[Delta, ...] = ()
    # False once older ones have been dropped from `foreign`.
    foreign_is_complete: bool = True
    # Whether the session may hold numbers from when the file had more lines.
    may_have_shrunk: bool = False

    def after_others(self, delta: Delta, snapshot: Snapshot) -> LastSeen:
        """The state after someone else's `delta`, which led to `snapshot`."""
        if not delta:
            return replace(self, snapshot=snapshot)
        hunks = delta.hunks
        return LastSeen(
            snapshot,
            seen=self.seen.through(hunks),
            unseen=self.unseen.through(hunks).plus(hunk[2:] for hunk in hunks),
            cuts=(*self._cuts_through(delta), *(c for _, _, c, d in hunks if c == d)),
            untold=self.untold.through(hunks).plus(_touched(hunks)),
            renumbered=self.renumbered.plus(_shifted(hunks)),
            foreign=(*self.foreign[1 - _DELTAS_KEPT :], delta),
            foreign_is_complete=self.foreign_is_complete and len(self.foreign) < _DELTAS_KEPT,
            may_have_shrunk=self.may_have_shrunk or delta.old.line_count > delta.new.line_count,
        )

    def after_own(self, delta: Delta, snapshot: Snapshot) -> LastSeen:
        """The state after the session's own `delta`, which led to `snapshot`."""
        hunks = delta.hunks
        seen = self.seen.through(hunks).plus([h[2:] for h in hunks if self.seen.covers(*h[:2])])
        if not self.foreign:
            return LastSeen(snapshot, seen)
        still_unseen = [hunk[2:] for hunk in hunks if self.unseen.meets(*hunk[:2])]
        return replace(
            self,
            snapshot=snapshot,
            seen=seen,
            fresh=self.fresh.through(hunks),
            unseen=self.unseen.through(hunks).plus(still_unseen),
            cuts=tuple(self._cuts_through(delta)),
            untold=self.untold.through(hunks),
            renumbered=self.renumbered.through(hunks),
        )

    def shown(
        self, rows: Sequence[tuple[int, int]], numbered: Sequence[tuple[int, int]] = ()
    ) -> LastSeen:
        """The state after `rows` were shown whole, and only the numbers of `numbered`."""
        seen = self.seen.plus(rows)
        if not self.foreign:
            return LastSeen(self.snapshot, seen)
        both, count = [*rows, *numbered], self.snapshot.rope.line_count
        fresh, unseen = self.fresh.plus(both), self.unseen.minus(rows)
        if fresh.covers(0, count) and not unseen:
            return LastSeen(self.snapshot, seen)
        beside = [(gap, max(gap - 1, 0), min(gap + 1, count)) for gap in self.cuts]
        return replace(
            self,
            seen=seen,
            fresh=fresh,
            unseen=unseen,
            cuts=tuple(g for g, *two in beside if not (fresh.covers(*two) and seen.covers(*two))),
            untold=self.untold.minus(rows),
            renumbered=self.renumbered.minus(both),
        )

    def hides_change(self, first: int, end: int) -> bool:
        """Whether the rows hold a change by someone else that was not shown."""
        return self.unseen.meets(first, end) or any(first < gap < end for gap in self.cuts)

    def is_in_doubt(self, row: int) -> bool:
        """Whether a number names one line now and named another in an earlier view."""
        if not self.foreign or self.fresh.meets(row, row + 1):
            return False
        if self.renumbered.meets(row, row + 1):
            return True
        # Among repeated lines, a diff may keep a number without proving it is the same line.
        last = self.foreign[-1]
        return (
            last.new.newlines == self.snapshot.rope.newlines
            and not self.unseen.meets(row, row + 1)
            and last.carry(row, row + 1) != row
        )

    def _cuts_through(self, delta: Delta) -> Iterator[int]:
        return (delta.cover(gap, gap)[0] for gap in self.cuts)


def _touched(hunks: Sequence[LineRegion]) -> Iterator[tuple[int, int]]:
    """The new rows, and for lines that were taken out the row above them."""
    return ((c, d) if c < d else (max(c - 1, 0), max(c, 1)) for _, _, c, d in hunks)


def _shifted(hunks: Sequence[LineRegion]) -> Iterator[tuple[int, int]]:
    """The numbers that name one line before the hunks and another after them."""
    for index, (a, b, c, d) in enumerate(hunks):
        if b != d:
            until = max(hunks[index + 1][1::2]) if index + 1 < len(hunks) else BEYOND
            yield min(a, c), until
