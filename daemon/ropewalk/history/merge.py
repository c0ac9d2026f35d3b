"""Three-way merges of texts, by the rules that undo has for what is in an edit's way."""

from collections.abc import Collection
from typing import NamedTuple

from ropewalk.history.observing.observation import explain_text, observe
from ropewalk.history.timeline.line_edits import transition_between
from ropewalk.history.timeline.marks import find_marks, version_without
from ropewalk.history.timeline.overlaps import obstacles
from ropewalk.history.timeline.timeline import Timeline
from ropewalk.history.timeline.transition import Attributes, Provenance, Version
from ropewalk.history.timeline.weave import TrackedEdit
from ropewalk_buffers import Delta, LineSet, Snapshot, split_lines


class Overlap(NamedTuple):
    """The rows of our text that both sides changed, and that text with their other changes."""

    rows: LineSet
    rest: Snapshot | None = None


class Replay:
    """A timeline of three texts: one change from `before` to `after`, and later work on that."""

    def __init__(self, before: Snapshot, after: Snapshot, current: Snapshot, delta: Delta) -> None:
        timeline, file = Timeline(), Attributes("", exists=True)
        # An agent's edit counts as gone only if all of it went, which is the rule wanted here.
        author, others = Provenance("", 0.0, operation=1), Provenance("", 0.0)
        timeline.append(1, others, transition_between(Attributes(""), Version(file, before)))
        timeline.append(2, author, transition_between(file, Version(file, after), delta))
        now = Version(file, current)
        timeline.append(3, others, observe(timeline, now, explain_text(timeline, after, now)))
        self._timeline = timeline
        self._current = current
        self.edits = timeline.moments[2].touched
        # The change's edits that the current text still has, and the later ones in their way.
        self.in_force = [edit for edit in self.edits if edit.applied]
        self.obstacles = obstacles(timeline, self.in_force)

    def taken_back(self) -> Snapshot:
        """The current text without the change."""
        return self._without(set(self.in_force))

    def partly_taken_back(self) -> Snapshot:
        """The current text without those of the change's edits that nothing is in the way of."""
        return self._without(set(self.in_force) - set(self.obstacles))

    def _without(self, edits: set[TrackedEdit]) -> Snapshot:
        timeline = self._timeline
        return version_without(timeline, self._current, edits, find_marks(timeline, edits)).snapshot

    def rows_in_the_way(self) -> LineSet:
        """The rows of the current text that the obstacles have."""
        others = {other for found in self.obstacles.values() for other in found}
        spans = (self._timeline.weave.rows_of(edit) for edit in others if not edit.sets)
        return LineSet().plus((first, max(end, first + 1)) for first, end in spans)


def merge(
    base: Snapshot, ours: Snapshot, theirs: Snapshot, stackable: Collection[bytes] = ()
) -> Snapshot | Overlap:
    """Our text with their changes to the base. A change that both sides made is made once.

    Lines that both sides put at one place overlap, unless all of ours there are `stackable`. Then
    theirs follow ours.
    """
    # To take back the way from their text to the base is to make their changes.
    onto_ours = Replay(theirs, base, ours, Delta(theirs, base))
    if not onto_ours.obstacles:
        return onto_ours.taken_back()
    # They may have made all of our change at some place, and more.
    onto_theirs = Replay(ours, base, theirs, Delta(ours, base))
    if all(
        _can_stack(edit, other, stackable)
        for edit, others in onto_theirs.obstacles.items()
        for other in others
    ):
        return onto_theirs.taken_back()
    return Overlap(onto_ours.rows_in_the_way(), onto_ours.partly_taken_back())


def _can_stack(deletion: TrackedEdit, insertion: TrackedEdit, stackable: Collection[bytes]) -> bool:
    """Whether two insertions at one place may both stay. Ours is replayed as its `deletion`."""
    runs = [*deletion.removed, *insertion.added]
    if deletion.added or insertion.removed or any(run.unterminated for run in runs):
        return False
    ours, theirs = (
        {line for run in side for line in split_lines(bytes(run.text))}
        for side in (deletion.removed, insertion.added)
    )
    is_repeated = any(line.strip() for line in ours & theirs)
    return not is_repeated and all(line in stackable for line in ours)
