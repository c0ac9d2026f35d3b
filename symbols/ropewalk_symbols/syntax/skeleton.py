"""Which parts of a file can be left out so that the rest still parses as it does in place.

Whole items of lists go: statements, members, elements. What stays is the edit, its neighbours
and the opening and closing text of everything around it.
"""

from bisect import bisect_left, bisect_right

from tree_sitter import Node

from ropewalk_buffers import PositionMap
from ropewalk_symbols.parsing.drift import StaleTree
from ropewalk_symbols.values import ByteRange

# Parsing this much costs less than looking for something to cut from it.
_NOT_WORTH_CUTTING = 160


def cuts(state: StaleTree, focus: list[ByteRange]) -> list[ByteRange]:
    """Sorted spans of the state's snapshot that have no bearing on the spans in `focus`."""
    drift = PositionMap(state.drift)  # from the tree's text to the snapshot
    to_tree = drift.inverted()
    focus = [to_tree.cover(*span) for span in focus]
    while True:
        found = _cuts(state.parsed.tree.root_node, _merged(focus), state.parsed.language.lists)
        # Where an earlier edit touched the edge of a cut, the tree may be wrong about that edge.
        doubtful = [
            (region.old_start - 1, region.old_end + 1)
            for span in found
            for edge in span
            for region in drift.within(edge - 1, edge + 1)
        ]
        if not doubtful:
            return [(drift.map(start), drift.map(end)) for start, end in found]
        focus += doubtful


def _merged(spans: list[ByteRange]) -> list[ByteRange]:
    merged: list[ByteRange] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            start, reach = merged.pop()
            end = max(end, reach)
        merged.append((max(start, 0), end))
    return merged


def _cuts(root: Node, focus: list[ByteRange], lists: frozenset[str]) -> list[ByteRange]:
    starts, ends = [span[0] for span in focus], [span[1] for span in focus]
    found: list[ByteRange] = []
    stack = [root]
    while stack:
        node = stack.pop()
        start, end = node.byte_range
        if end - start < _NOT_WORTH_CUTTING:
            continue
        spans = focus[bisect_left(ends, start) : bisect_right(starts, end)]
        if spans and spans[0][0] <= start and end <= spans[0][1]:
            continue
        if node.type not in lists or (count := node.named_child_count) < 2:
            stack += node.named_children
            continue
        first = _item(node.named_child(0), "next_named_sibling")
        last = _item(node.named_child(count - 1), "prev_named_sibling")
        if first is None or last is None:
            continue
        kept = {item.start_byte: item for span in spans for item in _near(node, span, last)}
        items = [kept[offset] for offset in sorted(kept)] or [first]
        stack += items
        # From start to start and from end to end, so that separators and indentation add up.
        found.append((first.start_byte, items[0].start_byte))
        for index in range(1, len(items)):
            if skipped := _item(items[index - 1].next_named_sibling, "next_named_sibling"):
                found.append((skipped.start_byte, items[index].start_byte))
        found.append((items[-1].end_byte, last.end_byte))
    return sorted(
        (start, end)
        for start, end in found
        if start < end and bisect_left(ends, start) == bisect_right(starts, end)
    )


def _item(node: Node | None, direction: str) -> Node | None:
    """The nearest node that is more than a comment."""
    while node and node.is_extra and not node.is_error:
        node = getattr(node, direction)
    return node


def _near(parent: Node, span: ByteRange, last: Node) -> list[Node]:
    """The item that holds a span, or else the items that it touches and one more on each side."""
    node = _item(parent.first_named_child_for_byte(span[0]), "next_named_sibling") or last
    if node.start_byte < span[0] and span[1] < node.end_byte:
        return [node]
    before = _item(node.prev_named_sibling, "prev_named_sibling")
    items = [before, node] if before else [node]
    while node.start_byte <= span[1] and node.end_byte < last.end_byte:
        node = _item(node.next_named_sibling, "next_named_sibling") or last
        items.append(node)
    return items
