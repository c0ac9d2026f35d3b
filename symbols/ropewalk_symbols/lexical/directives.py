"""The C preprocessor's lines, and the branches of an `#if` that the scanner must not see."""

import re

from ropewalk_symbols.values import ByteRange

_DIRECTIVE = re.compile(rb"^[ \t]*(#[ \t]*(\w*)((?:\\\r?\n|[^\r\n])*))", re.MULTILINE)


class Directives:
    """The preprocessor lines of code whose comments and literals are masked."""

    def __init__(self, code: bytes) -> None:
        # In each, the whole, its keyword and the rest are groups 1 to 3.
        self.lines = list(_DIRECTIVE.finditer(code))
        # Dead and later branches that split a bracket, each from a line's end to a line's start.
        self.dropped: list[ByteRange] = []
        self.code = self._without_them(bytearray(code))

    def _without_them(self, code: bytearray) -> bytes:
        # For each open `#if`: where its branch began, whether that is `#if 0`, and whether an
        # earlier branch was kept.
        branches: list[tuple[int, bool, bool]] = []
        for line in self.lines:
            code[line.start(1) : line.end(1)] = b" " * len(line[1])
            word = line[2]
            if word.startswith(b"if"):
                branches.append((line.end(), line[3].strip() == b"0", False))
            elif ends_branch(word) and branches:
                start, dead, later = branches.pop()
                if (dead or later) and _splits_a_bracket(code[start : line.start()]):
                    code[start : line.start()] = b" " * (line.start() - start)
                    self.dropped.append((start, line.start()))
                if word != b"endif":
                    branches.append((line.end(), False, later or not dead))
        return bytes(code)


def ends_branch(keyword: bytes) -> bool:
    """Whether a directive is `#else`, `#endif` or one of their kind."""
    return keyword.startswith((b"el", b"endif"))


def _splits_a_bracket(code: bytearray) -> bool:
    return any(code.count(opener) != code.count(closer) for opener, closer in (b"{}", b"()"))
