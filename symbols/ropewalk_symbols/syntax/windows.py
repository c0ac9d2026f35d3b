"""Runs of lines around an edit that indentation alone marks as whole statements."""

import re
from collections.abc import Iterator

from ropewalk_buffers import Rope
from ropewalk_symbols.values import ByteRange

_REACH = 12 << 10
# At a line that begins a statement, rather than closing, continuing or commenting on one.
OPENS_STATEMENT = rb"(?![\s)\]}.,?:*#/|&]|\{\s|(?:else|elif|except|finally|catch|end)\b)"
_OPENING = re.compile(rb"\n([ \t]*+)" + OPENS_STATEMENT)


def windows(rope: Rope, start: int, end: int) -> Iterator[ByteRange]:
    """Spans that hold `start` to `end`, the widest first."""
    base, limit = max(start - _REACH, 0), min(end + _REACH, len(rope))
    lines = [
        (base + found.start(1), len(found[1]))
        for found in _OPENING.finditer(rope.slice(base, limit))
    ]
    above = [(0, 0)] * (base == 0) + [line for line in lines if line[0] < start]
    below = [line for line in lines if end < line[0] < limit] + [(limit, 0)] * (limit == len(rope))
    depths: list[tuple[int, int]] = []
    for offset, depth in reversed(above):
        if not depths or depth < depths[-1][1]:
            depths.append((offset, depth))
    for first, depth in reversed(depths):
        stop = next((offset for offset, other in below if other <= depth), None)
        if stop is not None:
            yield first, stop
            # The statement may be the last of its block, whose closer the window must not hold.
            closer = re.compile(rb"\n(?![ \t]{%d})[ \t]*[)\]}]" % depth)
            if found := closer.search(rope.slice(end, stop)):
                yield first, end + found.start() + 1
