"""Correcting a line diff where it takes a copy of some lines for the original.

The shortest diff is often not what happened. Indentation says where blocks begin, and under which
header a line stands, and that tells an original from its copy in most code.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ropewalk_buffers import Delta, LineRegion, PositionMap, Rope, diff_lines

WORD = re.compile(rb"[\w\x80-\xff]")
_HEADER = re.compile(rb"[ \t]*[A-Za-z_@$<\"'\x80-\xff]")
# No block is followed, and no hunk slid, over more lines than this.
_MOST_LINES = 400
# More hunks than this are a program's work on single lines, and are taken as they are.
_MOST_HUNKS = 5000
# Lines are compared by this much of their start, so that a huge one costs no more.
_LINE_BYTES = 2000

# How much a hunk at these old rows would disturb; the least among equal places is taken.
Disturbance = Callable[[int, int], int]


class PlacedHunk(NamedTuple):
    """`doubt` are old rows that could as well be the copy as the original."""

    rows: LineRegion
    doubt: tuple[int, int] | None = None


def place_hunks(delta: Delta, disturbance: Disturbance | None = None) -> list[PlacedHunk]:
    """The delta's hunks, each at its most natural place."""
    if len(delta.hunks) > _MOST_HUNKS:
        return [PlacedHunk(hunk) for hunk in delta.hunks]
    hunks, placed = _keep_lines_under_their_headers(delta), list[PlacedHunk]()
    diffed = PositionMap(delta.diffed)
    for index, hunk in enumerate(hunks):
        low = placed[-1].rows.old_end if placed else 0
        up, down = slide_range(delta, hunk, low, _next_start(delta, hunks, index))
        if not up and not down:
            placed.append(
                PlacedHunk(hunk, _twins_at_edge(delta.old, hunk) if disturbance else None)
            )
            continue
        rope, first, end = _changed_side(delta, hunk)
        is_blank = rope.lines(first, end).isspace()  # then no place is better than another
        costs = {
            shift: 0 if is_blank else sum(boundary_cost(rope, row + shift) for row in (first, end))
            for shift in range(-up, down + 1)
        }
        least = min(costs.values())
        best = [shift for shift, cost in costs.items() if cost == least]
        if 0 in best:  # where the change is known exactly, an equally good place is no rival
            known = diffed.within(hunk.old_start - 1, hunk.old_end + 1) or [hunk]
            low, high = known[0].old_start - hunk.old_start, known[-1].old_end - hunk.old_end
            best = [shift for shift in best if low <= shift <= high or not shift]
        a, b = hunk.old_start, hunk.old_end
        chosen = min(best, key=lambda s: (disturbance(a + s, b + s) if disturbance else 0, abs(s)))
        passed = rope.lines(first + best[0], first + best[-1])
        doubt = (a + best[0], b + best[-1]) if WORD.search(passed) else None
        placed.append(PlacedHunk(LineRegion(*(row + chosen for row in hunk)), doubt))
    return placed


def slide_range(delta: Delta, hunk: LineRegion, low: int, high: int) -> tuple[int, int]:
    """How far up and down an insertion or a deletion gives the same text, between two old rows."""
    if hunk.old_start < hunk.old_end and hunk.new_start < hunk.new_end:
        return 0, 0
    rope, first, end = _changed_side(delta, hunk)

    def alike(row: int, other: int) -> bool:
        return rope.lines(row, row + 1) == rope.lines(other, other + 1)

    up = down = 0
    while up < min(hunk.old_start - low, _MOST_LINES) and alike(first - up - 1, end - up - 1):
        up += 1
    while down < min(high - hunk.old_end, _MOST_LINES) and alike(first + down, end + down):
        down += 1
    return up, down


def _twins_at_edge(old: Rope, hunk: LineRegion) -> tuple[int, int] | None:
    """Rows of which a replacement removes one half, while the equal other half stays beside it."""
    a, b, c, d = hunk
    lost = b - a - (d - c)
    for size in (lost, 1) if c < d and lost > 0 else ():
        for edge in (a, b) if a >= size else (b,):
            text = old.lines(edge - size, edge)
            if text.strip() and text == old.lines(edge, edge + size):
                return edge - size, edge + size
    return None


def _next_start(delta: Delta, hunks: list[LineRegion], index: int) -> int:
    return hunks[index + 1].old_start if index + 1 < len(hunks) else delta.old.line_count


def _changed_side(delta: Delta, hunk: LineRegion) -> tuple[Rope, int, int]:
    if hunk.old_start == hunk.old_end:
        return delta.new, hunk.new_start, hunk.new_end
    return delta.old, hunk.old_start, hunk.old_end


