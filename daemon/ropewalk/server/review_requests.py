"""The requests with which an editor shows, keeps and reverts agents' changes."""

from typing import Any

from ropewalk.server.messages import ChangesQuery, ReviewTarget, path_of, uri_of
from ropewalk.server.peer import Peer
from ropewalk.server.remote_editor import RemoteEditor
from ropewalk.tools import reviewing
from ropewalk.workspace.editors.open_buffers import is_as_loaded
from ropewalk.workspace.workspace import Workspace


def serve_review(peer: Peer, editor: RemoteEditor, workspace: Workspace) -> None:
    """These run in threads, as a revert waits for the very editor that asked for it."""

    def changes(query: ChangesQuery) -> dict[str, Any]:
        folders, paths = (
            [p for uri in uris if (p := path_of(uri))] for uris in (query.folders, query.uris)
        )
        files = []
        for review in reviewing.changed_files(workspace, folders, paths):
            text = review.marks.snapshot.rope
            mirrors = [b.mirror for b in workspace.buffers.of(review.path) if b.editor is editor]
            versions = [
                v for v, shown in mirrors if is_as_loaded(shown.rope, text, breaking_at_cr=False)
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

    def original(target: ReviewTarget) -> dict[str, str | None]:
        return {"text": reviewing.original_text(workspace, _path(target) or "")}

    def keep(target: ReviewTarget) -> object:
        return reviewing.keep(workspace, _path(target), target.hunk, target.session)

    def revert(target: ReviewTarget) -> object:
        return reviewing.revert(workspace, _path(target), target.hunk, target.session, editor.name)

    peer.handle("ropewalk/changes", ChangesQuery, changes, threaded=True)
    peer.handle("ropewalk/original", ReviewTarget, original, threaded=True)
    peer.handle("ropewalk/keep", ReviewTarget, keep, threaded=True)
    peer.handle("ropewalk/revert", ReviewTarget, revert, threaded=True)


def _path(target: ReviewTarget) -> str | None:
    return path_of(target.uri) or "" if target.uri else None
