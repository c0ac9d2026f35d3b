"""The requests with which an editor shows, keeps and reverts agents' changes."""

from typing import Any

from ropewalk.server.language_server import Server
from ropewalk.server.messages import ChangesQuery, ReviewTarget, path_of, uri_of
from ropewalk.server.remote_editor import RemoteEditor
from ropewalk.tools import reviewing
from ropewalk.workspace.editors.open_buffers import is_as_loaded
from ropewalk.workspace.workspace import Workspace


def serve_review(server: Server, editor: RemoteEditor, workspace: Workspace) -> None:
    """These run in threads, as a revert waits for the very editor that asked for it."""

    @server.feature("ropewalk/changes")
    @server.thread()
    def changes(params: ChangesQuery) -> dict[str, Any]:
        folders, paths = (
            [p for uri in uris if (p := path_of(uri))] for uris in (params.folders, params.uris)
        )
        files = []
        for review in reviewing.changed_files(workspace, folders, paths):
            text = review.marks.snapshot.rope
            mirrors = [b.mirror for b in workspace.buffers.of(review.path) if b.editor is editor]
            versions = [
                m.version
                for m in mirrors
                if is_as_loaded(m.snapshot.rope, text, breaking_at_cr=False)
            ]
            files.append(
                {
                    "uri": editor.uri(review.path),
                    "movedFrom": review.moved_from and uri_of(review.moved_from),
                    "version": versions[0] if versions else None,
                    **reviewing.describe_file(review),
                }
            )
        return {"files": files}

    @server.feature("ropewalk/original")
    @server.thread()
    def original(params: ReviewTarget) -> dict[str, str | None]:
        return {"text": reviewing.original_text(workspace, _path(params) or "")}

    @server.feature("ropewalk/keep")
    @server.thread()
    def keep(params: ReviewTarget) -> object:
        return reviewing.keep(workspace, _path(params), params.hunk, params.session)

    @server.feature("ropewalk/revert")
    @server.thread()
    def revert(params: ReviewTarget) -> object:
        return reviewing.revert(workspace, _path(params), params.hunk, params.session, editor.name)


def _path(target: ReviewTarget) -> str | None:
    return path_of(target.uri) or "" if target.uri else None
