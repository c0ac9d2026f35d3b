"""The steps that take files from the versions that they have to other versions."""

from collections.abc import Sequence

from msgspec.structs import replace

from ropewalk.edits.plan import Create, Delete, Move, Rewrite, SetMode, Step
from ropewalk.edits.refusal import Refusal
from ropewalk.history.timeline.transition import Version
from ropewalk_buffers import Delta


def steps_between(before: Version, after: Version) -> list[Step]:
    """The steps for one file, which are none if the versions are equal."""
    old, new = before.attributes, after.attributes
    gone = [Delete(old.path, before.content, old.mode, before.link)] if old.exists else []
    made = [Create(new.path, after.content, new.mode, link=after.link)] if new.exists else []
    if not (old.exists and new.exists) or old.link != new.link:
        return [*gone, *made]
    rewrite = rewrite_between(old.path, before, after)
    steps: list[Step] = [] if rewrite.is_idle else [rewrite]
    if old.mode != new.mode:
        steps.append(SetMode(old.path, old.mode, new.mode))
    return [*steps, Move(old.path, new.path)] if old.path != new.path else steps


def rewrite_between(path: str, before: Version, after: Version) -> Rewrite:
    """The step that changes one version's text into another's."""
    delta = Delta(before.snapshot, after.snapshot)
    return Rewrite(path, before.content, delta.minimal_change(), after.content, delta)


def in_safe_order(steps: Sequence[Step], folders: tuple[str, ...]) -> list[Step]:
    """Steps of several files, each after the one that frees its path.

    `folders` are removed if the steps leave them empty.
    """
    ordered: list[Step] = [step for step in steps if isinstance(step, Rewrite | SetMode)]
    ordered += [replace(step, folders=folders) for step in steps if isinstance(step, Delete)]
    moves = {step.path: step.destination for step in steps if isinstance(step, Move)}
    while moves:
        ready = [source for source, destination in moves.items() if destination not in moves]
        if not ready:
            raise Refusal(
                "undo_conflict",
                f"Cannot undo: {next(iter(moves))} swapped names with another file. "
                "Undo those calls one at a time.",
            )
        ordered += [Move(source, moves.pop(source), folders) for source in ready]
    return ordered + [step for step in steps if isinstance(step, Create)]
