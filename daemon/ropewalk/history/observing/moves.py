"""Finding the blocks of lines that a diff shows as removed at one place and added at another."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from heapq import nsmallest
from itertools import islice
from typing import NamedTuple

from ropewalk.history.timeline.hunk_placement import WORD, boundary_cost, place_hunks
from ropewalk_buffers import (
    Delta,
    LineRegion,
    LineSet,
    PositionMap,
    Snapshot,
    diff_lines,
    similarity,
    split_lines,
)

# With fewer lines in common than this share, what appears is not the file or block that went.
LEAST_SIMILARITY = 0.5
# Each block that is followed costs a diff of the file.
MOST_MOVED_BLOCKS = 20


class MovedBlock(NamedTuple):
    """The old rows from `first` up to `end` now stand before the old `row`."""

    first: int
    end: int
    row: int


def moved_blocks(
    delta: Delta, matters: Callable[[LineRegion], bool], *, only_sure: bool = True
) -> Iterator[MovedBlock]:
    """The blocks that were moved, perhaps with small changes, among those whose rows matter.

    A block whose place was taken by new lines may be a copy, and is left out with `only_sure`.
    """
    if len(delta.hunks) < 2 or not any(map(matters, delta.hunks)):
        return
    texts = _Texts(delta)
    for block in islice(filter(matters, texts.crossing_blocks()), MOST_MOVED_BLOCKS):
        if (row := texts.destination(block, only_sure=only_sure)) is not None:
            yield MovedBlock(block.old_start, block.old_end, row)


def rearranged(old: Snapshot, new: Snapshot, *, only_sure: bool = True) -> Snapshot:
    """The old text with its blocks in the order of the new one; itself if none has moved."""
    for _ in range(MOST_MOVED_BLOCKS):
        blocks = moved_blocks(Delta(old, new), lambda _: True, only_sure=only_sure)
        if not (block := next(blocks, None)):
            break
        low, middle, high = sorted(map(old.rope.line_start, block))
        swapped = old.rope.slice(middle, high) + old.rope.slice(low, middle)
        old = Snapshot(old.rope.replace(low, high, swapped))
    return old


class _Texts:
    """A block is known by its landmarks: lines that each of the texts has exactly once."""

    def __init__(self, delta: Delta) -> None:
        self._delta = delta
        old, new = self._old, self._new = [split_lines(bytes(t)) for t in (delta.old, delta.new)]
        counts, new_counts = Counter(old), Counter(new)
        self._gained = {line for line in new_counts - counts if WORD.search(line)}
        self._multiplied = self._gained & counts.keys()
        unique = (each for each in enumerate(new) if counts[each[1]] == new_counts[each[1]] == 1)
        places = {line: row for row, line in unique if WORD.search(line)}
        self._landmarks = {row: places[line] for row, line in enumerate(old) if line in places}
        self._new_landmarks = set(self._landmarks.values())

    @cached_property
    def _groups(self) -> list[list[int]]:
        """The old rows of the landmarks, in runs that follow each other in the new text too."""
        ranks = {row: rank for rank, row in enumerate(sorted(self._new_landmarks))}
        groups: list[list[int]] = []
        for row, new_row in self._landmarks.items():
            if groups and ranks[new_row] == ranks[self._landmarks[groups[-1][-1]]] + 1:
                groups[-1].append(row)
            else:
                groups.append([row])
        return groups

    def crossing_blocks(self) -> Iterator[LineRegion]:
        """The blocks with a landmark that the diff removes."""
        if len(self._groups) > 1:
            removed = LineSet().plus(placed.rows[:2] for placed in place_hunks(self._delta))
            for rows in self._groups:
                if 2 * sum(removed.meets(row, row + 1) for row in rows) > len(rows):
                    yield self._block(rows[0], rows[-1])

    def destination(self, block: LineRegion, *, only_sure: bool) -> int | None:
        """The old row that a block went to; None if it does not count as moved."""
        a, b, c, d = block
        old, new = self._old, self._new
        ends_lines = old[b - 1].endswith(b"\n")
        if not ends_lines or similarity(b"".join(old[a:b]), b"".join(new[c:d])) < LEAST_SIMILARITY:
            return None
        if self._is_part_of_copy(block):
            return None
        hunks = diff_lines(b"".join(old[:a] + old[b:]), b"".join(new[:c] + new[d:]))
        for first, end, low, high in hunks if only_sure else ():
            if first <= a <= end:
                fresh = self._unmoved({row + (d - c) * (row >= c) for row in range(low, high)})
                if len(fresh) > end - first and not self._gained.isdisjoint(fresh):
                    return None
        row = PositionMap(hunks).inverted().map(c)
        # Among other moves the diff may match blank lines, and so lead into a block or nowhere.
        rows = [row + (b - a) * (row > a), *self._old_start_of_block_at(d)]
        last = len(old) - (not old[-1].endswith(b"\n"))
        usable = [row for row in rows if not a <= row <= b and row <= last]
        return min(usable, key=partial(boundary_cost, self._delta.old), default=None)

    def _old_start_of_block_at(self, new_row: int) -> list[int]:
        """Where the block began that now begins at a row, if one does."""
        later = [group for group in self._groups if self._landmarks[group[0]] >= new_row]
        nearest = nsmallest(1, later, key=lambda group: self._landmarks[group[0]])
        blocks = (self._block(group[0], group[-1]) for group in nearest)
        return [block.old_start for block in blocks if block.new_start == new_row]

    def _unmoved(self, rows: set[int]) -> list[bytes]:
        """The lines at some new rows, without the blocks that came there from elsewhere."""
        arrived = [
            self._block(group[0], group[-1])[2:]
            for group in self._groups
            if 2 * sum(self._landmarks[row] in rows for row in group) > len(group)
        ]
        moved = LineSet().plus(arrived)
        return [self._new[row] for row in rows if not moved.meets(row, row + 1)]

    def _is_part_of_copy(self, block: LineRegion) -> bool:
        """A line is a landmark also if it was copied with others, and its original then changed."""
        (a, b, c, d), old = block, self._old
        header, *body = [row for row in range(a, b) if old[row].strip()]
        if header in self._landmarks and body and depth(old[body[0]]) > depth(old[header]):
            return False
        lines = set(old[max(a - 1, 0) : b + 1]) & set(self._new[max(c - 1, 0) : d + 1])
        return not lines.isdisjoint(self._multiplied)

    def _block(self, first: int, last: int) -> LineRegion:
        """The rows from one landmark to another, widened to the most natural edges."""
        old, new, rope = self._old, self._new, self._delta.old
        a, c = first, self._landmarks[first]
        starts = [(a, c)]
        while a and c and old[a - 1] == new[c - 1]:
            a, c = a - 1, c - 1
            starts.append((a, c))
        a, c = min(starts, key=lambda rows: boundary_cost(rope, rows[0]))
        least = min(map(depth, old[a : last + 1]))
        b, d = last, self._landmarks[last]
        ends = list[tuple[int, int]]()
        while not ends or (b < len(old) and old[b : b + 1] == new[d : d + 1]):
            b, d = b + 1, d + 1
            while b < len(old) and b not in self._landmarks and depth(old[b]) > least:
                b += 1
            while d < len(new) and d not in self._new_landmarks and depth(new[d]) > least:
                d += 1
            ends.append((b, d))
        b, d = min(ends, key=lambda rows: boundary_cost(rope, rows[0]))
        return LineRegion(a, b, c, d)


def depth(line: bytes) -> float:
    """A line's indentation. A blank line is inside any block."""
    return len(line) - len(line.lstrip()) if line.strip() else float("inf")
