"""Recognising, in a text that came from elsewhere, earlier edits that were undone or redone.

A return to a whole known version is found by its fingerprint. This finds the rest: a discard or a
`stash pop` beside other changes, or an editor's undo of one edit among several.
"""

from collections.abc import Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from ropewalk.history.timeline.hunk_placement import WORD, slide_range
from ropewalk.history.timeline.overlaps import closure
from ropewalk.history.timeline.timeline import Timeline
from ropewalk.history.timeline.weave import Run, TrackedEdit
from ropewalk_buffers import (
    Delta,
    LineRegion,
    LineSet,
    PositionMap,
    Snapshot,
    diff_lines,
    find_lines,
)

# Work is bounded. What is not recognised counts as a new change, which can only cause a conflict.
_ROUNDS = 6
_NEWEST, _OLDEST = 12, 4
# A round flips at most so many edits in its trials, and more for each line of the diff.
_FLIPS, _FLIPS_A_LINE, _MOST_FLIPS = 40, 10, 6000
_MANY_HUNKS = 50


class _Gain(NamedTuple):
    lines: int
    first: int
    end: int
    flips: set[TrackedEdit]


def recognise(
    timeline: Timeline, current: Snapshot, target: Snapshot
) -> tuple[set[TrackedEdit], Delta]:
    """The edits to flip, and what is then left to change."""
    flips: set[TrackedEdit] = set()
    delta = Delta(current, target)
    try:
        for turn in range(_ROUNDS):
            found = set() if turn else _whole_transition(timeline, delta)
            if not (found := found or _Round(timeline, delta).best()):
                break
            timeline.weave.flip(found)
            flips ^= found
            delta = Delta(Snapshot(timeline.weave.text()), target)
        return flips, delta
    finally:
        timeline.weave.flip(flips)


def _whole_transition(timeline: Timeline, delta: Delta) -> set[TrackedEdit]:
    """The flips of a recent outside change, if its reverse explains most of a large diff."""
    moments = reversed(timeline.moments.values()) if len(delta.hunks) > _MANY_HUNKS else ()
    observed = (m for m in moments if not m.source.operation and len(m.touched) > _MANY_HUNKS)
    for moment in islice(observed, _OLDEST):
        flips = closure(timeline, moment.touched)
        if not flips or any(e.sets or (e.applied and e.source.is_agent) for e in flips):
            continue
        with timeline.weave.flipped(flips):
            rest = diff_lines(timeline.weave.text(), bytes(delta.new))
        if 2 * changed_lines(rest) < changed_lines(delta.hunks):
            return flips
    return set()