def _filled_lines(rope: Rope, first: int, end: int) -> Iterator[tuple[int, int, bytes]]:
    """The row, indentation and start of each line that is not blank."""
    for row in range(first, min(end, rope.line_count, first + _MOST_LINES)):
        start = rope.line_start(row)
        line = rope.slice(start, min(rope.line_start(row + 1), start + _LINE_BYTES))
        if line.strip():
            yield row, len(line) - len(line.lstrip()), line


def boundary_cost(rope: Rope, row: int) -> int:
    """How unlike the edge of a block the gap above a row is."""
    below = next(_filled_lines(rope, row, rope.line_count), None)
    if not row or not below:
        return 0
    beside_blank = below[0] > row or not rope.lines(row - 1, row).strip()
    return 4 * below[1] + 2 * (below[2].lstrip()[:1] in b")]}") + (not beside_blank)


def _keep_lines_under_their_headers(delta: Delta) -> list[LineRegion]:
    """The hunks, redone wherever unchanged lines would end up in another block than their own."""
    hunks, result = delta.hunks, list[LineRegion]()
    index, added = 0, _AddedLines(delta)
    while index < len(hunks):
        a, b, c, d = hunk = hunks[index]
        index += 1
        if not (taken_over := _takeover(delta, hunk, added)):
            result.append(hunk)
            continue
        depth, split, header = taken_over
        ends = (row for row, own, _ in _filled_lines(delta.old, b, b + _MOST_LINES) if own <= depth)
        end = next(ends, min(delta.old.line_count, b + _MOST_LINES))
        while index < len(hunks) and hunks[index].old_start < end + (header is not None):
            b, d, end = hunks[index].old_end, hunks[index].new_end, max(end, hunks[index].old_end)
            index += 1
        new_end = end + d - b
        if header is None:
            result += _diffed(delta, LineRegion(a, end, c, split))
            result.append(LineRegion(end, end, split, new_end))
            continue
        text = delta.old.lines(header, header + 1)
        rows = [row for row, _, line in _filled_lines(delta.new, c, new_end) if line == text]
        if rows:
            result += _diffed(delta, LineRegion(a, header, c, rows[0]))
            result += _diffed(delta, LineRegion(header, end, rows[0], new_end))
        else:
            result.append(LineRegion(a, end, c, new_end))
    return result


def _diffed(delta: Delta, rows: LineRegion) -> list[LineRegion]:
    a, b, c, d = rows
    found = diff_lines(delta.old.lines(a, b), delta.new.lines(c, d))
    return [LineRegion(a + e, a + f, c + g, c + h) for e, f, g, h in found]


class _Takeover(NamedTuple):
    """Unchanged lines have come under another header, at `depth`, while their own lives on.

    Either their own block now ends at the new row `split`, or the old row `header` went elsewhere.
    """

    depth: int
    split: int = 0
    header: int | None = None


class _AddedLines:
    """The lines that a delta adds, gathered when first asked for."""

    def __init__(self, delta: Delta) -> None:
        self._delta = delta
        self._lines: set[bytes] | None = None

    def __contains__(self, line: bytes) -> bool:
        if self._lines is None:
            texts = (self._delta.new.lines(*hunk[2:]) for hunk in self._delta.hunks)
            self._lines = {each for text in texts for each in text.splitlines(keepends=True)}
        return line in self._lines


def _takeover(delta: Delta, hunk: LineRegion, added: _AddedLines) -> _Takeover | None:
    a, b, c, d = hunk
    if len(delta.hunks) == 1 and d - c < 2:
        return None
    below = next(_filled_lines(delta.old, b, b + 3), None)
    if not below or not below[1]:
        return None
    lost = [each for each in _filled_lines(delta.old, a, b) if each[1] < below[1]]
    if lost:
        row, depth, header = lost[-1]
        elsewhere = len(delta.hunks) > 1 and header not in delta.new.lines(c, d)
        moved = elsewhere and _HEADER.match(header) and header in added
        is_unique = moved and bytes(delta.old).count(header) == 1
        return _Takeover(depth, header=row) if is_unique else None
    lines = list(_filled_lines(delta.new, c, d))
    depth = min((own for _, own, line in lines if _HEADER.match(line)), default=below[1])
    if depth >= below[1] or lines[0][1] <= depth:
        return None
    # An inserted block may start and end in mid-block only because the diff slid it.
    if a == b and (reach := slide_range(delta, hunk, 0, delta.old.line_count)) != (0, 0):
        for shift in range(-reach[0], reach[1] + 1):
            top = next(_filled_lines(delta.new, c + shift, d + shift), None)
            if top and top[1] <= depth:
                return None
    return _Takeover(depth, next(row for row, own, _ in lines if own <= depth))
