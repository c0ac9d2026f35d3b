"""The requests that the daemon sends to an editor, and what their replies mean."""

import time
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from typing import Any

import attrs
from lsprotocol import types
from pygls.capabilities import ServerCapabilitiesBuilder
from pygls.exceptions import JsonRpcException, JsonRpcMethodNotFound

from ropewalk.platform.uris import uri_of
from ropewalk.server.language_server import Phase, Server
from ropewalk.server.messages import from_json
from ropewalk.server.stock_neovim import fit_to_neovim
from ropewalk.workspace.editors.editor import Buffer, EditReply, Mirror
from ropewalk_buffers import Change, Positions, Rope

# A plugin must not begin a request after it has expired; the daemon waits a little longer.
_EXPIRY_SECONDS = 1.5
_GRACE_SECONDS = 1.0
_SYNC_SECONDS = 2.0
# After a request about a buffer went unanswered, calls that queue for it wait only this long.
_RECHECK_SECONDS = 0.25
# Editors take about this long a byte to read or write a file.
_SECONDS_PER_BYTE = 1e-7
_FAILURES = {
    "unrepresentable": EditReply.UNREPRESENTABLE,
    "readOnly": EditReply.READ_ONLY,
    "completing": EditReply.COMPLETING,
}
_NOT_ANSWERING = "is not answering; it may be waiting at a prompt"


@attrs.define
class GuardedEditParams(types.ApplyWorkspaceEditParams):
    """`workspace/applyEdit` for a plugin, which checks `ropewalk` before it applies the edit."""

    ropewalk: Any = None


