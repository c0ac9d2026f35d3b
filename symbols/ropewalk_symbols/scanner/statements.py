"""Splitting masked code into statements."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field

from ropewalk_symbols.language import Language
from ropewalk_symbols.lexical.brackets import OPENERS, pair
from ropewalk_symbols.lexical.directives import Directives
from ropewalk_symbols.lexical.lines import (
    indent_at,
    match_end,
    skip_blanks,
    skip_space,
    starts_line,
    trim_space,
)
from ropewalk_symbols.lexical.masking import mask, mask_if_closed, without_comments
from ropewalk_symbols.lexical.preamble import decorator_end
from ropewalk_symbols.scanner.rules import compiled_rules
from ropewalk_symbols.values import ByteRange

_MARK = re.compile(rb"[(){}\[\];\n]")
_CONTINUES_A_BLOCK = re.compile(
    rb"\s*(?:[=,{|&>.?]|(?:else|catch|finally|as)\b|while\s*\([^{]*;)|[ \t]*[\[(:`\"]"
)
_HAS_A_BLOCK = re.compile(rb"[^=]*[)\w>\]]\s*")
_CLOSING_LINE = re.compile(rb"[)\]}]+;?(?=[ \t]*(?:\r?\n|\Z))")
LONGEST_HEADER = 8192


@dataclass(slots=True)
class Statement:
    """`start` to `end`, after decorators that begin at `decorated`."""

    decorated: int
    start: int
    end: int = 0
    # Its outermost brackets: each opener and closer.
    groups: list[ByteRange] = field(default_factory=list)
    second_line: int | None = None  # its first line break outside brackets
    sure: bool = True


class Statements:
    """The statements of one text."""

    def __init__(self, language: Language, text: bytes) -> None:
        self._language = language
        self._text = text
        self._patterns = compiled_rules(language)
        closed = mask_if_closed(text, language.lexicon)
        self.is_closed = closed is not None  # no comment or literal is left open
        self.masked = mask(text, language.lexicon) if closed is None else closed
        self.code = without_comments(self.masked)
        self.directives = Directives(self.code if language.lexicon.directives else b"")
        if language.lexicon.directives:
            self.code = self.directives.code
        self._closers, self.strays = pair(self.code)
        # Where it has met a bracket whose partner, if it has one, is in another statement.
        self.irregular = list(self.strays)

    def within(self, position: int, limit: int) -> Iterator[Statement]:
        """The statements from `position` on that are inside no further bracket."""
        code = self.code
        while (position := skip_space(code, position)) < limit:
            if code[position] in b";,)]}":
                if code[position] not in b";,":
                    self.irregular.append(position)
                position += 1
            elif (skipped := match_end(self._patterns.ignored, code, position)) > position:
                position = self._closers.get(skipped, skipped - 1) + 1
            else:
                statement = self.at(position, limit)
                position = max(statement.end, position + 1)
                if statement.start < statement.end:
                    yield statement

    def at(self, position: int, limit: int) -> Statement:
        """The statement that begins at `position`."""
        code, lexicon = self.code, self._language.lexicon
        statement = Statement(position, position)
        while (end := decorator_end(code, position, lexicon, lambda: self._closers)) > position:
            statement.start = position = skip_space(code, end)
        statement.end = trim_space(code, self._end(statement, limit))
        if self.strays and not (statement.sure and self._lines_up(statement)):
            self.irregular.append(statement.start)
            self._end_by_indentation(statement, limit)
        return statement

    def outside_brackets(self, statement: Statement, end: int) -> bytes:
        """A statement's code up to `end`, with spaces for whatever is inside brackets."""
        start = statement.start
        flat = bytearray(self.code[start : min(end, start + LONGEST_HEADER)])
        for opener, closer in statement.groups:
            inside = slice(opener + 1 - start, closer - start)
            flat[inside] = b" " * len(flat[inside])
        prefix = match_end(self._patterns.type_parameters, bytes(flat), 0)
        return b" " * prefix + flat[prefix:]

    def _end(self, statement: Statement, limit: int) -> int:
        code, rules = self.code, self._patterns.rules
        position = statement.start
        while mark := _MARK.search(code, position, limit):
            offset, position = mark.span()
            if code[offset] in OPENERS:
                closer = self._closers.get(offset, limit)
                if closer >= limit:
                    statement.groups.append((offset, limit))
                    statement.sure = False
                    return limit
                statement.groups.append((offset, closer))
                position = closer + 1
                if mark[0] == b"{" and self._ends_with_block(statement, offset, position):
                    after = skip_blanks(code, position)
                    terminator = self._language.semicolons and code[after : after + 1] == b";"
                    return after + 1 if terminator else position
            elif mark[0] == b";":
                if rules.braces:
                    return position
            elif mark[0] == b"\n":
                if not rules.terminated:
                    position = skip_space(code, position)
                    if position >= limit or not self._continues(statement, offset, position):
                        return offset
                    statement.second_line = statement.second_line or offset
            elif self._is_stray(offset):
                statement.sure = False
            else:
                return offset
        statement.sure = statement.sure and not rules.terminated
        return limit

    def _ends_with_block(self, statement: Statement, opener: int, after: int) -> bool:
        rules = self._patterns.rules
        if not rules.terminated and not self._language.semicolons:
            return False
        header = self.outside_brackets(statement, opener)
        if rules.terminated:
            following = self.code[(at := skip_space(self.code, after)) : at + 1]
            goes_on = following in (b"=", b",", b">") or (following == b"{" and b":" in header)
            return not goes_on and not self._patterns.open_ended.search(header)
        return bool(_HAS_A_BLOCK.fullmatch(header)) and not _CONTINUES_A_BLOCK.match(
            self.code, after
        )

    def _continues(self, statement: Statement, line_break: int, following: int) -> bool:
        last = trim_space(self.code, line_break)
        deeper = indent_at(self._text, following) - indent_at(self._text, statement.start)
        if deeper <= 0 and self._patterns.never_continues.match(self.code, following):
            return False
        return bool(
            deeper > 0
            or self._patterns.continues_after.search(self.code, max(last - 2, 0), last)
            or (deeper == 0 and self._patterns.continues_before.match(self.code, following))
        )

    def _end_by_indentation(self, statement: Statement, limit: int) -> None:
        """Ends a statement with unpaired brackets at the next line that is indented no deeper.

        That is sure only if the line closes a block or, without braces, begins a declaration.
        """
        code, depth = self.code, indent_at(self._text, statement.start)
        shallow = re.compile(rb"\n([ \t]{0,%d})(?![)\]}>][^\n]*[{(\[:]\s*\n)[^\s{#]" % depth)
        opener = statement.groups[0][0] if statement.groups else statement.start
        found, raw = (shallow.search(text, opener, limit) for text in (code, self._text))
        end = found.start() if found else limit
        closing = found and len(found[1]) == depth and _CLOSING_LINE.match(code, found.end(1))
        if self._patterns.rules.braces:
            statement.sure = bool(closing and raw and raw.start() == end)
        else:
            is_next = not found or self._patterns.definition.match(code, found.end(1))
            statement.sure = bool(is_next and statement.second_line)
        statement.end = trim_space(code, closing.end() if closing else end)
        statement.groups = [(a, b) for a, b in statement.groups if a < statement.end]
        if statement.groups:
            statement.groups[-1] = statement.groups[-1][0], statement.end - bool(closing)

    def _is_stray(self, offset: int) -> bool:
        index = bisect_left(self.strays, offset)
        return self.strays[index : index + 1] == [offset]

    def _lines_up(self, statement: Statement) -> bool:
        """Whether indentation confirms a statement's brackets, in a text with unpaired ones."""
        depth = indent_at(self._text, statement.start)
        for opener, closer in statement.groups:
            if self.code.find(b"\n", opener, closer) < 0:
                continue
            if starts_line(self.code, closer):
                if indent_at(self._text, closer) not in (depth, indent_at(self._text, opener)):
                    return False
            elif self.code[opener] == OPENERS[2] and closer == statement.groups[-1][1]:
                return False
        following = skip_space(self.code, statement.end)
        return not self._is_stray(following) and (
            following == len(self.code)
            or not starts_line(self.code, following)
            or indent_at(self._text, following) <= depth
        )
