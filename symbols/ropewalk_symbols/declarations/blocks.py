"""The largest multi-line construct that begins on a line."""

from tree_sitter import Node

from ropewalk_symbols.declarations.extents import Extents
from ropewalk_symbols.lexical.lines import line_end, skip_blanks
from ropewalk_symbols.parsing.drift import ParsedText
from ropewalk_symbols.parsing.grammars import is_comment


def construct_at(parsed: ParsedText, offset: int) -> tuple[int, int] | None:
    """The block on the line that starts at `offset`, from its preamble to its end."""
    text, root = bytes(parsed.rope), parsed.tree.root_node
    extents = Extents(parsed.language, root, text)
    stop = line_end(text, offset)
    best: tuple[Node, int] | None = None
    position = skip_blanks(text, offset)
    # A node that goes on to the next line holds this line's last byte. The first byte is probed
    # too, as a decorator there stands for its declaration.
    for probe in (position, max(stop - 1, position)):
        for node in reversed(_path_to(root, probe)):
            candidate = _decorated(parsed, node) if probe == position else node
            begins_here = offset <= node.start_byte < stop or (
                node.start_byte < offset <= extents.start(node) < stop
            )
            if begins_here and not _is_bare(parsed, candidate):
                end = extents.end(candidate)
                if end > stop and (best is None or end >= best[1]):
                    best = candidate, end
    return (extents.lead(best[0]), best[1]) if best else None


def _path_to(root: Node, offset: int) -> list[Node]:
    """The nodes that hold a byte, outermost first, without the root."""
    leaf, path = root.descendant_for_byte_range(offset, offset + 1), [root]
    while leaf and path[-1] != leaf and (child := path[-1].child_with_descendant(leaf)):
        path.append(child)
    return path[1:]


def _decorated(parsed: ParsedText, node: Node) -> Node:
    """For a decorator, the declaration that it belongs to."""
    decorators = parsed.language.decorators
    if node.type not in decorators:
        return node
    parent = node.parent
    if parent and parent.type not in parsed.language.lists and not parent.type.endswith("_list"):
        owner = parent.parent if parent.type in parsed.language.modifier_lists else parent
        return owner or node
    while (node.type in decorators or is_comment(node)) and (after := node.next_named_sibling):
        node = after
    return node


def _is_bare(parsed: ParsedText, node: Node) -> bool:
    """Whether a node is only a run of items, with no opening text of its own."""
    if node.is_error or node.type in parsed.language.modifier_lists:
        return True
    if node.type in parsed.language.bare or node.type in parsed.language.lists:
        return not node.child_count or node.child(0).is_named
    return False
