"""Sets of line numbers."""

import sys
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence

from ropewalk_buffers.position_map import LineRegion, PositionMap

BEYOND = sys.maxsize // 2


class LineSet:
    """An immutable set of 0-based lines, kept as the sorted ends of half-open ranges."""

    __slots__ = ("_ends",)

    def __init__(self, ends: list[int] | None = None) -> None:
        self._ends = ends or []

    def __bool__(self) -> bool:
        return bool(self._ends)

    def __iter__(self) -> Iterator[tuple[int, int]]:
        return zip(self._ends[::2], self._ends[1::2], strict=True)

    def covers(self, first: int, end: int) -> bool:
        """Whether every line of the range is in the set."""
        index = bisect_right(self._ends, first)
        return first >= end or (index % 2 == 1 and self._ends[index] >= end)

    def meets(self, first: int, end: int) -> bool:
        """Whether any line of the range is in the set."""
        index = bisect_right(self._ends, first)
        return first < end and (index % 2 == 1 or bisect_left(self._ends, end) > index)

    def plus(self, ranges: Iterable[tuple[int, int]]) -> LineSet:
        """The set with the ranges added."""
        return self._set(ranges, inside=True)

    def minus(self, ranges: Iterable[tuple[int, int]]) -> LineSet:
        """The set with the ranges taken out."""
        return self._set(ranges, inside=False) if self._ends else self

    def through(self, hunks: Sequence[LineRegion]) -> LineSet:
        """The lines that the hunks left alone, at their new numbers."""
        if not self._ends:
            return self
        ends: list[int] = []
        for first, end, shift in PositionMap(hunks).unchanged(sys.maxsize):
            low, high = bisect_right(self._ends, first), bisect_left(self._ends, end)
            part = [first] * (low % 2) + self._ends[low:high] + [end] * (high % 2)
            if shift:
                part = [line + shift for line in part]
            if part and ends and ends[-1] == part[0]:
                del ends[-1], part[0]
            ends += part
        return LineSet(ends)

    def _set(self, ranges: Iterable[tuple[int, int]], *, inside: bool) -> LineSet:
        ends = self._ends.copy()
        for first, end in ranges:
            if first < end:
                low, high = bisect_left(ends, first), bisect_right(ends, end)
                ends[low:high] = [first] * (low % 2 != inside) + [end] * (high % 2 != inside)
        return LineSet(ends)
