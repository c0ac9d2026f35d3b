"""A persistent rope of bytes with a line index.

Invariants:
- No node's text ever changes, so a rope is its own snapshot, and an edit shares the rest.
- All leaves are at one depth, and a branch has at most `_FANOUT` children.
- Unless it is the only one, a leaf holds from half to twice the rope's leaf size.
- No CRLF is split between two leaves, so the counts of line endings add up.
"""

import threading
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any

from stringzilla import count

_FANOUT = 32
_LEAF_SIZE = 8192
_NEAR = 12
_BLOCK_SIZE = 1 << 20
_MOST_STARTS = 8192


class _Leaf:
    __slots__ = ("crlfs", "crs", "cursor", "data", "newlines", "size")

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.size = len(data)
        self.newlines: int = count(data, b"\n")
        self.crs: int = count(data, b"\r") if b"\r" in data else 0
        self.crlfs: int = count(data, b"\r\n") if self.crs else 0
        # The last line that was looked up, and its start: the next one is usually close by.
        self.cursor = 0, 0

    def line_start(self, line: int) -> int:
        data, (known, offset) = self.data, self.cursor
        if line < known - _NEAR or line > known + _NEAR:
            if 2 * line > self.newlines:
                offset = len(data.rsplit(b"\n", self.newlines - line + 1)[0]) + 1
            else:
                offset = self.size - len(data.split(b"\n", line)[-1])
        else:
            while known < line:
                known, offset = known + 1, data.index(10, offset) + 1
            while known > line:
                known, offset = known - 1, data.rfind(10, 0, offset - 1) + 1
        self.cursor = line, offset
        return offset

    def line_of(self, offset: int) -> int:
        line: int = count(self.data[:offset], b"\n")
        self.cursor = line, self.data.rfind(10, 0, offset) + 1
        return line


class _Branch:
    __slots__ = ("children", "crlfs", "crs", "height", "lines", "newlines", "offsets", "size")

    def __init__(self, children: Sequence[Any], height: int) -> None:
        self.children = children
        self.height = height
        self.offsets: list[int] = [0, *accumulate([child.size for child in children])]
        self.lines: list[int] = [0, *accumulate([child.newlines for child in children])]
        self.size = self.offsets[-1]
        self.newlines = self.lines[-1]
        self.crs: int = sum([child.crs for child in children])
        self.crlfs: int = sum([child.crlfs for child in children]) if self.crs else 0


