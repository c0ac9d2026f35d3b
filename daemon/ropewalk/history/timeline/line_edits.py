"""The edits that a transition stores for a change of text."""

from collections.abc import Iterator

from rapidfuzz.distance import Indel

from ropewalk.history.timeline.hunk_placement import Disturbance, place_hunks
from ropewalk.history.timeline.transition import LineEdit
from ropewalk_buffers import Delta, narrowed, split_lines

_MOST_PAIRED_LINES = 2000
_COMPARED_BYTES = 500
_LEAST_LIKENESS = 0.5
# A splice that replaces more than this is worth splitting at text that it leaves alone.
_LONG_SPLICE_BYTES = 4096
_ANCHOR_BYTES = 64
_MOST_SPLITS = 8


def line_edits(delta: Delta, disturbance: Disturbance | None = None) -> list[LineEdit]:
    """One edit a hunk, or one a line where the lines were changed one for one."""
    edits = []
    for (a, b, c, d), doubt in place_hunks(delta, disturbance):
        old, new = delta.old.lines(a, b), delta.new.lines(c, d)
        pairs = _paired(old, new) if 1 < b - a == d - c <= _MOST_PAIRED_LINES else []
        edits += [
            LineEdit(row, 1, list(_splices(0, *pair))) for row, pair in enumerate(pairs, a)
        ] or [LineEdit(a, b - a, list(_splices(0, old, new)), doubt)]
    return edits


def _paired(old: bytes, new: bytes) -> list[tuple[bytes, bytes]]:
    """The lines side by side, if each is recognisably a new form of the other."""
    pairs = list(zip(split_lines(old), split_lines(new), strict=True))
    likeness = (
        Indel.normalized_similarity(*(line[:_COMPARED_BYTES].strip() for line in pair))
        for pair in pairs
    )
    if any(old == new for old, new in pairs):  # the diff had its reason not to match those
        return []
    return pairs if all(each >= _LEAST_LIKENESS for each in likeness) else []


def _splices(
    start: int, old: bytes, new: bytes, splits: int = _MOST_SPLITS
) -> Iterator[tuple[int, int, bytes]]:
    """Splices that hold little more than the bytes that changed, even in one huge line."""
    low, high, text = narrowed(0, old, new)
    middle = (low + high) // 2
    if splits and min(high - low, len(text)) > _LONG_SPLICE_BYTES:
        anchor = old[middle : middle + _ANCHOR_BYTES]
        found = text.find(anchor, max(middle - low - abs(high - low - len(text)), 0))
        if found >= 0:
            yield from _splices(start + low, old[low:middle], text[:found], splits - 1)
            yield from _splices(start + middle, old[middle:high], text[found:], splits - 1)
            return
    if high > low or text:
        yield start + low, start + high, text
