"""What has become of a file's edits in git: committed here, or replaced from elsewhere.

The timeline knows only texts. Git's view is laid over it when it is asked for, so a commit, a
reset or a switch of branch needs no record, and a warm edit never runs git.
"""

from collections.abc import Iterable
from enum import Enum, auto
from functools import cached_property

from ropewalk.history.commits.blobs import Blobs
from ropewalk.history.commits.containment import Containment
from ropewalk.history.commits.repository import HEAD, Git, NoGit
from ropewalk.history.timeline.timeline import Timeline
from ropewalk.history.timeline.transition import Provenance
from ropewalk.history.timeline.weave import Run, TrackedEdit
from ropewalk_buffers import Snapshot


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
        self._git = git or NoGit()
        self._blobs = Blobs(timeline, current, self._git)
        self._containment = Containment(timeline, self._blobs, self._git)

    @cached_property
    def uncommitted(self) -> set[TrackedEdit]:
        """The applied edits of agents, and of others on their lines, that git does not have."""
        return {
            edit
            for edit in self._containment.lacked_by(HEAD)
            if not (self._was_committed_through_filter(edit) or self._came_back_by_merge(edit))
            and not self._was_committed_before_untracking(edit)
        }

    def standing(self, edit: TrackedEdit) -> Standing:
        """What has become of an agent's edit."""
        if edit in self.uncommitted:
            return Standing.UNCOMMITTED
        if edit not in self._containment.lacked_by(None):
            return Standing.GONE
        if self._was_committed_through_filter(edit) or self._containment.was_committed_here(edit):
            return Standing.COMMITTED
        return Standing.FROM_GIT

    def came_from_git(self, edit: TrackedEdit, since: Provenance) -> bool:
        """Whether an observed edit brought in text of HEAD that no commit made here put there."""
        has = self._blobs.has_any
        if edit.source.operation or not has(HEAD, edit.added):
            return False
        commits = (made for made, _ in self._git.commits_since(since))
        before = self._git.head_before
        return not any(has(c, edit.added) and not has(before(c), edit.added) for c in commits)

    def committed_lines(self, edits: Iterable[TrackedEdit]) -> dict[Run, bytes]:
        """For edits that are only partly committed, what HEAD has in the place of their runs."""
        return {run: text for edit in list(edits) for run, text in self._in_head(edit).items()}

    def _in_head(self, edit: TrackedEdit) -> dict[Run, bytes]:
        blobs = self._blobs
        if not self._containment.may_have(HEAD, edit) or not blobs.has_any(HEAD, edit.added):
            return {}
        blobs.align(then := self._git.head_when(edit.source))
        gained = [r for r in edit.added if blobs.holds(HEAD, r) and not blobs.holds(then, r)]
        if not any(bytes(run.text).strip() for run in gained):
            return {}
        instead, texts = blobs.align(HEAD).instead, dict.fromkeys(edit.removed, b"")
        for run in edit.added:
            if blobs.holds(HEAD, run):
                texts |= {} if run.hidden else {run: bytes(run.text)}
            elif (edit.origin, run.offset) in instead or not edit.removed:
                texts[run] = instead.get((edit.origin, run.offset), b"")
            elif run.previous not in texts or blobs.holds(HEAD, run.previous):
                return {}  # HEAD differs beyond the edit too, so its part cannot be cut out
            else:
                texts[run] = b""
        return texts

    def _was_committed_through_filter(self, edit: TrackedEdit) -> bool:
        """A filter's output cannot be compared with the file, so a commit of it takes all edits."""
        blobs = self._blobs
        for pair in self._git.commits_since(edit.source):
            if (blob := blobs.of(pair[0])) and all(map(blobs.changes_text, pair)):
                text = blobs.text(pair[0])
                is_known = text and self._timeline.known(text.fingerprint)
                if not is_known and self._git.is_converted(blob.path):
                    return True
        return False

    def _was_committed_before_untracking(self, edit: TrackedEdit) -> bool:
        """After `git rm --cached`, HEAD lacks the file, and yet its history has the edit."""
        blobs = self._blobs
        return (
            any(blobs.of(made) for made, _ in self._git.commits_since(edit.source))
            and not blobs.of(HEAD)
            and self._timeline.attributes.exists
            and self._containment.was_committed_here(edit)
        )

    def _came_back_by_merge(self, edit: TrackedEdit) -> bool:
        """Whether an edit had gone, and its text is now there because a merge is under way."""
        if edit.flipped_at == edit.id[0] or not (incoming := self._git.merging()):
            return False
        was_observed = not self._timeline.moments[edit.flipped_at].source.operation
        return was_observed and edit not in self._containment.lacked_by(incoming)
