"""One client, from `initialize` to its leaving."""

import socket
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from pygls.exceptions import JsonRpcInvalidRequest

from ropewalk import wire
from ropewalk.edits.content import MOST_FILE_BYTES
from ropewalk.edits.refusal import Refusal
from ropewalk.server.document_symbols import document_symbols
from ropewalk.server.document_sync import serve_documents
from ropewalk.server.messages import DocumentEvent, Initialize, Nothing, Options
from ropewalk.server.peer import Peer
from ropewalk.server.remote_editor import RemoteEditor
from ropewalk.server.review_requests import serve_review
from ropewalk.tools import history
from ropewalk.tools.answer import Answer
from ropewalk.tools.calls import Call, run_call
from ropewalk.workspace.workspace import Workspace

_INCREMENTAL = 2


class ClientConnection:
    """A tool client's requests run on its own thread. An editor's must leave that free to read."""

    def __init__(
        self,
        client: socket.socket,
        workspace: Workspace,
        status: Callable[[], object],
        stop: Callable[[], None],
    ) -> None:
        self._workspace = workspace
        self._editor: RemoteEditor | None = None
        self._said_goodbye = False
        peer = self._peer = Peer(client)
        peer.handle("initialize", Initialize, self._initialize)
        peer.handle("shutdown", Nothing, self._shut_down)
        peer.handle("exit", Nothing, lambda _: peer.close())
        # These work for a client of any version, so that a newer one can replace this daemon.
        peer.handle("ropewalk/status", Nothing, lambda _: status())
        peer.handle("ropewalk/stop", Nothing, lambda _: stop())

    def serve(self) -> None:
        """Handles the client's messages until it leaves."""
        try:
            self._peer.serve()
        finally:
            if editor := self._editor:
                for_good = self._said_goodbye or not editor.has_plugin
                self._workspace.buffers.disconnected(editor, for_good=for_good)

    def _initialize(self, hello: Initialize) -> dict[str, Any]:
        options, peer, workspace = (
            hello.options,
            self._peer,
            self._workspace,
        )
        if self._editor:
            raise JsonRpcInvalidRequest("This connection is initialized already.")
        if options.ropewalk and options.ropewalk.protocol != wire.PROTOCOL:
            raise JsonRpcInvalidRequest(
                f"This client speaks Ropewalk protocol {options.ropewalk.protocol}, and the "
                f"running daemon {wire.PROTOCOL}. Upgrade the older one, then run `ropewalk stop`."
            )
        role = options.ropewalk.role if options.ropewalk else "editor"
        threaded = role != "tool"
        peer.handle("ropewalk/call", Call, partial(run_call, workspace), threaded=threaded)
        for name, function in {
            "log": history.log,
            "diff": history.diff,
            "undo": history.undo,
        }.items():
            peer.handle(
                f"ropewalk/{name}",
                history.Selection,
                partial(self._history, function),
                threaded=threaded,
            )
        capabilities = (
            self._serve_editor(hello, options, has_plugin=role == "plugin") if threaded else {}
        )
        return {
            "capabilities": capabilities,
            "serverInfo": {"name": "ropewalk", "version": wire.VERSION},
        }

    def _serve_editor(
        self, hello: Initialize, options: Options, *, has_plugin: bool
    ) -> dict[str, Any]:
        peer, workspace = self._peer, self._workspace
        editor = self._editor = RemoteEditor(peer, hello, has_plugin=has_plugin)
        nested = bool(
            hello.capability("textDocument", "documentSymbol", "hierarchicalDocumentSymbolSupport")
        )

        def symbols(event: DocumentEvent) -> object:
            buffer = editor.buffers.get(event.text_document.uri)
            return document_symbols(editor, buffer, nested=nested) if buffer else []

        def ready(_: Nothing) -> None:
            workspace.buffers.ready(editor)
            threading.Thread(
                target=workspace.recovery.recover, name="recovery", daemon=True
            ).start()

        peer.most_bytes = 2 * MOST_FILE_BYTES  # a whole file, escaped
        serve_documents(peer, editor, workspace.buffers)
        serve_review(peer, editor, workspace)
        peer.handle("ropewalk/ready", Nothing, ready)
        if options.document_symbols:
            peer.handle("textDocument/documentSymbol", DocumentEvent, symbols, threaded=True)
        workspace.buffers.connected(editor)
        return {
            "positionEncoding": editor.positions.unit,
            "textDocumentSync": {"openClose": True, "change": _INCREMENTAL, "save": True},
            "documentSymbolProvider": options.document_symbols,
        }

    def _history(
        self,
        function: Callable[[Workspace, history.Selection], object],
        selection: history.Selection,
    ) -> object:
        try:
            return function(self._workspace, selection)
        except Refusal as refusal:
            return Answer(False, str(refusal), refusal.code)

    def _shut_down(self, _: Nothing) -> None:
        self._said_goodbye = True
