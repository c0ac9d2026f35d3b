"""Maps a call's line numbers from the text that its author saw to the current text."""

from collections.abc import Callable
from functools import cached_property
from itertools import islice

from ropewalk.edits.file_state import FileState
from ropewalk.edits.lines import MOST_LINE_BYTES, describe, rows_of
from ropewalk.edits.refusal import Refusal
from ropewalk.edits.request import Side
from ropewalk.edits.seen.last_seen import LastSeen
from ropewalk.edits.seen.recollection import Recollection
from ropewalk_buffers import BEYOND, Delta, LineSet, Rope, Snapshot, find_lines, occurrences

_SHOWN_WHOLE = 80


class Numbering:
    """Maps 0-based positions in the text that is `meant`, by default the current one.

    A gap is the place between two lines, and has the number of the line after it. The guards do
    nothing here; the subclasses, which know what the session was shown, refuse in them.
    """

    def __init__(self, file: FileState, meant: Snapshot | None = None) -> None:
        self.file = file
        self.meant = meant or file.snapshot

    @cached_property
    def delta(self) -> Delta:
        """The changes from the text that is meant to the current one."""
        return Delta(self.meant, self.file.snapshot)

    def of_listing(self, key: bytes) -> Numbering:
        """The numbering of the text in which a refusal listed these matches; otherwise this one."""
        listed = self.file.knowledge.listings.get(key)
        return Numbering(self.file, listed) if listed else self

    def rows(self, first: int, end: int) -> tuple[int, int]:
        """Where rows that are to be replaced are now."""
        moved = self._carry(first, end)
        return moved, moved + end - first

    def gap(self, gap: int, side: Side) -> int:
        """Where a gap is now. It moves with the line that the call named it by."""
        if gap == 0 and (side == "after" or not self.meant.rope.line_count):
            return 0
        return self._carry(gap - 1, gap) + 1 if side == "after" else self._carry(gap, gap + 1)

    def end(self) -> int:
        """Where the end of the meant text is now, for an edit that appends by number."""
        return self.gap(self.meant.rope.line_count, "after")

    def occurrence(self, needle: bytes, number: int) -> int | None:
        """The current offset of a numbered match; None if it is missing or in doubt."""
        offset = _nth(self.meant.rope, needle, number)
        if offset is None or self.meant is self.file.snapshot:
            return offset
        first, end = rows_of(self.meant.rope, offset, offset + len(needle))
        column = offset - self.meant.rope.line_start(first)
        return self.file.snapshot.rope.line_start(self._carry(first, end)) + column

    def guard(self, first: int, end: int) -> None:
        """Refuses current rows that hold a change that the session was not shown."""

    def guard_edges(self, first: int, end: int, was_same: Callable[[Rope], bool]) -> None:
        """Refuses rows beside an unseen deletion, unless `was_same` finds them unaffected by it."""

    def guard_file(self, *, moving: bool = False) -> None:
        """Refuses to remove or move a file that the session does not know well enough."""

    def _carry(self, first: int, end: int) -> int:
        if self.meant is self.file.snapshot:
            return first
        moved = self.delta.carry(first, end)
        if moved is None:
            raise self._changed(*self.delta.cover(first, end))
        return moved

    def _changed(self, first: int, end: int) -> Refusal:
        was = "may have been" if self.file.knowledge.lost else "was"
        message = f"{self.file.name} {was} changed at or next to this edit since you saw it."
        return self._refusal(
            "unseen_change", f"{message} It now reads:", self._rows_to_show(first, end)
        )

    def _rows_to_show(self, first: int, end: int) -> list[tuple[int, int]]:
        """The lines to show so that a retry over a changed range can land."""
        return [self.file.around(first, end, 3)]

    def _refusal(self, code: str, message: str, rows: list[tuple[int, int]]) -> Refusal:
        return Refusal(code, message, self.file, rows, needs_proof=True)


