"""What a file's timeline knows that a merge needs, and how a merge is recorded in it."""

from ropewalk.edits.content import Content
from ropewalk.history.journal import Journal, TrackedFile
from ropewalk.history.observing.observation import explain_text
from ropewalk.history.timeline.overlaps import obstacles
from ropewalk.history.timeline.timeline import Timeline
from ropewalk.history.timeline.transition import Transition, Version
from ropewalk.history.timeline.weave import TrackedEdit
from ropewalk.workspace.tracking.tracker import OUTSIDER, Tracker
from ropewalk_buffers import Snapshot, diff_lines, split_lines


class MergeHistory:
    """The timeline of a locked file whose disk has moved on under a buffer.

    A merge is recorded as the buffer's work made again on top of the disk's version. So each line
    keeps its author on both sides, and a later discard returns to a known version.
    """

    def __init__(
        self, journal: Journal, tracker: Tracker, file: TrackedFile, on_disk: Content, mode: int
    ) -> None:
        self._tracker = tracker
        self._file = file
        self._disk = Version.of(file.path, on_disk, mode)
        self._buffered = journal.find.buffered_steps(file.id)

    @property
    def _timeline(self) -> Timeline:
        return self._tracker.timeline(self._file)

    def text(self, fingerprint: str) -> Snapshot | None:
        """A text that the file has had."""
        number = self._timeline.known(fingerprint)
        return self._text_of(number) if number else None

    def agents_text_since(self, time: float) -> Snapshot | None:
        """The last text that an agent gave the file, if that was after a time."""
        for number, (source, attributes, _, _) in reversed(self._timeline.moments.items()):
            if source.operation and source.time > time and attributes.exists:
                return self._text_of(number)
        return None

    def agents_lines(self) -> set[bytes]:
        """The lines that agents have put into buffers of the file."""
        moments = self._timeline.moments
        edits = (
            e for s in self._buffered if s.number in moments for e in moments[s.number].touched
        )
        return {line for e in edits for run in e.added for line in split_lines(bytes(run.text))}

    def infer_base(self, text: Snapshot) -> Snapshot | None:
        """The disk's text without the edits that a buffer lacks, if it lacks one of an agent's."""
        self._record_disk(None)
        timeline = self._timeline
        flips, _ = explain_text(timeline, self._disk.snapshot, self._disk._replace(snapshot=text))
        lacking = [edit for edit in flips if edit.applied and not edit.sets]
        if not any(edit.source.is_agent for edit in lacking) or obstacles(timeline, lacking):
            return None
        return timeline.version(lacking).snapshot

    def sessions_since(self, base: Snapshot | None) -> set[str]:
        """The sessions that have edits in the buffer, or on the disk and not in the base."""
        self._record_disk(base)
        number = base and self._timeline.known(base.fingerprint)
        edits = self._timeline.flips_to(number) if number else ()
        sessions = {edit.source.session for edit in edits if edit.applied and edit.source.is_agent}
        sessions |= {step.session for step in self._buffered if not step.lost}
        return {session for session in sessions if session}

    def record(self, base: Snapshot, merged: Snapshot, person: str) -> None:
        """Records the disk's version and then the merged one."""
        unsaved = self._unsaved_edits(base, person)
        self._record_disk(base)
        timeline, disk = self._timeline, self._disk.snapshot
        keeps_agents = not any(edit.applied and edit.source.is_agent for edit in unsaved)
        if unsaved and keeps_agents and not obstacles(timeline, unsaved):
            text = timeline.version(unsaved).snapshot
            if distance(text, merged) < distance(disk, merged):
                flips = sorted(edit.id for edit in unsaved)
                way = [Transition(self._disk.attributes, text.fingerprint, [], flips)]
                self._record(text, person, way)
        self._record(merged, person)

    def _unsaved_edits(self, base: Snapshot, person: str) -> set[TrackedEdit]:
        """The flips from the base to the last version that was recorded from a buffer."""
        timeline, steps = self._timeline, {step.number for step in self._buffered}
        first = timeline.known(base.fingerprint)
        for number, moment in reversed(timeline.moments.items()):
            if first and (number in steps or moment.source.agent == person):
                flips = timeline.flips_to(number) ^ timeline.flips_to(first)
                return {edit for edit in flips if not edit.sets}
        return set()

    def _record_disk(self, base: Snapshot | None) -> None:
        """A text that is new came from the base, and not from the buffer's text."""
        known = self._timeline.known
        if base and known(base.fingerprint) and not known(self._disk.snapshot.fingerprint):
            self._record(base, OUTSIDER)
        self._record(self._disk.snapshot, OUTSIDER)

    def _record(self, text: Snapshot, author: str, way: list[Transition] | None = None) -> None:
        file, version = self._file, self._disk._replace(snapshot=text)
        if way or (file.attributes, file.fingerprint) != (version.attributes, text.fingerprint):
            self._file = self._tracker.record(file, version, author, way=way)

    def _text_of(self, number: int) -> Snapshot:
        return self._timeline.version(self._timeline.flips_to(number)).snapshot


def distance(one: Snapshot, other: Snapshot) -> int:
    """How many lines of the two texts differ."""
    return sum(b - a + d - c for a, b, c, d in diff_lines(bytes(one.rope), bytes(other.rope)))
