"""Where a moved declaration goes in another file, with the blank lines that a formatter leaves."""

import re

from ropewalk_buffers import Splice
from ropewalk_symbols.language import NEVER, Language
from ropewalk_symbols.lexical.lines import (
    compiled,
    line_end,
    line_start,
    skip_blanks,
    starts_line,
    trim_space,
)
from ropewalk_symbols.lexical.masking import (
    lines_outside_literals,
    mask,
    without_comments,
)
from ropewalk_symbols.lexical.preamble import masked_doc_start
from ropewalk_symbols.values import Declaration, SymbolError

_PACKAGE_REACH = 64 << 10
_DEFINITIONS = ("function", "method", "class")
# The start of a line that belongs to a definition's body, or is all of one.
_IN_DEFINITION = re.compile(rb"[ \t]|(?:async def|def|class) ")


def package_clause(text: bytes, language: Language) -> bytes:
    """The clause that names a text's package or namespace; empty if it has none."""
    if language.package == NEVER:
        return b""
    code = mask(text[:_PACKAGE_REACH], language.lexicon)
    found = compiled(f"(?m)^{language.package}").search(code)
    return text[found.start() : found.end()] if found else b""


def addition(text: bytes, language: Language, kind: str, new: bytes) -> Splice:
    """The splice that puts whole lines, which declare a `kind`, at the end of a text's code."""
    if language.embedded:
        raise SymbolError(
            "unsure_boundary",
            "Code at the end of this file would stand outside any <script>. Insert it instead.",
        )
    if language.is_one_value:
        raise SymbolError(
            "unsure_boundary", "Nothing can follow the value of a JSON file. Insert it instead."
        )
    if language.tags:
        opening, closing = language.tags
        start = text.rfind(opening)
        end = mask(text[start:], language.lexicon).find(closing) + start
        if start < 0:
            new = opening + b"\n\n" + new
        elif end > start:
            return Splice(trim_space(text, end), end, b"\n\n" + new)
    if (below := _epilogue_start(text, language, new)) is not None:
        gap = b"\n" * (1 if kind == "key" else language.definition_gap)
        if not trim_space(text, below):
            return Splice(below, below, new + gap)
        start, _, new = _after_code(text[:below], language, kind, new)
        return Splice(start, below, new + gap)
    return _after_code(text, language, kind, new)


def _epilogue_start(text: bytes, language: Language, new: bytes) -> int | None:
    """Where the lines begin, with their comments, below which `new` would mean something else."""
    if language.epilogue == NEVER:
        return None
    masked = mask(text, language.lexicon)
    found = compiled(language.epilogue).search(without_comments(masked))
    is_heading = compiled(language.heading).match(
        without_comments(mask(new, language.lexicon)).lstrip()
    )
    if not found or is_heading:
        return None
    return masked_doc_start(text, masked, found.start(1), language.lexicon)


def _after_code(text: bytes, language: Language, kind: str, new: bytes) -> Splice:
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
    """The splice that puts whole lines last in a body's braces, indented like its members."""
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
