"""The log of agents' changes under a folder, by operation or by run."""

from typing import Any

from ropewalk.history.journal import Journal, JournalStep, Operation
from ropewalk.history.record import StepRecord
from ropewalk.platform.paths import relative_path

_Json = dict[str, Any]


def operations(journal: Journal, folder: str, session: str | None, limit: int) -> list[_Json]:
    """The latest operations, newest first."""
    ids = journal.find.under(folder, session=session, limit=limit)
    commands = journal.find.commands(ids)
    return [
        _entry(each, folder) | ({"command": commands[each.id]} if each.id in commands else {})
        for identity in ids
        for each in journal.find.operations([identity], records=identity in commands)
    ]


def runs(journal: Journal, folder: str, session: str | None, limit: int) -> list[_Json]:
    """The latest sessions that changed files, newest first, with their totals."""
    names = "session", "agent", "start", "time", "changes", "files", "added", "removed", "undone"
    return [dict(zip(names, row, strict=True)) for row in journal.find.runs(folder, session, limit)]


def file_entry(step: JournalStep | StepRecord, folder: str, added: int, removed: int) -> _Json:
    """What a step did to a file, with its paths from a folder."""
    return {
        "path": relative_path(step.path, folder),
        "kind": step.kind,
        "destination": step.destination and relative_path(step.destination, folder),
        "added": added,
        "removed": removed,
    }


def _entry(operation: Operation, folder: str) -> _Json:
    steps, status = operation.steps[::-1], str(operation.state)
    if status == "done" and any(step.undone for step in steps):
        status = "undone" if all(step.is_undone for step in steps) else "partly undone"
    elif status == "done" and any(step.kept for step in steps):
        status = "kept" if all(len(step.kept) == len(step.parts) for step in steps) else status
    files = [
        file_entry(step, folder, step.added, step.removed)
        | {"unsaved": step.unsaved}
        | ({"reason": step.record.reason} if step.kind == "unrecorded" else {})
        for step in steps
    ]
    author = operation.author
    return {
        "id": operation.id,
        "time": operation.time,
        "agent": author.agent,
        "session": author.session,
        "tool": author.tool,
        "status": status,
        "undoes": sorted({hunk[0] for hunk in operation.reverses}),
        "files": files,
    }
