"""How far an edit bears on the lines below it, where indentation is syntax.

A line that moves left ends the blocks around it, and takes the deeper lines below for its own. One
that begins with another word may no longer allow what its body holds, such as `await` or `break`.
"""

import re

from ropewalk_buffers import ByteRegion, Rope

_MOST_BYTES = 64 << 10
# Of a long line, which may hold hundreds of changes, only this much is read beside each.
_HEAD_BYTES = 256
_CODE_LINE = re.compile(rb"^([ \t]*+)(?=[^\s#])(\w*)", re.MULTILINE)


def reach(before: Rope, after: Rope, region: ByteRegion) -> int:
    """The offset in `before` up to which a check of one changed region has to read."""
    old = _outermost(before, region.old_start, region.old_end)
    new = _outermost(after, region.new_start, region.new_end)
    if old == new:
        return region.old_end
    indent = min(each[0] for each in (old, new) if each)
    start = before.line_start(before.line_of(region.old_end) + 1)
    below = before.slice(start, start + _MOST_BYTES)
    outside = (line.end() for line in _CODE_LINE.finditer(below) if len(line[1]) <= indent)
    return start + next(outside, len(below))


def _outermost(rope: Rope, start: int, end: int) -> tuple[int, bytes] | None:
    """The indentation and first word of the last of the least indented lines that a span meets."""
    first, last = rope.line_start(rope.line_of(start)), rope.line_start(rope.line_of(end) + 1)
    opening = rope.slice(first, min(start, first + _HEAD_BYTES))
    lines = _CODE_LINE.findall(opening + rope.slice(start, min(last, end + _HEAD_BYTES)))
    heads = ((len(indent), word) for indent, word in reversed(lines))
    return min(heads, key=lambda head: head[0], default=None)
