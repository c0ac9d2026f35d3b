"""A change: sorted, disjoint splices that all refer to one base text."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rapidfuzz.distance import Postfix, Prefix

from ropewalk_buffers.position_map import ByteRegion, PositionMap
from ropewalk_buffers.rope import Rope

# One rope edit costs about as much as rebuilding this many bytes.
_BYTES_PER_EDIT = 16_384


class Splice(NamedTuple):
    """`text` in place of the base's bytes from `start` up to `end`."""

    start: int
    end: int
    text: bytes


class OverlapError(ValueError):
    """Two splices claim the same bytes."""

    def __init__(self, first: Splice, second: Splice) -> None:
        super().__init__(f"{first.start}..{first.end} overlaps {second.start}..{second.end}")
        self.first = first
        self.second = second


def narrowed(start: int, old: bytes, new: bytes) -> Splice:
    """The least splice that turns `old`, at `start`, into `new` and splits no character or CRLF."""

    def inside(text: bytes, offset: int) -> bool:
        return 0 < offset < len(text) and (
            text[offset] & 0xC0 == 0x80 or text[offset - 1 : offset + 1] == b"\r\n"
        )

    head = int(Prefix.similarity(old, new))
    while inside(old, head) or inside(new, head):
        head -= 1
    tail = min(int(Postfix.similarity(old, new)), len(old) - head, len(new) - head)
    while tail and (inside(old, len(old) - tail) or inside(new, len(new) - tail)):
        tail -= 1
    return Splice(start + head, start + len(old) - tail, new[head : len(new) - tail])


class Change:
    """Splices that may touch but not overlap. Inserts at one offset keep the order given."""

    __slots__ = ("splices",)

    def __init__(self, splices: Iterable[Splice] = ()) -> None:
        self.splices = tuple(sorted(splices, key=lambda splice: splice[:2]))
        for index in range(1, len(self.splices)):
            if self.splices[index].start < self.splices[index - 1].end:
                raise OverlapError(self.splices[index - 1], self.splices[index])

    def __iter__(self) -> Iterator[Splice]:
        return iter(self.splices)

    def __bool__(self) -> bool:
        return bool(self.splices)

    def __repr__(self) -> str:
        return f"Change({list(self.splices)})"

    def regions(self) -> list[ByteRegion]:
        """Where each splice is in the base and in the result."""
        regions, shift = [], 0
        for start, end, text in self.splices:
            regions.append(ByteRegion(start, end, start + shift, start + shift + len(text)))
            shift += len(text) - (end - start)
        return regions

    def apply(self, base: Rope) -> Rope:
        """The text that results."""
        if len(self.splices) <= 4 + len(base) // _BYTES_PER_EDIT:
            for splice in reversed(self.splices):
                base = base.replace(*splice)
            return base
        flat, pieces, position = bytes(base), list[bytes](), 0
        for start, end, text in self.splices:
            pieces += (flat[position:start], text)
            position = end
        return Rope(b"".join([*pieces, flat[position:]]))

    def tightened(self, base: Rope) -> Change:
        """The same change, with each splice that alters one line cut down to what differs."""
        splices = []
        for splice in self.splices:
            old = base.slice(splice.start, splice.end)
            least = narrowed(splice.start, old, splice.text)
            across = least.text + old[least.start - splice.start : least.end - splice.start]
            splices.append(splice if b"\n" in across else least)
        return Change(splices)

    def map(self, offset: int, *, after: bool = False) -> int:
        """Where an offset goes: to the start of text that is put at or over it, or `after` it."""
        return PositionMap(self.regions()).map(offset, after=after)

    def rebase(self, other: Change) -> Change:
        """This change as it applies after `other`, of the same base; OverlapError if they clash."""
        Change([*other, *self])
        through = PositionMap(other.regions())
        starts = [through.map(splice.start, after=True) for splice in self]
        return Change(
            Splice(moved, moved + end - start, text)
            for moved, (start, end, text) in zip(starts, self, strict=True)
        )
