"""Where a node's text really starts and ends, once decorators and comments are told apart."""

from tree_sitter import Node

from ropewalk_symbols.language import Language
from ropewalk_symbols.lexical.lines import skip_space, trim_space
from ropewalk_symbols.lexical.preamble import doc_start
from ropewalk_symbols.parsing.grammars import is_comment


class Extents:
    """Measures the nodes of one tree."""

    def __init__(self, language: Language, root: Node, text: bytes) -> None:
        self._decorators = language.decorators
        self._lexicon = language.lexicon
        self._root = root
        self._text = text

    def start(self, node: Node) -> int:
        """The first byte that is no part of a decorator or comment."""
        first = node.start_byte
        if self._decorators and self._text[first : first + 1] in b"@#[":
            return self._code_start(node) or first
        return skip_space(self._text, first)

    def end(self, node: Node) -> int:
        """The end, without the comments and blank lines that some grammars take in."""
        end = trim_space(self._text, node.end_byte)
        while (comment := self._comment_before(end, node)) and comment > node.start_byte:
            end = trim_space(self._text, comment)
        return end

    def lead(self, node: Node) -> int:
        """Where the decorators and the doc comment begin."""
        first = skip_space(self._text, node.start_byte)
        sibling = node.prev_sibling if self._decorators else None
        while sibling and (sibling.type in self._decorators or is_comment(sibling)):
            if not is_comment(sibling):
                first = sibling.start_byte
            sibling = sibling.prev_sibling
        return doc_start(
            self._text, first, self._lexicon, lambda end: self._comment_before(end, self._root)
        )

    def _code_start(self, node: Node) -> int | None:
        if node.type in self._decorators or is_comment(node):
            return None
        if not node.child_count:
            return node.start_byte
        return next(filter(None, map(self._code_start, node.children)), None)

    def _comment_before(self, end: int, within: Node) -> int | None:
        """The start of the comment whose last byte is just before `end`, if there is one."""
        node = within.named_descendant_for_byte_range(end - 1, end) if end else None
        # Some grammars split a comment into nodes for its markers and its text.
        while (
            node and "comment" in node.type and (parent := node.parent) and "comment" in parent.type
        ):
            node = parent
        return node.start_byte if node and is_comment(node) else None
