"""Which other edits are in the way of switching an edit off or on."""

import sys
from collections.abc import Iterable, Iterator
from itertools import dropwhile

from ropewalk.history.timeline.hunk_placement import WORD
from ropewalk.history.timeline.timeline import Timeline
from ropewalk.history.timeline.weave import Run, TrackedEdit


def obstacles(
    timeline: Timeline, flips: Iterable[TrackedEdit]
) -> dict[TrackedEdit, set[TrackedEdit]]:
    """For each of the edits that cannot be flipped alone, the others that would have to be."""
    flips = list(flips)
    with timeline.weave.flipped(flips):
        found = {edit: _obstacles_of(timeline, edit) for edit in flips}
    return {edit: others for edit, others in found.items() if others}


def closure(
    timeline: Timeline, flips: Iterable[TrackedEdit], most: int = sys.maxsize
) -> set[TrackedEdit] | None:
    """The edits with all that must be flipped with them.

    None if they contradict each other, or are more than `most`.
    """
    done: set[TrackedEdit] = set()
    due = set(flips)
    try:
        while due:
            if len(done) + len(due) > most:
                return None
            timeline.weave.flip(due)
            done |= due
            latest, due = due, set()
            for edit in latest:
                due |= _obstacles_of(timeline, edit)
            if not due:  # a later flip may have put something in an earlier one's way
                due = {other for edit in done for other in _obstacles_of(timeline, edit)}
            if not due.isdisjoint(done):
                return None
        return done
    finally:
        timeline.weave.flip(done)


def _obstacles_of(timeline: Timeline, edit: TrackedEdit) -> set[TrackedEdit]:
    """What is wrong around an edit that has just been flipped, as the edits to blame."""
    found = set(_against_redo(edit) if edit.applied else _against_undo(edit))
    found.update(_against_file_edit(timeline, edit))
    if edit.first and edit.last:
        found.update(_against_missing_newline(edit, edit.first, edit.last))
    found.discard(edit)
    return found


def _against_undo(edit: TrackedEdit) -> Iterator[TrackedEdit]:
    for run in edit.extent():
        if run.creator is edit:
            yield from (killer for killer in run.killers if killer.applied)
        elif not run.hidden and run.creator.id > edit.id:
            yield run.creator
    yield from (follower for follower in edit.followers if follower.applied)


def _against_redo(edit: TrackedEdit) -> Iterator[TrackedEdit]:
    yield from (form for form in edit.forms if form.applied and form.id[0] != edit.id[0])
    for run in edit.removed:
        if not run.creator.applied:
            yield run.creator
        yield from (killer for killer in run.killers if killer.applied)
    # Lines that have appeared among those that it removes; among its own, they build on it.
    for run in dropwhile(lambda run: edit not in run.killers, edit.extent()):
        if not run.hidden:
            yield run.killers[-1] if run.killers and run.creator.id < edit.id else run.creator
    if edit.neighbours:  # the lines that it went between may have gone, both together
        above, below = edit.neighbours
        if above.creator is below.creator and not above.creator.applied:
            yield above.creator
        elif (killer := above.killer) and killer is below.killer and killer.id > edit.id:
            yield killer


def _against_file_edit(timeline: Timeline, edit: TrackedEdit) -> Iterator[TrackedEdit]:
    for other in timeline.file_edits:
        rival = other.attribute == edit.attribute or (other.deletes_file and not edit.sets)
        if rival and other.applied and other.id > edit.id:
            yield other
    if edit.attribute == "exists" and not timeline.attributes.exists:
        yield from (run.creator for run in timeline.weave if not run.hidden)
    elif edit.attribute == "path" and not edit.applied:
        # If others have replaced all of its text, this is no longer the file that was moved.
        owners = {r.creator for r in timeline.weave if not r.hidden and WORD.search(bytes(r.text))}
        if all(owner.id > edit.id and owner.source.operation is None for owner in owners):
            yield from owners


def _against_missing_newline(edit: TrackedEdit, first: Run, last: Run) -> Iterator[TrackedEdit]:
    """A line without an ending must stay the last, or it would be joined to the next."""
    shown = [run for run in edit.extent() if not run.hidden]
    if not shown:
        return
    above = first.previous
    while above and above.hidden:
        above = above.previous
    if above and above.unterminated:
        yield above.creator
    below = last.next if shown[-1].unterminated else None
    while below:
        if not below.hidden:
            yield below.creator
        below = below.next
