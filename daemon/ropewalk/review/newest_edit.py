"""Undoing the edit that a file has just had, which needs neither its timeline nor git."""

from ropewalk.edits.file_state import FileState
from ropewalk.history.journal import JournalStep, TrackedFile
from ropewalk.history.timeline.transition import Transition, Version
from ropewalk.history.undo import steps_between
from ropewalk.review.reversal import FileReversal
from ropewalk.workspace.tracking.git import Repositories
from ropewalk.workspace.tracking.tracker import Tracker, version_at
from ropewalk_buffers import Change, Splice


def reverse_newest(
    tracker: Tracker, git: Repositories, file: TrackedFile, step: JournalStep, state: FileState
) -> FileReversal | None:
    """What takes back a step, if neither its file nor HEAD has changed since. Otherwise None.

    Then all of the step is in force and uncommitted, and nothing can be in its way.
    """
    last, current = tracker.last_rewrites.get(file.id), version_at(file.path, state)
    if not last or not last.version == (step.number, step.record.after) == (
        file.number,
        file.fingerprint,
    ):
        return None
    if step.is_undo or step.undone or file.attributes != current.attributes:
        return None
    if current.snapshot.fingerprint != file.fingerprint or tracker.store.at(file.path) != file:
        return None
    repository = git.of(file.path)
    if repository and (file.reflog is None or file.reflog != repository.reflog_position):
        return None
    inverse = Change(Splice(c, d, last.before.slice(a, b)) for a, b, c, d in last.regions)
    earlier = Version(file.attributes, current.snapshot.apply(inverse))
    if earlier.snapshot.fingerprint != step.record.before:
        return None
    flips = [(file.number, part) for part in step.parts]
    transition = Transition(file.attributes, step.record.before, [], flips)
    return FileReversal(file, [transition], steps_between(current, earlier), step.hunk_ids())
