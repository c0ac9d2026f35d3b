"""The transitions that a plan adds to its files' timelines, and its steps read back from them."""

import time
from collections.abc import Mapping
from typing import NamedTuple

from msgspec import field
from msgspec.structs import replace

from ropewalk.edits.file_state import FileState
from ropewalk.edits.plan import Create, Delete, Move, Plan, Rewrite, SetMode, Step
from ropewalk.history.journal import Addition, JournalStep, TimelineStore
from ropewalk.history.timeline.line_edits import transition_between
from ropewalk.history.timeline.timeline import Timeline
from ropewalk.history.timeline.transition import Provenance, Transition, Version
from ropewalk.history.undo import rewrite_between
from ropewalk.workspace.sessions import Caller
from ropewalk.workspace.tracking.git import reflog_position
from ropewalk.workspace.tracking.tracker import LastRewrite, Tracker, check_size, version_at


class Place(NamedTuple):
    """Where a step's result stands in a timeline, and how many parts can be undone apart."""

    file: int
    number: int
    parts: int = 1


class Reversal(Plan, frozen=True):
    """A plan that undoes edits. It comes with its transitions, and each step's `places`."""

    transitions: list[tuple[Place, Transition]] = field(default_factory=list)
    places: list[Place] = field(default_factory=list)


def additions_for(
    tracker: Tracker, plan: Plan, states: Mapping[str, FileState], caller: Caller
) -> tuple[list[Addition], list[Place]]:
    """The plan's transitions and each step's place. What others did first is recorded at once."""
    source = Provenance(caller.agent, time.time())
    if isinstance(plan, Reversal):
        additions = [
            Addition.of(*place[:2], _at(source, 0, transition), transition)
            for place, transition in plan.transitions
        ]
        return additions, plan.places
    additions, places = [], list[Place]()
    latest: dict[str, tuple[Place, Version]] = {}
    for position, step in enumerate(plan.steps):
        if isinstance(step, Move) and (displaced := tracker.store.at(step.destination)):
            gone = Version.of(step.destination, None, 0)
            tracker.observe(displaced, gone, states[step.destination])
        if step.path not in latest:
            state, file = states[step.path], tracker.store.at(step.path)
            found = version_at(step.path, state)
            if file:
                file = tracker.observe_before_edit(file, found, state)
            else:
                file = tracker.begin(found, state, caller.access.root_of(step.path))
            latest[step.path] = Place(file.id, file.number), found
        place, before = latest[step.path]
        after = _result(step, before, caller.umask)
        delta = step.delta if isinstance(step, Rewrite) else None
        transition = transition_between(before.attributes, after, delta)
        parts = len(transition.edits) + (before.attributes != after.attributes)
        places.append(Place(place.file, place.number + 1, parts))
        latest[step.path] = places[-1], after
        if isinstance(step, Rewrite) and before.attributes == after.attributes:
            made, old = (place.number + 1, transition.fingerprint), before.snapshot.rope
            tracker.last_rewrites.put(
                place.file, LastRewrite(made, old, step.change.regions()), len(old)
            )
        additions.append(
            Addition.of(*places[-1][:2], _at(source, position, transition), transition)
        )
    check_size(states[plan.steps[0].path].name, additions)
    return additions, places


def recorded_step(store: TimelineStore, step: JournalStep) -> Step | None:
    """A journalled step with its texts; None if it has no timeline. It needs no lock."""
    record = step.record
    if record.kind == "move":
        return Move(record.path, record.destination or "")
    if record.kind == "mode":
        return SetMode(record.path, *record.modes)
    timeline = store.load(step.file, Timeline(), through=step.number)
    if step.number not in timeline.moments:
        return None
    first = timeline.versions_of(step.operation)[0] if step.is_undo else step.number
    before, after = timeline.version(timeline.flips_to(first - 1)), timeline.version()
    if record.kind == "create":
        return Create(record.path, after.content, record.modes[1], link=record.link)
    if record.kind == "delete":
        return Delete(record.path, before.content, record.modes[0], record.link)
    return rewrite_between(record.path, before, after)


def _at(source: Provenance, position: int, transition: Transition) -> Provenance:
    return replace(source, position=position, reflog=reflog_position(transition.attributes.path))


def _result(step: Step, before: Version, umask: int) -> Version:
    match step:
        case Rewrite():
            return Version.of(step.path, step.after, before.attributes.mode)
        case Create():
            return Version.of(step.path, step.after, step.mode_under(umask), step.link)
        case Delete():
            return Version.of(step.path, None, 0)
        case Move():
            return before._replace(attributes=replace(before.attributes, path=step.destination))
        case SetMode():
            return before._replace(attributes=replace(before.attributes, mode=step.after))
