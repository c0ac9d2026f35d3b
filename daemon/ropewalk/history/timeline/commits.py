"""Which of a file's edits git holds, and whether it has them from us or from elsewhere.

The timeline knows only texts. Git's view is laid over it when it is asked for, so a commit, a
reset or a switch of branch needs no record, and a warm edit never runs git.
"""

from collections.abc import Iterable
from enum import Enum, auto
from functools import cached_property

from ropewalk.history.timeline.blobs import Blobs, Git
from ropewalk.history.timeline.timeline import Timeline
from ropewalk.history.timeline.transition import Provenance
from ropewalk.history.timeline.weave import Run, TrackedEdit
from ropewalk_buffers import Snapshot, find_lines

_HEAD = "HEAD"


class Standing(Enum):
    """What has become of an agent's edit."""

    UNCOMMITTED = auto()
    COMMITTED = auto()
    # The same text, or other text in its place, came from another branch or from a pull.
    FROM_GIT = auto()
    GONE = auto()


class Commits:
    """Git's view of one version of a timeline. Without `git`, nothing is committed."""

    def __init__(self, timeline: Timeline, current: Snapshot, git: Git | None) -> None:
        self._timeline = timeline
        self._git = git
        self._blobs = Blobs(timeline, current, git)
        self._lacked: dict[str | None, set[TrackedEdit]] = {}
        self._flips: dict[int, set[TrackedEdit]] = {}

    @cached_property
    def uncommitted(self) -> set[TrackedEdit]:
        """The applied edits of agents, and of others on their lines, that HEAD does not hold."""
        return {edit for edit in self._lacked_by(_HEAD) if not self._was_committed_whole(edit)}

    def standing(self, edit: TrackedEdit) -> Standing:
        """What has become of an agent's edit."""
        if edit in self.uncommitted:
            return Standing.UNCOMMITTED
        if edit not in self._lacked_by(None):
            return Standing.GONE
        is_ours = self._was_committed_whole(edit) or any(
            all(self._brings_in(commit, edit) for commit in pair)
            for pair in self._commits_since(edit.source)
        )
        return Standing.COMMITTED if is_ours else Standing.FROM_GIT

    def came_from_git(self, edit: TrackedEdit, since: Provenance) -> bool:
        """Whether an observed edit brought in text of HEAD that no commit made here put there."""
        if edit.source.operation or not self._held(_HEAD, edit.added):
            return False
        return not any(self._adds_lines_of(made, edit) for made, _ in self._commits_since(since))

    def committed_lines(self, edits: Iterable[TrackedEdit]) -> dict[Run, bytes]:
        """For edits that are only partly committed, what HEAD has in the place of their runs."""
        return {run: text for edit in list(edits) for run, text in self._in_head(edit).items()}

    def _in_head(self, edit: TrackedEdit) -> dict[Run, bytes]:
        if (
            not self._git
            or not self._is_other_file(_HEAD, edit)
            or not self._held(_HEAD, edit.added)
        ):
            return {}
        earlier = self._held(self._git.head_when(edit.source), edit.added)
        if set(self._held(_HEAD, edit.added)) <= set(earlier):
            return {}
        instead, texts = self._blobs.align(_HEAD).instead, dict.fromkeys(edit.removed, b"")
        for run in edit.added:
            if self._blobs.holds(_HEAD, run):
                texts |= {} if run.hidden else {run: bytes(run.text)}
            elif (edit.origin, run.offset) in instead or not edit.removed:
                texts[run] = instead.get((edit.origin, run.offset), b"")
            elif run.previous not in texts or self._blobs.holds(_HEAD, run.previous):
                return {}  # HEAD differs beyond the edit too, so its part cannot be cut out
            else:
                texts[run] = b""
        return texts

    def _commits_since(self, source: Provenance) -> Iterable[tuple[str, str]]:
        return self._git.commits_since(source) if self._git else ()

    def _held(self, commit: str | None, runs: list[Run]) -> list[Run]:
        """Those of an edit's runs that a commit has, but for blank ones."""
        self._blobs.align(commit)
        return [r for r in runs if self._blobs.holds(commit, r) and bytes(r.text).strip()]

    def _adds_lines_of(self, commit: str, edit: TrackedEdit) -> bool:
        return bool(self._held(commit, edit.added)) and not self._held(f"{commit}^", edit.added)

    def _brings_in(self, commit: str, edit: TrackedEdit) -> bool:
        """Whether a commit holds an edit, or what became of it, and its parent does not."""
        if self._blobs.of(commit) == self._blobs.of(f"{commit}^") and edit.attribute != "mode":
            return False
        lacked = self._lacked_by(f"{commit}^") - self._lacked_by(commit)
        is_new_file = edit.sets.get("exists") is True and not self._blobs.of(f"{commit}^")
        return (
            edit in lacked or is_new_file or (not edit.sets and self._adds_lines_of(commit, edit))
        )

    def _was_committed_whole(self, edit: TrackedEdit) -> bool:
        """Whether a commit made here is of a version of the file in which the edit stood."""
        blobs, timeline = self._blobs, self._timeline
        for commit, in_head in self._commits_since(edit.source):
            parent = f"{commit}^"
            if not self._git or not (blob := blobs.of(commit)):
                continue
            later = {killer for run in edit.added for killer in run.killers}
            if commit != in_head and not (
                self._brings_in(in_head, edit)
                or any(self._adds_lines_of(in_head, e) for e in later)
            ):
                continue
            if _may_be_in_moved_block(edit) and self._gains_text_of(commit, edit):
                return True
            text = blobs.text(commit)
            number = text and timeline.known(text.fingerprint)
            if not number:  # which a filter's output never is
                if blob != blobs.of(parent) and self._git.is_converted(blob.path):
                    return True
            elif not edit.sets and self._stood_in(number, edit):
                then = self._git.head_when(edit.source)
                # The parent may have had the same lines already, as another branch can.
                if blobs.of(parent) == blobs.of(then) or all(
                    bool(self._held(parent, runs)) == bool(self._held(then, runs))
                    for runs in (edit.added, edit.removed)
                ):
                    return True
        return False

    def _stood_in(self, number: int, edit: TrackedEdit) -> bool:
        """Whether an edit was applied in a version, and others had not just taken its lines out."""
        flips = self._flips_to(number)
        killers = {killer for run in edit.added for killer in run.killers if killer in flips}
        hidden = any(not (k.applied or k.added or k.source.is_agent) for k in killers)
        return number >= edit.id[0] and edit not in flips and not hidden

    def _gains_text_of(self, commit: str, edit: TrackedEdit) -> bool:
        """For an edit whose block was moved, so that a commit may have its lines anywhere."""
        lines = b"".join(bytes(run.text) for run in edit.extent() if run.creator is edit)
        texts = self._blobs.text(f"{commit}^"), self._blobs.text(commit)
        before, after = (len(find_lines(bytes(t.rope), lines)) if t and lines else 0 for t in texts)
        return after > before

    def _flips_to(self, number: int) -> set[TrackedEdit]:
        if number not in self._flips:
            self._flips[number] = self._timeline.flips_to(number)
        return self._flips[number]

    @cached_property
    def _relevant(self) -> list[TrackedEdit]:
        """Agents' applied edits and all that have since removed their lines, the newest first."""
        found: list[TrackedEdit] = []
        due: set[TrackedEdit] = set()
        for edit in self._timeline.edits.values():
            if edit.applied and (edit.source.is_agent or edit in due):
                found.append(edit)
                due.update(killer for run in edit.added if run.hidden and (killer := run.killer))
        return found[::-1]

    def _lacked_by(self, commit: str | None) -> set[TrackedEdit]:
        """The relevant edits that a commit does not hold, line by line."""
        if commit not in self._lacked:
            self._lacked[commit] = self._judge(commit if self._git else None)
        return self._lacked[commit]

    def _judge(self, commit: str | None) -> set[TrackedEdit]:
        lacked: set[TrackedEdit] = set()
        # Edits with lines, or successors of lines, that the commit lacks; and that it has.
        new: set[TrackedEdit] = set()
        held = self._settled_by_checkout(commit)
        for edit in [edit for edit in self._relevant if edit not in held]:
            may_be_held = not edit.source.is_agent or self._is_other_file(commit, edit)
            if may_be_held:
                self._blobs.align(commit)
            for run in edit.added:
                killer = run.killer if run.hidden else None
                if may_be_held and self._blobs.holds(commit, run):
                    held.add(edit)
                    continue
                if killer in held:
                    held.add(edit)
                if not killer or killer in new or (killer in lacked and killer.source.is_agent):
                    new.add(edit)
            if edit.sets:
                is_lacked = self._lacks_file_edit(commit, edit, lacked, may_be_held)
            else:
                # With nothing left of its lines, only the commit can tell if its place differs.
                is_spent = bool(edit.added) and edit not in new
                is_lacked = self._lacks_removal(commit, edit, may_be_held or is_spent)
            if is_lacked or edit in new:
                lacked.add(edit)
        # What an agent took out of uncommitted lines was never in git.
        for edit in reversed(self._relevant):
            if edit.source.is_agent and edit not in held and not edit.sets:
                owners = {run.creator for run in edit.removed if run.creator.source.is_agent}
                lacked.update([edit] if owners & lacked else [])
        return lacked

    def _settled_by_checkout(self, commit: str | None) -> set[TrackedEdit]:
        """The edits that stood when someone gave the file a commit's very text, new to us."""
        timeline, oldest = self._timeline, self._relevant[-1].id[0] if self._relevant else 0
        observed = (n > oldest and not m.source.operation for n, m in timeline.moments.items())
        if not oldest or not any(observed) or not (text := self._blobs.text(commit)):
            return set()
        number = timeline.first_known(text.fingerprint)
        if not number or timeline.moments[number].source.operation:
            return set()
        since = self._flips_to(number)
        if since.intersection(timeline.moments[number].touched):  # as `stash pop` takes it back
            return set()
        return {edit for edit in self._relevant if edit not in since and not edit.sets}

    def _lacks_removal(self, commit: str | None, edit: TrackedEdit, may_be_held: bool) -> bool:
        blobs = self._blobs
        if not edit.removed or not may_be_held or not self._git:
            return bool(edit.removed)
        if not blobs.of(commit):  # a commit without the file says nothing of a file that exists
            return self._timeline.attributes.exists or not self._is_other_file(commit, edit)
        blobs.align(commit)
        if any(blobs.holds(commit, run) for run in edit.removed):
            return True
        if edit.added or not edit.source.is_agent:
            return False
        # Lines that git never had are missing from every commit, which proves nothing.
        blobs.align(then := self._git.head_when(edit.source))
        made = (pair[0] for pair in self._commits_since(edit.source))
        return not any(blobs.holds(then, run) for run in edit.removed) and not any(
            blobs.of(f"{each}^") != blobs.of(each) for each in made if commit != f"{each}^"
        )

    def _lacks_file_edit(
        self, commit: str | None, edit: TrackedEdit, lacked: set[TrackedEdit], may_be_held: bool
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
        if edit.attribute == "mode" and self._git and self._git.has_moved_since(edit.source):
            blob, wanted = self._blobs.of(commit), bool(int(str(edit.sets["mode"])) & 0o100)
            return not (blob and commit and self._git.is_executable(commit, blob) == wanted)
        if not may_be_held:
            return True
        blob = self._blobs.of(commit)
        if edit.attribute == "path":
            earlier = [m for number, m in self._timeline.moments.items() if number < edit.id[0]]
            return blob is None or blob.path == earlier[-1].attributes.path
        if edit.deletes_file and blob and edit.removed:  # another file may have its path now
            return bool(self._held(commit, edit.removed))
        return (blob is None) != edit.deletes_file

    def _is_other_file(self, commit: str | None, edit: TrackedEdit) -> bool:
        """Whether a commit has the file otherwise than HEAD had it at the edit."""
        git = self._git
        if not git or not commit or not git.has_moved_since(edit.source):
            return False
        return self._blobs.of(commit) != self._blobs.of(git.head_when(edit.source))


def _may_be_in_moved_block(edit: TrackedEdit) -> bool:
    """Whether an edit was moved, or was made among lines that someone else had put there."""
    owners = {run.creator for run in edit.neighbours or edit.removed}
    is_among_others = any(not (o.sets or o.source.operation) or o.forms for o in owners)
    return edit.origin != edit.id or is_among_others
