"""A person's view of what agents did under a folder: the log, diffs and undo."""

import os
from collections.abc import Callable, Sequence
from typing import Annotated, Any

from msgspec import Meta, Struct

from ropewalk.dialects.registry import DIALECTS
from ropewalk.edits.content import Content
from ropewalk.edits.plan import Create, Delete, Rewrite
from ropewalk.edits.refusal import Refusal
from ropewalk.history.diff_text import diff_text
from ropewalk.history.journal import Operation
from ropewalk.history.record import StepRecord, record
from ropewalk.history.undo import Reversal
from ropewalk.tools.answer import Answer
from ropewalk.tools.context import Context
from ropewalk.tools.refusals import answer_refusal
from ropewalk.workspace.access import Access, is_within
from ropewalk.workspace.commit.pipeline import Outcome, commit
from ropewalk.workspace.commit.undoing import reversals_of, undo_intent
from ropewalk.workspace.review import FileReview
from ropewalk.workspace.sessions import Caller, Session
from ropewalk.workspace.workspace import Workspace

_Json = dict[str, Any]
_Number = Annotated[int, Meta(ge=1, le=2**62)]


class Selection(Struct, rename="camel"):
    """Operations under `folder`: the one with an `id`, those of a `session`, or else any."""

    folder: str
    id: _Number | None = None
    session: str | None = None
    limit: _Number = 20
    # Whether a diff has each file's own bytes, as git needs, and not its text.
    as_stored: bool = False
    umask: int = 0o022


def log(workspace: Workspace, selection: Selection) -> _Json:
    """The latest operations, newest first."""
    journal = workspace.journal
    ids = journal.find.under(selection.folder, session=selection.session, limit=selection.limit)
    entries = [
        _entry(each, selection.folder) for each in journal.find.operations(ids, records=False)
    ]
    return {"ok": True, "operations": entries}


def diff(workspace: Workspace, selection: Selection) -> _Json:
    """One operation's diff, or that of all that is neither kept nor undone."""
    folder = selection.folder
    if selection.id:
        records = [step.record for step in reversed(_operation(workspace, selection).steps)]
    else:
        paths = sorted(workspace.journal.find.awaiting_paths(folder, selection.session))
        reviews = [workspace.review.of_file(path, selection.session) for path in paths]
        records = [
            each
            for review in reviews
            if review
            for each in (*workspace.review.displaced(review), *_net_records(review))
        ]
    inside = {each.path for each in records if is_within(each.destination or each.path, folder)}
    records = [each for each in records if each.path in inside]
    text = diff_text(
        records, lambda path: os.path.relpath(path, folder), as_stored=selection.as_stored
    )
    return {"ok": True, "diff": text.decode(errors="surrogateescape")}


def undo(workspace: Workspace, selection: Selection) -> Answer:
    """Takes back one operation, all of a session's, or the latest that is still in force."""

    def choose() -> list[Reversal]:
        if selection.id:
            return reversals_of([_operation(workspace, selection)])
        limit = -1 if selection.session else 1
        ids = workspace.journal.find.under(
            selection.folder, session=selection.session, limit=limit, in_force=True
        )
        return reversals_of(workspace.journal.find.operations(ids))

    return take_back(workspace, choose, "terminal", selection.folder, selection.umask)


def take_back(
    workspace: Workspace,
    choose: Callable[[], Sequence[Reversal]],
    place: str,
    folder: str,
    umask: int = 0o022,
) -> Answer:
    """Undoes for a person, who may reach any file. `place` is the editor or the terminal."""
    workspace.settle_leftovers()
    access = Access([folder, "/"], workspace.policy, for_person=True)
    caller = Caller(
        Session("person", lasting=False),
        access,
        f"you ({place})",
        "undo",
        os.urandom(8).hex(),
        umask,
    )

    def answer(outcome: Outcome) -> Answer:
        ids = sorted({hunk[0] for hunk in outcome.plan.reverses})
        what = f"change {ids[0]}" if len(ids) == 1 else f"{len(ids)} changes"
        names = dict.fromkeys(
            access.name(each.destination or each.path) for each in outcome.records
        )
        lines = [
            f"Undid {what} in {', '.join(names)}." if names else f"Nothing was left of {what}."
        ]
        lines += [where.note for where in outcome.save_status.values() if where.note]
        lines += [f"To redo: ropewalk undo {outcome.operation}"] if names else []
        return Answer(True, "\n".join(lines), operation=outcome.operation)

    try:
        with workspace.undoing:
            if not (reversals := choose()):
                return Answer(False, "There is nothing left to undo there.", "nothing_to_undo")
            return commit(workspace, caller, undo_intent(access, reversals), answer)
    except Refusal as refusal:
        return answer_refusal(Context(workspace, caller, DIALECTS["exact"]), refusal, mutation=True)
    except OSError as error:
        return Answer(False, f"{error.filename}: {error.strerror}.", "io_error")


def _operation(workspace: Workspace, selection: Selection) -> Operation:
    for operation in workspace.journal.find.operations([selection.id or 0]):
        paths = [path for step in operation.steps for path in (step.path, step.destination) if path]
        here = any(is_within(path, selection.folder) for path in paths)
        if (
            here
            and operation.state != "pending"
            and selection.session in (None, operation.author.session)
        ):
            return operation
    raise Refusal(
        "unknown_operation", f"There is no change {selection.id} under {selection.folder}."
    )


def _entry(operation: Operation, folder: str) -> _Json:
    steps, status = operation.steps[::-1], str(operation.state)
    if status == "done" and any(step.undone for step in steps):
        status = "undone" if all(step.is_undone for step in steps) else "partly undone"
    elif status == "done" and all(len(step.kept) == len(step.parts) for step in steps):
        status = "kept"
    files = [
        {
            "path": os.path.relpath(step.path, folder),
            "kind": step.kind,
            "destination": step.destination and os.path.relpath(step.destination, folder),
            "added": step.added,
            "removed": step.removed,
            "unsaved": step.unsaved,
        }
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


def _net_records(review: FileReview) -> list[StepRecord]:
    """A file's steps that await review, as if they had been one."""
    origin, content, last = review.moved_from or review.path, review.content, review.steps[0].record
    modes = [step.record.modes for step in review.steps if step.kind in ("mode", "create")]
    if content is None:
        gone = Content(review.marks.original(), last.format_before)
        return [record(Delete(origin, gone, last.modes[0], last.link))]
    if review.kind == "created":
        return [record(Create(review.path, content, modes[0][1]))]
    before = Content(review.marks.original(), content.format)
    change = review.marks.reversal().invert(content.snapshot.rope)
    step = Rewrite.of(origin, before, change, before.changed(change))
    records = [] if step.is_idle else [record(step)]
    if modes and modes[-1][0] != modes[0][1]:
        records.append(StepRecord("mode", origin, modes=(modes[-1][0], modes[0][1])))
    return records + ([StepRecord("move", origin, review.path)] if origin != review.path else [])
