"""Which of a file's edits git holds, and whether it has them from us or from elsewhere.

The timeline knows only texts. Git's view is laid over it when it is asked for, so a commit, a
reset or a switch of branch needs no record, and a warm edit never runs git.
"""

from collections.abc import Iterable, Sequence
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from ropewalk.edits.resolve.endings import with_crlf
from ropewalk.history.timeline.observation import explain_text
from ropewalk.history.timeline.timeline import Timeline
from ropewalk.history.timeline.transition import EditId, Provenance, Version
from ropewalk.history.timeline.weave import Run, TrackedEdit
from ropewalk_buffers import LineSet, PositionMap, Snapshot, decode, is_all_crlf


class Blob(NamedTuple):
    """A file in a commit."""

    path: str
    id: str


class Git(Protocol):
    """A repository, as far as history needs it. Commits are named as git names them."""

    def head_when(self, source: Provenance) -> str | None:
        """The commit that was checked out when a transition was made."""

    def has_moved_since(self, source: Provenance) -> bool:
        """Whether HEAD may have moved since a transition. It is answered without running git."""

    def commits_since(self, source: Provenance) -> Sequence[tuple[str, str]]:
        """Each commit made here since a transition that HEAD holds, as made and as rebased."""

    def blob(self, commit: str | None, paths: Sequence[str]) -> Blob | None:
        """The file at the first of the paths that a commit has."""

    def read(self, blob: Blob) -> bytes:
        """A file's bytes."""

    def is_executable(self, commit: str, blob: Blob) -> bool:
        """Whether a commit has a file as executable."""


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
        self._current = current
        self._git = git
        self._lines: dict[Blob, dict[EditId, LineSet]] = {}
        self._blobs: dict[str | None, Blob | None] = {}
        self._uncommitted_in: dict[str | None, set[TrackedEdit]] = {}

    @property
    def uncommitted(self) -> set[TrackedEdit]:
        """The applied edits of agents, and of others on their lines, that HEAD does not hold."""
        return self._uncommitted("HEAD")

    def standing(self, edit: TrackedEdit) -> Standing:
        """What has become of an agent's edit."""
        if edit in self.uncommitted:
            return Standing.UNCOMMITTED
        if edit not in self._uncommitted(None):
            return Standing.GONE
        return Standing.COMMITTED if self._was_committed(edit) else Standing.FROM_GIT

    def came_from_git(self, edit: TrackedEdit, since: Provenance) -> bool:
        """Whether an observed edit brought in text of HEAD that no commit made here put there."""
        shown = [run for run in edit.added if not run.hidden and bytes(run.text).strip()]
        if not self._git or edit.source.operation or not shown:
            return False
        made = [commit for commit, _ in self._git.commits_since(since)]
        return any(
            self._holds("HEAD", run)
            and not any(self._holds(c, run) and not self._holds(f"{c}^", run) for c in made)
            for run in shown
        )

    def committed_lines(self, edits: Iterable[TrackedEdit]) -> list[Run]:
        """Of edits that are only partly committed, the lines that HEAD has added or removed."""
        return [run for edit in list(edits) for run in self._committed_lines(edit)]

    def _committed_lines(self, edit: TrackedEdit) -> list[Run]:
        if not self._git or not self._is_other_file("HEAD", edit):
            return []
        then = self._git.head_when(edit.source)
        self._lines_in("HEAD"), self._lines_in(then)  # so that the runs are split at their edges
        added = [run for run in edit.added if self._holds("HEAD", run) > self._holds(then, run)]
        removed = [run for run in edit.removed if self._holds("HEAD", run) < self._holds(then, run)]
        if not any(bytes(run.text).strip() for run in added + removed):
            return []
        return [run for run in added if not run.hidden] + removed

    def _was_committed(self, edit: TrackedEdit) -> bool:
        """Whether a commit made here brought the edit into HEAD."""
        return any(
            all(edit in self._uncommitted(f"{c}^") - self._uncommitted(c) for c in pair)
            for pair in (self._git.commits_since(edit.source) if self._git else ())
        )

    @cached_property
    def _relevant(self) -> list[TrackedEdit]:
        """Agents' applied edits and all that have since removed their lines, the newest first."""
        found: dict[TrackedEdit, None] = {}
        due: set[TrackedEdit] = set()
        for edit in self._timeline.edits.values():
            if edit.applied and (edit.source.is_agent or edit in due):
                found[edit] = None
                due.update(killer for run in edit.added if run.hidden and (killer := run.killer))
        return list(reversed(found))

    def _uncommitted(self, commit: str | None) -> set[TrackedEdit]:
        if commit not in self._uncommitted_in:
            self._uncommitted_in[commit] = self._judge(commit if self._git else None)
        return self._uncommitted_in[commit]

    def _judge(self, commit: str | None) -> set[TrackedEdit]:
        uncommitted: set[TrackedEdit] = set()
        # Edits whose lines, or what became of those, the commit lacks; and those that it has.
        lacking: set[TrackedEdit] = set()
        held: set[TrackedEdit] = set()
        for edit in self._relevant:
            may_be_held = not edit.source.is_agent or self._is_other_file(commit, edit)
            if may_be_held:
                self._lines_in(commit)  # so that the runs are split at its edges
            for run in edit.added:
                killer = run.killer if run.hidden else None
                if may_be_held and self._holds(commit, run):
                    held.add(edit)
                    continue
                if killer in held:
                    held.add(edit)
                if (
                    not killer
                    or killer in lacking
                    or (killer in uncommitted and killer.source.is_agent)
                ):
                    lacking.add(edit)
            if edit.sets:
                is_open = self._lacks_file_edit(commit, edit, may_be_held)
            else:
                # With nothing left of its lines, only the commit can tell if its place differs.
                is_spent = edit.added and edit not in lacking and self._blob(commit)
                is_open = self._lacks_removal(commit, edit, bool(may_be_held or is_spent))
            if is_open or edit in lacking:
                uncommitted.add(edit)
        # What an agent took out of uncommitted lines was never in git.
        for edit in reversed(self._relevant):
            if edit.source.is_agent and edit not in held:
                owners = {run.creator for run in edit.removed if run.creator.source.is_agent}
                uncommitted.update([edit] if owners & uncommitted else [])
        return uncommitted

    def _lacks_removal(self, commit: str | None, edit: TrackedEdit, may_be_held: bool) -> bool:
        if not edit.removed or not may_be_held:
            return bool(edit.removed)
        if any(self._holds(commit, run) for run in edit.removed):
            return True
        if edit.added or not self._git or not edit.source.is_agent:
            return False
        # Lines that git never had are missing from every commit, which proves nothing.
        then = self._git.head_when(edit.source)
        made = (pair[0] for pair in self._git.commits_since(edit.source))
        return not any(self._holds(then, run) for run in edit.removed) and not any(
            self._blob(f"{each}^") != self._blob(each) for each in made if commit != f"{each}^"
        )

    def _lacks_file_edit(self, commit: str | None, edit: TrackedEdit, may_be_held: bool) -> bool:
        later = (each for each in self._timeline.file_edits if each.applied and each.id > edit.id)
        if any(each.deletes_file and not each.source.is_agent for each in later):
            return False
        if edit.attribute == "mode" and self._git and self._git.has_moved_since(edit.source):
            blob, wanted = self._blob(commit), bool(int(str(edit.sets["mode"])) & 0o100)
            return not (blob and commit and self._git.is_executable(commit, blob) == wanted)
        if not may_be_held:
            return True
        blob = self._blob(commit)
        if edit.attribute == "path":
            earlier = [m for number, m in self._timeline.moments.items() if number < edit.id[0]]
            return blob is None or blob.path == earlier[-1].attributes.path
        return (blob is None) != edit.deletes_file

    def _is_other_file(self, commit: str | None, edit: TrackedEdit) -> bool:
        """Whether a commit has the file otherwise than HEAD had it at the edit."""
        git = self._git
        if not git or not commit or not git.has_moved_since(edit.source):
            return False
        return self._blob(commit) != self._blob(git.head_when(edit.source))

    def _blob(self, commit: str | None) -> Blob | None:
        if commit not in self._blobs:
            self._blobs[commit] = (
                self._git.blob(commit, self._timeline.paths) if self._git else None
            )
        return self._blobs[commit]

    def _holds(self, commit: str | None, run: Run) -> bool:
        lines = self._lines_in(commit).get(run.creator.origin)
        return bool(lines and lines.meets(run.offset, run.offset + run.lines))

    def _lines_in(self, commit: str | None) -> dict[EditId, LineSet]:
        """The lines of the weave that a commit's file is made of, by the edit that added them."""
        if not self._git or not (blob := self._blob(commit)):
            return {}
        if blob not in self._lines:
            self._lines[blob] = _by_creator(self._shared_runs(self._git.read(blob)))
        return self._lines[blob]

    def _shared_runs(self, data: bytes) -> list[Run]:
        timeline, weave = self._timeline, self._timeline.weave
        attributes = replace(timeline.attributes, exists=True)
        try:
            text = decode(data, attributes.encoding)[0]
        except UnicodeError:  # the commit has it in another encoding
            return []
        if is_all_crlf(self._current.rope):  # git may store LF for a checkout with CRLF
            text = with_crlf(text)
        flips, delta = explain_text(timeline, self._current, Version(attributes, Snapshot(text)))
        with weave.flipped(flips):
            shared = PositionMap(delta.hunks if delta else []).unchanged(weave.line_count)
            return [r for first, end, _ in shared for r in weave.runs(first, end) if not r.hidden]


def _by_creator(runs: Iterable[Run]) -> dict[EditId, LineSet]:
    ranges: dict[EditId, list[tuple[int, int]]] = {}
    for run in runs:
        ranges.setdefault(run.creator.origin, []).append((run.offset, run.offset + run.lines))
    return {edit: LineSet().plus(each) for edit, each in ranges.items()}