class RemoteEditor:
    """The workspace's `Editor`, over LSP. `buffers` are by URI, in the editor's own spelling."""

    def __init__(self, server: Server, hello: types.InitializeParams, *, has_plugin: bool) -> None:
        self.name = (hello.client_info.name if hello.client_info else "an editor")[:60]
        self.pid = hello.process_id
        self.has_plugin = has_plugin
        self.buffers: dict[str, Buffer] = {}
        self._is_stock_neovim = self.name == "Neovim" and not has_plugin
        workspace = hello.capabilities.workspace or types.WorkspaceClientCapabilities()
        edits = workspace.workspace_edit or types.WorkspaceEditClientCapabilities()
        if has_plugin:  # the role implies both capabilities
            self.advertises_edits = workspace.apply_edit is not False
        else:
            self.advertises_edits = bool(workspace.apply_edit and edits.document_changes)
        # Neovim's client applies versioned edits, though it does not advertise `documentChanges`.
        self.takes_edits = self.advertises_edits or bool(
            self._is_stock_neovim and workspace.apply_edit and edits.document_changes is None
        )
        # Neovim's client reports annotations at a prompt, and sends nothing while that is up.
        self._takes_annotations = (
            bool(edits.change_annotation_support) and not self._is_stock_neovim
        )
        unit = ServerCapabilitiesBuilder.choose_position_encoding(hello.capabilities)
        # Neovim and our plugins end lines at LF alone, whatever LSP says.
        self.positions = Positions(
            types.PositionEncodingKind(unit).value,
            cr_ends_line=not has_plugin and not self._is_stock_neovim,
        )
        self._server = server
        # By URI, the mirror at which a request went unanswered. Any later reply empties this.
        self._unanswered: dict[str, Mirror] = {}

    def range(self, rope: Rope, start: int, end: int) -> types.Range:
        """The LSP range of two byte offsets."""
        ends = (types.Position(*self.positions.position(rope, at)) for at in (start, end))
        return types.Range(*ends)

    def uri(self, path: str) -> str:
        """The URI of a path, as this editor spells it if it has the file open."""
        return next((b.uri for b in list(self.buffers.values()) if b.path == path), uri_of(path))

    def sync(self, buffer: Buffer) -> str | None:
        if self.has_plugin:
            method = "ropewalk/sync"
        elif self._unanswered.get(buffer.uri) is buffer.mirror:
            # Without a plugin an edit never expires, so the last one may still be in the editor's
            # queue. LSP makes a client answer any `$/` request, and a reply shows that it is gone.
            method = "$/ropewalk/ping"
        else:
            return None
        seconds = _RECHECK_SECONDS if buffer.uri in self._unanswered else _SYNC_SECONDS
        try:
            self._ask(buffer, method, {"uri": buffer.uri}, seconds)
        except TimeoutError:
            return _NOT_ANSWERING
        except JsonRpcException as error:
            return f"could not report its state (error {error.code})" if self.has_plugin else None
        return None

    def apply(self, buffer: Buffer, base: Mirror, change: Change, label: str) -> EditReply:
        if buffer.mirror is not base:
            return EditReply.NOT_NOW
        if self._is_stock_neovim:
            if (fitted := fit_to_neovim(base.snapshot.rope, change)) is None:
                return EditReply.UNREPRESENTABLE
            change = fitted
        params = self._edit_params(buffer.uri, base, change, label)
        try:
            reply = self._ask(buffer, types.WORKSPACE_APPLY_EDIT, params, _patience(buffer))
            result = from_json(reply, types.ApplyWorkspaceEditResult)
        except TimeoutError:
            return EditReply.SILENT
        except JsonRpcMethodNotFound:
            return EditReply.DECLINED
        except JsonRpcException:
            return EditReply.FAILED
        if result.applied:
            return EditReply.APPLIED
        if self.has_plugin and result.failure_reason:
            return _FAILURES.get(result.failure_reason, EditReply.NOT_NOW)
        return EditReply.DECLINED

    def save(self, buffer: Buffer, version: int) -> None:
        params = {"uri": buffer.uri, "version": version, "expiresAt": _expiry()}
        self._ask_plugin(buffer, "ropewalk/save", params, _patience(buffer))

    def reload(self, buffer: Buffer) -> None:
        self._ask_plugin(buffer, "ropewalk/reload", {"uri": buffer.uri}, _patience(buffer))

    def follow(self, buffer: Buffer, destination: str | None) -> None:
        params = {"uri": buffer.uri, "newUri": destination and uri_of(destination)}
        self._ask_plugin(buffer, "ropewalk/follow", params, _SYNC_SECONDS)

    def disk_changed(self, buffer: Buffer, outcome: str, text: str) -> None:
        params = {"uri": buffer.uri, "outcome": outcome, "text": text}
        self._tell_plugin("ropewalk/diskChanged", params)

    def offer_save(self, buffer: Buffer) -> None:
        self._tell_plugin("ropewalk/offerSave", {"uri": buffer.uri})

    def tell_of_peer(self) -> None:
        self._tell_plugin("ropewalk/peerReady", {})

    def offer_draft(self, path: str) -> None:
        self._tell_plugin("ropewalk/offerDraft", {"uri": self.uri(path)})

    def changes_updated(self, paths: list[str]) -> None:
        self._tell_plugin("ropewalk/changesUpdated", {"uris": [self.uri(path) for path in paths]})

    def _tell_plugin(self, method: str, params: object) -> None:
        if self.has_plugin and self._server.phase is Phase.RUNNING:
            self._server.protocol.notify(method, params)

    def _edit_params(
        self, uri: str, base: Mirror, change: Change, label: str
    ) -> types.ApplyWorkspaceEditParams:
        rope = base.snapshot.rope
        parts = [(self.range(rope, start, end), text.decode()) for start, end, text in change]
        edits: list[types.TextEdit | types.AnnotatedTextEdit]
        if self._takes_annotations:
            # VS Code checks the version again at the last moment only if the edit is annotated.
            annotations = {"ropewalk": types.ChangeAnnotation(label, needs_confirmation=False)}
            edits = [types.AnnotatedTextEdit("ropewalk", *part) for part in parts]
        else:
            annotations, edits = None, [types.TextEdit(*part) for part in parts]
        # Neovim applies an edit for version 0 unchecked. No buffer has version 1, so we send that.
        version = max(base.version, 1) if self._is_stock_neovim else base.version
        document = types.OptionalVersionedTextDocumentIdentifier(uri=uri, version=version)
        edit = types.WorkspaceEdit(
            document_changes=[types.TextDocumentEdit(document, edits)],
            change_annotations=annotations,
        )
        if not self.has_plugin:
            return types.ApplyWorkspaceEditParams(edit, label)
        old_texts = [rope.slice(start, end).decode() for start, end, _ in change]
        return GuardedEditParams(
            edit, label, ropewalk={"expiresAt": _expiry(), "oldTexts": old_texts}
        )

    def _ask_plugin(self, buffer: Buffer, method: str, params: object, seconds: float) -> None:
        """Asks for something whose outcome the caller learns from the disk or the mirror."""
        if self.has_plugin:
            with suppress(TimeoutError, JsonRpcException):
                self._ask(buffer, method, params, seconds)

    def _ask(self, buffer: Buffer, method: str, params: object, seconds: float) -> Any:
        """The result of a request. Raises TimeoutError, or the error that the editor replied."""
        mirror, reply = buffer.mirror, self._server.protocol.send_request(method, params)
        try:
            return reply.result(seconds)
        except TimeoutError, CancelledError:
            self._unanswered[buffer.uri] = mirror
            raise TimeoutError from None
        finally:
            reply.add_done_callback(self._heard_from)

    def _heard_from(self, reply: Future[Any]) -> None:
        if not reply.cancelled():
            self._unanswered.clear()


def _expiry() -> int:
    return int((time.time() + _EXPIRY_SECONDS) * 1000)


def _patience(buffer: Buffer) -> float:
    return _EXPIRY_SECONDS + _GRACE_SECONDS + len(buffer.mirror.snapshot.rope) * _SECONDS_PER_BYTE
