"""Looking around an offset in flat text, where only LF ends a line."""

import re
from functools import cache

_INDENT = re.compile(rb"[ \t\f]*")
_SPACE = re.compile(rb"\s*")
# How far back the start of a line is looked for, as a line may be megabytes long.
_REACH = 4096


@cache
def compiled(pattern: str) -> re.Pattern[bytes]:
    """One of a language's patterns, for bytes. It is compiled on first use."""
    return re.compile(pattern.encode())


def line_start(text: bytes, offset: int) -> int:
    """Where the line that holds `offset` starts, or a point far back on a very long one."""
    floor = max(offset - _REACH, 0)
    return text.rfind(b"\n", floor, offset) + 1 or floor


def line_end(text: bytes, offset: int) -> int:
    """Where the next line starts."""
    return text.find(b"\n", offset) + 1 or len(text)


def skip_blanks(text: bytes, offset: int) -> int:
    """The first offset from here on that is not a space or tab."""
    return match_end(_INDENT, text, offset)


def skip_space(text: bytes, offset: int) -> int:
    """The first offset from here on that is not white space."""
    return match_end(_SPACE, text, offset)


def trim_space(text: bytes, offset: int) -> int:
    """`offset`, moved back over white space."""
    offset = min(offset, len(text))
    while offset and text[offset - 1] in b" \t\r\n\f":
        offset -= 1
    return offset


def indent_at(text: bytes, offset: int) -> int:
    """The width in bytes of the indentation of the line that holds `offset`."""
    start = line_start(text, offset)
    return skip_blanks(text, start) - start


def starts_line(text: bytes, offset: int) -> bool:
    """Whether only indentation stands before `offset`."""
    while offset and text[offset - 1] in b" \t\f":
        offset -= 1
    return not offset or text[offset - 1] == 10


def match_end(pattern: re.Pattern[bytes], text: bytes, offset: int) -> int:
    """Where a match at `offset` ends; `offset` if there is none."""
    found = pattern.match(text, offset)
    return found.end() if found else offset


def shown(text: bytes) -> str:
    """Bytes as a message shows them."""
    return text.decode(errors="backslashreplace")
