"""YAML."""

import re
from pathlib import Path

from ropewalk_symbols.language import Language, Lexicon, node_types
from ropewalk_symbols.lexical import patterns

_ROW_LIMIT = 1 << 15
_LINE_BREAK = re.compile(rb"[\r\n]")
_ENTRY = re.compile(rb"\n( *)(?:- |[^\s#][^\n]*?:(?=\s))")
_REACH = 32 << 10


def _comments_at_row_overflow(text: bytes) -> list[tuple[int, bytes]]:
    """Padding that makes the grammar's 16-bit row counter overflow where that does no harm.

    It counts CR and LF alike, and takes the first token after an overflow to be on the line of the
    token before it. So blank lines bring each overflow forward to a comment between two entries.
    """
    if _rows(text) < _ROW_LIMIT:
        return []
    padding: list[tuple[int, bytes]] = []
    overflow = _ROW_LIMIT
    for row, found in enumerate(_LINE_BREAK.finditer(text), 1):
        if row < overflow:
            continue
        # The least indented entry is the least likely to be text inside a scalar.
        entries = list(_ENTRY.finditer(text, max(found.start() - _REACH, 0), found.start()))
        entry = min(reversed(entries), key=lambda each: len(each[1]), default=None)
        offset, indent = (entry.start(1), entry[1]) if entry else (found.end(), b"")
        piece = b"\n" * _rows(text[offset : found.end()]) + indent + b"#\n"
        padding.append((offset, piece))
        overflow += 2 * _ROW_LIMIT - _rows(piece)
    return padding


def _rows(text: bytes) -> int:
    return text.count(b"\n") + text.count(b"\r")


YAML = Language(
    "YAML",
    ".yaml .yml",
    Lexicon("#\"'", comment=patterns.SPACED_HASH_COMMENT, literal=patterns.QUOTED),
    grammar="tree_sitter_yaml",
    queries=(Path(__file__).with_name("declarations.scm"),),
    lists=node_types("block_mapping block_sequence"),
    bare=node_types("block_node document stream"),
    opens_body=r":|:\s+[|>][-+\d]*",
    flush_item=r"-\s",
    gaps=r"\{\{|\{%",  # templates
    padding=_comments_at_row_overflow,
    too_deep=r"[\r\n](?:[-?:]?[ \t]){120}",
)
LANGUAGES = (YAML,)
