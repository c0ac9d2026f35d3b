"""What stands before a declaration and belongs to it: its doc comment and its decorators."""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from ropewalk_symbols.language import NEVER, Lexicon
from ropewalk_symbols.lexical.brackets import pair
from ropewalk_symbols.lexical.lines import compiled, match_end, skip_space, starts_line, trim_space
from ropewalk_symbols.lexical.masking import COMMENT, FILLER, mask

DOC, DECORATORS = "doc comment", "decorators"

_MASKED_COMMENT = re.compile(rb"\x01\x02*")
_TRAILING_COMMENT = re.compile(rb"[ \t]*\x01\x02*")
_CHAINED = re.compile(rb"\.\w+")
# In any language, these speak of the file or a region of it, not of what follows them.
_ABOUT_THE_FILE = re.compile(rb"#!|(?://|#) *(?:#?(?:end)?region\b|MARK:)")
_LICENCE = re.compile(rb"(?i)copyright|spdx-license|@license")


class PreamblePart(NamedTuple):
    """One comment or decorator, with the white space after it."""

    role: str
    start: int
    end: int


def doc_start(
    text: bytes, start: int, lexicon: Lexicon, comment_before: Callable[[int], int | None]
) -> int:
    """Where the comments begin that stand directly above `start`, on lines of their own.

    `comment_before` gives the start of the comment that ends at an offset, if one does.
    """
    about_the_file, bound = compiled(lexicon.file_comment), compiled(lexicon.bound_comment)
    lead = start
    adjacent = True  # once it is not, only comments that the compiler attaches count
    while end := trim_space(text, lead):
        adjacent = adjacent and text.count(b"\n", end, lead) <= 1
        if not adjacent and lexicon.bound_comment == NEVER:
            break
        comment = comment_before(end)
        if comment is None or not starts_line(text, comment):
            break
        if _ABOUT_THE_FILE.match(text, comment) or about_the_file.match(text, comment):
            break
        if not (adjacent or bound.match(text, comment)):
            break
        lead = comment
        adjacent = adjacent and not text.startswith(b"/**", lead)
    return start if lead < 64 and _LICENCE.search(text, lead, start) else lead


def masked_doc_start(text: bytes, masked: bytes, start: int, lexicon: Lexicon) -> int:
    """As `doc_start`, with the comments that the text's masked copy shows."""

    def comment_before(end: int) -> int | None:
        return masked.rfind(COMMENT, 0, end) if masked[end - 1] in COMMENT + FILLER else None

    return doc_start(text, start, lexicon, comment_before)


def decorator_end(
    code: bytes, offset: int, lexicon: Lexicon, closers: Callable[[], dict[int, int]]
) -> int:
    """Where the decorator at `offset` of masked text ends; `offset` if there is none."""
    if not (found := compiled(lexicon.decorator).match(code, offset)):
        return offset
    end = found.end()
    while code[end : end + 1] in (b"(", b"[") and end in closers():
        end = match_end(_CHAINED, code, closers()[end] + 1)
    return end


def preamble_parts(text: bytes, lexicon: Lexicon) -> list[PreamblePart]:
    """The comments and decorators with which `text` begins."""
    if not text or text[:1].isalpha():
        return []
    code = mask(text, lexicon)
    closers = cache(lambda: pair(code).closers)
    found: list[PreamblePart] = []
    start = 0
    while True:
        if (end := match_end(_MASKED_COMMENT, code, start)) > start:
            role = DECORATORS if compiled(lexicon.pragma).match(text, start) else DOC
        elif (end := decorator_end(code, start, lexicon, closers)) > start:
            role, end = DECORATORS, match_end(_TRAILING_COMMENT, code, trim_space(code, end))
        else:
            return found
        found.append(PreamblePart(role, start, skip_space(code, end)))
        start = found[-1].end
