"""Making edits again on other lines, so that they keep their owner and can still be undone.

That is needed when someone moves a block with edits in it or converts the line endings, and when
an agent's edit is undone under another agent's later edit of the same line.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from ropewalk.edits.resolve.endings import with_crlf
from ropewalk.history.observing.moves import moved_blocks
from ropewalk.history.timeline.line_edits import line_edits
from ropewalk.history.timeline.marks import find_marks
from ropewalk.history.timeline.overlaps import closure, obstacles
from ropewalk.history.timeline.timeline import Timeline
from ropewalk.history.timeline.transition import Attributes, LineEdit, Transition
from ropewalk.history.timeline.weave import TrackedEdit, ids_of
from ropewalk_buffers import (
    Change,
    Delta,
    LineRegion,
    Snapshot,
    count_lines,
    is_all_crlf,
)

# Each repeat is a version of its own, and costs a pass over the file.
_MOST_REPEATS = 100
_MOST_REPEATED_BYTES = 32 << 20


def follow_moved_block(
    timeline: Timeline, current: Snapshot, delta: Delta
) -> tuple[list[Transition], Snapshot] | None:
    """The transitions that move one block whole, with the agents' edits in it, and their result."""

    def has_edits(rows: LineRegion) -> bool:
        return timeline.weave.has_edits_of_agents(rows.old_start, rows.old_end)

    for first, end, row in moved_blocks(delta, has_edits):
        if edits := _edits_inside(timeline, first, end):
            return _move(timeline, current, edits, (first, end), row)
    return None


def follow_line_endings(
    timeline: Timeline, current: Snapshot, found: Snapshot
) -> tuple[list[Transition], Snapshot] | None:
    """If all line endings were converted, the transitions that convert the agents' edits too."""
    old, new = current.rope, found.rope
    to_crlf = is_all_crlf(new) and old.newlines and not old.crlfs
    if not (to_crlf or (is_all_crlf(old) and new.newlines and not new.crlfs)):
        return None
    applied = [e for e in timeline.edits.values() if e.applied and e.source.is_agent and not e.sets]
    edits = sorted(closure(timeline, applied[-_MOST_REPEATS:]) or (), key=lambda edit: edit.id)
    if len(edits) * len(old) > _MOST_REPEATED_BYTES:
        return None
    if not edits or any(edit.sets for edit in edits):
        return None
    plain = [
        bytes(_flipped(timeline, current, edits[index:]).rope) for index in range(len(edits) + 1)
    ]
    texts = [Snapshot(with_crlf(t) if to_crlf else t.replace(b"\r\n", b"\n")) for t in plain]
    whole = LineEdit(0, count_lines(plain[0]), [(0, len(plain[0]), bytes(texts[0].rope))])
    first = Transition(timeline.attributes, texts[0].fingerprint, [whole], ids_of(edits))
    return [first, *_repeats(timeline.attributes, edits, texts)], texts[-1]


def undo_beneath(
    timeline: Timeline,
    current: Snapshot,
    undone: Collection[TrackedEdit],
    later: Collection[TrackedEdit],
) -> tuple[list[Transition], Snapshot] | None:
    """The transitions that undo edits and keep `later` ones on the same lines, and their result.

    None unless agents made the later edits, so that their bytes are known, and no bytes meet.
    """
    order = sorted(later, key=lambda edit: edit.id)
    if len(order) > _MOST_REPEATS or any(not e.source.is_agent for e in order):
        return None
    everything = {*undone, *later}
    if any(edit.sets for edit in everything) or obstacles(timeline, later):
        return None
    texts = [_flipped(timeline, current, order[index:]) for index in range(len(order) + 1)]
    results = [_flipped(timeline, current, everything)]
    undo = Delta(Snapshot(texts[0].rope), results[0]).minimal_change()
    for before, after in pairwise(texts):
        change = Delta(Snapshot(before.rope), after).minimal_change()
        if any(a <= d and c <= b for a, b, _ in undo for c, d, _ in change):
            return None
        results.append(results[-1].apply(change.rebase(undo)))
        undo = undo.rebase(change)
    first = Transition(timeline.attributes, results[0].fingerprint, [], ids_of(everything))
    return [first, *_repeats(timeline.attributes, order, results)], results[-1]


def _flipped(timeline: Timeline, current: Snapshot, edits: Collection[TrackedEdit]) -> Snapshot:
    return current.apply(Change(mark.splice for mark in find_marks(timeline, set(edits))))


def _repeats(
    file: Attributes, edits: Sequence[TrackedEdit], texts: list[Snapshot]
) -> Iterator[Transition]:
    for edit, (before, after) in zip(edits, pairwise(texts), strict=True):
        changes = [replace(each, repeats=edit.id) for each in line_edits(Delta(before, after))]
        yield Transition(file, after.fingerprint, changes)


def _edits_inside(timeline: Timeline, first: int, end: int) -> list[TrackedEdit]:
    """The applied edits that lie within some rows, oldest first, if agents made some."""
    weave = timeline.weave
    near = {e for run in weave.runs(first, end) for e in (run.creator, *run.killers) if e.applied}
    inside = set()
    for edit in near if len(near) <= _MOST_REPEATS else ():
        low, high = weave.rows_of(edit) if not edit.sets else (-1, -1)
        if first <= low and high <= end and low < end and first < high:
            inside.add(edit)
    # An edit at the block's edge whose lines were replaced shows no rows of its own.
    inside |= {
        e for e in near if not e.sets and e.added and all(r.killer in inside for r in e.added)
    }
    # One that cannot be taken off, such as the move of more than this block, goes as plain text.
    while blocked := obstacles(timeline, inside):
        inside -= blocked.keys()
    if not any(edit.source.is_agent for edit in inside):
        return []
    return sorted(inside, key=lambda edit: edit.id)


def _move(
    timeline: Timeline, current: Snapshot, edits: list[TrackedEdit], rows: tuple[int, int], row: int
) -> tuple[list[Transition], Snapshot]:
    """Takes the edits off, moves their rows to another row, and makes the edits again there."""
    rope, (first, end) = current.rope, rows
    start, stop, place = (rope.line_start(each) for each in (first, end, row))
    forms = []
    for index in range(len(edits) + 1):
        text = _flipped(timeline, current, edits[index:]).rope
        forms.append(text.slice(start, stop + len(text) - len(rope)))
    texts = [current.replace(start, stop, b"")]
    place -= (stop - start) * (row > first)
    for earlier, form in pairwise([b"", *forms]):
        texts.append(texts[-1].replace(place, place + len(earlier), form))
    count = count_lines(forms[0])
    changes = [
        LineEdit(first, count, [(0, len(forms[0]), b"")]),
        LineEdit(row + (count - (end - first)) * (row > first), 0, [(0, 0, forms[0])]),
    ]
    changes = sorted(changes, key=lambda change: (change.row, change.count)) if count else []
    moved = Transition(timeline.attributes, texts[1].fingerprint, changes, ids_of(edits))
    if not count:  # the block is one agent's insertion, so only its repeat is left to make
        texts[1] = texts[0]
    return [moved, *_repeats(timeline.attributes, edits, texts[1:])], texts[-1]
