"""Carrying positions from an old text to a new one, in bytes or in lines."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple


class ByteRegion(NamedTuple):
    """A half-open range of an old text's bytes, and the range that replaced it in a new text."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


class LineRegion(NamedTuple):
    """A half-open range of an old text's lines, and the range that replaced it in a new text."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


class PositionMap[Region: (ByteRegion, LineRegion)]:
    """Maps positions through sorted, disjoint regions, in the unit of those regions."""

    __slots__ = ("regions",)

    def __init__(self, regions: Sequence[Region]) -> None:
        self.regions: Sequence[Region] = regions

    def map(self, position: int, *, after: bool = False) -> int:
        """Where a position goes: to the start of text that is put at or over it, or `after` it."""
        index = bisect_right(
            self.regions, (position, after), key=lambda r: (r.old_end, r.old_start == r.old_end)
        )
        if index < len(self.regions) and (inside := self.regions[index]).old_start < position:
            return inside.new_end if after else inside.new_start
        return position + self._shift(index)

    def within(self, start: int, end: int) -> Sequence[Region]:
        """The regions that change part of an old range. An insertion at its edge does not."""
        return self.regions[slice(*self._indexes(start, end))]

    def cover(self, start: int, end: int) -> tuple[int, int]:
        """The new range for an old one, widened over every region that reaches into it."""
        low, high = self._indexes(start, end)
        start, end = start + self._shift(low), end + self._shift(high)
        if low == high:
            return start, end
        return min(start, self.regions[low].new_start), max(end, self.regions[high - 1].new_end)

    def unchanged(self, end: int) -> Iterator[tuple[int, int, int]]:
        """Each old range up to `end` that no region touches, and how far it has moved."""
        start = 0
        for index, region in enumerate(self.regions):
            if start < region.old_start:
                yield start, region.old_start, self._shift(index)
            start = region.old_end
        yield start, end, self._shift(len(self.regions))

    def inverted(self) -> PositionMap[Region]:
        """The map from the new text back to the old one."""
        return PositionMap([type(r)(*r[2:], *r[:2]) for r in self.regions])

    def _indexes(self, start: int, end: int) -> tuple[int, int]:
        low = bisect_right(self.regions, start, key=lambda region: region.old_end)
        return low, max(bisect_left(self.regions, end, key=lambda region: region.old_start), low)

    def _shift(self, regions_before: int) -> int:
        if not regions_before:
            return 0
        region = self.regions[regions_before - 1]
        return region.new_end - region.old_end


def compose(first: list[ByteRegion], second: list[ByteRegion]) -> list[ByteRegion]:
    """The regions in which two changes, one after the other, differ from the first one's base."""
    # Each entry is a range of the middle text, with how much `first` and `second` grew there.
    entries = [(c, d, (d - c) - (b - a), 0) for a, b, c, d in first]
    entries += [(a, b, 0, (d - c) - (b - a)) for a, b, c, d in second]
    entries.sort()
    composed: list[ByteRegion] = []
    earlier = later = 0
    reach = -1
    for start, end, first_growth, second_growth in entries:
        if start > reach:
            old_start, new_start = start - earlier, start + later
        else:
            old_start, _, new_start, _ = composed.pop()
        reach = max(reach, end)
        earlier += first_growth
        later += second_growth
        composed.append(ByteRegion(old_start, reach - earlier, new_start, reach + later))
    return composed
