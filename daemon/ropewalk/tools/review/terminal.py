"""What the terminal asks about agents' changes under a folder: log, diff, keep and undo."""

import os
from typing import Annotated, Any

from msgspec import Meta, Struct

from ropewalk.edits.refusal import Refusal
from ropewalk.history.diff_text import diff_text
from ropewalk.history.journal import Operation, TrackedFile
from ropewalk.history.record import StepRecord
from ropewalk.platform.paths import ABSOLUTE_PATTERN, own_path, relative_path
from ropewalk.platform.spelling import resolved_path
from ropewalk.review import listing
from ropewalk.review import log as journal_log
from ropewalk.review.diffs import hunk_headings, operation_records, review_records
from ropewalk.review.notes import named
from ropewalk.review.pending import Scope
from ropewalk.review.undo import Undoer
from ropewalk.review.undo_planner import UndoOptions
from ropewalk.tools.review.reverting import take_back
from ropewalk.workspace.access import is_within
from ropewalk.workspace.disk.repositories import repository_of
from ropewalk.workspace.tracking.renames import follow_renames
from ropewalk.workspace.workspace import Workspace

_Json = dict[str, Any]
_Number = Annotated[int, Meta(ge=1, le=2**62)]
_Path = Annotated[str, Meta(pattern=ABSOLUTE_PATTERN)]


class Selection(Struct, rename="camel"):
    """Changes under `folder`: the one with an `id`, or those of a `session` or under a `path`."""

    folder: _Path
    id: _Number | None = None
    session: str | None = None
    path: _Path | None = None
    limit: _Number = 20
    # Whether the log has one entry a session, and not one an operation.
    sessions: bool = False
    # Whether a diff has each file's own bytes, as git needs, and not its text.
    as_stored: bool = False
    force: bool = False
    rest: bool = False
    umask: int = 0o022

    def __post_init__(self) -> None:
        self.folder, self.path = own_path(self.folder), self.path and own_path(self.path)


def log(workspace: Workspace, selection: Selection) -> _Json:
    """The latest operations or sessions, newest first, and whether there are `more`."""
    workspace.settle_leftovers()
    entries = journal_log.runs if selection.sessions else journal_log.operations
    found = entries(workspace.journal, selection.folder, selection.session, selection.limit + 1)
    key = "sessions" if selection.sessions else "operations"
    return {"ok": True, key: found[: selection.limit], "more": len(found) > selection.limit}


def diff(workspace: Workspace, selection: Selection) -> _Json:
    """One operation's diff, or that of all that awaits review, and each file's totals."""
    folder = selection.folder
    if selection.id:
        records, skipped = _of_operation(workspace, selection)
    else:
        reviews, skipped = listing.list_reviews(
            workspace, _files(workspace, selection), Scope(selection.session)
        )
        records = [hunk_headings(each, step) for each in reviews for step in review_records(each)]
    # In a repository, `git apply` takes a diff's paths from the top, wherever it is run.
    top = repository_of(folder) or folder
    text = diff_text(records, lambda path: relative_path(path, top), as_stored=selection.as_stored)
    return {
        "ok": True,
        "diff": text.decode(errors="surrogateescape"),
        "files": [journal_log.file_entry(each, folder, *each.line_counts()) for each in records],
        "skipped": list(skipped.values()),
        "command": workspace.journal.find.commands([selection.id or 0]).get(selection.id or 0),
    }


def keep(workspace: Workspace, selection: Selection) -> _Json:
    """Accepts what awaits review."""
    scope = Scope(selection.session, selection.id)
    if not (paths := listing.keep(workspace, _files(workspace, selection), scope)):
        raise Refusal("nothing_to_keep", "Nothing awaits review there.")
    names = [relative_path(path, selection.folder) for path in paths]
    return {"ok": True, "text": f"Kept the changes in {named(names)}.", "files": names}


def undo(workspace: Workspace, selection: Selection) -> _Json:
    """Takes back one operation, a session's, what awaits review under a path, or the latest."""
    find = workspace.journal.find

    def run(undoer: Undoer[_Json]) -> _Json | None:
        if selection.id:
            return undoer.operations([_operation(workspace, selection)])
        if selection.path:
            return undoer.listed(_files(workspace, selection), Scope(selection.session))
        if selection.session:
            run = find.operations(find.under(selection.folder, session=selection.session))
            return undoer.operations([each for each in run if not each.reverses])
        ids = find.under(selection.folder, in_force=True)
        return undoer.latest(ids, spare_committed=True)

    options = UndoOptions(selection.force, selection.rest)
    return take_back(workspace, run, options, "terminal", selection.folder, selection.umask)


def _files(workspace: Workspace, selection: Selection) -> list[TrackedFile]:
    """The files that may await review. A symlink's path means the link, and what it points to."""
    if selection.id:
        steps = _operation(workspace, selection).steps
        found = map(workspace.tracker.store.by_id, dict.fromkeys(step.file for step in steps))
        return follow_renames(workspace.tracker, filter(None, found))
    path = selection.path or selection.folder
    if not os.path.lexists(path) and not workspace.tracker.store.under(path):
        raise Refusal("file_not_found", f"{path} does not exist, and has no history.")
    return listing.files_under(workspace, [path, resolved_path(path)], selection.session)


def _of_operation(
    workspace: Workspace, selection: Selection
) -> tuple[list[StepRecord], dict[str, str]]:
    """The records of an operation's steps under the folder, and why any are left out."""
    records = list(operation_records(workspace, _operation(workspace, selection)))
    inside = {r.path for r in records if is_within(r.destination or r.path, selection.folder)}
    secret = {path for path in inside if workspace.is_unreadable(path)}
    skipped = {path: f"{path} is secret, so its changes are not shown." for path in secret}
    skipped |= {
        r.path: f"{r.path} is outside this folder." for r in records if r.path not in inside
    }
    skipped |= {r.path: f"{r.path} was not recorded: {r.reason}." for r in records if r.reason}
    shown = inside - secret
    return [each for each in records if each.path in shown and not each.reason], skipped


def _operation(workspace: Workspace, selection: Selection) -> Operation:
    for operation in workspace.journal.find.operations([selection.id or 0]):
        files = (workspace.tracker.store.by_id(step.file) for step in operation.steps)
        paths = [path for step in operation.steps for path in (step.path, step.destination) if path]
        here = any(is_within(path, selection.folder) for path in paths) or any(
            file and is_within(file.path, selection.folder) for file in files
        )
        if (
            here
            and operation.state != "pending"
            and selection.session in (None, operation.author.session)
        ):
            return operation
    raise Refusal(
        "unknown_operation", f"There is no change {selection.id} under {selection.folder}."
    )
