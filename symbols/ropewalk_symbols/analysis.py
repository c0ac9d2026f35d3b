"""Answers the questions about one snapshot. This runs in a worker; `Source` is its public face."""

import re
from dataclasses import replace
from functools import cache, cached_property, partial

from ropewalk_buffers import Change, Snapshot, Splice, narrowed
from ropewalk_symbols.declarations.additions import addition, member_addition, package_clause
from ropewalk_symbols.declarations.blocks import construct_at
from ropewalk_symbols.declarations.enclosing import names_around
from ropewalk_symbols.declarations.needs import FileNames
from ropewalk_symbols.declarations.nesting import nest, with_enclosing
from ropewalk_symbols.declarations.outline import around, candidates, outline
from ropewalk_symbols.declarations.reconcile import ErrorRanges, is_laid_out
from ropewalk_symbols.declarations.replacement import extracted, replacement
from ropewalk_symbols.declarations.selection import Selector, choose
from ropewalk_symbols.declarations.slips.bare_text import refuse_bare_text
from ropewalk_symbols.declarations.slips.indentation import refuse_wrong_indentation
from ropewalk_symbols.findings import Finding
from ropewalk_symbols.language import Language
from ropewalk_symbols.lexical.lines import line_end, line_start
from ropewalk_symbols.lexical.masking import COMMENT, FILLER, LITERAL, mask, mask_around_holes
from ropewalk_symbols.parsing.budgets import LARGEST_BYTES
from ropewalk_symbols.parsing.drift import ParsedText
from ropewalk_symbols.parsing.grammars import why_no_tree
from ropewalk_symbols.parsing.trees import TREES
from ropewalk_symbols.scanner.rescan import SCANS, statement_on
from ropewalk_symbols.syntax.check import SyntaxCheck
from ropewalk_symbols.values import (
    BlockExtent,
    ByteRange,
    Declaration,
    Needs,
    Replacement,
    SymbolError,
    SyntaxProblem,
    UnreadableError,
    would_damage,
)

_SCANNER_SHARE = 0.4  # of a tree's memory
_ENCLOSING_BYTES = 64 << 10
_MOST_NAME_BYTES = 16 << 20  # of all the qualified names in an outline
_LONE_CR = re.compile(rb"\r(?!\r*\n)")


@cache
def without_grammar(language: Language) -> Language:
    """The language as the scanner alone reads it."""
    return replace(language, grammar="")


