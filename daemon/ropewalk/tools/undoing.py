"""The `undo` tool: an agent takes back its own last call."""

import heapq
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from ropewalk.edits.file_state import FileState
from ropewalk.edits.plan import Create, Delete, Move, Rewrite, SetMode, Step
from ropewalk.edits.refusal import Problem, Refusal
from ropewalk.edits.request import Undo
from ropewalk.edits.resolve.read_checks import check_revision
from ropewalk.platform.paths import own_path
from ropewalk.review.conflicts import ConflictRefusal
from ropewalk.review.undo import Undoer, UndoReport
from ropewalk.review.undo_planner import UndoOptions
from ropewalk.tools.answer import Answer
from ropewalk.tools.context import Context
from ropewalk.tools.outcomes import render_outcome
from ropewalk.tools.refactors.summaries import render_summary
from ropewalk.tools.replies import deliver
from ropewalk.tools.wording import counted, first_few
from ropewalk.workspace.access import Location
from ropewalk.workspace.tracking.git import Repositories
from ropewalk.workspace.tracking.renames import follow_renames

_NEXT = "To change those lines anyway, edit them as they are now."
_MOST_FILES_SHOWN = 4
_MOST_NAMED = 20
_VERBS: Mapping[type[Step], str] = {
    Rewrite: "Edited",
    Create: "Restored",
    Delete: "Deleted",
    Move: "Moved back",
    SetMode: "Reset the mode of",
}


def undo(context: Context, request: Undo) -> Answer:
    """Takes back the session's last call that is in force; with a path, its last to that path."""
    workspace, caller = context.workspace, context.caller
    spelled = request.path and (own_path(request.path).rstrip("/") or "/")
    where = caller.access.locate(spelled, writing=True) if spelled else None
    preview = context.preview or request.dry_run

    def check(files: Mapping[str, FileState]) -> None:
        if where and request.revision and where.path in files:
            check_revision(files[where.path], request.revision)

    def answer(report: UndoReport) -> Answer:
        if not report.did_something:
            return Answer(True, "\n".join(["Nothing was changed.", *report.notes]))
        heading = "\n".join([*["Undone."] * (not preview), *report.notes])
        if not preview and (summary := _summary(context, report.outcome.plan.steps)):
            return deliver(
                context, render_summary(context, report.outcome, f"{heading}\n{summary}")
            )
        return deliver(context, render_outcome(context, report.outcome, heading))

    options = UndoOptions(
        preview=preview, validate_syntax=request.validate_syntax, check=check, located=where
    )
    try:
        with workspace.undoing.holding([caller.session.id]), Repositories() as repositories:
            undoer = Undoer(workspace, caller, options, repositories, answer)
            result = undoer.latest(
                heapq.merge(_own_operations(context, where), _under(context, where), reverse=True)
            )
    except ConflictRefusal as refusal:
        refusal.problems.append(Problem(refusal.code, _NEXT))
        raise
    if result is None:
        scope = f" to {where.name}" if where else ""
        raise Refusal("nothing_to_undo", f"This session has no change{scope} left to undo.")
    result.text = "\n".join([*context.take_notices(), result.text])
    return result


def _summary(context: Context, steps: Sequence[Step]) -> str:
    """For an undo in many files, their names in place of their lines. Otherwise it is empty."""
    moves = [step for step in steps if isinstance(step, Move)]
    paths = [step.path for step in steps] + [step.destination for step in moves]
    # The usual answer is needed to follow one file through several steps.
    if len(steps) <= _MOST_FILES_SHOWN or len(set(paths)) < len(paths):
        return ""
    names = defaultdict[str, list[str]](list)
    for step in steps:
        path = step.destination if isinstance(step, Move) else step.path
        names[_VERBS[type(step)]].append(context.caller.access.name(path))
    return "\n".join(
        f"{verb} {counted(len(each), 'file')}: {first_few(sorted(each), _MOST_NAMED)}."
        for verb, each in names.items()
    )


def _under(context: Context, where: Location | None) -> list[int]:
    """The session's operations in force under a path that is, or was, a folder; newest first."""
    find, session = context.workspace.journal.find, context.caller.session.id
    return find.under(where.entry, session=session, in_force=True) if where else []


def _own_operations(context: Context, where: Location | None) -> Iterator[int]:
    """The session's operations that were not undone, newest first."""
    workspace, session = context.workspace, context.caller.session.id
    store, paths = workspace.tracker.store, [where.path, where.entry] if where else []
    if where and not store.at(where.entry):  # it may have been renamed to this path
        follow_renames(workspace.tracker, store.awaiting(context.caller.access.roots[0], session))
    files = [file.id for path in paths if (file := store.at(path))]
    before: int | None = sys.maxsize
    while before := workspace.journal.find.in_force_of_session(session, before or 0, paths, files):
        yield before
