"""An editor at the other end of a connection."""

import time
from concurrent.futures import CancelledError, Future
from typing import Any, get_args

from ropewalk.server.messages import Initialize, uri_of
from ropewalk.server.peer import Peer
from ropewalk.workspace.editors.editor import Buffer, EditReply, Mirror
from ropewalk_buffers import Change, Positions, Rope, Unit

# An editor must not begin a request after it has expired; the daemon waits a little longer.
_EXPIRY_SECONDS = 1.5
_GRACE_SECONDS = 1.0
_SYNC_SECONDS = 2.0
# Editors take about this long a byte to read or write a file.
_SECONDS_PER_BYTE = 1e-7
_SILENT = object()
_FAILURES = {"unrepresentable": EditReply.UNREPRESENTABLE, "readOnly": EditReply.READ_ONLY}


class RemoteEditor:
    """`buffers` are by URI, in the editor's own spelling."""

    def __init__(self, peer: Peer, hello: Initialize, *, has_plugin: bool) -> None:
        self.name = (hello.client_info.name if hello.client_info else "an editor")[:60]
        self.pid = hello.process_id
        self.has_plugin = has_plugin
        self.takes_edits = has_plugin or bool(
            hello.capability("workspace", "workspaceEdit", "documentChanges")
        )
        self.buffers: dict[str, Buffer] = {}
        offered = hello.capability("general", "positionEncodings")
        offers = offered if isinstance(offered, list) else []
        unit: Any = next((each for each in offers if each in get_args(Unit)), "utf-16")
        # Neovim and our plugins end lines at LF alone, whatever LSP says.
        self.positions = Positions(unit, not has_plugin and self.name != "Neovim")
        self._peer = peer
        self._overdue: Future[Any] | None = None

    def range(self, rope: Rope, start: int, end: int) -> dict[str, dict[str, int]]:
        """Bytes as an LSP range."""
        ends = {
            "start": self.positions.position(rope, start),
            "end": self.positions.position(rope, end),
        }
        return {name: {"line": line, "character": column} for name, (line, column) in ends.items()}

    def uri(self, path: str) -> str:
        """A path as this editor spells it, if it has the file open."""
        return next((b.uri for b in list(self.buffers.values()) if b.path == path), uri_of(path))

    def sync(self, buffer: Buffer) -> bool:
        if self._overdue and not self._overdue.done():
            return False  # still stalled, so calls that queue for the file need not each wait
        return (
            not self.has_plugin
            or self._ask("ropewalk/sync", {"uri": buffer.uri}, _SYNC_SECONDS) is not _SILENT
        )

    def apply(self, buffer: Buffer, base: Mirror, change: Change, label: str) -> EditReply:
        rope = base.snapshot.rope
        if buffer.mirror is not base:
            return EditReply.STALE
        # VS Code checks the version again just before it applies an edit only if that is annotated.
        edits = [
            {
                "range": self.range(rope, start, end),
                "newText": text.decode(),
                "annotationId": "ropewalk",
            }
            for start, end, text in change
        ]
        params: dict[str, Any] = {
            "label": label,
            "edit": {
                "documentChanges": [
                    {"textDocument": {"uri": buffer.uri, "version": base.version}, "edits": edits}
                ],
                "changeAnnotations": {"ropewalk": {"label": label, "needsConfirmation": False}},
            },
        }
        if self.has_plugin:
            old_texts = [rope.slice(start, end).decode() for start, end, _ in change]
            params["ropewalk"] = {"expiresAt": _expiry(), "oldTexts": old_texts}
        reply = self._ask("workspace/applyEdit", params, _patience(buffer))
        if not isinstance(reply, dict):
            return EditReply.SILENT
        if reply.get("applied"):
            return EditReply.APPLIED
        return _FAILURES.get(str(reply.get("failureReason")), EditReply.STALE)

    def save(self, buffer: Buffer, version: int) -> None:
        self._ask(
            "ropewalk/save",
            {"uri": buffer.uri, "version": version, "expiresAt": _expiry()},
            _patience(buffer),
        )

    def reload(self, buffer: Buffer) -> None:
        if self.has_plugin:
            self._ask("ropewalk/reload", {"uri": buffer.uri}, _patience(buffer))

    def follow(self, buffer: Buffer, destination: str | None) -> None:
        if self.has_plugin:
            params = {"uri": buffer.uri, "newUri": destination and uri_of(destination)}
            self._ask("ropewalk/follow", params, _SYNC_SECONDS)

    def changes_updated(self, paths: list[str]) -> None:
        if self.has_plugin:
            self._peer.notify(
                "ropewalk/changesUpdated", {"uris": [self.uri(path) for path in paths]}
            )

    def _ask(self, method: str, params: object, seconds: float) -> object:
        reply = self._peer.request(method, params)
        try:
            return reply.result(0 if self._overdue and not self._overdue.done() else seconds)
        except (TimeoutError, CancelledError):
            self._overdue = reply
            return _SILENT


def _expiry() -> int:
    return int((time.time() + _EXPIRY_SECONDS) * 1000)


def _patience(buffer: Buffer) -> float:
    return _EXPIRY_SECONDS + _GRACE_SECONDS + len(buffer.mirror.snapshot.rope) * _SECONDS_PER_BYTE
