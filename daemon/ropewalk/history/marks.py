"""Where a file differs from what it would be without the agents' changes that await review."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from ropewalk.edits.plan import HunkId
from ropewalk.history.tracing import Tracer, start_if_put_back
from ropewalk.history.undo import Reversal
from ropewalk_buffers import Change, Delta, Region, Snapshot, Splice, compose


class Mark(NamedTuple):
    """Bytes of the current text, in whole lines, that `members` made out of `before`."""

    start: int
    end: int
    before: bytes
    members: tuple[HunkId, ...]


class Marks(NamedTuple):
    """The marks of one snapshot, with those whose text an editor's undo has put back for now."""

    snapshot: Snapshot
    marks: list[Mark]

    def visible(self) -> list[Mark]:
        """The marks under which the text differs from what it was."""
        rope = self.snapshot.rope
        return [mark for mark in self.marks if mark.before != rope.slice(mark.start, mark.end)]

    def reversal(self) -> Change:
        """The change that takes all the marked changes out."""
        return Change(Splice(*mark[:3]) for mark in self.marks)

    def original(self) -> Snapshot:
        """The text without the marked changes."""
        return self.snapshot.apply(self.reversal())


def find_marks(current: Snapshot, pending: Sequence[Reversal], known: Marks | None) -> Marks:
    """`pending` runs from the newest step back to the last one that `known` does not cover."""
    peeling = _Peeling(current)
    for step in pending:
        tracer = Tracer(step.record, step.serial, peeling.text)
        layer = []
        for part in step.parts if step.record.hunks else ():
            hunk, members = step.record.hunks[part], ((step.operation, step.position, part),)
            if step.record.kind != "rewrite":
                layer.append(Mark(0, len(peeling.text.rope), hunk.old, members))
            elif trace := tracer.trace(hunk):
                layer.append(Mark(trace.start, trace.end, hunk.old, members))
        peeling.take_off(layer)
    if known:
        peeling.take_off(_followed(known, peeling.text))
    return Marks(current, peeling.marks())


def _followed(known: Marks, snapshot: Snapshot) -> list[Mark]:
    delta = Delta(known.snapshot, snapshot)
    old, new = delta.old, delta.new
    followed, insertions = [], {a for a, b, _, _ in delta.hunks if a == b}
    for mark in known.marks:
        end = old.line_count if mark.end == len(old) else old.line_of(mark.end)
        first, last = delta.cover(min(old.line_of(mark.start), end), end)
        start, stop = new.line_start(first), new.line_start(last)
        if end in insertions:
            start = start_if_put_back(new, start, stop, mark.before)
        followed.append(mark._replace(start=start, end=stop))
    return followed


class _Peeling:
    """Takes changes off a text, newest first, and remembers where they were at the start."""

    def __init__(self, current: Snapshot) -> None:
        self.text = current
        self._regions: list[Region] = []
        self._members: list[tuple[int, tuple[HunkId, ...]]] = []

    def take_off(self, layer: list[Mark]) -> None:
        splices: list[Splice] = []
        for start, end, before, members in sorted(layer):
            self._members.append((self._in_current(start), members))
            if splices and start < splices[-1].end:  # someone's change has joined the two
                joined = splices.pop()
                start, end, before = joined.start, max(end, joined.end), joined.text + before
            splices.append(Splice(start, end, before))
        change = Change(splices)
        self._regions = compose(self._regions, change.regions())
        self.text = self.text.apply(change)

    def marks(self) -> list[Mark]:
        waiting, marks = sorted(self._members, reverse=True), []
        for start, end, old_start, old_end in self._regions:
            members: list[HunkId] = []
            while waiting and waiting[-1][0] <= end:
                members += waiting.pop()[1]
            if members:
                before = self.text.rope.slice(old_start, old_end)
                marks.append(Mark(start, end, before, tuple(sorted(members))))
        return marks

    def _in_current(self, offset: int) -> int:
        index = bisect_right(self._regions, offset, key=lambda region: region.new_start)
        if not index:
            return offset
        start, end, _, peeled_end = self._regions[index - 1]
        return start if offset <= peeled_end else offset + end - peeled_end
