"""The blank lines that a formatter would leave where a declaration goes or comes."""

import re

from ropewalk_buffers import Splice
from ropewalk_symbols.language import NEVER, Language
from ropewalk_symbols.lexical.lines import (
    compiled,
    indent_at,
    line_end,
    line_start,
    skip_blanks,
    skip_space,
    starts_line,
    trim_space,
)
from ropewalk_symbols.lexical.masking import lines_outside_literals, mask
from ropewalk_symbols.values import Declaration

_PACKAGE_REACH = 64 << 10
_DEFINITIONS = ("function", "method", "class")
# The start of a line that belongs to a definition's body, or is all of one.
_IN_DEFINITION = re.compile(rb"[ \t]|(?:async def|def|class) ")


def with_blank_lines(text: bytes, start: int, end: int) -> tuple[int, int]:
    """Whole lines that are to go, widened over the blank lines on one side of them, or on both."""
    last, following = trim_space(text, start), skip_space(text, end)
    above = line_end(text, last - 1) if last else 0
    if following == len(text):
        if above and not text.endswith(b"\n"):  # the file stays without a final line ending
            above -= 2 if text.endswith(b"\r\n", 0, above) else 1
        return above, following
    below = line_start(text, following)
    if not last:
        return 0, below
    depth = indent_at(text, start)
    if text[following] in b")]}" or indent_at(text, following) < depth:
        return above, end  # it was the last in its block
    is_first = text[last - 1] in b"([{" or indent_at(text, last - 1) < depth
    if is_first or text.count(b"\n", above, start) >= text.count(b"\n", end, below):
        return start, below
    return above, end


def package_clause(text: bytes, language: Language) -> bytes:
    """The clause that names a text's package or namespace; empty if it has none."""
    if language.package == NEVER:
        return b""
    code = mask(text[:_PACKAGE_REACH], language.lexicon)
    found = compiled(f"(?m)^{language.package}").search(code)
    return text[found.start() : found.end()] if found else b""


def addition(text: bytes, language: Language, kind: str, new: bytes) -> Splice:
    """The splice that puts whole lines, which declare a `kind`, at the end of a text's code."""
    if language.tags:
        opening, closing = language.tags
        start = text.rfind(opening)
        end = mask(text[start:], language.lexicon).find(closing) + start
        if start < 0:
            new = opening + b"\n\n" + new
        elif end > start:
            return Splice(trim_space(text, end), end, b"\n\n" + new)
    if not (last := trim_space(text, len(text))):
        return Splice(0, len(text), new)
    gap, start = int(kind != "key"), line_end(text, last - 1)
    if kind in _DEFINITIONS or _IN_DEFINITION.match(text, line_start(text, last - 1)):
        gap *= language.definition_gap
    if not text.endswith(b"\n", 0, start):
        return Splice(start, len(text), b"\n" * (gap + 1) + new.removesuffix(b"\n"))
    return Splice(start, len(text), b"\n" * gap + new)


def member_addition(
    text: bytes, language: Language, owner: Declaration, members: list[Declaration], new: bytes
) -> Splice | None:
    """The splice that puts whole lines last in a type's braces, indented like its members."""
    closer = len(text[: owner.end].rstrip(b"; \t")) - 1
    if text[closer : closer + 1] != b"}":
        return None
    outer = _indentation(text, owner.start)
    if members and starts_line(text, members[0].lead):
        inner = _indentation(text, members[0].lead)
    else:
        inner = outer + (b"\t" if b"\n\t" in text + new else b"    ")
    new = b"".join(
        inner + line if is_code and line.strip() else line
        for line, is_code in lines_outside_literals(new, language.lexicon)
    )
    last = trim_space(text, closer)
    gap = b"\n" * (text[last - 1 : last] != b"{")
    if starts_line(text, closer):
        return Splice(line_end(text, last - 1), line_start(text, closer), gap + new)
    return Splice(last, closer, b"\n" + gap + new + outer)


def _indentation(text: bytes, offset: int) -> bytes:
    start = line_start(text, offset)
    return text[start : skip_blanks(text, start)]
