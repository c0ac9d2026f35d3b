"""Finding a recorded hunk in a text that may have changed since, and taking it back."""

import re
from bisect import bisect_left, bisect_right
from functools import cached_property
from typing import NamedTuple

from ropewalk.history.record import RecordedHunk, StepRecord, windows_of
from ropewalk_buffers import (
    Change,
    Delta,
    OverlapError,
    Region,
    Rope,
    Snapshot,
    Splice,
    count_lines,
    split_lines,
)

# How many lines someone may have added to a hunk that is found only by the lines around it.
_MOST_GROWTH = 200
_NEAR = 8
_WORD = re.compile(rb"[\w\x80-\xff]")


class Trace(NamedTuple):
    """The bytes that now stand for a hunk; `intact` if they are still the hunk's own."""

    start: int
    end: int
    intact: bool


def start_if_put_back(rope: Rope, start: int, end: int, removed: bytes) -> int:
    """Where a gap starts once text was added just before it: at that text, if it is `removed`."""
    put_back = start == end and rope.slice(start - len(removed), start) == removed
    return start - len(removed) if put_back else start


class Tracer:
    """Traces the hunks of one step, whose result had `serial`, in one snapshot."""

    def __init__(self, step: StepRecord, serial: int, snapshot: Snapshot) -> None:
        self._step = step
        self._serial = serial
        self._snapshot = snapshot
        self._rope = snapshot.rope
        self._windows = windows_of(step.hunks, snapshot.rope)

    def trace(self, hunk: RecordedHunk) -> Trace | None:
        """Where the hunk is; None if that cannot be told."""
        if self._snapshot.fingerprint == self._step.after:
            return Trace(hunk.offset, hunk.offset + len(hunk.new), intact=True)
        if hunk.copies[-1] == 1 and (found := self._by_window(hunk, 3)):
            return found
        place = self._by_history(hunk) or self._by_surroundings(hunk)
        if place and place.intact:
            return place
        for index in (3, 1, 2, 0):
            if not (found := self._by_window(hunk, index)):
                continue
            # An equal text elsewhere may be someone else's, while ours was changed.
            if place.start <= found.start <= place.end if place else self._is_at_home(hunk, found):
                return found
        return place

    def reversal(self, hunk: RecordedHunk) -> list[Splice] | None:
        """Splices that take the hunk back and keep all else; None if later work is in the way."""
        trace = self.trace(hunk)
        if trace is None:
            return None
        if trace.intact:
            return [Splice(trace.start, trace.end, hunk.old)]
        ours, now = Snapshot(hunk.new), Snapshot(self._rope.slice(trace.start, trace.end))
        if now.rope.holds(hunk.old):
            return []  # someone has taken it back already
        undo = Delta(ours, Snapshot(hunk.old)).minimal_change()
        later = Delta(ours, now).minimal_change()
        if any(a <= d and c <= b for a, b, _ in undo for c, d, _ in later):
            return None
        return [Splice(trace.start + a, trace.start + b, text) for a, b, text in undo.rebase(later)]

    def reverse_all(self, hunks: list[RecordedHunk]) -> Change | RecordedHunk:
        """The change that takes the hunks back, or the first hunk that cannot be."""
        splices: list[Splice] = []
        for hunk in hunks:
            if (reversal := self.reversal(hunk)) is None:
                return hunk
            splices += reversal
        try:
            return Change(splices)
        except OverlapError:
            return hunks[0]

    @cached_property
    def _regions(self) -> list[Region] | None:
        return self._snapshot.regions_since_serial(self._serial)

    def _by_window(self, hunk: RecordedHunk, index: int) -> Trace | None:
        window, lead = hunk.windows()[index]
        copies, rank = hunk.copies[index], hunk.rank if index == 3 else 0
        if not copies or (copies > 1 and index != 3):
            return None
        if len(found := self._windows.find(window)) != copies:
            return None
        start = found[rank] + lead
        if not hunk.new:  # one side alone cannot show that nothing was put in the gap
            over, under = (
                b"".join(split_lines(hunk.above)[-1:]),
                b"".join(split_lines(hunk.below)[:1]),
            )
            if self._rope.slice(start - len(over), start + len(under)) != over + under:
                return None
        return Trace(start, start + len(hunk.new), intact=True)

    def _is_at_home(self, hunk: RecordedHunk, found: Trace) -> bool:
        """Whether some telling line of the hunk's context is still near, and on its own side."""
        rope = self._rope
        first, end = rope.line_of(found.start), rope.line_of(found.end)
        sides = [
            ({line for line in split_lines(context) if _WORD.search(line)}, rope.lines(*rows))
            for context, rows in (
                (hunk.above, (first - _NEAR, first)),
                (hunk.below, (end, end + _NEAR)),
            )
        ]
        agrees = any(telling.intersection(split_lines(near)) for telling, near in sides)
        return agrees or not any(telling for telling, _ in sides)

    def _by_history(self, hunk: RecordedHunk) -> Trace | None:
        if self._regions is None:
            return None
        first, last = hunk.offset, hunk.offset + len(hunk.new)
        regions, rope = self._regions, self._rope
        low = bisect_right(regions, first, key=lambda region: region.old_end)
        high = max(bisect_left(regions, last, key=lambda region: region.old_start), low)
        shift = regions[low - 1].new_end - regions[low - 1].old_end if low else 0
        start, end = first + shift, last + shift
        if low < high:
            _, b, _, d = regions[high - 1]
            start, end = min(start, regions[low].new_start), max(last + d - b, d)
        elif not hunk.new and low and regions[low - 1].old_end == first:
            start = start_if_put_back(rope, start, end, hunk.old)
        start = rope.line_start(rope.line_of(start))
        end = rope.line_start(rope.line_of(end - 1) + 1) if end > start else start
        return Trace(start, end, rope.slice(start, end) == hunk.new)

    def _by_surroundings(self, hunk: RecordedHunk) -> Trace | None:
        """The text between the hunk's upper and lower context, if only one place has both."""
        above, below, find = split_lines(hunk.above), split_lines(hunk.below), self._windows.find
        if hunk.copies[-1] != 1:
            return None
        for size in range(max(len(above), len(below), 1), 0, -1):
            top, bottom = b"".join(above[-size:]), b"".join(below[:size])
            starts = [offset + len(top) for offset in find(top)] if top else [0]
            ends = find(bottom) if bottom else [len(self._rope)]
            if len(starts) == len(ends) == 1 and starts[0] <= ends[0]:
                between = self._rope.slice(starts[0], ends[0])
                if count_lines(between) <= count_lines(hunk.new) + _MOST_GROWTH:
                    return Trace(starts[0], ends[0], between == hunk.new)
        return None
