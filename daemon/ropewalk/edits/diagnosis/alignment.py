"""Aligns a few quoted lines with the most similar run of a file's lines, by edit distance.

All lines here are folded (see `folding`).
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz.distance.Indel import normalized_similarity
from rapidfuzz.fuzz import partial_ratio_alignment

# Leaving a line out is the commoner slip, so it costs less than even a slight change to one.
_LEFT_OUT = 0.5
_CHANGED = 0.55
_INVENTED = 1.5
_RAGGED = 0.15
_OTHER_CASE = 0.97
_LONGEST_SLID = 200


class Alignment(NamedTuple):
    """A match: its cost, the share of the quote found, and its range in the joined lines."""

    cost: float
    likeness: float
    start: int
    end: int


def align(quoted: Sequence[str], window: Sequence[str], *, ends_line: bool) -> Alignment:
    """The cheapest alignment. A quote may start mid-line, and end mid-line unless `ends_line`."""
    offsets, total = [0, *accumulate(map(len, window))], sum(map(len, quoted))
    # Each cell is (cost, likeness, start, end); a start below 0 means that nothing is paired yet.
    row = [(0.0, 0.0, -1, -1)] * (len(window) + 1)
    lowered = [other.lower() for other in window]
    for index, cased in enumerate(quoted):
        line, weight = cased.lower(), len(cased) / total
        opens, closes = index == 0, index == len(quoted) - 1 and not ends_line
        above, row = row, [(row[0][0] + _INVENTED, 0.0, -1, -1)]
        for column, other in enumerate(lowered):
            alike, low, high = normalized_similarity(line, other), 0, len(other)
            if (opens or closes) and len(other) > len(line):
                part = _part(line, other, opens=opens, closes=closes)
                if part[0] - _RAGGED > alike:
                    alike, low, high = part
            if alike == 1 and cased != window[column][low:high]:
                alike = _OTHER_CASE
            cost, likeness, start, _ = above[column]
            cost += (alike < 1) * (_CHANGED + 0.9 * (1 - alike))
            cost += (high - low < len(other)) * _RAGGED
            start = offsets[column] + low if start < 0 else start
            best = (cost, likeness + alike * weight, start, offsets[column] + high)
            if (cost := above[column + 1][0] + _INVENTED) < best[0]:
                best = (cost, *above[column + 1][1:])
            if (cost := row[-1][0] + _LEFT_OUT) < best[0]:
                best = (cost, *row[-1][1:])
            row.append(best)
    return Alignment(*min(row, key=lambda cell: (cell[0], -cell[1])))


def _part(line: str, other: str, *, opens: bool, closes: bool) -> tuple[float, int, int]:
    """The part of a longer line that the quote's first, last or only line may be."""
    if not (opens and closes):
        low = len(other) - len(line) if opens else 0
        high = low + len(line)
    else:
        # Sliding is cubic in the worst case, so a long line is placed by its two ends.
        head = partial_ratio_alignment(line[:_LONGEST_SLID], other)
        tail = partial_ratio_alignment(line[-_LONGEST_SLID:], other)
        low, high = (head.dest_start, tail.dest_end) if head and tail else (0, 0)
    return normalized_similarity(line, other[low:high]), low, high
