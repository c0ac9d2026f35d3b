"""The scanner: it finds statements that declare something, and looks inside their bodies."""

import re
from bisect import bisect_left
from dataclasses import replace
from operator import attrgetter

from ropewalk_symbols.findings import LOCAL, TYPES, Finding, named
from ropewalk_symbols.language import Language
from ropewalk_symbols.lexical.directives import ends_branch
from ropewalk_symbols.lexical.lines import (
    indent_at,
    shown,
    skip_blanks,
    skip_space,
    starts_line,
    trim_space,
)
from ropewalk_symbols.lexical.preamble import masked_doc_start
from ropewalk_symbols.scanner.headers import Header, keyword_header, later_items, typed_header
from ropewalk_symbols.scanner.layout import Body, Context, Scan, conditionals
from ropewalk_symbols.scanner.rules import compiled_rules
from ropewalk_symbols.scanner.statements import LONGEST_HEADER, Statement, Statements
from ropewalk_symbols.values import ByteRange, Grouping

_MACRO_NAME = re.compile(rb"[ \t]*(\w+)")
_NAME = re.compile(rb"[\w\x80-\xff]+")
_ALSO_ASSIGNED = re.compile(rb"=\s*(\w+)(?=\s*=(?!=))")
_OLD_PARAMETERS = re.compile(rb"\)\s*[a-z_A-Z]\w*[\s*]+[\w(]")
_CONTAINER_KINDS = {*TYPES, "namespace", "module"}
_DEEPEST = 40


