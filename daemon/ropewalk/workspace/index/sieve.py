"""Cutting texts down to those, and to their lines, that have a pattern's literals or shape."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from stringzilla import contains

from ropewalk.workspace.index.literals import Literals
from ropewalk.workspace.index.shapes import Shape
from ropewalk.workspace.index.vocabulary import fold, words_of
from ropewalk_buffers import occurrences

# Taking a line out of its text costs as much as matching so many bytes.
_LINE_BYTES = 200


class Excerpt(NamedTuple):
    """Whole lines of a text. Each has one of `starts` here, and one of `origins` there."""

    text: bytes
    starts: Sequence[int] = (0,)
    origins: Sequence[int] = (0,)

    def origin(self, offset: int) -> int:
        """Where an offset is in the whole text."""
        run = bisect_right(self.starts, offset) - 1
        return self.origins[run] + offset - self.starts[run]


class Sieve:
    """Some texts, which are known by their indexes."""

    def __init__(self, literals: Literals, texts: Sequence[bytes]) -> None:
        self._literals = literals
        self._texts = texts
        is_folded = literals.ignore_case and literals.requirements
        self._searched = [*map(fold, texts)] if is_folded else texts
        anchors = [self._needles(each) for each in literals.anchors]
        # A folded word's spaces may be other lines' endings.
        self._anchors = [n[0].strip() if is_folded else n[0] for n in anchors if all(anchors)]

    def texts(self) -> Sequence[int]:
        """Those that may have a match."""
        return self._literals.narrow(range(len(self._texts)), self._holding)

    def excerpts(self, shape: Shape | None) -> dict[int, Excerpt]:
        """Those that may have a match, each cut down to some lines if that is quick to do."""
        excerpts = {}
        for index in self.texts():
            text, searched = self._texts[index], self._searched[index]
            anchors = self._anchors if len(searched) == len(text) else []
            if shape:
                searched = shape.marked(text)
                if not (anchors := [each for each in shape.needles if contains(searched, each)]):
                    continue
            excerpts[index] = _excerpt(text, searched, anchors * self._literals.is_by_line)
        return excerpts

    def _needles(self, literal: str) -> list[bytes]:
        if self._literals.ignore_case:
            return words_of(literal, ignore_case=True)
        return [literal.encode()]

    def _holding(self, indexes: Sequence[int], literal: str) -> Sequence[int]:
        for needle in self._needles(literal):
            indexes = [index for index in indexes if contains(self._searched[index], needle)]
        return indexes


def _excerpt(text: bytes, searched: bytes, anchors: Sequence[bytes]) -> Excerpt:
    """The lines at which `searched` has an anchor; all if there are no anchors, or many lines."""
    if not anchors:
        return Excerpt(text)
    ends: dict[int, int] = {}
    room = len(text) // _LINE_BYTES
    for anchor in anchors:
        end = 0
        for offset in occurrences(searched, anchor, overlap=False):
            if (room := room - 1) < 0:
                return Excerpt(text)
            if offset >= end:
                end = text.find(b"\n", offset) + 1 or len(text)
                ends[text.rfind(b"\n", 0, offset) + 1] = end
    origins = sorted(ends)
    lines = [text[start : ends[start]] for start in origins]
    return Excerpt(b"".join(lines), [0, *accumulate(map(len, lines[:-1]))], origins)
