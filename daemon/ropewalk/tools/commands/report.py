"""What an agent is told after a shell command: new errors, and what cannot be undone."""

import time

from ropewalk.analysis.errors.checks import MOST_CHECKED_FILES
from ropewalk.history.journal import JournalStep
from ropewalk.review.diffs import brief
from ropewalk.review.notes import named_unless_protected
from ropewalk.tools.answer import Answer, FileAnswer
from ropewalk.tools.outcomes import syntax_lines
from ropewalk.tools.semantic.new_errors import NewErrors
from ropewalk.workspace.access import Access, HostRule
from ropewalk.workspace.commands.baseline import SECRET
from ropewalk.workspace.commands.command import Command
from ropewalk.workspace.commit.pipeline import begin_syntax_check
from ropewalk.workspace.tracking.recording import recorded_step
from ropewalk.workspace.workspace import Workspace

_SYNTAX_SECONDS = 2.0


class Report:
    """The answer to the end of some commands. It shows no file that `host_rule` hides."""

    def __init__(self, workspace: Workspace, host_rule: HostRule | None) -> None:
        self._workspace = workspace
        self._host_rule = host_rule
        self._answer = Answer(True, "")
        self._lines: list[str] = []
        self._roots: list[str] = []
        self._landed: list[JournalStep] = []

    def add(self, command: Command, shared: list[Command]) -> None:
        """Takes in a command that has ended, and the changes that may be another's instead."""
        find, access = self._workspace.journal.find, self._access(command.roots)
        self._roots += [root for root in command.roots if root not in self._roots]
        for operation in find.operations([command.operation or 0]):
            steps = operation.steps[::-1]
            paths = dict.fromkeys(step.destination or step.path for step in steps if step.file)
            self._answer.operation = operation.id
            self._answer.files += map(FileAnswer, paths)
            self._landed += steps
            self._lines += self._syntax_errors(access, steps)
            self._lines += _unrecorded_lines(access, [step for step in steps if not step.file])
        for operation in find.operations(each.operation or 0 for each in shared):
            names = named_unless_protected(access, operation.steps)
            self._lines.append(
                f"{brief(names)} changed while this command and another agent's ran. Either may "
                f"have done it, so it is in neither's run, and is change {operation.id}."
            )

    def finish(self, session: str) -> Answer:
        """The answer, once the language servers have had their time."""
        new_errors = self._new_errors(session) if self._roots else []
        self._answer.text = "\n".join(self._lines + new_errors)
        return self._answer

    def _access(self, roots: list[str]) -> Access:
        return Access(roots, self._workspace.policy, host_rule=self._host_rule)

    def _syntax_errors(self, access: Access, steps: list[JournalStep]) -> list[str]:
        reports, unchecked, deadline = {}, 0, time.monotonic() + _SYNTAX_SECONDS
        moved = {step.path: step.destination for step in steps if step.destination}
        for step in (step for step in steps if step.kind in ("rewrite", "create")):
            if time.monotonic() > deadline:
                unchecked += 1
            elif taken := recorded_step(self._workspace.tracker.store, step):
                path, report = moved.get(step.path, step.path), begin_syntax_check(taken)()
                if (report.problems or report.skipped) and access.can_read(path):
                    reports[path] = report
        lines = syntax_lines(reports, access.name, self._answer)
        for path, report in reports.items():
            own = syntax_lines({path: report}, access.name, Answer(True, ""))
            if shown := [line for line in own if line in lines]:
                self._answer.lines_about.setdefault(path, []).extend(shown)
        late = f"The syntax check of {unchecked:,} more files did not run."
        return lines + [late] * bool(unchecked)

    def _new_errors(self, session: str) -> list[str]:
        workspace = self._workspace
        found = NewErrors(workspace, workspace.sessions.get(session), self._access(self._roots))
        served = [step for step in self._landed if step.file and found.serves(step.path)]
        if len(served) <= MOST_CHECKED_FILES:
            store = workspace.tracker.store
            found.check(taken for step in served if (taken := recorded_step(store, step)))
        return found.lines(self._answer)


def _unrecorded_lines(access: Access, steps: list[JournalStep]) -> list[str]:
    by_reason: dict[str, list[JournalStep]] = {}
    for step in steps:
        by_reason.setdefault(step.record.reason, []).append(step)
    return [
        f"Not recorded, so it cannot be undone: {named_unless_protected(access, own)}"
        + ("." if reason == SECRET else f" ({reason}).")
        for reason, own in by_reason.items()
    ]
