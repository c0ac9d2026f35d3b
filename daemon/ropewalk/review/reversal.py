"""From the edits that were chosen in each file to one plan, or to the conflicts in its way."""

import sys
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ropewalk.edits.file_state import FileState
from ropewalk.edits.plan import HunkId, Step
from ropewalk.history.commits.standing import Commits
from ropewalk.history.journal import TrackedFile
from ropewalk.history.observing.repeating import undo_beneath
from ropewalk.history.timeline.line_edits import transition_between
from ropewalk.history.timeline.marks import NONE_SPARED, Spared, find_marks, version_without
from ropewalk.history.timeline.overlaps import closure, obstacles
from ropewalk.history.timeline.transition import Transition, Version
from ropewalk.history.timeline.weave import TrackedEdit
from ropewalk.history.undo import in_safe_order, steps_between
from ropewalk.review.choices import Choice
from ropewalk.review.conflicts import Conflict, overlap, plain_conflict
from ropewalk.workspace.tracking.recording import Place, Reversal
from ropewalk.workspace.tracking.tracker import FileHistory
from ropewalk_buffers import Delta

TAKEN = "exists again, and would be overwritten."


class FileReversal(NamedTuple):
    """What takes back the chosen edits of one file. `overwritten` were in the way, and forced."""

    file: TrackedFile
    transitions: list[Transition]
    steps: list[Step]
    reverses: list[HunkId]
    overwritten: Collection[TrackedEdit] = ()


def reverse_file(
    history: FileHistory, commits: Commits, choice: Choice, state: FileState, *, force: bool
) -> FileReversal | Conflict:
    """Flips the chosen edits. With `force`, the changes in their way are taken back too."""
    timeline, current, flips = history.timeline, history.version, choice.flips
    if not (in_the_way := obstacles(timeline, flips)):
        return _flipping(history, choice, flips)
    if any(edit.deletes_file and edit.applied for edit in in_the_way):
        return plain_conflict(history.file.path, state.name, TAKEN)
    whole = closure(timeline, flips)
    later = (whole or set()) - flips
    can_merge = later and not choice.spared and all(edit.applied for edit in flips | later)
    if can_merge and (merged := undo_beneath(timeline, current.snapshot, flips, later)):
        steps = steps_between(current, Version(current.attributes, merged[1]))
        return FileReversal(history.file, merged[0], steps, _parts(choice, flips))
    since = min(in_the_way, key=lambda edit: edit.id).source
    can_force = not any(commits.came_from_git(edit, since) for edit in later)
    is_seen = all((edit.source.operation or 0) <= (choice.through or sys.maxsize) for edit in later)
    if force and whole and can_force and is_seen:
        return _flipping(history, choice, whole)._replace(overwritten=later)
    conflict = overlap(history, state, in_the_way, can_force=can_force)
    return conflict if whole else conflict._replace(can_force=False)


def plan_of(reversals: Sequence[FileReversal], folders: tuple[str, ...]) -> Reversal:
    """One plan for all the files. `folders` are removed if it leaves them empty."""
    transitions = []
    places: dict[tuple[type, str], Place] = {}
    for each in reversals:
        file = each.file
        for number, transition in enumerate(each.transitions, file.number + 1):
            transitions.append((Place(file.id, number), transition))
        places |= {(type(step), step.path): transitions[-1][0] for step in each.steps}
    steps = in_safe_order([step for each in reversals for step in each.steps], folders)
    return Reversal(
        steps,
        reverses=[part for each in reversals for part in each.reverses],
        transitions=transitions,
        places=[places[type(step), step.path] for step in steps],
    )


def _flipping(history: FileHistory, choice: Choice, flips: set[TrackedEdit]) -> FileReversal:
    timeline, current = history.timeline, history.version

    def without(spared: Spared) -> Version:
        marks = find_marks(timeline, flips, spared)
        return version_without(timeline, current.snapshot, flips, marks, spared)

    flipped = wanted = without(NONE_SPARED)
    if choice.spared:  # the committed lines are put back by a new edit
        wanted = without(choice.spared)
    rest = Delta(flipped.snapshot, wanted.snapshot) if choice.spared else None
    transition = transition_between(flipped.attributes, wanted, rest, flips)
    return FileReversal(
        history.file, [transition], steps_between(current, wanted), _parts(choice, flips)
    )


def _parts(choice: Choice, flips: set[TrackedEdit]) -> list[HunkId]:
    if choice.redoes:
        return list(choice.redoes)
    return sorted({edit.part for edit in flips if edit.source.is_agent})
