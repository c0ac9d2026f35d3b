"""The transition for a known change of text, and the edits that it stores."""

from collections.abc import Collection, Iterator

from rapidfuzz.distance import Indel

from ropewalk.history.timeline.hunk_placement import WORD, Disturbance, PlacedHunk, place_hunks
from ropewalk.history.timeline.transition import (
    Attributes,
    LineEdit,
    Transition,
    Version,
    compressed,
)
from ropewalk.history.timeline.weave import TrackedEdit, ids_of
from ropewalk_buffers import BINARY, Delta, LineRegion, narrowed, split_lines

_MOST_PAIRED_LINES = 2000
_MOST_LINE_PAIRS = 2500
_MOST_SPELLED_BYTES = 1 << 16
_COMPARED_BYTES = 500
_LEAST_LIKENESS = 0.5
# A splice that replaces more than this is worth splitting at text that it leaves alone.
_LONG_SPLICE_BYTES = 4096
_ANCHOR_BYTES = 64
_MOST_SPLITS = 8


def transition_between(
    before: Attributes,
    after: Version,
    delta: Delta | None = None,
    flips: Collection[TrackedEdit] = (),
    disturbance: Disturbance | None = None,
) -> Transition:
    """The transition that follows `flips`, which give `before`, with new edits for `delta`."""
    attributes, snapshot = after
    edits: list[LineEdit] = []
    if delta and before.exists and attributes.exists:
        if BINARY in (before.encoding, attributes.encoding):  # no part of it stands by itself
            edits = [LineEdit(0, delta.old.line_count, [(0, len(delta.old), bytes(delta.new))])]
        else:
            edits = line_edits(delta, disturbance)
    copy = compressed(snapshot.rope) if attributes.exists and not before.exists else None
    return Transition(attributes, snapshot.fingerprint, edits, ids_of(flips), copy)


def line_edits(delta: Delta, disturbance: Disturbance | None = None) -> list[LineEdit]:
    """One edit a hunk, or one a line where the lines were changed one for one."""
    edits = []
    for (a, b, c, d), doubt in _hunks(delta, disturbance):
        old, new = delta.old.lines(a, b), delta.new.lines(c, d)
        pairs = _paired(old, new) if 1 < b - a == d - c <= _MOST_PAIRED_LINES else []
        edits += [
            LineEdit(row, 1, list(_splices(0, *pair))) for row, pair in enumerate(pairs, a)
        ] or [LineEdit(a, b - a, list(_splices(0, old, new)), doubt)]
    return edits


def _hunks(delta: Delta, disturbance: Disturbance | None) -> Iterator[PlacedHunk]:
    for hunk in place_hunks(delta, disturbance):
        a, b, c, d = hunk.rows
        can_cut = not hunk.doubt and 1 < (b - a) * (d - c) <= _MOST_LINE_PAIRS
        if can_cut and disturbance and disturbance(a, b):
            yield from map(PlacedHunk, _cut_at_reformatted_lines(delta, hunk.rows))
        else:
            yield hunk


def _cut_at_reformatted_lines(delta: Delta, hunk: LineRegion) -> Iterator[LineRegion]:
    """A line whose words all stayed is cut out, so that the lines beside it are not its owner's."""
    a, b, c, d = hunk
    old, new = delta.old.lines(a, b), delta.new.lines(c, d)
    if len(old) + len(new) > _MOST_SPELLED_BYTES:
        yield hunk
        return
    words = [b"".join(WORD.findall(line)) for line in split_lines(new)]
    for row, line in enumerate(split_lines(old), a):
        if rows := _rows_that_spell(b"".join(WORD.findall(line)), words, c - hunk.new_start):
            first, end = (hunk.new_start + each for each in rows)
            if delta.new.lines(first, end) != line:  # else the diff had its reason not to match it
                yield from [LineRegion(a, row, c, first)] if (a, c) != (row, first) else []
                yield LineRegion(row, row + 1, first, end)
                a, c = row + 1, end
    yield from [LineRegion(a, b, c, d)] if (a, c) != (b, d) else []


def _rows_that_spell(wanted: bytes, words: list[bytes], start: int) -> tuple[int, int] | None:
    """The first rows from `start` on that have just these words, with any brackets after them."""
    for first in range(start, len(words) if wanted else 0):
        end, spelled = first + 1, words[first]
        while spelled and spelled != wanted and wanted.startswith(spelled) and end < len(words):
            spelled, end = spelled + words[end], end + 1
        if spelled == wanted:
            while first + 1 < end < len(words) and not words[end]:
                end += 1
            return first, end
    return None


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
