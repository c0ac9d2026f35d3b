"""Line and character positions, as editors count them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from ropewalk_buffers.rope import Rope

Unit = Literal["utf-8", "utf-16", "utf-32"]

_ANY_BREAK = re.compile(rb"\r\n?|\n")
_LF = re.compile(rb"\n")


@dataclass(frozen=True, slots=True)
class Positions:
    """One editor's rule: the unit of a column, and whether a lone CR ends a line."""

    unit: Unit = "utf-16"
    cr_ends_line: bool = True

    def offset(self, rope: Rope, line: int, character: int) -> int:
        """The byte offset of a position; one past its line's end, or the text's, is clamped."""
        start, end = self._line_span(rope, line)
        if self.unit == "utf-8":
            return min(start + character, end)
        head = rope.slice(start, min(start + 4 * character, end))
        if head.isascii():
            return start + min(character, len(head))
        text = head.decode(errors="surrogateescape")
        if self.unit == "utf-16":
            units = text.encode("utf-16-le", "surrogatepass")[: 2 * character]
            character = len(units.decode("utf-16-le", "surrogatepass"))
        return start + len(text[:character].encode(errors="surrogateescape"))

    def position(self, rope: Rope, offset: int) -> tuple[int, int]:
        """The line and character of a byte offset."""
        if self.cr_ends_line and rope.lone_crs:
            starts = [0, *(found.end() for found in _ANY_BREAK.finditer(bytes(rope), 0, offset))]
            line, start = len(starts) - 1, starts[-1]
        else:
            line = rope.line_of(offset)
            start = rope.line_start(line)
        return line, self._width(rope.slice(start, offset))

    def all_of(self, rope: Rope, offsets: Iterable[int]) -> dict[int, tuple[int, int]]:
        """The position of each offset, in one pass, however long the lines are."""
        breaks = _ANY_BREAK if self.cr_ends_line else _LF
        text, found = bytes(rope), dict[int, tuple[int, int]]()
        line = character = reached = 0
        for offset in sorted(set(offsets)):
            # An offset between CR and LF counts as the line's end, so the pair is never split.
            stop = offset - (offset > reached and text[offset - 1 : offset + 1] == b"\r\n")
            *whole_lines, rest = breaks.split(text[reached:stop])
            line += len(whole_lines)
            character = self._width(rest) + (0 if whole_lines else character)
            found[offset], reached = (line, character), stop
        return found

    def _width(self, part: bytes) -> int:
        """The length of part of a line, in this editor's unit."""
        if self.unit == "utf-8" or part.isascii():
            return len(part)
        text = part.decode(errors="surrogateescape")
        if self.unit == "utf-32":
            return len(text)
        return len(text.encode("utf-16-le", "surrogatepass")) // 2

    def _line_span(self, rope: Rope, line: int) -> tuple[int, int]:
        """A line without its ending."""
        if self.cr_ends_line and rope.lone_crs:
            breaks = list(islice(_ANY_BREAK.finditer(bytes(rope)), line + 1))
            if line > len(breaks):
                return len(rope), len(rope)
            start = breaks[line - 1].end() if line else 0
            return start, breaks[line].start() if line < len(breaks) else len(rope)
        start, end = rope.line_start(line), rope.line_start(line + 1)
        if line < rope.newlines:
            end -= 2 if rope.crlfs and rope.slice(max(start, end - 2), end) == b"\r\n" else 1
        return start, end
