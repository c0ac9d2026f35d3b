"""The text in a file that is most like a quoted one, found with a fixed amount of work."""

from collections.abc import Iterator
from typing import NamedTuple

from rapidfuzz.distance import Indel

from ropewalk.edits.diagnosis.alignment import align
from ropewalk.edits.diagnosis.folding import as_bytes, as_text, fold, reach
from ropewalk.edits.diagnosis.probing import likely_starts
from ropewalk.edits.diagnosis.scanning import Span, on_characters
from ropewalk_buffers import Rope

_LEAST_LIKENESS = 0.62
# A longer text is placed by its two ends.
_ALIGNED_LINES = 14
_ALIGNED_CHARACTERS = 1500
# Budgets: bytes folded in looking for an equal text, and pairs of lines compared after that.
_FOLDED = 200_000
_COMPARED = 3500
_MOST_EQUAL = 60
_SLACK = 300


class Near(NamedTuple):
    """The place most like a quote. `likeness` is 1 if they are equal once folded.

    `rivals` are the offsets of other places that are just as near.
    """

    span: Span
    likeness: float
    rivals: tuple[int, ...] = ()


class _Candidate(NamedTuple):
    cost: float
    likeness: float
    span: Span


def nearest(
    rope: Rope, text: str, *, within: Span | None = None, row: int | None = None
) -> Near | None:
    """The place most like `text`, if any is. Among equals, the one closest to `row` wins."""
    folded_text, size = fold(text), len(as_bytes(text))
    if not folded_text:
        return None
    within = within or Span(0, len(rope))
    starts = likely_starts(rope, text, within)
    if row is not None and within.start <= rope.line_start(row) < within.end:
        starts.insert(0, rope.line_start(row))
    slack = _SLACK + size
    windows = [
        on_characters(rope, max(at - slack, within.start), min(at + size + slack, within.end))
        for at in starts[: _FOLDED // (size + 2 * slack) + 1]
    ]
    found = _equal_once_folded(rope, text, folded_text, windows)
    if not found:
        is_short = len(_lines(text)) <= _ALIGNED_LINES and len(text) <= _ALIGNED_CHARACTERS
        found = list((_aligned if is_short else _by_ends)(rope, text, windows))
    return _best(rope, text, [each for each in found if each.likeness >= _LEAST_LIKENESS], row)


def _best(rope: Rope, text: str, found: list[_Candidate], row: int | None) -> Near | None:
    if not found:
        return None
    least = min(each.cost for each in found)
    tied = {each.span: each for each in found if each.cost <= least + 1e-9}

    def rank(span: Span) -> tuple[bool, int, int, int]:
        away = 0 if row is None else abs(rope.line_of(span.start) - row)
        there = as_text(rope.slice(*span))
        distance = min(
            Indel.distance(text.expandtabs(width), there.expandtabs(width), score_cutoff=200)
            for width in ((2, 4, 8) if "\t" in text + there else (4,))
        )
        return away > 0, _raggedness(rope, span), distance, away

    ranks = {span: rank(span) for span in tied}
    first, *others = sorted(tied, key=ranks.__getitem__)
    rivals = sorted(span.start for span in others if ranks[span][:2] == ranks[first][:2])
    return Near(first, tied[first].likeness, tuple(rivals))


def _raggedness(rope: Rope, span: Span) -> int:
    """How many of the span's two ends have more text beside them on their line."""
    before = rope.slice(span.start - 200, span.start + 1).rpartition(b"\n")[2][:-1]
    after = rope.slice(span.end - 1, span.end + 200).partition(b"\n")[0][1:]
    return bool(before.strip()) + bool(after.strip())


def _equal_once_folded(
    rope: Rope, text: str, folded_text: str, windows: list[Span]
) -> list[_Candidate]:
    """The places that equal the quote once both are folded."""
    found: dict[Span, _Candidate] = {}
    for window in windows:
        there = as_text(rope.slice(*window))
        folded, index = fold(there), -1
        while len(found) < _MOST_EQUAL and (index := folded.find(folded_text, index + 1)) >= 0:
            span = _span(text, window, there, index, index + len(folded_text))
            found[span] = _Candidate(0, 1, span)
            index += len(folded_text) // 2
    return list(found.values())


def _aligned(rope: Rope, text: str, windows: list[Span]) -> Iterator[_Candidate]:
    quoted, budget = _lines(text), _COMPARED
    for window in windows:
        there = as_text(rope.slice(*window))
        lines = _lines(there)
        cost, likeness, start, end = align(quoted, lines, ends_line=text.endswith("\n"))
        if 0 <= start < end:
            yield _Candidate(cost, min(likeness, 0.999), _span(text, window, there, start, end))
        if (budget := budget - len(lines) * (len(quoted) + 3) - len(there) // 20) < 0:
            return


def _by_ends(rope: Rope, text: str, windows: list[Span]) -> Iterator[_Candidate]:
    lines, count, size = text.split("\n"), _ALIGNED_LINES // 2, _ALIGNED_CHARACTERS // 3
    filled = [index for index, line in enumerate(lines) if line.strip()]
    head = "\n".join(lines[: filled[:count][-1] + 1])[:size]
    tail = "\n".join(lines[filled[-count:][0] :])[-size:]
    quoted, tried = _lines(text), set[int]()
    for window in windows[:2]:
        middle, half = (window.start + window.end) // 2, len(text) // 2
        if any(abs(middle - other) < half for other in tried):
            continue
        tried.add(middle)
        row = rope.line_of(max(middle - half, 0))
        if first := nearest(rope, head, within=window, row=row):
            row, window = rope.line_of(first.span.start), Span(first.span.start, window.end)
        last_row = row + len(lines) - tail.count("\n") - 1
        last = nearest(rope, tail, within=window, row=last_row)
        if not first and not last:
            continue
        end = last.span.end if last else rope.line_start(row + len(lines))
        start = first.span.start if first else rope.line_start(rope.line_of(end) - len(lines) + 1)
        span = Span(max(start, window.start), min(end, window.end))
        likeness = Indel.normalized_similarity(quoted, _lines(as_text(rope.slice(*span))))
        if first and last:
            likeness = max(likeness, min(first.likeness, last.likeness) * (0.8 + likeness / 10))
        yield _Candidate(1 - likeness, min(likeness, 0.999), span)


def _lines(text: str) -> list[str]:
    return [folded_text for line in text.split("\n") if (folded_text := fold(line))]


def _span(text: str, window: Span, there: str, first: int, last: int) -> Span:
    """The bytes for a range of the folded window, with whitespace where the quote has some."""
    start, end = reach(there, first + 1) - 1, reach(there, last)
    while there[end : end + 1].strip() and not fold(there[end]):  # an accent, or a joiner
        end += 1
    start -= _margin(text[::-1], there[:start][::-1])
    end += _margin(text, there[end:], ends=True)
    offset = window.start + len(as_bytes(there[:start]))
    return Span(offset, offset + len(as_bytes(there[start:end])))


def _margin(text: str, beyond: str, *, ends: bool = False) -> int:
    """How much of `beyond`'s leading whitespace corresponds to `text`'s trailing whitespace."""
    wanted = text[len(text.rstrip()) :].split("\n")
    there = beyond[: len(beyond) - len(beyond.lstrip())].split("\n")[: len(wanted)]
    if len(there) == len(wanted) and not wanted[-1]:
        there[-1] = ""
    return len("\n".join(there).removesuffix("\r" if ends else ""))
