"""Which of a file's edits a commit contains.

A commit contains a line if it has that line, or contains an edit that removed it. It contains an
edit if it contains all that is left of the edit's lines, and has none of those that it removed.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from ropewalk.history.commits.blobs import Blobs
from ropewalk.history.commits.repository import HEAD, Git
from ropewalk.history.timeline.timeline import Timeline
from ropewalk.history.timeline.transition import EditId, Provenance
from ropewalk.history.timeline.weave import Run, TrackedEdit
from ropewalk_buffers import LineSet


class Containment:
    """Judges one version of a timeline. The commit None is an empty one."""

    def __init__(self, timeline: Timeline, blobs: Blobs, git: Git) -> None:
        self._timeline = timeline
        self._blobs = blobs
        self._git = git
        self._lacked: dict[str | None, set[TrackedEdit]] = {}
        self._flips: dict[int, set[TrackedEdit]] = {}
        self._discards: dict[int, bool] = {}

    def lacked_by(self, commit: str | None) -> set[TrackedEdit]:
        """The applied edits of agents, and of others on their lines, that a commit lacks."""
        if commit not in self._lacked:
            self._lacked[commit] = self._judge(commit)
        return self._lacked[commit]

    def was_committed_here(self, edit: TrackedEdit) -> bool:
        """Whether a commit that was made here put an applied edit into HEAD."""
        return (
            self._was_brought_in(edit.source, lambda commit: edit not in self.lacked_by(commit))
            or self._was_brought_in(edit.source, lambda commit: self._shows(commit, edit))
            or (not edit.added and not edit.sets and self._was_committed_whole(edit))
        )

    def may_have(self, commit: str | None, edit: TrackedEdit) -> bool:
        """False if a commit has the file just as HEAD had it when an agent made the edit."""
        if not commit or not edit.source.is_agent:
            return bool(commit)
        # A discard's diff may have taken a line of git's for an equal one of the edit's, in its
        # place or, as if it had been moved, elsewhere.
        if edit.added and not edit.sets:
            is_repeat = edit.id != edit.origin
            if self._precedes_discard(edit) or (is_repeat and self._is_discard(edit.id[0])):
                return True
        if commit == HEAD and not self._git.has_moved_since(edit.source):
            return False
        return self._blobs.of(commit) != self._blobs.of(self._git.head_when(edit.source))

    @cached_property
    def _lineage(self) -> list[TrackedEdit]:
        """Agents' applied edits, and all that have ever replaced their lines, the newest first."""
        edits = self._timeline.edits.values()
        due = {edit.origin for edit in edits if edit.applied and edit.source.is_agent}
        found = []
        for edit in edits:
            if edit.origin in due:
                found.append(edit)
                due.update(killer.origin for run in edit.added for killer in run.killers)
        return found[::-1]

    def _judge(self, commit: str | None) -> set[TrackedEdit]:
        replaced = self._replaced_in(commit)
        lacked: set[TrackedEdit] = set()
        # The edits with a line that the commit lacks, and that lives on in some form.
        living: set[TrackedEdit] = set()
        for edit in (each for each in self._lineage if each.applied):
            if may_have := self.may_have(commit, edit):
                self._blobs.align(commit)
            for run in edit.added:
                if _is_among(run, replaced) or (may_have and self._blobs.holds(commit, run)):
                    continue
                killer = run.killer if run.hidden else None
                if not killer or killer in living or (killer in lacked and killer.source.is_agent):
                    living.add(edit)
            if edit in living or (
                self._lacks_file_edit(commit, edit, lacked)
                if edit.sets
                else self._lacks_removal(commit, edit)
            ):
                lacked.add(edit)
        return lacked

    def _replaced_in(self, commit: str | None) -> dict[EditId, LineSet]:
        """The lines that a commit has a later form of, by the edit that added them."""
        replaced: dict[EditId, LineSet] = {}
        for edit in self._lineage if commit else ():
            if edit.sets or not edit.removed:
                continue
            if edit.origin in replaced or (
                self._shows(commit, edit) and (edit.applied or self._was_undone_since_commit(edit))
            ):
                for run in edit.removed:
                    lines = replaced.get(run.creator.origin, LineSet())
                    replaced[run.creator.origin] = lines.plus([run.span])
        return replaced

    def _was_undone_since_commit(self, edit: TrackedEdit) -> bool:
        """Otherwise git's text is not its result but its source, as for a stash that was popped."""
        since = edit.source if edit.source.operation else self._timeline.source_before(edit.id[0])
        return self._was_brought_in(since, lambda commit: self._shows(commit, edit)) or (
            not edit.added and self._was_committed_whole(edit)
        )

    def _was_brought_in(self, since: Provenance, is_in: Callable[[str], bool]) -> bool:
        """Whether a commit made here, and its form in HEAD, have what their parents have not."""
        return any(
            all(is_in(commit) and not is_in(f"{commit}^") for commit in pair)
            and not is_in(self._git.head_before(pair[0]))
            for pair in self._git.commits_since(since)
        )

    def _shows(self, commit: str | None, edit: TrackedEdit) -> bool:
        """Whether a commit's own text has some of an edit's result."""
        if not edit.added:
            return not edit.sets and self._shows_deletion(commit, edit)
        return self.may_have(commit, edit) and self._blobs.has_any(commit, edit.added)

    def _lacks_removal(self, commit: str | None, edit: TrackedEdit) -> bool:
        if not edit.added:
            return not self._shows_deletion(commit, edit)
        if not self._blobs.of(commit):
            return bool(edit.removed) and self._is_absence_mute(commit, edit)
        return self._blobs.has_any(commit, edit.removed)

    def _is_absence_mute(self, commit: str | None, edit: TrackedEdit) -> bool:
        """A commit without the file says nothing of its lines, unless it deleted the file."""
        return self._timeline.attributes.exists or not self.may_have(commit, edit)

    def _shows_deletion(self, commit: str | None, edit: TrackedEdit) -> bool:
        blobs = self._blobs
        is_fresh = edit.source.is_agent and not self._timeline.observed_since(edit)
        has_moved = commit != HEAD or self._git.has_moved_since(edit.source)
        if not commit or (is_fresh and not has_moved):
            return False
        if not blobs.of(commit):
            return not self._is_absence_mute(commit, edit)
        lines = [*edit.removed, *_earlier_forms(edit.removed)]
        if blobs.has_any(commit, edit.removed) or blobs.has_any(commit, lines):
            return False
        then = self._git.head_when(edit.source)
        if blobs.has_any(then, lines):
            return True
        # Lines that git never had are missing from every commit, so that alone proves nothing.
        if commit == HEAD and (self._was_discarded(edit) or self._was_committed_whole(edit)):
            return True
        makers = [e for e in _creators(edit.removed) if e.source.is_agent or not e.sets]
        return self.may_have(commit, edit) and (
            any(blobs.has_any(commit, maker.added) for maker in makers)
            or (blobs.differs_at(then, edit) and not blobs.differs_at(commit, edit))
        )

    def _was_committed_whole(self, edit: TrackedEdit) -> bool:
        """Whether a commit made here is of a whole version of the file, in which an edit stood."""
        git, timeline = self._git, self._timeline
        for pair in git.commits_since(edit.source) if edit.source.is_agent else ():
            text = self._blobs.text(pair[0])
            for number in timeline.versions_with(text.fingerprint) if text else ():
                # A text that the parent has too may have come to the file later, by a discard.
                if self._stood_in(number, edit) and (
                    all(map(self._blobs.changes_text, pair))
                    or (pair[0], pair[0]) in git.commits_since(timeline.moments[number].source)
                ):
                    return True
        return False

    def _was_discarded(self, edit: TrackedEdit) -> bool:
        """Whether someone has given the file HEAD's text since an edit, or has at its place."""
        blobs = self._blobs
        fillers = [each for each in _outsiders(edit.followers) if each.applied]
        return any(
            blobs.has_any(HEAD, each.added) if each.added else not blobs.has_any(HEAD, each.removed)
            for each in fillers
        ) or self._precedes_discard(edit)

    def _precedes_discard(self, edit: TrackedEdit) -> bool:
        return any(map(self._is_discard, self._timeline.observed_since(edit)))

    def _is_discard(self, number: int) -> bool:
        """Whether a version is HEAD's text, new to the timeline, and was not taken back."""
        if number not in self._discards:
            timeline, blobs = self._timeline, self._blobs
            moment, earlier = timeline.moments[number], timeline.source_before(number)
            head = self._git.head_when(moment.source)
            # If HEAD's text changed too, the edits may just have come along to another branch.
            self._discards[number] = bool(
                timeline.versions_with(moment.fingerprint)[:1] == [number]
                and (text := blobs.text(head))
                and text.fingerprint == moment.fingerprint
                and blobs.have_same_bytes(head, self._git.head_when(earlier))
                and self._flips_to(number).isdisjoint(moment.touched)  # else a stash was popped
            )
        return self._discards[number]

    def _stood_in(self, number: int, edit: TrackedEdit) -> bool:
        """Whether a deletion was applied in a version, and its place had not been taken away."""
        if any(n <= number and self._is_discard(n) for n in self._timeline.observed_since(edit)):
            return False
        flips = self._flips_to(number)

        def was_applied(each: TrackedEdit) -> bool:
            return each.applied != (each in flips)

        return any(
            was_applied(form) and not any(map(was_applied, _outsiders(form.followers)))
            for form in edit.forms or [edit]
        )

    def _flips_to(self, number: int) -> set[TrackedEdit]:
        if number not in self._flips:
            self._flips[number] = self._timeline.flips_to(number)
        return self._flips[number]

    def _lacks_file_edit(
        self, commit: str | None, edit: TrackedEdit, lacked: set[TrackedEdit]
    ) -> bool:
        for later in self._timeline.file_edits:
            is_agents = later.source.is_agent
            supersedes = later.deletes_file or (is_agents and later.attribute == edit.attribute)
            if (
                supersedes
                and later.applied
                and later.id > edit.id
                and not (is_agents and later in lacked)
            ):
                return False
        if edit.attribute == "mode" and self._git.has_moved_since(edit.source):
            blob, wanted = self._blobs.of(commit), bool(int(str(edit.sets["mode"])) & 0o100)
            return not (blob and commit and self._git.is_executable(commit, blob) == wanted)
        if not self.may_have(commit, edit):
            return True
        blob = self._blobs.of(commit)
        if edit.attribute == "path":
            earlier = [m for number, m in self._timeline.moments.items() if number < edit.id[0]]
            return blob is None or blob.path == earlier[-1].attributes.path
        if edit.deletes_file and blob and edit.removed:  # another file may have its path now
            return self._blobs.has_any(commit, edit.removed)
        return (blob is None) != edit.deletes_file


def _is_among(run: Run, lines: dict[EditId, LineSet]) -> bool:
    own = lines.get(run.creator.origin)
    return bool(own and own.meets(*run.span))


def _outsiders(edits: list[TrackedEdit]) -> list[TrackedEdit]:
    return [edit for edit in edits if not edit.source.operation]


def _creators(runs: Iterable[Run]) -> set[TrackedEdit]:
    return {run.creator for run in runs}


def _earlier_forms(runs: list[Run]) -> Iterator[Run]:
    """The lines that these took the place of, and theirs."""
    seen: set[TrackedEdit] = set()
    while edits := _creators(runs) - seen:
        seen |= edits
        runs = [run for edit in edits for run in edit.removed]
        yield from runs
