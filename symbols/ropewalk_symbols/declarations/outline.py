"""The declarations of a parsed text: all of them, or quickly those that might have one name."""

import re

from ropewalk_symbols.declarations.nesting import nest
from ropewalk_symbols.declarations.query import DeclarationQuery
from ropewalk_symbols.declarations.reconcile import ErrorRanges, is_laid_out, reconciled
from ropewalk_symbols.declarations.selection import Selector
from ropewalk_symbols.parsing.budgets import SMALL_BYTES
from ropewalk_symbols.parsing.drift import ParsedText
from ropewalk_symbols.parsing.grammars import is_comment, queried_types
from ropewalk_symbols.values import ByteRange, Declaration

_FEW = 8
_LAST_WORD = re.compile(rb"(\w+)\W*\Z")
_WORD_BYTES = frozenset(byte for byte in range(128) if chr(byte).isalnum() or byte == ord("_"))


def outline(parsed: ParsedText) -> list[Declaration]:
    """Every declaration, in document order."""
    if parsed.outline is None:
        findings = DeclarationQuery(parsed).everything()
        if parsed.tree.root_node.has_error:
            findings = reconciled(parsed, findings)
        parsed.outline = nest(findings, parsed.rope, parsed.language.separator)
    return parsed.outline


def candidates(parsed: ParsedText, selector: Selector) -> list[Declaration]:
    """A superset of what a selector means. Searching the text for it spares a full query."""
    outer, _, name = selector.plain.rpartition(".")
    word = _last_word(name)
    if parsed.outline is not None or not word:
        return outline(parsed)
    if parsed.tree.root_node.has_error:
        return _far_from_errors(parsed, selector, word) or outline(parsed)
    if selector.line is not None:
        line = [parsed.rope.line_start(selector.line - offset) for offset in (1, 0)]
        there = selector.named(around(parsed, _places(parsed, word, *line)))
        if any(each.first_line == selector.line for each in there):
            return there
    places = _places(parsed, word, 0, len(parsed.rope))
    if len(places) > _FEW and (outer_word := _last_word(outer)) and not outer_word.isdigit():
        outer_places = _places(parsed, outer_word, 0, len(parsed.rope))
        if len(outer_places) < len(places):
            holders = [
                each
                for each in DeclarationQuery(parsed).around(outer_places)
                if outer_word.decode() in f"{each.owner}.{each.name}"
            ]
            places = [at for at in places if any(h.start <= at[0] < h.end for h in holders)]
    return around(parsed, places)


def around(parsed: ParsedText, spans: list[ByteRange]) -> list[Declaration]:
    """The declarations that reach into any of some spans."""
    return nest(DeclarationQuery(parsed).around(spans), parsed.rope, parsed.language.separator)


def _far_from_errors(parsed: ParsedText, selector: Selector, word: bytes) -> list[Declaration]:
    """The name's declarations in a large file, if no error is near any use of the name."""
    if len(parsed.rope) <= SMALL_BYTES or parsed.language.macros:
        return []
    text, damage = bytes(parsed.rope), ErrorRanges(parsed)
    places = _places(parsed, word, 0, len(text))
    if any(damage.touches(*place) for place in places):
        return []
    found = selector.named(around(parsed, places))
    whole = (not damage.touches(d.lead, d.end) and is_laid_out(text, d.start, d.end) for d in found)
    return found if all(whole) else []


def _last_word(name: str) -> bytes:
    found = _LAST_WORD.search(name[-200:].encode(errors="replace"))
    return found[1] if found else b""


def _places(parsed: ParsedText, word: bytes, first: int, limit: int) -> list[ByteRange]:
    """Where a word stands in a node that a pattern could take for a name."""
    text, root = bytes(parsed.rope), parsed.tree.root_node
    holders = queried_types(parsed.language) | parsed.language.declarators | {"ERROR"}
    spans, end = [], first
    while (start := text.find(word, end, limit)) >= 0:
        end = start + len(word)
        if (start and text[start - 1] in _WORD_BYTES) or (
            end < len(text) and text[end] in _WORD_BYTES
        ):
            continue
        node = root.descendant_for_byte_range(start, end)
        if node is None or is_comment(node):
            continue
        if node.type != "identifier" or ((parent := node.parent) and parent.type in holders):
            spans.append((start, end))
    return spans
