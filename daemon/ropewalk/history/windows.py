"""Finding runs of whole lines in one text, however many there are to find."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate, islice

from ropewalk_buffers import Rope, find_lines, split_lines

# More copies than this are not counted, and are never told apart by their rank.
MOST_COPIES = 64
# One pass that indexes the lines costs about as much as this many searches.
_SEARCHES_PER_PASS = 200
_MOST_CANDIDATES = 512
_LINES_AT_ONCE = 20_000


class Windows:
    """`wanted` are texts that hold every line of the windows that will be asked for."""

    def __init__(self, rope: Rope, wanted: Iterable[bytes], searches: int) -> None:
        self._rope = rope
        self._wanted = wanted
        # A very large text is copied for every search, so indexing it pays sooner.
        self._indexed = searches > (_SEARCHES_PER_PASS if len(rope) < 1 << 24 else 4)

    def find(self, window: bytes) -> list[int]:
        """The offsets of a window's copies; none if it is empty or has too many."""
        if not window:
            return []
        if self._indexed:
            found = list(islice(self._look_up(window), MOST_COPIES))
        else:
            found = find_lines(bytes(self._rope), window, MOST_COPIES)
        return found if len(found) < MOST_COPIES else []

    def _look_up(self, window: bytes) -> Iterator[int]:
        lines = split_lines(window)
        leads = zip(lines, accumulate(map(len, lines), initial=0), strict=False)
        rarest, lead = min(leads, key=lambda pair: len(self._offsets[pair[0]]))
        if len(self._offsets[rarest]) > _MOST_CANDIDATES:
            return
        for start in (offset - lead for offset in self._offsets[rarest] if offset >= lead):
            if self._rope.slice(start - 1, start + len(window)) == b"\n"[: bool(start)] + window:
                yield start

    @cached_property
    def _offsets(self) -> dict[bytes, list[int]]:
        offsets: dict[bytes, list[int]] = {
            line: [] for text in self._wanted for line in split_lines(text)
        }
        offset = 0
        for first in range(0, self._rope.line_count, _LINES_AT_ONCE):
            for line in split_lines(self._rope.lines(first, first + _LINES_AT_ONCE)):
                if (found := offsets.get(line)) is not None and len(found) <= _MOST_CANDIDATES:
                    found.append(offset)
                offset += len(line)
        return offsets
