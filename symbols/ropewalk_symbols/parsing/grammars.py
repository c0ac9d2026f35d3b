"""tree-sitter's grammars, queries and parser, loaded on first use."""

import re
from functools import cache
from importlib import import_module, invalidate_caches
from math import inf
from pathlib import Path
from time import thread_time

import tree_sitter
from tree_sitter import Node, Parser, Query, Tree

from ropewalk_buffers import Change, Rope, Splice
from ropewalk_symbols.language import Language
from ropewalk_symbols.lexical.lines import compiled
from ropewalk_symbols.lexical.masking import mask, without_comments
from ropewalk_symbols.parsing.budgets import parse_seconds

# Every text is parsed with this after it. Without a final line break some grammars see an error,
# and Kotlin's lexer can loop for ever, out of reach of any timeout.
_END = b"\n"
_MOST_REWRITTEN_BYTES = 1 << 20


@cache
def _loaded(spec: str) -> tree_sitter.Language:
    """`cache` keeps no exception, so a grammar that failed to load is tried again next time."""
    module, _, function = spec.partition(":")
    return tree_sitter.Language(getattr(import_module(module), function or "language")())


def grammar(language: Language) -> tree_sitter.Language | None:
    """None if the language has no grammar, or its wheel cannot be loaded just now."""
    try:
        return _loaded(language.grammar) if language.grammar else None
    except ImportError, OSError, ValueError:
        invalidate_caches()  # so that a wheel that is installed later is seen
        return None


def why_no_tree(language: Language) -> str:
    """The reason that `parse` gave None, as a clause."""
    if language.grammar and not grammar(language):
        return f"the {language.name} grammar is not installed, or failed to load"
    return "the parser gave up on this text"


@cache
def _query_text(files: tuple[Path, ...]) -> str:
    return "".join(file.read_text("utf-8") for file in files)


@cache
def query(language: Language, files: tuple[Path, ...]) -> Query:
    """The patterns in some `.scm` files, compiled."""
    return Query(_loaded(language.grammar), _query_text(files))


@cache
def queried_types(language: Language) -> frozenset[str]:
    """The node types that the language's declaration patterns mention."""
    return frozenset(re.findall(r"\((\w+)", _query_text(language.queries)))


def parse(
    language: Language, text: bytes, old: Tree | None = None, most_seconds: float = inf
) -> Tree | None:
    """The text's tree; None if there is no grammar, or the parse takes more than its time.

    `old` is an earlier tree, already edited to match, whose unchanged parts are reused.
    """
    if not grammar(language):
        return None
    if language.too_deep and compiled(language.too_deep).search(b"\n" + text):
        return None
    deadline = thread_time() + min(parse_seconds(len(text)), most_seconds)
    if language.padding and (padding := language.padding(text)):
        return _parse_padded(language, text, padding, deadline)
    if language.simplified:
        return _parse(language, language.simplified(text), deadline, None)
    rewritable = len(text) <= _MOST_REWRITTEN_BYTES
    if language.rewrites and rewritable:
        plain = _rewritten(language, text, language.rewrites)
        # A rewrite may depend on text outside the edited regions, so nothing can be reused.
        text, old = plain, old if plain == text else None
    tree = _parse(language, text, deadline, old)
    if tree and language.rewrites_on_error and tree.root_node.has_error and rewritable:
        plain = _rewritten(language, text, language.rewrites_on_error)
        second = _parse(language, plain, deadline, None) if plain != text else None
        if second and _bytes_in_error(second) < _bytes_in_error(tree):
            return second
    return tree


def _parse_padded(
    language: Language, text: bytes, padding: list[tuple[int, bytes]], deadline: float
) -> Tree | None:
    """Parses the text with its padding, and then edits the padding out of the tree's offsets."""
    padded = Change(Splice(offset, offset, piece) for offset, piece in padding)
    rope = padded.apply(Rope(text))
    if not (tree := _parse(language, bytes(rope), deadline, None)):
        return None
    for region in reversed(padded.regions()):
        edit_tree(tree, rope, region.new_start, region.new_end, b"")
    if tree.root_node.has_error:  # the padding may have split a token
        plain = _parse(language, text, deadline, None)
        return plain if plain and not plain.root_node.has_error else tree
    return tree


def edit_tree(tree: Tree, rope: Rope, start: int, end: int, text: bytes) -> None:
    """Tells the tree of `rope` that `text` replaces the bytes from `start` to `end`."""
    row, column = first = _point(rope, start)
    rows = text.count(b"\n")
    last = (row + rows, len(text) - text.rfind(b"\n") - 1 if rows else column + len(text))
    tree.edit(start, end, start + len(text), first, _point(rope, end), last)


def _point(rope: Rope, offset: int) -> tuple[int, int]:
    row = rope.line_of(offset)
    return row, offset - rope.line_start(row)


def _rewritten(language: Language, text: bytes, rewrites: tuple[tuple[str, str], ...]) -> bytes:
    code, result = without_comments(mask(text, language.lexicon)), bytearray(text)
    for pattern, plain in rewrites:
        for found in re.finditer(pattern.encode(), code):
            result[found.start(1) : found.end(1)] = plain.encode().ljust(len(found[1]))
    return bytes(result)


def _bytes_in_error(tree: Tree) -> int:
    return sum(1 + node.end_byte - node.start_byte for node in errors(tree.root_node))


def _parse(language: Language, text: bytes, deadline: float, old: Tree | None) -> Tree | None:
    """tree-sitter takes a progress callback, which keeps the time, only with a read callback."""
    parser, view = Parser(grammar(language)), memoryview(text)

    def read(offset: int, _: object) -> memoryview | bytes:
        return _END if offset == len(text) else view[offset:]

    def overdue(_offset: int, _failing: bool) -> bool:
        return thread_time() > deadline

    try:
        if old:
            return parser.parse(read, old, progress_callback=overdue)
        return parser.parse(read, progress_callback=overdue)
    except ValueError:
        return None


def errors(root: Node) -> list[Node]:
    """The nodes that are in error or missing, in document order, outer before inner."""
    found, stack = [], [root] if root.has_error else []
    while stack:
        node = stack.pop()
        inner = [child for child in node.children if child.has_error or child.is_error]
        if node.is_error or not inner:
            found.append(node)
        stack += reversed(inner)
    return found


def is_comment(node: Node) -> bool:
    """Whether a node is a comment, in any of the grammars."""
    return node.type.endswith("comment")
