"""A tree that lags behind its file, and the changed regions that say where it is still right."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from tree_sitter import Tree

from ropewalk_buffers import ByteRegion, Rope, Snapshot, compose
from ropewalk_symbols.language import Language
from ropewalk_symbols.values import Declaration

_LARGEST_REGION = 8192
_MARGIN = 160
_QUOTES = (b'"', b"'''", b"`", b'"""')
_PAIRS = ((b"(", b")"), (b"[", b"]"), (b"{", b"}"), (b"/*", b"*/"))
_INDENT = re.compile(rb"\n([ \t]*)\S")


@dataclass(slots=True, eq=False)
class ParsedText:
    """A tree and exactly the text that it was made from."""

    path: str
    language: Language
    tree: Tree
    snapshot: Snapshot
    outline: list[Declaration] | None = None

    @property
    def rope(self) -> Rope:
        """The text."""
        return self.snapshot.rope


class StaleTree(NamedTuple):
    """A tree, and the regions in which `snapshot` differs from its text."""

    parsed: ParsedText
    snapshot: Snapshot
    drift: list[ByteRegion]
    reshaped: bool = False  # an edit may have changed the nesting of text that it did not touch

    def advanced(self, snapshot: Snapshot) -> StaleTree:
        """The same tree, as seen from another snapshot."""
        if snapshot is self.snapshot:
            return self
        old, new = self.snapshot.rope, snapshot.rope
        step = snapshot.differences(self.snapshot)
        reshaped = self.reshaped or len(step) > 64
        for a, b, c, d in step:
            reshaped = reshaped or max(b - a, d - c) > _LARGEST_REGION
            reshaped = reshaped or _shape(old, a, b) != _shape(new, c, d)
        return StaleTree(self.parsed, snapshot, compose(self.drift, step), reshaped)

    @property
    def overdue(self) -> bool:
        """Whether to update the tree: it may mislead, or has too many regions to work around."""
        if self.reshaped or len(self.drift) > min(24 + len(self.snapshot.rope) // 8192, 256):
            return True
        root = self.parsed.tree.root_node
        if not root.has_error or self.parsed.language.macros:
            return False
        # An edit near an error may have mended it, and with it the parse of all that follows.
        near = (root.descendant_for_byte_range(max(a - 2, 0), b + 2) for a, b, _, _ in self.drift)
        return any(node and (node.parent or node).has_error for node in near)


def _shape(rope: Rope, start: int, end: int) -> tuple[object, ...]:
    """The open brackets, open quotes and indentation of a span's lines, for comparing."""
    low = max(start - _MARGIN, 0)
    text = rope.slice(low, end + _MARGIN)
    stop = text.find(b"\n", end - low)
    text = text[max(text.rfind(b"\n", 0, start - low), 0) : stop if stop >= 0 else None]
    indents = _INDENT.findall(text)
    return (
        [text.count(opener) - text.count(closer) for opener, closer in _PAIRS],
        [text.count(quote) % 2 for quote in _QUOTES],
        indents[:1],
        min(indents, default=b""),
    )
