"""Which files an undo can reach, and what it does to each of them."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ropewalk.edits.file_state import FileState
from ropewalk.edits.refusal import Refusal
from ropewalk.history.commits.standing import Commits
from ropewalk.history.diff_text import diff_text
from ropewalk.history.journal import JournalStep, TrackedFile
from ropewalk.review.choices import Chooser, Remark
from ropewalk.review.conflicts import Conflict, ConflictRefusal, authors, plain_conflict
from ropewalk.review.newest_edit import reverse_newest
from ropewalk.review.notes import left_for_conflicts, remarks_on
from ropewalk.review.reversal import FileReversal, reverse_file
from ropewalk.review.taken_paths import blocked_paths, freed_paths, is_cleared, kept_out
from ropewalk.workspace.access import Location
from ropewalk.workspace.disk.paths import file_above, is_link, link_above
from ropewalk.workspace.sessions import Caller
from ropewalk.workspace.tracking.git import Repositories
from ropewalk.workspace.tracking.tracker import FileHistory
from ropewalk.workspace.workspace import Workspace

_MOST_SHOWN_DIFF_BYTES = 8000
_NO_TEXT = ("not_a_file", "binary_file", "too_large", "encoding")


class UndoOptions(NamedTuple):
    """With `rest`, files in conflict are left out. `check` may refuse the files as they are.

    The caller has `located` that place for writing already.
    """

    force: bool = False
    rest: bool = False
    preview: bool = False
    validate_syntax: bool = False
    check: Callable[[Mapping[str, FileState]], None] = lambda _: None
    located: Location | None = None


class Findings(NamedTuple):
    """What planning has to say. The `waiting` files return once the others have left their way."""

    notes: list[str]
    remarks: set[Remark]
    waiting: list[Conflict]


class UndoPlanner:
    """Plans one request's undos. It changes no file."""

    def __init__(
        self, workspace: Workspace, caller: Caller, options: UndoOptions, repositories: Repositories
    ) -> None:
        self._workspace = workspace
        self._caller = caller
        self._options = options
        self._repositories = repositories
        self._commits: dict[int, tuple[FileHistory, Commits]] = {}

    def places(
        self, files: Sequence[TrackedFile], chooser: Chooser, conflicts: list[Conflict]
    ) -> tuple[dict[str, Location], list[TrackedFile]]:
        """The places of the files that can be read. Each other one is a conflict."""
        places, readable = {}, []
        for file in files:
            if file_above(file.path) or (not file.attributes.exists and link_above(file.path)):
                if self._would_return(file, chooser):
                    conflicts.append(kept_out(file.id, file.path, self._caller.access.name))
                continue
            try:
                is_our_link = file.attributes.link is not None and is_link(file.path)
                place = self.locate(file.path, follow=not is_our_link)
                if len(files) > 1:
                    self._workspace.tracker.read(file.path, file.attributes)
            except Refusal as refusal:
                if not self._options.rest and refusal.code not in _NO_TEXT:
                    raise
                conflicts.append(Conflict(file.path, refusal.problems[0]))
            else:
                places[file.path] = place
                readable.append(file)
        return places, readable

    def _would_return(self, file: TrackedFile, chooser: Chooser) -> bool:
        with self._workspace.tracker.holding(file) as history:
            flips = chooser(history, self._commits_of(history)).flips
            return history.timeline.version(flips).attributes.exists

    def locate(self, path: str, *, follow: bool = True) -> Location:
        """A recorded path, if the caller may write there. Without `follow`, a symlink itself."""
        access = self._caller.access
        if not follow and not link_above(path):
            return access.locate_link(path)
        if (located := self._options.located) and located.entry == path:
            return located
        place = access.respelled(access.locate(path, writing=True), path)
        if place.entry != path:
            raise Refusal("undo_conflict", f"Cannot undo: a folder of {path} is now a symlink.")
        return place

    def reversals(
        self,
        files: Sequence[TrackedFile],
        states: Mapping[str, FileState],
        chooser: Chooser,
        known_conflicts: list[Conflict],
        found: Findings,
        sole_steps: Mapping[int, JournalStep],
    ) -> list[FileReversal]:
        """What takes back the chosen edits of locked files, unless conflicts refuse it all.

        `sole_steps` has, by file, the step to take back where there is only one.
        """
        notes, remarks, waiting = found
        tracker, name = self._workspace.tracker, self._caller.access.name
        reversals, conflicts = list[FileReversal](), list(known_conflicts)
        remarked: dict[Remark, list[str]] = {}
        for file in files:
            latest = tracker.store.by_id(file.id)
            if not latest or latest.path != file.path:
                raise Refusal("busy", f"{name(file.path)} was moved during the call. Try again.")
            state, step = states[file.path], sole_steps.get(file.id)
            if step and (own := reverse_newest(tracker, self._repositories, latest, step, state)):
                reversals.append(own)
                continue
            history = tracker.history(latest, states)
            commits = self._commits_of(history)
            choice = chooser(history, commits)
            result = choice.flips and reverse_file(
                history, commits, choice, state, force=self._options.force
            )
            if isinstance(result, Conflict):
                conflicts.append(result)
                continue
            reversals += [result] if isinstance(result, FileReversal) else []
            for remark in choice.remarks:
                remarked.setdefault(remark, []).append(name(file.path))
        while blocked := blocked_paths(reversals, states, name):
            conflicts += blocked.values()
            reversals = [each for each in reversals if each.file.id not in blocked]
        freed = freed_paths(reversals)
        waiting += [each for each in conflicts if each.kept_out and is_cleared(each.path, freed)]
        conflicts = [each for each in conflicts if each not in waiting]
        if conflicts and not (self._options.rest and reversals):
            raise ConflictRefusal(conflicts, has_rest=bool(reversals))
        remarks.update(remarked)
        notes += remarks_on(remarked)
        for each in reversals:
            if each.overwritten:
                who = authors(edit.source for edit in each.overwritten)
                notes.append(f"In {name(each.file.path)}, that overwrote changes by {who}.")
        notes += left_for_conflicts(self._caller.access, conflicts)
        return reversals

    def _commits_of(self, history: FileHistory) -> Commits:
        """Walking back over committed operations asks about the same versions again and again."""
        file, known = history.file, self._commits.get(history.file.id)
        if (
            not known
            or known[0].timeline is not history.timeline
            or known[0].file.number != file.number
        ):
            git = self._repositories.of(file.path)
            known = history, Commits(history.timeline, history.version.snapshot, git)
            self._commits[file.id] = known
        return known[1]

    def without_timeline(self, step: JournalStep) -> Conflict:
        """The conflict of a step of format 1 whose place in the file is not certain."""
        name = self._caller.access.name
        cause = (
            f"has changed since change {step.operation}, and the Ropewalk that made that change "
            "kept too little to be sure where it is now."
        )
        if not self._workspace.is_unreadable(step.path):
            diff = diff_text([step.record], name)[:_MOST_SHOWN_DIFF_BYTES]
            cause += f" It was:\n{diff.decode(errors='backslashreplace').rstrip()}"
        return plain_conflict(step.path, name(step.path), cause)
