"""How the lines of one snapshot became the lines of another."""

from collections.abc import Callable
from itertools import accumulate

from ropewalk_buffers.change import Change, narrowed
from ropewalk_buffers.line_diff import diff_lines, split_lines
from ropewalk_buffers.position_map import ByteRegion, LineRegion, PositionMap
from ropewalk_buffers.repeats import is_certain_match
from ropewalk_buffers.rope import Rope
from ropewalk_buffers.snapshot import Snapshot

# A longer hunk is replaced whole: nobody's cursor is worth a splice for each of its lines.
_MOST_PAIRED_LINES = 10_000
# Looking up a hunk's rows in a rope costs about as much as listing this many lines.
_LINES_PER_HUNK = 50


class Delta:
    """Exact where the new snapshot remembers its changes, and found by diffing where it does not.

    `hunks` are the line ranges that differ, 0-based and half-open. `diffed` are the wider ranges
    in which a diff found them; outside those, every line is certainly the same line.
    """

    __slots__ = ("diffed", "hunks", "new", "old")

    def __init__(self, old: Snapshot, new: Snapshot) -> None:
        self.old = old.rope
        self.new = new.rope
        regions = new.regions_since(old)
        if regions is None:
            regions = [ByteRegion(0, len(self.old), 0, len(self.new))]
        self.diffed: list[LineRegion] = []
        self.hunks: list[LineRegion] = []
        for lines in _whole_lines(regions, self.old, self.new):
            a, b, c, d = lines
            if found := diff_lines(self.old.lines(a, b), self.new.lines(c, d)):
                self.diffed.append(lines)
                self.hunks += [LineRegion(a + e, a + f, c + g, c + h) for e, f, g, h in found]

    def __bool__(self) -> bool:
        return bool(self.hunks)

    def carry(self, first: int, end: int) -> int | None:
        """Where old lines now start; None if they changed, or repeats leave the place in doubt."""
        positions = PositionMap(self.hunks)
        if positions.within(first, end):
            return None
        moved = positions.map(first, after=True)
        for a, b, c, d in self.diffed:
            if a <= first < end <= b:
                old, new = self.old.line_start(a), self.new.line_start(c)
                certain = is_certain_match(
                    self.old.lines(a, b),
                    self.old.line_start(first) - old,
                    self.new.lines(c, d),
                    self.new.line_start(moved) - new,
                    self.old.line_start(end) - self.old.line_start(first),
                )
                return moved if certain else None
        return moved

    def cover(self, first: int, end: int) -> tuple[int, int]:
        """The new lines that stand for old ones, widened over any change that reaches into them."""
        return PositionMap(self.hunks).cover(first, end)

    def minimal_change(self) -> Change:
        """The change from old to new that touches the fewest characters, in hunks of usual size."""
        splices = []
        old_at, new_at = (_line_starts(rope, len(self.hunks)) for rope in (self.old, self.new))
        for a, b, c, d in self.hunks:
            start = old_at(a)
            old, new = self.old.slice(start, old_at(b)), self.new.slice(new_at(c), new_at(d))
            paired = 1 < b - a == d - c <= _MOST_PAIRED_LINES
            for before, after in (
                zip(split_lines(old), split_lines(new), strict=True) if paired else [(old, new)]
            ):
                if before != after:
                    splices.append(narrowed(start, before, after))
                start += len(before)
        return Change(splices)


def _line_starts(rope: Rope, hunks: int) -> Callable[[int], int]:
    """The quicker way to find where so many hunks start and end."""
    if hunks < _LINES_PER_HUNK or hunks * _LINES_PER_HUNK < rope.newlines:
        return rope.line_start
    starts = list(accumulate(map(len, split_lines(bytes(rope))), initial=0))
    return lambda row: starts[min(row, len(starts) - 1)]


def _whole_lines(regions: list[ByteRegion], old: Rope, new: Rope) -> list[LineRegion]:
    """Byte regions as line regions, merged where they share a line."""
    merged: list[LineRegion] = []
    for a, b, c, d in regions:
        ends_between_lines = {old.slice(b - 1, b), new.slice(d - 1, d)} <= {b"", b"\n"}
        extra = 0 if ends_between_lines else 1
        first, new_first = old.line_of(a), new.line_of(c)
        if merged and (first < merged[-1].old_end or new_first < merged[-1].new_end):
            first, _, new_first, _ = merged.pop()
        merged.append(LineRegion(first, old.line_of(b) + extra, new_first, new.line_of(d) + extra))
    return merged