class Scanner:
    """Reads one text without a grammar."""

    def __init__(self, language: Language, text: bytes) -> None:
        self._language = language
        self._text = text
        self._patterns = compiled_rules(language)
        self._container_kinds = {*_CONTAINER_KINDS, *self._patterns.rules.container_kinds}
        self._statements = Statements(language, text)
        self._code = self._statements.code
        self._directives = self._statements.directives.lines
        self._found: list[Finding] = []
        self._bodies: list[Body] = []

    def scan(self) -> Scan:
        """Every declaration, each marked as sure or not, and the layout of the text."""
        statements = self._statements
        self._scan(0, len(self._code), ())
        for line in self._directives:
            if line[2] == b"define" and (name := _MACRO_NAME.match(self._text, line.start(3))):
                whole = Statement(
                    line.start(1), line.start(1), line.start(1) + len(line[1].rstrip())
                )
                self._add(Header("macro", name.span(1)), whole)
        return Scan(
            sorted(self._found, key=attrgetter("start")),
            self._bodies,
            conditionals(statements.directives),
            sorted(set(statements.irregular)),
            is_balanced=not statements.strays,
            is_closed=statements.is_closed,
        )

    def statement_on(self, offset: int) -> Statement | None:
        """The statement that begins the line at `offset`, `decorated` from its comments on."""
        code, start = self._code, skip_blanks(self._code, offset)
        if code[start : start + 1] in b"\r\n)]}" or code[offset - 1 : offset] not in b"\n":
            return None
        return replace(self._statements.at(start, len(code)), decorated=self._lead(start))

    def _scan(self, start: int, limit: int, context: Context) -> None:
        rules, around = self._patterns.rules, context[-1][0] if context else ""
        old_style: Finding | None = None
        body = Body(start, limit, context, [])
        if not context or limit - start >= LONGEST_HEADER:
            self._bodies.append(body)
        for statement in self._statements.within(start, limit) if len(context) < _DEEPEST else ():
            if old_style:  # int f(a) int a; { ... }
                old_style.end = statement.end
                old_style.sure = self._code[statement.start] == ord("{") and statement.sure
                old_style = None if self._code[statement.end - 1] == ord("}") else old_style
                continue
            if starts_line(self._text, statement.decorated):
                body.boundaries.append(statement.decorated)
            flat = self._statements.outside_brackets(statement, statement.end)
            header = self._header(statement, flat, around)
            kind = header.kind if header else ""
            if header and kind == "group":
                self._scan_group(header, statement)
                continue
            if header and kind:
                finding = self._add(header, statement)
                self._add_companions(finding, statement, flat)
                if (
                    kind == "prototype"
                    and not around
                    and self._has_old_parameters(header, statement)
                ):
                    old_style, finding.kind, finding.sure = finding, "function", False
            if not rules.braces:
                if statement.second_line and kind not in ("variable", "constant"):
                    inner = self._inside(statement, kind, context)
                    self._scan(statement.second_line, statement.end, inner)
            elif not rules.terminated or not kind or kind in self._container_kinds:
                self._scan_bodies(statement, kind, flat, context)

    def _scan_bodies(self, statement: Statement, kind: str, flat: bytes, context: Context) -> None:
        bodies = [group for group in statement.groups if self._code[group[0]] == ord("{")]
        rules = self._patterns.rules
        if kind in self._container_kinds or (not kind and self._patterns.containers.match(flat)):
            if bodies and kind not in rules.opaque_kinds:
                self._scan(bodies[-1][0] + 1, bodies[-1][1], self._inside(statement, kind, context))
        elif rules.nested_keyword:
            for opener, closer in statement.groups:
                if self._code.find(rules.nested_keyword.encode(), opener, closer) >= 0:
                    self._found.append(Finding(LOCAL, "", (opener, closer), opener, closer, opener))
                    self._scan(opener + 1, closer, self._inside(statement, LOCAL, context))

    def _inside(self, statement: Statement, kind: str, context: Context) -> Context:
        return *context, (kind, indent_at(self._text, statement.start))

    def _header(self, statement: Statement, flat: bytes, around: str) -> Header | None:
        member, start = around in TYPES, statement.start
        header = keyword_header(self._patterns, self._code, start, statement.end, member=member)
        if header is None and self._patterns.rules.typed:
            if around == "enum" and not flat.partition(b"(")[0].strip().count(b" "):
                return None  # its constants
            header = typed_header(flat, self._code, start, member=member)
            if header and header.kind == "prototype" and not self._patterns.rules.prototypes:
                return header._replace(kind="method")
        # `(function named() {...})()` is an expression, though it looks like a declaration.
        if around == LOCAL and self._code[trim_space(self._code, start) - 1] in b"(,[":
            return None
        return header

    def _scan_group(self, header: Header, group: Statement) -> None:
        kind = dict(self._patterns.rules.groups)[shown(self._code[slice(*header.name)])]
        opener, closer = group.groups[0]
        for statement in self._statements.within(opener + 1, closer):
            if name := _NAME.match(self._code, statement.start):
                finding = self._add(Header(kind, name.span()), statement)
                finding.grouping = Grouping(header.name)
                flat = self._statements.outside_brackets(statement, statement.end)
                self._add_companions(finding, statement, flat)

    def _add_companions(self, finding: Finding, statement: Statement, flat: bytes) -> None:
        """Adds the other names that a statement declares."""
        rules = self._patterns.rules
        if finding.kind in ("struct", "union", "enum", "class") and rules.names_after_body:
            header = typed_header(flat, self._code, statement.start, member=False)
            if header and header.name[0] > self._code.find(b"{", statement.start):
                self._add(header, statement)
            elif flat.rstrip(b"; ")[-1:] != b"}":
                finding.sure = False
            return
        is_listed = finding.kind in ("function", "type") and self._patterns.lists_names.match(flat)
        if finding.kind not in ("variable", "constant", "field") and not is_listed:
            return
        if rules.several_names == "chained":
            finding.sure &= b";" not in flat
            for also in _ALSO_ASSIGNED.finditer(flat):
                span = statement.start + also.start(1), statement.start + also.end(1)
                self._add(Header("variable", span), statement).sure = finding.sure
            return
        if rules.several_names == "before_value":
            for _, name in later_items(flat.partition(b"=")[0], statement.start):
                if name:
                    self._add(Header(finding.kind, name), statement).grouping = finding.grouping
        elif items := later_items(flat, statement.start):
            if items[0][0] < finding.name_span[1]:
                finding.sure = False
            else:
                self._split(finding, statement, items)

    def _split(
        self, first: Finding, statement: Statement, items: list[tuple[int, ByteRange | None]]
    ) -> None:
        """Narrows a finding to the first item of `int a = 1, *b;`, and adds the others."""
        code, commas = self._code, [comma for comma, _ in items]
        start = len(code[statement.start : first.name_span[0]].rstrip(b"*&")) + statement.start
        keywords = statement.start, trim_space(code, start)
        ends = [*commas, statement.end - (code[statement.end - 1] == ord(";"))]
        sure = first.sure and statement.end - statement.start <= LONGEST_HEADER
        first.start, first.end, first.lead = start, trim_space(code, ends[0]), start
        first.grouping, first.sure = (
            Grouping(keywords, commas[0]),
            sure and code[start - 1] != ord("("),
        )
        kind = "type" if first.kind == "type" else "variable"
        for index, (comma, name) in enumerate(items, 1):
            if name:
                start = skip_space(code, comma + 1)
                item = Statement(start, start, trim_space(code, ends[index]), sure=sure)
                separator = commas[min(index, len(commas) - 1)]
                self._add(Header(kind, name), item).grouping = Grouping(keywords, separator)

    def _has_old_parameters(self, header: Header, statement: Statement) -> bool:
        if not (groups := [group for group in statement.groups if group[0] >= header.name[1]]):
            return False
        opener, closer = groups[0]
        bare_names = re.fullmatch(rb"\s*\w+\s*(?:,\s*\w+\s*)*", self._code[opener + 1 : closer])
        return bool(bare_names and _OLD_PARAMETERS.match(self._code, closer, statement.end))

    def _add(self, header: Header, statement: Statement) -> Finding:
        finding = named(self._text, header.kind, header.name, [header.owner], header.scope)
        finding.start, finding.end = statement.start, statement.end
        finding.lead = self._lead(statement.decorated)
        finding.scanned = True
        finding.sure = statement.sure and self._keeps_conditionals(statement.start, statement.end)
        self._found.append(finding)
        return finding

    def _lead(self, start: int) -> int:
        return masked_doc_start(self._text, self._statements.masked, start, self._language.lexicon)

    def _keeps_conditionals(self, *span: int) -> bool:
        """Whether every `#if` that a span reaches into lies wholly inside it."""
        first, last = (bisect_left(self._directives, at, key=re.Match.start) for at in span)
        depth = 0
        for line in self._directives[first:last]:
            if not depth and ends_branch(line[2]):
                return False
            depth += line[2].startswith(b"if") - (line[2] == b"endif")
        return not depth
