"""The files that await review under a folder, and keeping their changes."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ropewalk.edits.refusal import Refusal
from ropewalk.history.commits.standing import Commits
from ropewalk.history.journal import TrackedFile
from ropewalk.history.timeline.weave import TrackedEdit
from ropewalk.review.pending import FileReview, Scope, pending_edits, review_of
from ropewalk.workspace.access import is_within
from ropewalk.workspace.tracking.git import Repositories
from ropewalk.workspace.tracking.renames import follow_renames, follow_renames_at
from ropewalk.workspace.workspace import Workspace


class Listing(NamedTuple):
    """`skipped` says, by path, why a file with a history cannot be reviewed now."""

    reviews: list[FileReview]
    skipped: dict[str, str]


def files_under(
    workspace: Workspace, places: Sequence[str], session: str | None = None
) -> list[TrackedFile]:
    """The files at or under some paths that may await review, followed through any renames."""
    workspace.settle_leftovers()
    tracker = workspace.tracker
    follow_renames_at(tracker, places)
    files = {file.id: file for place in places for file in tracker.store.awaiting(place, session)}
    followed = follow_renames(tracker, files.values())
    inside = [file for file in followed if any(is_within(file.path, each) for each in places)]
    return sorted(inside, key=lambda file: (file.path, file.id))


def list_reviews(workspace: Workspace, files: Iterable[TrackedFile], scope: Scope) -> Listing:
    """What awaits review in each of some files."""
    listing, tracker = Listing([], {}), workspace.tracker
    with Repositories() as repositories:
        for file in files:
            try:
                with tracker.holding(file) as history:
                    git = repositories.of(history.file.path)
                    # Most files of a long history are committed, and are not worth judging again.
                    head = git and (git.reflog_position or object())
                    state = history.file.number, head, workspace.journal.write.generation, scope
                    if workspace.reviewed.get(file.id) == state:
                        continue
                    commits = Commits(history.timeline, history.version.snapshot, git)
                    pending = pending_edits(history, commits, tracker.store.kept(file.id), scope)
                    if review := review_of(history, commits, pending):
                        operations = {edit.source.operation or 0 for edit in review.edits}
                        commands = workspace.journal.find.commands(operations)
                        listing.reviews.append(review._replace(commands=commands))
                    else:
                        workspace.reviewed.put(file.id, state)
            except Refusal as refusal:
                listing.skipped[file.path] = str(refusal)
            except OSError as error:
                listing.skipped[file.path] = f"{file.path}: {error.strerror}."
    return listing


def keep(
    workspace: Workspace,
    files: Iterable[TrackedFile],
    scope: Scope,
    choose: Callable[[FileReview], Iterable[TrackedEdit]] = lambda review: review.edits,
) -> list[str]:
    """Accepts edits that await review, which only takes their marks away. Gives their files."""
    reviews = list_reviews(workspace, files, scope).reviews
    chosen = [(review.path, edit) for review in reviews for edit in choose(review)]
    # A deleted file shares its path with one that was moved there.
    paths = list(dict.fromkeys(path for path, _ in chosen))
    if chosen:
        workspace.journal.write.keep(edit.part for _, edit in chosen)
        workspace.buffers.announce(paths)
    return paths