def _leaves(data: bytes, leaf_size: int) -> list[_Leaf]:
    if len(data) <= 2 * leaf_size:
        return [_Leaf(data)]
    pieces = len(data) // leaf_size
    cuts = [len(data) * piece // pieces for piece in range(pieces + 1)]
    cuts = [cut + 1 if cut and data[cut - 1 : cut + 1] == b"\r\n" else cut for cut in cuts]
    return [_Leaf(data[start:end]) for start, end in pairwise(cuts)]


def _group(children: Sequence[Any], height: int) -> list[_Branch]:
    total = len(children)
    groups = -(-total // _FANOUT)
    return [
        _Branch(children[total * index // groups : total * (index + 1) // groups], height)
        for index in range(groups)
    ]


def _root(nodes: list[_Branch]) -> _Branch:
    while len(nodes) > 1:
        nodes = _group(nodes, nodes[0].height + 1)
    root = nodes[0]
    while root.height > 1 and len(root.children) == 1:
        root = root.children[0]
    return root


def _swap(node: _Branch, start: int, end: int, leaves: list[_Leaf]) -> list[_Branch]:
    """The branches that stand for `node` once its leaves in a leaf-aligned range are replaced."""
    children, offsets = node.children, node.offsets
    first = bisect_right(offsets, start) - 1
    last = bisect_left(offsets, end) - 1
    if node.height == 1:
        return _group([*children[:first], *leaves, *children[last + 1 :]], 1)
    stop = min(end, offsets[first + 1])
    middle = _swap(children[first], start - offsets[first], stop - offsets[first], leaves)
    if last > first:
        middle += _swap(children[last], 0, end - offsets[last], [])
    if any(len(branch.children) < _FANOUT // 4 for branch in middle):
        middle = [*children[max(first - 1, 0) : first], *middle, *children[last + 1 : last + 2]]
        first, last = max(first - 1, 0), last + 1
        middle = _group([child for part in middle for child in part.children], node.height - 1)
    return _group([*children[:first], *middle, *children[last + 1 :]], node.height)


def _collect(node: _Branch, start: int, end: int, pieces: list[bytes]) -> None:
    offsets = node.offsets
    if node.height == 1 and start <= 0 and end >= node.size:
        pieces += [leaf.data for leaf in node.children]
        return
    last = min(bisect_left(offsets, end), len(node.children))
    for index in range(max(bisect_right(offsets, start) - 1, 0), last):
        child, base = node.children[index], offsets[index]
        if node.height == 1:
            pieces.append(child.data[max(start - base, 0) : end - base])
        else:
            _collect(child, start - base, end - base, pieces)


class Rope:
    """Immutable bytes with logarithmic edits and line look-ups. Lines count from 0, end at LF."""

    __slots__ = ("_flat", "_leaf_size", "_root", "_starts")

    def __init__(self, data: bytes = b"", leaf_size: int = _LEAF_SIZE) -> None:
        self._leaf_size = leaf_size
        self._root = _root(_group(_leaves(data, leaf_size), 1))
        self._flat: bytes | None = None
        # The line starts found so far, since each stage of an edit asks for the same few.
        self._starts: dict[int, int] | None = None
        _FLAT_COPIES.keep(self, data)

    def __len__(self) -> int:
        return self._root.size

    def __bytes__(self) -> bytes:
        """The whole text; free when it was asked for lately."""
        flat = self._flat
        if flat is None:
            flat = b"".join(self.chunks())
            _FLAT_COPIES.keep(self, flat)
        return flat

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Rope) or len(self) != len(other):
            return False
        return self is other or self.chunks() == other.chunks() or other.holds(bytes(self))

    def __repr__(self) -> str:
        return f"<Rope of {len(self)} bytes>"

    @property
    def height(self) -> int:
        """Levels of branches above the leaves."""
        return self._root.height

    @property
    def newlines(self) -> int:
        """How many LFs the text holds."""
        return self._root.newlines

    @property
    def crlfs(self) -> int:
        """How many of the LFs follow a CR."""
        return self._root.crlfs

    @property
    def lone_crs(self) -> int:
        """How many CRs no LF follows."""
        return self._root.crs - self._root.crlfs

    @property
    def unterminated(self) -> bool:
        """Whether there is a last line that no LF ends."""
        node: Any = self._root
        for _ in range(node.height):
            node = node.children[-1]
        return node.data[-1:] not in (b"", b"\n")

    @property
    def line_count(self) -> int:
        """Lines as a view numbers them: a final LF starts no further line."""
        return self._root.newlines + self.unterminated

    def holds(self, data: bytes) -> bool:
        """Whether the text is exactly `data`, found without copying either."""
        if len(data) != len(self):
            return False
        if (flat := self._flat) is not None:
            return flat == data
        chunks = self.chunks()
        return all(
            map(data.startswith, chunks, accumulate(map(len, chunks), initial=0), strict=False)
        )

    def chunks(self) -> list[bytes]:
        """The leaves in order."""
        pieces: list[bytes] = []
        _collect(self._root, 0, len(self), pieces)
        return pieces

    def blocks(self) -> Iterator[bytes]:
        """The text in a few large pieces, so that a huge one is never copied whole."""
        if len(self) <= _FlatCopies.BYTES:
            yield bytes(self)
        else:
            for start in range(0, len(self), _BLOCK_SIZE):
                yield self.slice(start, start + _BLOCK_SIZE)

    def slice(self, start: int, end: int) -> bytes:
        """The bytes from `start` up to `end`, both clamped to the text."""
        if start >= end or end <= 0:
            return b""
        if (flat := self._flat) is not None:
            return flat[max(start, 0) : end]
        node: Any = self._root
        while start >= 0 and end <= node.size:  # most slices lie in one leaf
            if type(node) is _Leaf:
                return node.data[start:end]
            index = bisect_right(node.offsets, start) - 1
            base = node.offsets[index]
            if end > node.offsets[index + 1]:
                break
            node, start, end = node.children[index], start - base, end - base
        pieces: list[bytes] = []
        _collect(node, start, end, pieces)
        return b"".join(pieces)

    def line_start(self, line: int) -> int:
        """The offset at which a line starts; the text's length for any line past the last."""
        if (starts := self._starts) is None:
            return self._find_line_start(line)
        if (start := starts.get(line)) is None:
            start = self._find_line_start(line)
            if len(starts) < _MOST_STARTS:
                starts[line] = start
        return start

    def _find_line_start(self, line: int) -> int:
        node: Any = self._root
        if line <= 0:
            return 0
        if line > node.newlines:
            return self._root.size
        offset = 0
        for _ in range(node.height):
            index = bisect_left(node.lines, line) - 1
            line -= node.lines[index]
            offset += node.offsets[index]
            node = node.children[index]
        within: int = node.line_start(line)
        return offset + within

    def line_of(self, offset: int) -> int:
        """The line that holds an offset: the number of LFs before it."""
        node: Any = self._root
        if offset >= node.size:
            return self.newlines
        line: int = 0
        for _ in range(node.height):
            index = bisect_right(node.offsets, offset) - 1
            offset -= node.offsets[index]
            line += node.lines[index]
            node = node.children[index]
        within: int = node.line_of(offset)
        return line + within

    def lines(self, first: int, end: int) -> bytes:
        """Lines `first` up to `end`, with their endings."""
        return self.slice(self.line_start(first), self.line_start(end))

    def replace(self, start: int, end: int, text: bytes) -> Rope:
        """A rope in which `text` stands for the bytes from `start` up to `end`."""
        size = len(self)
        if not 0 <= start <= end <= size:
            raise IndexError(f"range {start}..{end} is outside a text of {size} bytes")
        if not size:
            return Rope(text, self._leaf_size)
        # One more byte on each side, so that the cuts between leaves keep both their neighbours.
        low, high = self._leaf_at(start - 1)[0], self._leaf_at(end)[1]
        if (start - low) + len(text) + (high - end) < self._leaf_size // 2:
            low, high = self._leaf_at(low - 1)[0], self._leaf_at(high)[1]
        data = self.slice(low, start) + text + self.slice(end, high)
        rope = Rope.__new__(Rope)
        rope._leaf_size = self._leaf_size
        rope._root = _root(_swap(self._root, low, high, _leaves(data, self._leaf_size)))
        rope._flat = rope._starts = None
        return rope

    def _leaf_at(self, offset: int) -> tuple[int, int]:
        node: Any = self._root
        offset = min(max(offset, 0), node.size - 1)
        start = 0
        for _ in range(node.height):
            index = bisect_right(node.offsets, offset - start) - 1
            start += node.offsets[index]
            node = node.children[index]
        return start, start + node.size


class _FlatCopies:
    """Lets the ropes in use keep a flat copy and their line starts, within one budget."""

    BYTES = 24 << 20
    ROPES = 16

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._ropes: deque[Rope] = deque()
        self._bytes = 0

    def keep(self, rope: Rope, flat: bytes) -> None:
        if len(flat) > self.BYTES:
            return
        with self._lock:
            rope._flat, rope._starts = flat, {}
            self._ropes.append(rope)
            self._bytes += len(flat)
            while self._bytes > self.BYTES or len(self._ropes) > self.ROPES:
                oldest = self._ropes.popleft()
                oldest._flat = oldest._starts = None
                self._bytes -= len(oldest)


_FLAT_COPIES = _FlatCopies()
