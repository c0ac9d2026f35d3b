"""What editors ask in order to mark, keep and revert agents' changes."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from ropewalk.edits.refusal import Refusal
from ropewalk.history.journal import TrackedFile
from ropewalk.history.timeline.weave import TrackedEdit
from ropewalk.review import listing
from ropewalk.review.choices import edits_of_hunk
from ropewalk.review.conflicts import authors
from ropewalk.review.diffs import brief
from ropewalk.review.pending import FileReview, Scope, listed_through
from ropewalk.review.undo_planner import UndoOptions
from ropewalk.tools.review.reverting import take_back
from ropewalk.workspace.workspace import Workspace

_Json = dict[str, Any]
_MOST_BEFORE_BYTES = 1 << 16


class Subject(NamedTuple):
    """What a person keeps or reverts: under `paths`, one hunk, one session's part, or all.

    Edits of operations after `through` were not listed yet, and are left alone.
    """

    paths: list[str]
    hunk: str | None = None
    session: str | None = None
    through: int | None = None

    @property
    def scope(self) -> Scope:
        """The edits that it can mean."""
        return Scope(self.session, through=listed_through(self.hunk) if self.hunk else self.through)


def describe_file(review: FileReview) -> _Json:
    """A file's hunks, in lines that count from 0, and who made them."""
    hunks = [
        {
            "id": hunk.id,
            "startLine": hunk.first,
            "endLine": hunk.end,
            "before": hunk.before[:_MOST_BEFORE_BYTES].decode(errors="replace"),
            "agent": hunk.agents,
            "commands": [*map(brief, review.commands_of(hunk.edits))],
            "session": hunk.edits[-1].source.session,
            "sessions": _sessions(hunk.edits),
            "time": hunk.edits[-1].source.time,
            "changedBy": authors(hunk.changed) or None,
        }
        for hunk in review.hunks
        if not review.is_binary
    ]
    return {
        "kind": review.kind,
        "hunks": hunks,
        "commands": [*map(brief, review.commands_of(review.edits))],
        "sessions": _sessions(reversed(review.edits)),
        "through": last_operation(review),
    }


def last_operation(review: FileReview) -> int:
    """The newest operation that has a part in a review."""
    return max(edit.source.operation or 0 for edit in review.edits)


def original(workspace: Workspace, path: str) -> tuple[str | None, str | None]:
    """A file's text without the changes that await review, and the path that it was moved from."""
    reviews = listing.list_reviews(workspace, _files(workspace, Subject([path])), Scope()).reviews
    if not reviews:
        return None, None
    text = bytes(reviews[-1].original.snapshot.rope).decode(errors="replace")
    return text, reviews[-1].moved_from


def keep(workspace: Workspace, subject: Subject) -> _Json:
    """Accepts changes, which only takes their marks away."""

    def choose(review: FileReview) -> list[TrackedEdit]:
        return review.edits if subject.hunk is None else edits_of_hunk(review, subject.hunk)

    try:
        if listing.keep(workspace, _files(workspace, subject), subject.scope, choose):
            return {"ok": True, "text": "Kept."}
        raise Refusal("nothing_to_keep", "There is nothing left to keep there.")
    except Refusal as refusal:
        return {"ok": False, "text": str(refusal), "code": refusal.code}


def revert(workspace: Workspace, subject: Subject, options: UndoOptions, editor: str) -> _Json:
    """Takes back changes that await review."""
    files = _files(workspace, subject)
    return take_back(
        workspace,
        lambda undoer: undoer.listed(files, subject.scope, subject.hunk),
        options,
        editor,
        files[0].root if files else "/",
        verb="revert",
    )


def unrevert(workspace: Workspace, operation: int, options: UndoOptions, editor: str) -> _Json:
    """Takes back a revert, so that its changes await review again."""
    reverts = [each for each in workspace.journal.find.operations([operation]) if each.reverses]
    files = [workspace.tracker.store.by_id(step.file) for each in reverts for step in each.steps]
    return take_back(
        workspace,
        lambda undoer: undoer.operations(reverts) if reverts else None,
        options,
        editor,
        next((file.root for file in files if file), "/"),
        verb="restore",
    )


def _files(workspace: Workspace, subject: Subject) -> list[TrackedFile]:
    return listing.files_under(workspace, subject.paths, subject.session)


def _sessions(edits: Iterable[TrackedEdit]) -> list[_Json]:
    agents = {edit.source.session: edit.source.agent for edit in edits}
    return [{"id": session, "agent": agent} for session, agent in agents.items()]