class _Round:
    """Tries the edits at each hunk of one diff."""

    def __init__(self, timeline: Timeline, delta: Delta) -> None:
        self._timeline = timeline
        self._weave = timeline.weave
        self._delta = delta
        self._flips_left = min(_FLIPS + _FLIPS_A_LINE * changed_lines(delta.hunks), _MOST_FLIPS)
        # Each hunk, widened over all the places that it could slide to.
        self._reaches: list[LineRegion] = []
        for index, (a, b, c, d) in enumerate(hunks := delta.hunks):
            low = self._reaches[-1].old_end if index else 0
            high = hunks[index + 1].old_start if index + 1 < len(hunks) else delta.old.line_count
            up, down = slide_range(delta, hunks[index], low, high)
            self._reaches.append(LineRegion(a - up, b + down, c - up, d + down))

    def best(self) -> set[TrackedEdit]:
        """The flips that explain most of the diff, at places that do not meet."""
        edited, row = [], 0
        for run in self._weave:
            lines = 0 if run.hidden else run.lines
            edited += [(row - 1, row + lines + 1)] if run.killers or not run.creator.sets else []
            row += lines
        near = LineSet().plus(edited)
        reaches = [r for r in self._reaches if near.meets(r.old_start - 1, r.old_end + 1)]
        groups = (group for reach in reaches for group in self._candidates(reach))
        tried: dict[frozenset[TrackedEdit], _Gain | None] = {}
        for group in takewhile(lambda _: self._flips_left > 0, groups):
            tried[group] = tried[group] if group in tried else self._try(group)
        gains = sorted(filter(None, tried.values()), key=lambda gain: -gain.lines)
        chosen: set[TrackedEdit] = set()
        taken: set[int] = set()
        for _, first, end, flips in gains:
            if taken.isdisjoint(rows := range(first, end + 1)):
                taken.update(rows)
                chosen |= flips
        return chosen

    def _candidates(self, reach: LineRegion) -> Iterator[frozenset[TrackedEdit]]:
        runs = self._weave.runs(reach.old_start, reach.old_end)
        near = {edit for run in runs for edit in (run.creator, *run.killers) if not edit.sets}
        wanted = self._delta.new.lines(reach.new_start, reach.new_end)
        shrinks = reach.old_end - reach.old_start > reach.new_end - reach.new_start
        likely = [
            edit
            for edit in sorted(near, key=lambda edit: edit.id, reverse=True)
            if _could_show(edit.removed if edit.applied else edit.added, wanted, shrinks=shrinks)
        ]
        for edit in [*likely[:_NEWEST], *likely[_NEWEST:][-_OLDEST:]]:
            alike = [other for other in near if other.applied == edit.applied]
            yield frozenset([edit])
            for group in (alike, near):
                yield frozenset(other for other in group if other.flipped_at == edit.flipped_at)
            if edit.applied:
                yield frozenset(other for other in alike if other.id[0] >= edit.id[0])

    def _try(self, edits: frozenset[TrackedEdit]) -> _Gain | None:
        weave, delta = self._weave, self._delta
        most = (self._flips_left + 1) // 2
        flips = closure(self._timeline, edits, most)
        self._flips_left -= len(flips) if flips else min(most, _NEWEST)
        if not flips or any(edit.sets for edit in flips):
            return None
        spans = [weave.rows_of(edit) for edit in flips]
        first, end = min(span[0] for span in spans), max(span[1] for span in spans)
        if not (reaches := PositionMap(self._reaches).within(first - 1, end + 1)):
            return None
        first, end = min(first, reaches[0].old_start), max(end, reaches[-1].old_end)
        now = delta.old.lines(first, end)
        wanted = delta.new.lines(
            first + reaches[0].new_start - reaches[0].old_start,
            end + reaches[-1].new_end - reaches[-1].old_end,
        )
        with weave.flipped(flips):
            then = weave.text(first, end + weave.line_count - delta.old.line_count)
        step, rest = diff_lines(now, then), diff_lines(then, wanted)
        gain = changed_lines(diff_lines(now, wanted)) - changed_lines(rest)
        # An agent's edit is given up only if all of it went. Otherwise most of it is enough.
        gives_up = any(edit.applied and edit.source.is_agent for edit in flips)
        if gain < max(changed_lines(step) if gives_up else 1, 1):
            return None
        for _, _, c, d in step:
            touched = any(hunk.old_start <= d and c <= hunk.old_end for hunk in rest)
            # With another change at the same place, a gap or a blank line proves nothing.
            if touched and not WORD.search(b"".join(then.split(b"\n")[c:d])):
                return None
        return _Gain(gain, first, end, flips)


def _could_show(runs: list[Run], wanted: bytes, *, shrinks: bool) -> bool:
    """A quick test of whether flipping an edit, which shows `runs`, could lead to a text."""
    if not runs:
        return shrinks
    if not runs[0].text or len(runs[0].text) > 8 * len(wanted):
        return False
    lines = bytes(runs[0].text).splitlines(keepends=True)[:8]
    return any(find_lines(wanted, line, 1) for line in [*filter(WORD.search, lines)] or lines)


def changed_lines(hunks: list[LineRegion]) -> int:
    """How many lines a diff removes and adds."""
    return sum(b - a + d - c for a, b, c, d in hunks)
