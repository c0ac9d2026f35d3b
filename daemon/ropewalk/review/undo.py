"""Undo and revert, through the commit path."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from types import MappingProxyType
from typing import NamedTuple

from ropewalk.edits.file_state import FileState
from ropewalk.edits.plan import Plan
from ropewalk.edits.refusal import Refusal
from ropewalk.history.journal import JournalStep, Operation, TrackedFile
from ropewalk.review.choices import Chooser, Remark, awaiting_review, of_operations
from ropewalk.review.conflicts import Conflict
from ropewalk.review.listing import list_reviews
from ropewalk.review.notes import left_for_conflicts, named, named_unless_protected
from ropewalk.review.pending import Scope
from ropewalk.review.reversal import plan_of
from ropewalk.review.undo_planner import Findings, UndoOptions, UndoPlanner
from ropewalk.workspace.access import Location
from ropewalk.workspace.commit.pipeline import Intent, Outcome, commit
from ropewalk.workspace.disk.folders import set_folders
from ropewalk.workspace.sessions import Caller
from ropewalk.workspace.tracking.git import Repositories
from ropewalk.workspace.tracking.renames import follow_renames
from ropewalk.workspace.tracking.tracker import encoding_to_read
from ropewalk.workspace.workspace import Workspace


class UndoReport(NamedTuple):
    """What an undo did. `notes` say what it left alone or overwrote, and why."""

    outcome: Outcome
    notes: list[str]
    remarks: set[Remark]

    @property
    def did_something(self) -> bool:
        """Whether any edit was taken back, even if no byte had to change."""
        return bool(self.outcome.plan.reverses)


class Undoer[Answer]:
    """One request's undos. `answer` runs while the files are still locked."""

    def __init__(
        self,
        workspace: Workspace,
        caller: Caller,
        options: UndoOptions,
        repositories: Repositories,
        answer: Callable[[UndoReport], Answer],
    ) -> None:
        self._workspace = workspace
        self._caller = caller
        self._options = options
        self._answer = answer
        self._planner = UndoPlanner(workspace, caller, options, repositories)

    def operations(
        self, operations: Sequence[Operation], *, spare_committed: bool = False
    ) -> Answer:
        """Takes back what is in force of some operations."""
        return self._operations(operations, spare_committed)[1]

    def latest(self, ids: Iterable[int], *, spare_committed: bool = False) -> Answer | None:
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

    def listed(self, files: Sequence[TrackedFile], scope: Scope, hunk: str | None = None) -> Answer:
        """Takes back what awaits review in some files; with `hunk`, only that."""
        if len(files) > 1:  # a file that cannot be read has nothing listed, and is no conflict
            listed = {each.path for each in list_reviews(self._workspace, files, scope).reviews}
            files = [file for file in files if file.path in listed]
        chooser = awaiting_review(self._workspace.tracker.store.kept, scope, hunk)
        steps = [s for file in files for s in self._workspace.journal.find.file_steps(file.id)]
        return self._undo(files, steps, chooser, [])[1]

    def _operations(
        self, operations: Sequence[Operation], spare_committed: bool
    ) -> tuple[UndoReport, Answer]:
        store = self._workspace.tracker.store
        steps = [step for each in operations for step in each.steps]
        found = (store.by_id(file) for file in dict.fromkeys(step.file for step in steps))
        files = follow_renames(self._workspace.tracker, filter(None, found))
        conflicts = [
            self._planner.without_timeline(step)
            for step in steps
            if not (step.file or step.is_undone)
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
    ) -> tuple[UndoReport, Answer]:
        options, conflicts = self._options, list(known_conflicts)
        places, readable = self._planner.places(files, chooser, conflicts)
        destinations: dict[str, Location] = {}
        moved = {path for step in steps if step.destination for path in step.record.paths}
        for path in moved - places.keys():
            with suppress(Refusal, NotADirectoryError):  # then a move to that path is a conflict
                destinations[path] = self._planner.locate(path)
        folders = {
            folder for step in steps if step.kind != "rewrite" for folder in step.record.folders
        }
        found = Findings([], set(), [])

        def plan(states: Mapping[str, FileState]) -> Plan:
            nonlocal found
            options.check(states)
            found = Findings([*earlier_notes], set(), [])
            reversals = self._planner.reversals(
                readable, states, chooser, conflicts, found, sole_steps
            )
            return plan_of(reversals, tuple(sorted(folders, key=len, reverse=True)))

        def answer(outcome: Outcome) -> tuple[UndoReport, Answer]:
            taken_back = {hunk[:2] for hunk in outcome.plan.reverses if outcome.operation}
            for step in steps:
                if step.record.old_folders and (step.operation, step.position) in taken_back:
                    set_folders(step.record.old_folders)
            if left := [step for step in steps if step.kind == "unrecorded"]:
                names = named_unless_protected(self._caller.access, left)
                found.notes.append(f"Not recorded, so not undone: {names}.")
            notes = list(
                dict.fromkeys(found.notes + left_for_conflicts(self._caller.access, found.waiting))
            )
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