class SeenNumbering(Numbering):
    """Positions that mean the text of the session's last view or edit."""

    def __init__(self, file: FileState, recollection: Recollection) -> None:
        super().__init__(file, recollection.snapshot)
        self._recollection = recollection

    @property
    def _last_seen(self) -> LastSeen:
        return self._recollection.worked_out()

    @cached_property
    def now(self) -> LastSeen:
        """What the session last saw, renumbered for the current text."""
        return self._last_seen.after_others(self.delta, self.file.snapshot)

    def rows(self, first: int, end: int) -> tuple[int, int]:
        self._check_numbers(first, end)
        moved = super().rows(first, end)
        if self._last_seen.hides_change(first, end):
            raise self._changed(*moved)
        return moved

    def gap(self, gap: int, side: Side) -> int:
        row = gap - 1 if side == "after" else gap
        if row >= 0 and not self._last_seen.fresh.meets(row, row + 1):
            self.rows(row, row + 1)  # the row that names the gap must be as it was shown
        return super().gap(gap, side)

    def end(self) -> int:
        count, last_seen = self.meant.rope.line_count, self._last_seen
        if last_seen.may_have_shrunk and last_seen.renumbered.meets(count, count + 1):
            self._check_numbers(count, count + 1)  # the number may mean a line that has moved up
        return super().end()

    def occurrence(self, needle: bytes, number: int) -> int | None:
        last_seen = self._last_seen
        if last_seen.foreign and (offset := _nth(self.meant.rope, needle, number)) is not None:
            row = self.meant.rope.line_of(offset)
            informed = last_seen.fresh.meets(row, row + 1) and not last_seen.hides_change(
                -1, row + 1
            )
            agree = last_seen.foreign_is_complete and all(
                _keeps_number(delta, needle, number) for delta in last_seen.foreign
            )
            if not informed and not agree:
                return None
        return super().occurrence(needle, number)

    def guard(self, first: int, end: int) -> None:
        if not self.now.hides_change(first, end):
            return
        # A diff may place a change on either of two equal lines, so compare the text itself.
        old, lines = self.meant.rope, self.file.snapshot.rope.lines(first, end)
        rows = [old.line_of(offset) for offset in find_lines(bytes(old), lines, limit=2)]
        if len(rows) != 1 or self._last_seen.hides_change(rows[0], rows[0] + end - first):
            raise self._changed(first, end)

    def guard_edges(self, first: int, end: int, was_same: Callable[[Rope], bool]) -> None:
        if {first, end} & set(self.now.cuts) and not was_same(self.now.foreign[0].old):
            raise self._changed(first, end)

    def guard_file(self, *, moving: bool = False) -> None:
        if not moving and (self.now.unseen or self.now.cuts):
            changed = self.now.unseen.plus(self.file.around(gap, gap, 1) for gap in self.now.cuts)
            raise self._refusal(
                "unseen_change",
                f"{self.file.name} was changed since you saw it, at {describe(changed)}:",
                [self.file.around(*rows) for rows in changed],
            )

    def _rows_to_show(self, first: int, end: int) -> list[tuple[int, int]]:
        if end - first <= _SHOWN_WHOLE:
            return super()._rows_to_show(first, end)
        changed = self.now.unseen.plus((gap - 1, gap + 1) for gap in self.now.cuts)
        inside = changed.minus([(-1, first), (end, BEYOND)]).plus(
            [(first, first + 1), (end - 1, end)]
        )
        return list(LineSet().plus(self.file.around(*rows, 3) for rows in inside))

    def _check_numbers(self, first: int, end: int) -> None:
        last_seen = self._last_seen
        if not (last_seen.is_in_doubt(first) or last_seen.is_in_doubt(end - 1)):
            return
        moved = first, end
        for delta in last_seen.foreign:
            moved = delta.cover(*moved) if len(delta.old) else moved
        shown = LineSet().plus(
            [self.file.around(*rows) for rows in ((first, end), self.delta.cover(*moved))]
        )
        raise self._refusal(
            "stale_position",
            f"Someone else's change renumbered {self.file.name}, so {describe([(first, end)])} "
            "could mean the old place or the new one. The numbers are now:",
            list(shown),
        )


class TagNumbering(Numbering):
    """Positions that mean a tagged snapshot, of which they may name only rows that were shown."""

    def __init__(self, file: FileState, snapshot: Snapshot, seen: LineSet) -> None:
        super().__init__(file, snapshot)
        self._seen = seen

    def rows(self, first: int, end: int) -> tuple[int, int]:
        self._check_seen(first, end, "The address covers")
        return super().rows(first, end)

    def gap(self, gap: int, side: Side) -> int:
        count = self.meant.rope.line_count
        self._check_seen(max(gap - 1, 0), min(gap + 1, count), "The gap is next to")
        return super().gap(gap, side)

    def guard_file(self, *, moving: bool = False) -> None:
        self._check_seen(
            0, self.meant.rope.line_count, "REM and MV need the whole file, and it has"
        )
        if self.delta and not moving:
            raise self._changed(0, self.file.snapshot.rope.line_count)

    def _check_seen(self, first: int, end: int, subject: str) -> None:
        if self._seen.covers(first, end):
            return
        missing, rope = LineSet([first, end]).minus(self._seen), self.meant.rope
        for row in islice((row for rows in missing for row in range(*rows)), 2000):
            if rope.line_start(row + 1) - rope.line_start(row) > MOST_LINE_BYTES:
                raise Refusal(
                    "unseen_rows",
                    f"{subject} line {row + 1}, which is too long to show whole, so a patch "
                    "cannot address it.",
                )
        rows = [(first, end)] if self.delta else list(missing)
        raise self._refusal(
            "unseen_rows",
            f"{subject} {describe(missing)}, which you were not shown under that tag:",
            [self.file.around(*self.delta.cover(*span), 1) for span in rows],
        )


def _nth(rope: Rope, needle: bytes, number: int) -> int | None:
    if number > len(rope):
        return None
    return next(islice(occurrences(bytes(rope), needle), number - 1, None), None)


def _keeps_number(delta: Delta, needle: bytes, number: int) -> bool:
    old, new = _nth(delta.old, needle, number), _nth(delta.new, needle, number)
    if old is None or new is None:
        return False
    row = delta.old.line_of(old)
    return delta.carry(row, row + 1) == delta.new.line_of(new)


def as_seen(file: FileState) -> Numbering:
    """The numbering of the text that the session last saw, or else of the current one."""
    recollection = file.knowledge.recollection
    return SeenNumbering(file, recollection) if recollection else Numbering(file)
