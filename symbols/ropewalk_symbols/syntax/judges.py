"""Who decides whether a text parses: the language's compiler, its grammar, or its brackets."""

import re

from tree_sitter import Node

from ropewalk_symbols.language import Language
from ropewalk_symbols.lexical.brackets import pair
from ropewalk_symbols.lexical.directives import Directives
from ropewalk_symbols.lexical.lines import line_end, line_start, shown, trim_space
from ropewalk_symbols.lexical.masking import mask, without_comments
from ropewalk_symbols.parsing.grammars import errors, parse, why_no_tree
from ropewalk_symbols.syntax.blame import UNPARSED
from ropewalk_symbols.values import Fault, UnreadableError


def faults(language: Language, text: bytes, *, whole: bool) -> list[Fault]:
    """The errors in `text`, which is a `whole` file or a fragment. UnreadableError if unknown."""
    if language.compiler and (verdict := language.compiler(text, whole)) is not None:
        return verdict
    if (found := _tree_faults(language, text, language.macros or language.gaps)) is None:
        return []
    return (bracket_faults(language, text) or found) if language.macros else found


def parses(language: Language, text: bytes, *, whole: bool) -> bool:
    """Whether `text` surely has no error, not even one that a gap in the grammar could explain."""
    if language.compiler and (verdict := language.compiler(text, whole)) is not None:
        return not verdict
    return (tree := parse(language, text)) is not None and not tree.root_node.has_error


def bracket_faults(language: Language, text: bytes) -> list[Fault]:
    """Brackets without a partner, outside comments and literals."""
    code = without_comments(mask(text, language.lexicon))
    if language.lexicon.directives:
        code = Directives(code).code
    return pair(code).faults(code)


def _tree_faults(language: Language, text: bytes, gaps: str) -> list[Fault] | None:
    """None if the text parses; else the errors that no gap in the grammar explains."""
    if (tree := parse(language, text)) is None:
        raise UnreadableError(why_no_tree(language))
    if not (nodes := errors(tree.root_node)):
        return None
    found = [Fault(*node.byte_range, _message(node, text)) for node in nodes]
    if gaps:
        gap = re.compile(gaps.encode(), re.MULTILINE)
        for start, end, _ in found:
            first = line_start(text, max(trim_space(text, line_start(text, start)) - 1, 0))
            if gap.search(text, first, line_end(text, line_end(text, end))):
                return []  # one such error sets off others, so none can be trusted
    return found


def _message(node: Node, text: bytes) -> str:
    if node.is_missing:
        return f"missing {node.type}" if node.is_named else f"missing `{node.type}`"
    source = text[node.start_byte : min(node.end_byte, node.start_byte + 41)]
    if node.is_error and source and len(source) <= 40 and b"\n" not in source:
        return f"unexpected `{shown(source)}`"
    return UNPARSED
