"""Which runs of statements are so far from some places that a scan of those can leave them out."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from ropewalk_symbols.scanner.layout import Body, Conditional, Scan
from ropewalk_symbols.scanner.statements import LONGEST_HEADER
from ropewalk_symbols.values import ByteRange

# A statement's end depends on the lines that follow it, and its comments on those before it. So
# this many statements stay at each end of a cut, and more between it and the nearest change.
_MARGIN = 2
_FIRST_BYTES = 64  # a comment that begins in them may be taken for a licence
_START = attrgetter("start")


class Cut(NamedTuple):
    """The statements of a body from its boundary number `first` to number `last`.

    What was found in them still holds, if a scan meets them in the same state as before.
    """

    body: Body
    first: int
    last: int
    stand_in: bytes  # for the part that is left out: its `#if` lines that pair with others outside

    @property
    def span(self) -> ByteRange:
        """All its statements."""
        return self.body.boundaries[self.first], self.body.boundaries[self.last]

    @property
    def left_out(self) -> ByteRange:
        """Its statements but for the margins."""
        return self.body.boundaries[self.first + _MARGIN], self.body.boundaries[self.last - _MARGIN]

    @property
    def margins(self) -> list[int]:
        """The boundaries that stay, and the one before. Of `left_out`'s edges, the later stays."""
        boundaries, first, last = self.body.boundaries, self.first, self.last
        return boundaries[first - 1 : first + _MARGIN] + boundaries[last - _MARGIN : last + 1]


def cuts(scan: Scan, focus: list[ByteRange]) -> list[Cut]:
    """The cuts that avoid some spans, an outer one before those in its margins."""
    focus = sorted([*focus, *((offset, offset) for offset in scan.irregular)])
    found: list[Cut] = []
    # Around unpaired brackets, where a statement ends depends on all the lines in it.
    for body in scan.bodies if scan.is_balanced else scan.bodies[:1]:
        if any(start <= body.start < end for start, end in (cut.left_out for cut in found)):
            continue
        # The start of a body is a part of what the scanner reads as its declaration's header.
        reach, clear = LONGEST_HEADER if body.context else _FIRST_BYTES, body.start
        for start, end in [*focus, (body.end, body.end)]:
            if start <= body.end and end >= body.start:
                found += _between(scan, body, clear + reach, start)
                clear = max(clear, end)
    return found


def _between(scan: Scan, body: Body, start: int, end: int) -> Iterator[Cut]:
    """The cuts of a body within a span that holds no change."""
    boundaries, spans = body.boundaries, [(start, end)]
    while spans:
        start, end = spans.pop()
        first, last = bisect_left(boundaries, start) + 1, bisect_left(boundaries, end) - 1 - _MARGIN
        if last - first <= 2 * _MARGIN:
            continue
        cut = Cut(body, first, last, b"")
        unpaired = _unpaired(scan, *cut.left_out)
        # One that stands inside a statement has a say in how its brackets pair.
        tangled = (
            line.start
            for line in [*unpaired, *_unpaired(scan, *cut.span)]
            if bisect_left(boundaries, line.next_code) == bisect_right(boundaries, line.next_code)
        )
        if (offset := next(tangled, None)) is None:
            yield cut._replace(stand_in=b"".join(line.line + b"\n" for line in unpaired))
        else:
            spans += [(offset, end), (start, offset)]


def _unpaired(scan: Scan, start: int, end: int) -> list[Conditional]:
    """The lines in a span whose `#if` and `#endif` are not both in it."""
    first, last = (bisect_left(scan.conditionals, edge, key=_START) for edge in (start, end))
    lines: list[Conditional] = []
    opened: list[int] = []
    for line in scan.conditionals[first:last]:
        if line.keyword == b"endif" and opened:
            del lines[opened.pop() :]
            continue
        if line.keyword.startswith(b"if"):
            opened.append(len(lines))
        lines.append(line)
    return lines
