"""The cuts of a skeleton, guessed from indentation, for a file that has no tree yet.

As in `skeleton.py`, whole statements go, and the edit, its neighbours and the opening and closing
lines of everything around it stay. A guess counts only if the rest parses before the edit too.
"""

import re
from bisect import bisect_left, bisect_right
from functools import cache

from ropewalk_symbols.language import Language
from ropewalk_symbols.lexical.lines import compiled
from ropewalk_symbols.lexical.masking import mask_if_closed, without_comments
from ropewalk_symbols.syntax.windows import OPENS_STATEMENT
from ropewalk_symbols.values import ByteRange

_NOT_WORTH_CUTTING = 300
_DEEPEST = 8
_BODY = re.compile(rb"[{:][ \t\r]*+\n(?:[ \t\r]*+\n)*+([ \t]++)")


def guessed_cuts(language: Language, text: bytes, focus: list[ByteRange]) -> list[ByteRange]:
    """Sorted spans of a text that seem to have no bearing on the sorted spans in `focus`."""
    if (masked := mask_if_closed(text, language.lexicon)) is None:
        return []
    # Masking leaves no line break inside a comment or a literal, so no cut can split one.
    code = b"\n" + without_comments(masked)
    return _Layout(language, code, focus).cuts(0, len(text), 0, 0)


class _Layout:
    """In `code`, a line break stands at the offset at which the next line begins in the text."""

    def __init__(self, language: Language, code: bytes, focus: list[ByteRange]) -> None:
        self._code = code
        self._focus = focus
        self._decorator = compiled(language.lexicon.decorator)

    def cuts(self, start: int, end: int, indent: int, depth: int) -> list[ByteRange]:
        """The cuts in a body whose lines reach from `start` to `end`."""
        if not (starts := self._statements(start, end, indent)):
            return []
        kept: set[int] = set()
        for first, last in self._focus:
            if first < end and last > start:
                low, high = bisect_right(starts, first) - 1, bisect_left(starts, last)
                # What its first line becomes may suit a body in which it stands alone.
                low -= low > 0 and self._code.find(b"\n", starts[low] + 1, first) < 0
                # The next statement shows whether the indentation still adds up.
                kept.update(range(max(low, 0), min(high + 1, len(starts))))
        found, position, ends = list[ByteRange](), starts[0], [*starts[1:], end]
        for index in sorted(kept) or [0]:
            found.append((position, starts[index]))
            position = ends[index]
            if depth < _DEEPEST:
                found += self._cuts_inside(starts[index], position, indent, depth)
        return [(first, last) for first, last in [*found, (position, end)] if first < last]

    def _statements(self, start: int, end: int, indent: int) -> list[int]:
        """Where a body's statements begin, each with its decorators."""
        starts, is_decorated = [], False
        for line in _opening(indent).finditer(self._code, start, end + 1):
            if not is_decorated:
                starts.append(line.start())
            is_decorated = self._decorator.match(self._code, line.end()) is not None
        return starts

    def _cuts_inside(self, start: int, end: int, indent: int, depth: int) -> list[ByteRange]:
        """The cuts in each of one statement's bodies."""
        found: list[ByteRange] = []
        while end - start > _NOT_WORTH_CUTTING and (body := _BODY.search(self._code, start, end)):
            first, inner = body.start(1) - 1, len(body[1])
            shallower = _shallower(inner).search(self._code, first, end + 1)
            start = shallower.start() if shallower else end
            if inner > indent and start - first > _NOT_WORTH_CUTTING:
                found += self.cuts(first, start, inner, depth + 1)
        return found


@cache
def _opening(indent: int) -> re.Pattern[bytes]:
    return re.compile(rb"\n[ \t]{%d}(?=\S)(?!case\b|default\b)%b" % (indent, OPENS_STATEMENT))


@cache
def _shallower(indent: int) -> re.Pattern[bytes]:
    return re.compile(rb"\n[ \t]{0,%d}+\S" % (indent - 1))
