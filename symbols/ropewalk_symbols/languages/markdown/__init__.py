"""Markdown, whose declarations are its sections."""

from pathlib import Path

from tree_sitter import Node

from ropewalk_symbols.language import Language, Lexicon, node_types


def _section_end(heading: Node) -> int:
    """A section reaches to the next heading of its rank or higher."""
    rank, node = _rank(heading), heading
    while True:
        end = node.end_byte
        while not (after := node.next_sibling) and node.parent and node.parent.type == "section":
            node = node.parent
        while after and after.type == "section" and after.child_count:
            after = after.child(0)
        if after is None or (after.type.endswith("_heading") and _rank(after) <= rank):
            return end
        node = after


def _rank(heading: Node) -> int:
    marker = heading.child(0 if heading.type == "atx_heading" else heading.child_count - 1)
    return int(next(filter(str.isdigit, marker.type), "1"))


MARKDOWN = Language(
    "Markdown",
    ".md .markdown .mdx",
    Lexicon(""),
    grammar="tree_sitter_markdown",
    queries=(Path(__file__).with_name("declarations.scm"),),
    bare=node_types("document list section"),
    section_end=_section_end,
    check="none",
)
LANGUAGES = (MARKDOWN,)