class Analysis:
    """A snapshot in one language. Its public methods are described in `Source`.

    They raise UnreadableError if the text can be neither parsed nor scanned.
    """

    def __init__(self, path: str, snapshot: Snapshot, language: Language) -> None:
        self._path = path
        self._snapshot = snapshot
        self._rope = snapshot.rope
        self._language = language

    def outline(self) -> list[Declaration]:
        if self._embedded:
            return self._embedded.outline()
        found = self._declarations()
        if sum(len(each.qualified_name) for each in found) > _MOST_NAME_BYTES:
            raise UnreadableError("its declarations are too many, or nested too deeply")
        return found

    def find(self, selector: str, kind: str | None) -> Declaration:
        if self._embedded:
            return self._embedded.find(selector, kind)
        wanted, parsed = Selector.parse(selector, self._language), self._tree_or_scanner()
        named = wanted.named(
            candidates(parsed, wanted)
            if parsed
            else self._nested(wanted.may_mean(self._findings()))
        )
        try:
            return choose(wanted, kind, named or self._declarations(), self._rope)
        except SymbolError as error:
            if (
                named
                or not self._language.grammar
                or (parsed and not parsed.tree.root_node.has_error)
            ):
                raise
            hint = "Part of the file does not parse, which can hide a declaration."
            raise SymbolError(error.code, f"{error} {hint}") from None

    def replace(self, old: Declaration, new: bytes) -> Replacement:
        text, language = bytes(self._rope), (self._embedded or self)._language
        if self._rope.lone_crs:
            lines = text[line_start(text, old.lead) : line_end(text, old.end)]
            code = mask(lines, language.lexicon)
            if _LONE_CR.search(code) or (COMMENT in code and _LONE_CR.search(lines)):
                raise would_damage(old, "is on a line that ends in CR alone, not in LF or CRLF")
        result = replacement(text, language, old, new)
        refuse_bare_text(text, language, old, new, partial(self._declared_by, old, new))
        refuse_wrong_indentation(text, language, old, new)
        return result

    def find_and_replace(
        self, selector: str, kind: str | None, new: bytes
    ) -> tuple[Declaration, Replacement]:
        old = self.find(selector, kind)
        return old, self.replace(old, new)

    def extract(self, old: Declaration) -> tuple[bytes, Replacement]:
        text = extracted(bytes(self._rope), (self._embedded or self)._language, old)
        removal = self.replace(old, b"")
        notes = [note for note in removal.notes if not note.startswith("Deleted its")]
        return text, Replacement(removal.splices, notes)

    def addition(self, kind: str, new: bytes) -> Splice:
        return addition(bytes(self._rope), self._language, kind, new)

    def member_addition(self, owner: Declaration, new: bytes) -> Splice | None:
        members = [each for each in self.outline() if owner.start < each.start < owner.end]
        return member_addition(bytes(self._rope), self._language, owner, members, new)

    def package_clause(self) -> bytes:
        return package_clause(bytes(self._rope), self._language)

    def provided(self) -> set[str]:
        return self._names().provided()

    def needs(self, moved: Declaration, provided: set[str]) -> Needs:
        return self._names().needs(moved, provided)

    def block(self, line: int) -> BlockExtent:
        rope = self._rope
        offset = rope.line_start(line - 1)
        span, scanned = (
            self._construct_at(offset) if 1 <= line <= rope.line_count else (None, False)
        )
        if span is None or (last_line := rope.line_of(max(span[1] - 1, 0)) + 1) <= line:
            raise SymbolError(
                "no_block",
                f"No multi-line block begins on line {line}. "
                "Give the line that opens one, or a range of lines.",
            )
        return BlockExtent(min(rope.line_of(span[0]) + 1, line), line, last_line, scanned)

    def lexical_kinds(self, offsets: list[int]) -> list[str]:
        masked = mask_around_holes(bytes(self._rope), self._language.lexicon)
        kinds = {COMMENT: "comment", FILLER: "comment", LITERAL: "string"}
        return [kinds.get(masked[offset : offset + 1], "code") for offset in offsets]

    def enclosing(self, offsets: list[int]) -> list[str | None]:
        if self._language.scanner:
            return names_around(self._language, self._rope, offsets)
        if len(self._rope) > _ENCLOSING_BYTES:
            return [None] * len(offsets)
        if self._embedded:
            return self._embedded.enclosing(offsets)
        spans = [(offset, offset + 1) for offset in offsets[:100] if offset >= 0]
        inner_first = around(parsed, spans)[::-1] if (parsed := self._tree()) else []
        return [
            next((d.qualified_name for d in inner_first if d.start <= offset < d.end), None)
            for offset in offsets
        ]

    def check(
        self, splices: list[tuple[int, int, bytes]], after: Snapshot | None = None
    ) -> list[SyntaxProblem]:
        change = Change(map(Splice._make, splices))
        after = after or self._snapshot.apply(change)
        if not self._language.compiler:
            _refuse_cr_endings(after)
        if not self._language.embedded:
            return SyntaxCheck(
                self._path, self._language, self._snapshot, after, change
            ).new_problems()
        before, later = self._embedded, Analysis(self._path, after, self._language)._embedded
        if not (before and later):
            raise UnreadableError("the file is too large to parse")
        old, new = bytes(before._rope), bytes(later._rope)
        if old.split() == new.split():
            return []
        change = Change([narrowed(0, old, new)])
        return SyntaxCheck(
            self._path, later._language, before._snapshot, later._snapshot, change
        ).new_problems()

    def parse(self) -> None:
        """Brings the file's tree up to date, so that later calls need not wait for it."""
        code = self._embedded or self
        TREES.exact(self._path, code._language, code._snapshot, in_demand=False)

    def _declarations(self) -> list[Declaration]:
        return outline(parsed) if (parsed := self._tree_or_scanner()) else self._scanned

    def _names(self) -> FileNames:
        code = self._embedded or self
        return FileNames(bytes(code._rope), code._language, code._declarations())

    def _declared_by(self, old: Declaration, new: bytes) -> list[Declaration]:
        """The declarations that `new` makes in the place of `old`, with offsets into `new`."""
        code, bare = self._embedded or self, new.strip()
        start, end = old.start, old.start + len(bare)
        after = Analysis(self._path, code._snapshot.replace(start, old.end, bare), code._language)
        if not (parsed := after._tree_or_scanner()):
            found = after._nested([f for f in after._findings() if start <= f.name_span[0] < end])
        elif parsed.tree.root_node.has_error:
            found = outline(parsed)
        else:
            found = around(parsed, [(start, end)])
        shift = len(new) - len(new.lstrip()) - start
        return [
            each._replace(
                lead=max(each.lead, start) + shift,
                start=max(each.start, start) + shift,
                end=min(each.end, end) + shift,
                grouping=each.grouping._replace(keywords=(keywords[0] + shift, keywords[1] + shift))
                if (keywords := each.grouping.keywords)
                else each.grouping,
            )
            for each in found
            if start <= each.name_start < end
        ]

    def _construct_at(self, offset: int) -> tuple[ByteRange | None, bool]:
        """The block on the line at `offset` with its preamble, and whether the scanner found it."""
        line = self._rope.line_of(offset)
        if self._embedded and self._embedded._rope.lines(line, line + 1).strip():
            return self._embedded._construct_at(offset)
        parsed, sure, scanned = self._tree_or_scanner(), True, False
        text = bytes(self._rope)
        span = construct_at(parsed, offset) if parsed else None
        if parsed and self._language.section_end:
            sections = around(parsed, [(offset, line_end(text, offset))])
            return next(((d.lead, d.end) for d in sections if d.start >= offset), span), False
        if not parsed or (
            parsed.tree.root_node.has_error
            and (
                ErrorRanges(parsed).touches(offset, span[1] if span else line_end(text, offset))
                or (span and not is_laid_out(text, offset, span[1]))
            )
        ):
            if self._language.scanner:
                (span, sure), scanned = self._scanned_construct(offset), True
            elif span:
                sure = is_laid_out(text, offset, span[1])
        if not sure:
            raise SymbolError(
                "unsure_boundary",
                f"The code from line {line + 1} does not parse, and the end "
                "of its block is uncertain. Give a range of lines.",
            )
        return span, scanned

    def _tree(self) -> ParsedText | None:
        return TREES.exact(self._path, self._language, self._snapshot)

    def _tree_or_scanner(self) -> ParsedText | None:
        """The text's tree, or None if the scanner must read it instead."""
        if len(self._rope) <= LARGEST_BYTES:
            _refuse_cr_endings(self._snapshot)
        if parsed := self._tree():
            return parsed
        share = _SCANNER_SHARE if self._language.scanner else 1
        if not TREES.fits(self._path, self._language, self._rope, share):
            raise UnreadableError("it is too large to parse")
        if not self._language.scanner:
            raise UnreadableError(why_no_tree(self._language))
        return None

    def _findings(self) -> list[Finding]:
        return SCANS.scan(self._path, self._language, self._snapshot).findings

    @cached_property
    def _scanned(self) -> list[Declaration]:
        return nest(self._findings(), self._rope, self._language.separator)

    def _nested(self, some: list[Finding]) -> list[Declaration]:
        """The declarations of some of the scanner's findings, and of those around them."""
        return nest(with_enclosing(some, self._findings()), self._rope, self._language.separator)

    def _scanned_construct(self, offset: int) -> tuple[ByteRange, bool]:
        """The statement on the line at `offset` with its preamble, and whether that is sure."""
        scan = SCANS.scan(self._path, self._language, self._snapshot)
        if not (statement := statement_on(self._language, scan, self._rope, offset)):
            return (offset, offset), True
        leads = [each.lead for each in scan.findings if each.start == statement.start]
        return (min(leads, default=statement.decorated), statement.end), statement.sure

    @cached_property
    def _embedded(self) -> Analysis | None:
        """The code of another language that the file holds, at the same offsets."""
        if not self._language.embedded or len(self._rope) > LARGEST_BYTES:
            return None
        language, code = self._language.embedded(bytes(self._rope))
        language = language if self._language.grammar else without_grammar(language)
        return Analysis(self._path, Snapshot(code), language)


def _refuse_cr_endings(snapshot: Snapshot) -> None:
    """Grammars and the scanner end a line only at LF, so they would misread all of such a file."""
    rope, strays = snapshot.rope, max(snapshot.rope.newlines, 3)  # `replace` guards a few strays
    if rope.lone_crs > strays and len(_LONE_CR.findall(bytes(rope))) > strays:
        raise UnreadableError("its lines end in CR alone, not in LF or CRLF", "unsure_boundary")
