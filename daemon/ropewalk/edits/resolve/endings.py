"""Gives new text the line endings of the file that it goes into."""

import re
from typing import NamedTuple

from ropewalk_buffers import Rope, Splice, is_all_crlf, split_lines

_BARE_LF = re.compile(rb"(?<!\r)\n")


class Placed(NamedTuple):
    """A splice, the part of the call that it came from, and whether it deals in whole lines."""

    splice: Splice
    label: str
    whole_lines: bool = False


def with_crlf(text: bytes) -> bytes:
    """The text with every bare LF made CRLF."""
    return _BARE_LF.sub(b"\r\n", text)


class Endings:
    """Converts line endings for one file. With `literal`, the caller's own are left alone."""

    def __init__(self, rope: Rope, *, literal: bool) -> None:
        self._rope = rope
        self._literal = literal
        self.translates = not literal and is_all_crlf(rope)

    def quoted(self, text: str) -> bytes:
        """The bytes to search for, given a text that the caller quoted from this file."""
        return self.translated(text.encode())

    def translated(self, text: bytes) -> bytes:
        """The text with CRLF for LF, if that is what LF means in this file."""
        return with_crlf(text) if self.translates else text

    def of_line(self, row: int) -> bytes:
        """A line's ending; for a line without one, that of the nearest line."""
        if not self._rope.crlfs:
            return b"\n"
        end = self._rope.line_start(min(max(row, 0) + 1, self._rope.newlines))
        return b"\r\n" if self._rope.slice(end - 2, end) == b"\r\n" else b"\n"

    def like_line(self, text: bytes, row: int) -> bytes:
        """The text with the same line ending as the file's line `row`."""
        return with_crlf(text) if not self._literal and self.of_line(row) != b"\n" else text

    def whole_lines(self, text: bytes, first: int, end: int) -> bytes:
        """The text as whole lines, each ending like the line that it replaces or follows."""
        if text and not text.endswith(b"\n"):
            text += self.of_line(end - 1) if self._literal else b"\n"
        if self._literal or self.translates or not self._rope.crlfs:
            return self.translated(text)
        lines = enumerate(split_lines(text), first)
        return b"".join(self.like_line(line, min(row, end - 1)) for row, line in lines)

    def keep_unterminated(self, placed: list[Placed]) -> list[Splice]:
        """The sorted splices, amended so that a file without a final newline stays without."""
        splices, rope = [item.splice for item in placed], self._rope
        if not (placed and placed[-1].whole_lines and splices[-1].end == len(rope)):
            return splices
        if not rope.unterminated:
            return splices
        start, tail = len(rope), list[Placed]()
        while splices and splices[-1].end == start:
            start = splices.pop().start
            tail.insert(0, placed[len(splices)])
        text, previous = b"", rope.slice(start - 1, start)
        for item in tail:
            if (
                item.whole_lines
                and item.splice.text
                and (text or previous)[-1:] not in (b"", b"\n")
            ):
                text += self.of_line(rope.newlines)
            text += item.splice.text
        if not text:  # the last line is gone, so the one before it gives up its ending
            kept = max(rope.line_start(rope.line_of(start) - 1), splices[-1].end if splices else 0)
            start, text = kept, rope.slice(kept, start)
        if text.endswith(b"\n"):
            text = text[:-1].removesuffix(b"\r")
        return [*splices, Splice(start, len(rope), text)]
