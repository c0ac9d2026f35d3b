"""Places a quote of which only parts are in the file: it was misremembered, or abridged."""

import re
from collections.abc import Iterator
from itertools import islice

from ropewalk.edits.diagnosis.folding import as_bytes
from ropewalk.edits.diagnosis.nearest import nearest
from ropewalk.edits.diagnosis.scanning import Span, matches
from ropewalk.edits.diagnosis.showing import Miss, is_within_long_line
from ropewalk.edits.lines import describe, rows_of
from ropewalk_buffers import Rope

# The budget in bytes searched, of which a huge file still gets this many searches.
_SEARCHED = 400 << 20
_FEWEST_SEARCHES = 2
_MOST_COPIES = 200
# A quote's first or last line may be part of a line, if it is too long to be so by chance.
_SHORTEST_PART = 12
_MOST_ROWS_BESIDE = 20
_MOST_ROWS = 200
_OPENER = r"(?://+|#+|\{?/\*+|<!--|--|;+|%+)"
_DOTS = r"(?:\.{3}|…)"
# Dots alone, or a comment that opens or closes with them, or that names the code it stands for.
_ELISION = re.compile(
    rf"^[ \t]*(?:[\[(]?{_DOTS}(?: [\w ]+{_DOTS}?)?[\])]?"
    rf"|{_OPENER} *(?:[\[(]?{_DOTS}.*|[\w ]+{_DOTS}[ */}}>-]*|(?:rest of|existing code)\b.*))"
    r"[ \t]*\r?$",
    re.MULTILINE | re.IGNORECASE,
)


def abridged(rope: Rope, text: str) -> Miss | None:
    """The place of a quote in which a placeholder stands for some of the file's lines."""
    marks = list(islice(_ELISION.finditer(text), 4))
    marks = [m for m in marks if next(matches(rope, as_bytes(m[0].strip())), None) is None]
    if not marks:
        return None
    head = nearest(rope, text[: marks[0].start()])
    below = Span(head.span.end if head else 0, len(rope))
    # The tail is often a closing bracket, so it is sought nearby before it is sought anywhere.
    nearby = Span(below.start, rope.line_start(rope.line_of(below.start) + _MOST_ROWS))
    rest, row = text[marks[-1].end() + 1 :], rope.line_of(below.start)
    tail = nearest(rope, rest, within=nearby if head else below, row=row)
    if not (found := [near.span for near in (head, tail) if near]):
        return None
    first, end = rows_of(rope, found[0].start, found[-1].end)
    first = first if head else max(first - _MOST_ROWS_BESIDE, 0)
    end = end if tail else min(end + _MOST_ROWS_BESIDE, rope.line_count)
    return Miss(
        f"An elision: the placeholder `{marks[0][0].strip()[:80]}` is not in the file, and stands "
        "for nothing. Quote the lines in full, or only those that change. That place reads:",
        (first, min(end, first + _MOST_ROWS)),
    )


def partly_exact(rope: Rope, text: str) -> Miss | None:
    """The place of the longest run of quoted lines that holds one which the file has only once."""
    lines = [line.strip() for line in as_bytes(text).removesuffix(b"\n").split(b"\n")]
    runs: list[tuple[int, int, int]] = []
    for index, row in _unique_lines(rope, lines, runs):
        first, end, shift = index, index + 1, row - index
        while first and first + shift and _line(rope, first - 1 + shift) == lines[first - 1]:
            first -= 1
        while end < min(len(lines), rope.line_count - shift) and (
            _line(rope, end + shift) == lines[end]
        ):
            end += 1
        runs.append((first, end, shift))
    if not runs:
        return None
    first, end, shift = max(runs, key=lambda run: sum(map(len, lines[run[0] : run[1]])))
    place = describe([(first + shift, end + shift)])
    told = (
        f"Misremembered lines: the file has your {describe([(first, end)])} at its {place}, but "
        "not what you quote around that."
    )
    low = max(max(first - _MOST_ROWS_BESIDE, 0) + shift, 0)
    high = min(min(end + _MOST_ROWS_BESIDE, len(lines)) + shift, rope.line_count)
    start = rope.line_start(first + shift)
    if is_within_long_line(rope, Span(start, start + len(lines[first]))):
        return Miss(told)
    return Miss(f"{told} That place reads:", (low, high))


def _unique_lines(
    rope: Rope, lines: list[bytes], runs: list[tuple[int, int, int]]
) -> Iterator[tuple[int, int]]:
    """Each quoted line that the file has once, and its row. Those already in `runs` are skipped."""
    longest_first = sorted(
        (i for i, line in enumerate(lines) if line), key=lambda i: -len(lines[i])
    )
    for index in longest_first[: max(_SEARCHED // len(rope), _FEWEST_SEARCHES)]:
        if any(first <= index < end for first, end, _ in runs):
            continue
        found = [rope.line_of(at) for at in islice(matches(rope, lines[index]), _MOST_COPIES)]
        may_be_part = index in (0, len(lines) - 1) and len(lines[index]) >= _SHORTEST_PART
        if not (may_be_part and len(found) == 1):
            found = [row for row in dict.fromkeys(found) if _line(rope, row) == lines[index]]
        if len(found) == 1:
            yield index, found[0]


def _line(rope: Rope, row: int) -> bytes:
    return rope.lines(row, row + 1).strip()
