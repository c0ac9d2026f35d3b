"""Runs a language's query and measures what it captures.

A pattern captures a declaration as `@function`, `@class` or any other kind, and with it:
`@name`, or `@path` for a dotted key, or `@declarator` for a name that the language must unwrap;
`@owner`, a qualifier such as a method's receiver; and `@scope`, the name that a block such as
`impl` gives its children. `@local` marks an anonymous function, whose variables are left out, and
`@element` an item of an array. A `@call` declares something only if the language's
`declaring_calls` give it a kind. Where several patterns capture one name, the first wins.
"""

from bisect import bisect_left

from tree_sitter import Node, QueryCursor

from ropewalk_symbols.declarations.extents import Extents
from ropewalk_symbols.findings import ELEMENT, KEY_PATH, LOCAL, Finding, named
from ropewalk_symbols.lexical.lines import compiled, trim_space
from ropewalk_symbols.parsing.drift import ParsedText
from ropewalk_symbols.parsing.grammars import is_comment, query
from ropewalk_symbols.values import ByteRange, Grouping

# Querying a slice at a time keeps few raw matches in memory.
_SLICE = 32 << 10
_PARTS = {"name", "path", "declarator", "owner", "scope"}

Captures = dict[str, list[Node]]


class DeclarationQuery:
    """Finds the declarations of one tree."""

    def __init__(self, parsed: ParsedText) -> None:
        self._language = parsed.language
        self._root = parsed.tree.root_node
        self._text = bytes(parsed.rope)
        self._extents = Extents(parsed.language, self._root, self._text)
        self._cursor = QueryCursor(query(parsed.language, parsed.language.queries))
        self._keywords: dict[int, ByteRange] = {}
        self._siblings: dict[int, list[int]] = {}

    def everything(self) -> list[Finding]:
        """The findings of the whole text."""
        size = len(self._text)
        return self.around([(start, min(start + _SLICE, size)) for start in range(0, size, _SLICE)])

    def around(self, spans: list[ByteRange]) -> list[Finding]:
        """The findings that reach into any of some spans."""
        best: dict[tuple[int, str], tuple[int, Finding]] = {}
        for span in spans:
            self._cursor.set_byte_range(*span)
            for pattern, captures in self._cursor.matches(self._root):
                kind = next(iter(captures.keys() - _PARTS))
                part = next(p for p in ("name", "path", "declarator", kind) if p in captures)
                name = captures[part][0]
                key = name.start_byte, kind if kind in (LOCAL, ELEMENT) else ""
                if key in best and best[key][0] <= pattern:
                    continue
                if finding := self._finding(kind, captures[kind][0], name, captures):
                    best[key] = pattern, finding
        return [finding for _, finding in best.values()]

    def _finding(self, kind: str, node: Node, name: Node, captures: Captures) -> Finding | None:
        if kind in (LOCAL, ELEMENT):
            start = node.start_byte
            index = str(self._index(node)) if kind == ELEMENT else ""
            return Finding(kind, index, node.byte_range, start, self._extents.end(node), start)
        text, extents, owners = self._text, self._extents, captures.get("owner", [])
        language = self._language
        if kind == "call":
            calls, start = language.declaring_calls, node.start_byte
            if not (
                kind := next((k for k, call in calls if compiled(call).match(text, start)), "")
            ):
                return None
        if language.unwrap_declarator and "declarator" in captures:
            name, owners, is_function = language.unwrap_declarator(name)
            kind = "prototype" if is_function and kind == "variable" else kind
        if name.start_byte == name.end_byte:
            return None
        finding = named(
            text,
            KEY_PATH if "path" in captures else kind,
            name.byte_range,
            [text[owner.start_byte : owner.end_byte] for owner in owners],
            captures["scope"][0].byte_range if "scope" in captures else None,
        )
        if language.section_end and kind == "section":
            finding.start = finding.lead = extents.start(node)
            finding.end = trim_space(text, language.section_end(node))
            return finding
        node, finding.grouping = self._with_modifiers(node)
        finding.start, finding.end = extents.start(node), extents.end(node)
        finding.lead = min(extents.lead(node), finding.start)
        if language.misparsed and compiled(language.misparsed).match(text, finding.start):
            finding.sure = False
        if self._language.semicolons and not finding.grouping.keywords:
            after = node.next_sibling if text[finding.end - 1] != ord(";") else None
            if after and text[finding.end : after.end_byte].lstrip(b" \t") == b";":
                finding.end = after.end_byte
        return finding

    def _with_modifiers(self, node: Node) -> tuple[Node, Grouping]:
        """The outermost node that declares nothing but `node`, and how it sits among others."""
        wrappers, is_group = self._language.wrappers, self._language.is_group
        while True:
            parent, comma = node.parent, _comma(node)
            if parent is None or parent.type not in wrappers:
                return node, Grouping(comma=comma)
            if comma is not None or (is_group and is_group(parent)):
                break
            node = parent
        if parent.id not in self._keywords:  # a group can have thousands of items
            self._keywords[parent.id] = self._group_keywords(parent, node)
        return node, Grouping(self._keywords[parent.id], comma)

    def _group_keywords(self, parent: Node, node: Node) -> ByteRange:
        """The text before the first item of the group that `node` is in."""
        first = next(
            child
            for index, child in enumerate(parent.children)
            if child.type in (node.type, "(") or parent.field_name_for_child(index) == "declarator"
        )
        while (outer := parent.parent) and outer.type in self._language.wrappers:
            parent = outer
        start = self._extents.start(parent)
        return start, max(trim_space(self._text, first.start_byte), start)

    def _index(self, node: Node) -> int:
        parent = node.parent
        assert parent
        if parent.id not in self._siblings:
            items = [child for child in parent.named_children if not child.is_extra]
            self._siblings[parent.id] = [item.start_byte for item in items]
        return bisect_left(self._siblings[parent.id], node.start_byte)


def _comma(node: Node) -> int | None:
    """The comma after a node, or else the one before it."""
    for direction in ("next_sibling", "prev_sibling"):
        sibling = getattr(node, direction)
        while sibling and is_comment(sibling):
            sibling = getattr(sibling, direction)
        if sibling and sibling.type == ",":
            return int(sibling.start_byte)
    return None
