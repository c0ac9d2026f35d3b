"""The plan that takes back one step of a call that failed. It needs no journal."""

from collections.abc import Mapping

from ropewalk.edits.content import Content
from ropewalk.edits.file_state import FileState
from ropewalk.edits.plan import Create, Delete, Move, Plan, Rewrite, SetMode, Step
from ropewalk.edits.refusal import Refusal
from ropewalk.history.merge import Replay
from ropewalk.history.timeline.transition import Version
from ropewalk.history.undo import steps_between
from ropewalk_buffers import Snapshot


def plan_rollback(step: Step, files: Mapping[str, FileState]) -> Plan:
    """The inverse of a step that was taken; an `undo_conflict` if later work is in the way."""
    file = files[step.path]
    now = Version.of(step.path, file.content, file.mode, file.link)
    match step:
        case Rewrite() if file.content:
            if not (replay := _replayed(step, file.snapshot)).obstacles:
                content = Content(replay.taken_back(), step.before.format)
                return Plan(steps_between(now, Version.of(step.path, content, file.mode)))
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
    replay = _replayed(step, current)
    if not replay.in_force:
        return False
    return (replay.in_force == replay.edits and not replay.obstacles) or None


def _replayed(step: Rewrite, current: Snapshot) -> Replay:
    return Replay(step.before.snapshot, step.after.snapshot, current, step.delta)
