"""The transition to a version that was found."""

from typing import NamedTuple

from ropewalk.history.observing.moves import LEAST_SIMILARITY
from ropewalk.history.observing.recognition import recognise
from ropewalk.history.timeline.line_edits import transition_between
from ropewalk.history.timeline.overlaps import obstacles
from ropewalk.history.timeline.timeline import ATTRIBUTE_GROUPS, Timeline
from ropewalk.history.timeline.transition import (
    Attributes,
    Transition,
    Version,
)
from ropewalk.history.timeline.weave import TrackedEdit
from ropewalk_buffers import Delta, Snapshot, similarity


class Explanation(NamedTuple):
    """The earlier edits whose flipping leads towards a text, and the rest of the way if any."""

    flips: set[TrackedEdit]
    delta: Delta | None = None


def observe(timeline: Timeline, found: Version, explanation: Explanation) -> Transition:
    """The transition from the latest version to one that was found."""
    flips, delta = explanation
    with timeline.weave.flipped(flips):
        restored = _attribute_flips(timeline, found.attributes)
        with timeline.weave.flipped(restored):
            return transition_between(
                timeline.attributes,
                found,
                delta,
                flips | restored,
                lambda first, end: _disturbance(timeline, first, end),
            )


def explain_text(
    timeline: Timeline, current: Snapshot, found: Version, before: int | None = None
) -> Explanation:
    """How the latest text, `current`, became another. It prefers a version older than `before`."""
    exists, fingerprint = timeline.attributes.exists, found.snapshot.fingerprint
    if not found.attributes.exists:
        return Explanation(_earlier_deletion(timeline) if exists else set())
    if number := timeline.known(fingerprint, before) or timeline.known(fingerprint):
        return Explanation(
            {e for e in timeline.flips_to(number) if e.attribute in (None, "exists")}
        )
    if exists:
        return Explanation(*recognise(timeline, current, found.snapshot))
    revival = set([e for e in timeline.file_edits if e.applied and e.deletes_file][-1:])
    with timeline.weave.flipped(revival):
        earlier = timeline.weave.text()
        if not revival or similarity(earlier, bytes(found.snapshot.rope)) < LEAST_SIMILARITY:
            return Explanation(set())
        flips, delta = recognise(timeline, Snapshot(earlier), found.snapshot)
    return Explanation(flips | revival, delta)


def _earlier_deletion(timeline: Timeline) -> set[TrackedEdit]:
    """The deletion of exactly this text that was taken back, as by `git stash`, if any."""
    for edit in reversed(timeline.file_edits):
        if not edit.applied and edit.deletes_file:
            was_undone = timeline.moments[edit.flipped_at].source.is_undo
            return set() if was_undone or obstacles(timeline, [edit]) else {edit}
    return set()


def _attribute_flips(timeline: Timeline, wanted: Attributes) -> set[TrackedEdit]:
    """The flips that bring back each attribute's edits as they were when it last had its value."""
    flips: set[TrackedEdit] = set()
    now = timeline.attributes
    for name, *_ in ATTRIBUTE_GROUPS if now.exists and wanted.exists else ATTRIBUTE_GROUPS[:1]:
        if getattr(now, name) != (value := getattr(wanted, name)):
            for number, moment in reversed(timeline.moments.items()):
                if getattr(moment.attributes, name) == value:
                    flips |= {e for e in timeline.flips_to(number) if e.attribute == name}
                    break
    return flips


def _disturbance(timeline: Timeline, first: int, end: int) -> int:
    """How many runs of earlier edits a hunk at these rows would remove or cut in two."""
    if first < end:
        return sum(not run.creator.sets for run in timeline.weave.visible_runs(first, end))
    owners = {run.creator for run in timeline.weave.visible_runs(max(first - 1, 0), end + 1)}
    return int(len(owners) == 1 and not owners.pop().sets)
