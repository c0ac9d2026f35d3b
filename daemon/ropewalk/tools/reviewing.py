"""What editors ask in order to mark, keep and revert agents' changes."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from ropewalk.history.marks import Mark
from ropewalk.history.undo import Reversal
from ropewalk.tools.answer import Answer
from ropewalk.tools.history import take_back
from ropewalk.workspace.review import FileReview
from ropewalk.workspace.workspace import Workspace
from ropewalk_buffers import count_lines

_MOST_FILES = 200
_MOST_BEFORE_BYTES = 1 << 16


def changed_files(
    workspace: Workspace, folders: Sequence[str], paths: Sequence[str]
) -> list[FileReview]:
    """Those of `paths`, and of the latest changed files under `folders`, that await review."""
    under = [
        path
        for folder in folders
        for path in workspace.journal.find.awaiting_paths(folder)[:_MOST_FILES]
    ]
    reviews = [workspace.review.of_file(path) for path in sorted({*paths, *under})]
    return [review for review in reviews if review]


def describe_file(review: FileReview) -> dict[str, Any]:
    """A file's hunks, in lines that count from 0, and who made them."""
    steps, rope = {step.operation: step for step in review.steps}, review.marks.snapshot.rope
    hunks = []
    for mark in review.marks.visible():
        latest, first = steps[mark.members[-1][0]], rope.line_of(mark.start)
        hunks.append(
            {
                "id": _identity(mark),
                "startLine": first,
                "endLine": first + count_lines(rope.slice(mark.start, mark.end)),
                "before": mark.before[:_MOST_BEFORE_BYTES].decode(errors="replace"),
                "agent": latest.agent,
                "session": latest.session,
                "time": latest.time,
            }
        )
    sessions = {step.session: step.agent for step in review.steps}
    return {
        "kind": review.kind,
        "hunks": hunks,
        "sessions": [{"id": identity, "agent": agent} for identity, agent in sessions.items()],
    }


def original_text(workspace: Workspace, path: str) -> str | None:
    """A file without the changes that await review; None if there are none."""
    review = workspace.review.of_file(path)
    return bytes(review.marks.original().rope).decode(errors="replace") if review else None


def keep(workspace: Workspace, path: str | None, hunk: str | None, session: str | None) -> Answer:
    """Accepts one hunk, one file or one session's changes, which only takes their marks away."""
    if not (chosen := _chosen(workspace, path, hunk, session)):
        return Answer(False, "There is nothing left to keep there.", "nothing_to_keep")
    workspace.journal.write.keep(
        (each.operation, each.position, part) for each in chosen for part in each.parts
    )
    paths = {each.record.destination or each.record.path for each in chosen}
    workspace.buffers.announce(sorted(paths | {path} if path else paths))
    return Answer(True, "Kept.")


def revert(
    workspace: Workspace, path: str | None, hunk: str | None, session: str | None, editor: str
) -> Answer:
    """Takes back one hunk, one file or one session's changes that await review."""
    return take_back(workspace, lambda: _chosen(workspace, path, hunk, session), editor, "/")


def _identity(mark: Mark) -> str:
    return ".".join(map(str, mark.members[0]))


def _chosen(
    workspace: Workspace, path: str | None, hunk: str | None, session: str | None
) -> list[Reversal]:
    journal = workspace.journal
    if path is None:
        ids = journal.find.under("/", session=session, in_force=True) if session else []
        steps = [step for operation in journal.find.operations(ids) for step in operation.steps]
        return [each for step in steps if (each := step.reversal(unreviewed=True)).parts]
    if not (review := workspace.review.of_file(path)):
        return []
    if hunk is None:
        return review.reversals()
    members = {
        member for mark in review.marks.marks if _identity(mark) == hunk for member in mark.members
    }
    return [
        each._replace(record=replace(each.record, path=path), parts=parts)
        for each in review.reversals()
        if (
            parts := [
                part for part in each.parts if (each.operation, each.position, part) in members
            ]
        )
    ]
