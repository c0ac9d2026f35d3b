"""Parts of a text that are parsed in place of the whole, before and after a change."""

from ropewalk_buffers import Change, PositionMap, Rope
from ropewalk_symbols.values import ByteRange


class Fragment:
    """Some spans of a text, joined, and perhaps set in a frame that lets them parse."""

    def __init__(self, rope: Rope, spans: list[ByteRange], frame: str = "…") -> None:
        self._rope = rope
        self._spans = spans
        self._frame = frame
        self.size = sum([end - start for start, end in spans])

    @classmethod
    def without(cls, rope: Rope, cuts: list[ByteRange]) -> Fragment:
        """All of a text but some sorted spans."""
        edges = [0, *[edge for cut in cuts for edge in cut], len(rope)]
        return cls(rope, list(zip(edges[::2], edges[1::2], strict=True)))

    def after(self, change: Change, rope: Rope) -> Fragment:
        """These parts of the changed text. No splice may reach outside them."""
        moved = PositionMap(change.regions()).map
        spans = [(moved(start), moved(end, after=True)) for start, end in self._spans]
        if spans and self._spans[-1][1] == len(self._rope):
            spans[-1] = spans[-1][0], len(rope)
        return Fragment(rope, spans, self._frame)

    @property
    def is_whole(self) -> bool:
        """Whether nothing is left out."""
        return self.size == len(self._rope)

    def text(self) -> bytes:
        """The joined parts, in their frame."""
        head, _, tail = self._frame.encode().partition("…".encode())
        return b"".join([head, *[self._rope.slice(*span) for span in self._spans], tail])

    def in_file(self, offset: int) -> int:
        """Where an offset of `text()` is in the whole text."""
        offset = max(offset - self._frame.index("…"), 0)
        for start, end in self._spans:
            if offset < end - start:
                return start + offset
            offset -= end - start
        return self._spans[-1][1]
