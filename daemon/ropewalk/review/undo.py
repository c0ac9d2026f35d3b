"""Undo and revert, through the commit path."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from types import MappingProxyType
from typing import Generic, NamedTuple, TypeVar

from ropewalk.edits.file_state import FileState
from ropewalk.edits.plan import Plan
from ropewalk.edits.refusal import Refusal
from ropewalk.history.commits.standing import Commits
from ropewalk.history.diff_text import diff_text
from ropewalk.history.journal import JournalStep, Operation, TrackedFile
from ropewalk.review.choices import Chooser, Remark, awaiting_review, of_operations
from ropewalk.review.conflicts import Conflict, ConflictRefusal, authors, plain_conflict
from ropewalk.review.diffs import brief
from ropewalk.review.listing import list_reviews
from ropewalk.review.newest_edit import reverse_newest
from ropewalk.review.pending import Scope
from ropewalk.review.reversal import FileReversal, plan_of, reverse_file
from ropewalk.review.taken_paths import blocked_paths, freed_paths, is_cleared, kept_out
from ropewalk.workspace.access import Access, Location
from ropewalk.workspace.commands.baseline import SECRET
from ropewalk.workspace.commit.pipeline import Intent, Outcome, commit
from ropewalk.workspace.disk.folders import set_folders
from ropewalk.workspace.disk.paths import file_above, is_link, link_above
from ropewalk.workspace.sessions import Caller
from ropewalk.workspace.tracking.git import Repositories
from ropewalk.workspace.tracking.renames import follow_renames
from ropewalk.workspace.tracking.tracker import FileHistory, encoding_to_read
from ropewalk.workspace.workspace import Workspace

_Answer = TypeVar("_Answer")

_MOST_SHOWN_DIFF_BYTES = 8000
_MOST_NAMED_FILES = 10
_NO_TEXT = ("not_a_file", "binary_file", "too_large", "encoding")
_REMARKS = {
    Remark.GONE: "Already gone from {}: discarded, stashed or removed by someone else.",
    Remark.FROM_GIT: "Already gone from {}: the text there now came from git, and was left alone.",
    Remark.WAS_COMMITTED: "It was committed in {}, so git now shows the undo as a change.",
    Remark.SPARED: "What was committed in {} was left alone.",
}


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


class UndoReport(NamedTuple):
    """What an undo did. `notes` say what it left alone or overwrote, and why."""

    outcome: Outcome
    notes: list[str]
    remarks: set[Remark]

    @property
    def did_something(self) -> bool:
        """Whether any edit was taken back, even if no byte had to change."""
        return bool(self.outcome.plan.reverses)


class _Findings(NamedTuple):
    """What planning has to say. The `waiting` files return once the others have left their way."""

    notes: list[str]
    remarks: set[Remark]
    waiting: list[Conflict]


class Undoer(Generic[_Answer]):
    """One request's undos. `answer` runs while the files are still locked."""

    def __init__(
        self,
        workspace: Workspace,
        caller: Caller,
        options: UndoOptions,
        repositories: Repositories,
        answer: Callable[[UndoReport], _Answer],
    ) -> None:
        self._workspace = workspace
        self._caller = caller
        self._options = options
        self._repositories = repositories
        self._answer = answer
        self._commits: dict[int, tuple[FileHistory, Commits]] = {}

    def operations(
        self, operations: Sequence[Operation], *, spare_committed: bool = False
    ) -> _Answer:
        """Takes back what is in force of some operations."""
        return self._operations(operations, spare_committed)[1]

    def latest(self, ids: Iterable[int], *, spare_committed: bool = False) -> _Answer | None:
        """Takes back the first of some operations that has anything to take back.

        One that is already gone is said to be so once, and passed over from then on. None if all
        are passed over.
        """
        workspace, told, spared = self._workspace, self._workspace.told_gone, None
        for identity in ids:
            operations = workspace.journal.find.operations([identity])
            report, answer = self._operations(operations, spare_committed)
            key = self._caller.session.id, identity
            if report.did_something:
                return answer
            if Remark.SPARED in report.remarks:
                spared = spared or answer
            elif not spared and not told.get(key):
                told.put(key, not self._options.preview)
                return answer
        return spared

    def listed(
        self, files: Sequence[TrackedFile], scope: Scope, hunk: str | None = None
    ) -> _Answer:
        """Takes back what awaits review in some files; with `hunk`, only that."""
        if len(files) > 1:  # a file that cannot be read has nothing listed, and is no conflict
            listed = {each.path for each in list_reviews(self._workspace, files, scope).reviews}
            files = [file for file in files if file.path in listed]
        chooser = awaiting_review(self._workspace.tracker.store.kept, scope, hunk)
        steps = [s for file in files for s in self._workspace.journal.find.file_steps(file.id)]
        return self._undo(files, steps, chooser, [])[1]

    def _operations(
        self, operations: Sequence[Operation], spare_committed: bool
    ) -> tuple[UndoReport, _Answer]:
        store = self._workspace.tracker.store
        steps = [step for each in operations for step in each.steps]
        found = (store.by_id(file) for file in dict.fromkeys(step.file for step in steps))
        files = follow_renames(self._workspace.tracker, filter(None, found))
        conflicts = [
            self._without_timeline(step) for step in steps if not (step.file or step.is_undone)
        ]
        chooser = of_operations(operations, spare_committed=spare_committed)
        counts = Counter(step.file for step in steps)
        sole_steps = {step.file: step for step in steps if counts[step.file] == 1}
        return self._undo(files, steps, chooser, conflicts, sole_steps=sole_steps)

    def _undo(
        self,
        files: Sequence[TrackedFile],
        steps: Sequence[JournalStep],
        chooser: Chooser,
        known_conflicts: list[Conflict],
        earlier_notes: Sequence[str] = (),
        sole_steps: Mapping[int, JournalStep] = MappingProxyType({}),
    ) -> tuple[UndoReport, _Answer]:
        options, conflicts = self._options, list(known_conflicts)
        places, readable = self._places(files, chooser, conflicts)
        destinations: dict[str, Location] = {}
        for path in {p for step in steps if step.destination for p in step.record.paths} - {
            *places
        }:
            with suppress(Refusal, NotADirectoryError):  # then a move to that path is a conflict
                destinations[path] = self._locate(path)
        folders = {
            folder for step in steps if step.kind != "rewrite" for folder in step.record.folders
        }
        found = _Findings([], set(), [])

        def plan(states: Mapping[str, FileState]) -> Plan:
            nonlocal found
            options.check(states)
            found = _Findings([*earlier_notes], set(), [])
            reversals = self._reversals(readable, states, chooser, conflicts, found, sole_steps)
            return plan_of(reversals, tuple(sorted(folders, key=len, reverse=True)))

        def answer(outcome: Outcome) -> tuple[UndoReport, _Answer]:
            taken_back = {hunk[:2] for hunk in outcome.plan.reverses if outcome.operation}
            for step in steps:
                if step.record.old_folders and (step.operation, step.position) in taken_back:
                    set_folders(step.record.old_folders)
            if left := [step for step in steps if step.kind == "unrecorded"]:
                names = named_unless_protected(self._caller.access, left)
                found.notes.append(f"Not recorded, so not undone: {names}.")
            notes = list(dict.fromkeys(found.notes + self._left(found.waiting)))
            report = UndoReport(outcome, notes, found.remarks)
            return report, self._answer(report)

        intent = Intent(
            places | destinations,
            plan,
            frozenset([*destinations, *filter(os.path.isdir, places)]),
            {f.path: name for f in readable if (name := encoding_to_read(f.attributes))},
            options.preview,
            options.validate_syntax,
        )
        result = commit(self._workspace, self._caller, intent, answer)
        # No commit can turn a folder into a file or back, so that takes a second one.
        if found.waiting and (first := result[0].outcome).operation:
            names = named([self._caller.access.name(each.path) for each in first.records])
            note = f"Change {first.operation} undid the rest first, in {names}. Redo it last."
            waiting = {conflict.kept_out for conflict in found.waiting}
            later = [file for file in files if file.id in waiting]
            with suppress(Refusal):  # then the first answer stands, which says what was left
                return self._undo(later, steps, chooser, [], [*found.notes, note])
        return result

    def _places(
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
                place = self._locate(file.path, follow=not is_our_link)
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

    def _locate(self, path: str, *, follow: bool = True) -> Location:
        access = self._caller.access
        if not follow and not link_above(path):
            return access.locate_link(path)
        if (located := self._options.located) and located.entry == path:
            return located
        place = access.respelled(access.locate(path, writing=True), path)
        if place.entry != path:
            raise Refusal("undo_conflict", f"Cannot undo: a folder of {path} is now a symlink.")
        return place

    def _reversals(
        self,
        files: Sequence[TrackedFile],
        states: Mapping[str, FileState],
        chooser: Chooser,
        known_conflicts: list[Conflict],
        found: _Findings,
        sole_steps: Mapping[int, JournalStep],
    ) -> list[FileReversal]:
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
        notes += [
            text.format(named(remarked[key])) for key, text in _REMARKS.items() if key in remarked
        ]
        for each in reversals:
            if each.overwritten:
                who = authors(edit.source for edit in each.overwritten)
                notes.append(f"In {name(each.file.path)}, that overwrote changes by {who}.")
        notes += self._left(conflicts)
        return reversals

    def _left(self, conflicts: Sequence[Conflict]) -> list[str]:
        names = named([self._caller.access.name(conflict.path) for conflict in conflicts])
        return [f"Left as they are, because of conflicts: {names}."] if conflicts else []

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

    def _without_timeline(self, step: JournalStep) -> Conflict:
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


def named(names: Sequence[str]) -> str:
    """Files by name, or the first few and how many more there are."""
    names = list(dict.fromkeys(names))
    more = len(names) - _MOST_NAMED_FILES
    return ", ".join(names[:_MOST_NAMED_FILES]) + (f" and {more:,} more files" if more > 0 else "")


def named_unless_protected(access: Access, steps: Sequence[JournalStep]) -> str:
    """The files of some steps. An agent is told only how many of them are protected."""
    paths = dict.fromkeys(step.path for step in steps)
    secret = {s.path for s in steps if s.record.reason == SECRET and not access.for_person}
    names = named([brief(access.name(path)) for path in paths if path not in secret])
    count = f"{len(secret):,} protected file{'s' * (len(secret) != 1)}" if secret else ""
    return " and ".join(filter(None, [names, count]))
