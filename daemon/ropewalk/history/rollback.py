"""The plan that takes back one step of a call that failed. It needs no journal."""

from collections.abc import Mapping

from ropewalk.edits.content import Content
from ropewalk.edits.file_state import FileState
from ropewalk.edits.plan import Create, Delete, Move, Plan, Rewrite, SetMode, Step
from ropewalk.edits.refusal import Refusal
from ropewalk.history.timeline.marks import find_marks, version_without
from ropewalk.history.timeline.observation import explain_text, observe, transition_between
from ropewalk.history.timeline.overlaps import obstacles
from ropewalk.history.timeline.timeline import Timeline
from ropewalk.history.timeline.transition import Attributes, Provenance, Version
from ropewalk.history.timeline.weave import TrackedEdit
from ropewalk.history.undo import steps_between
from ropewalk_buffers import Snapshot


def plan_rollback(step: Step, files: Mapping[str, FileState]) -> Plan:
    """The inverse of a step that was taken; an `undo_conflict` if later work is in the way."""
    file = files[step.path]
    now = Version.of(step.path, file.content, file.mode, file.link)
    match step:
        case Rewrite() if file.content:
            timeline, edits = _replayed(step, file.snapshot)
            edits = [edit for edit in edits if edit.applied]
            if not obstacles(timeline, edits):
                text = version_without(timeline, file.snapshot, edits, find_marks(timeline, edits))
                wanted = Version.of(
                    step.path, Content(text.snapshot, step.before.format), file.mode
                )
                return Plan(steps_between(now, wanted))
        case Create() if not file.exists:
            return Plan([])
        case Create() if file.link == step.link:
            if file.link or file.snapshot.rope == step.after.snapshot.rope:
                return Plan(steps_between(now, Version.of(step.path, None, 0)))
        case Delete() if not file.exists:
            return Plan(
                steps_between(now, Version.of(step.path, step.before, step.mode, step.link))
            )
        case Move() if not file.exists and files[step.destination].exists:
            return Plan([Move(step.destination, step.path)])
        case SetMode() if file.content:
            return Plan([SetMode(step.path, file.mode, step.before)])
    raise Refusal("undo_conflict", f"{file.name} was changed again.")


def has_landed(step: Rewrite, current: Snapshot) -> bool | None:
    """Whether a text that has changed since holds a step; None if that cannot be told."""
    timeline, edits = _replayed(step, current)
    if not any(edit.applied for edit in edits):
        return False
    return (all(edit.applied for edit in edits) and not obstacles(timeline, edits)) or None


def _replayed(step: Rewrite, current: Snapshot) -> tuple[Timeline, list[TrackedEdit]]:
    """A timeline of just the step and the text of now, with the step's edits in it."""
    timeline, source, file = Timeline(), Provenance("", 0.0), Attributes("", exists=True)
    before, after = Version(file, step.before.snapshot), Version(file, step.after.snapshot)
    timeline.append(1, source, transition_between(Attributes(""), before))
    timeline.append(2, source, transition_between(file, after, step.delta))
    now = Version(file, current)
    timeline.append(3, source, observe(timeline, now, explain_text(timeline, after.snapshot, now)))
    return timeline, timeline.moments[2].touched
