"""The requests with which an editor shows, keeps and reverts changes, and checks a save."""

from typing import Any

from ropewalk.platform.uris import uri_of
from ropewalk.review.listing import files_under, list_reviews
from ropewalk.review.pending import FileReview, Scope
from ropewalk.review.undo_planner import UndoOptions
from ropewalk.server.language_server import Server
from ropewalk.server.messages import BufferName, ChangesQuery, Revert, ReviewTarget, path_of
from ropewalk.server.remote_editor import RemoteEditor
from ropewalk.tools.review import editors
from ropewalk.workspace.editors.bases import is_as_loaded
from ropewalk.workspace.workspace import Workspace

# Editors wait only briefly for those who take part in a save.
_SAVING_SECONDS = 1.0


def serve_review(server: Server, editor: RemoteEditor, workspace: Workspace) -> None:
    """Registers the handlers. They run in threads, as a revert waits for the editor that asked."""
    # By path, the last operation that this editor was shown there.
    listed: dict[str, int] = {}

    def describe(review: FileReview) -> dict[str, Any]:
        listed[review.path] = editors.last_operation(review)
        text = review.current.snapshot.rope
        mirrors = [b.mirror for b in workspace.buffers.of(review.path) if b.editor is editor]
        versions = [
            m.version for m in mirrors if is_as_loaded(m.snapshot.rope, text, breaking_at_cr=False)
        ]
        return {
            "uri": editor.uri(review.path),
            "movedFrom": review.moved_from and uri_of(review.moved_from),
            "version": versions[0] if versions else None,
            **editors.describe_file(review),
        }

    def subject(target: ReviewTarget) -> editors.Subject:
        paths = _paths([target.uri] if target.uri else target.folders)
        if target.session and not target.uri and not target.folders:
            paths = ["/"]
        through = target.through or (listed.get(paths[0]) if target.uri and paths else None)
        return editors.Subject(paths, target.hunk, target.session, through)

    @server.feature("ropewalk/changes")
    @server.thread()
    def changes(params: ChangesQuery) -> dict[str, Any]:
        files = files_under(workspace, _paths([*params.folders, *params.uris]))
        reviews, skipped = list_reviews(workspace, files, Scope())
        return {
            "files": [describe(review) for review in reviews],
            "skipped": [{"uri": editor.uri(path), "reason": why} for path, why in skipped.items()],
        }

    @server.feature("ropewalk/original")
    @server.thread()
    def original(params: ReviewTarget) -> dict[str, str | None]:
        path = path_of(params.uri or "")
        text, moved_from = editors.original(workspace, path) if path else (None, None)
        return {"text": text, "movedFrom": moved_from and uri_of(moved_from)}

    @server.feature("ropewalk/keep")
    @server.thread()
    def keep(params: ReviewTarget) -> object:
        return editors.keep(workspace, subject(params))

    @server.feature("ropewalk/revert")
    @server.thread()
    def revert(params: ReviewTarget) -> object:
        options = UndoOptions(params.force, params.rest)
        return editors.revert(workspace, subject(params), options, editor.name)

    @server.feature("ropewalk/unrevert")
    @server.thread()
    def unrevert(params: Revert) -> object:
        options = UndoOptions(params.force, params.rest)
        return editors.unrevert(workspace, params.operation, options, editor.name)

    @server.feature("ropewalk/willSave")
    @server.thread()
    def will_save(params: BufferName) -> dict[str, Any]:
        buffer = editor.buffers.get(params.uri)
        holds_disk = buffer and workspace.merger.holds_disk(buffer, _SAVING_SECONDS)
        cause = "The file has changed on disk, and saving would overwrite that."
        return {"holdsDisk": holds_disk, "text": cause if holds_disk is False else None}


def _paths(uris: list[str]) -> list[str]:
    return [path for uri in uris if (path := path_of(uri))]
