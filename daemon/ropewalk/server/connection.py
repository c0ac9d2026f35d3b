"""One client, from `initialize` until it leaves."""

import threading
from collections.abc import Callable
from typing import Protocol

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidRequest, JsonRpcRequestCancelled

from ropewalk import wire
from ropewalk.edits.content import MOST_FILE_BYTES
from ropewalk.edits.refusal import Refusal
from ropewalk.platform.channel import Channel
from ropewalk.server.document_symbols import serve_symbols
from ropewalk.server.document_sync import serve_documents
from ropewalk.server.language_server import Phase, Server
from ropewalk.server.messages import Options, from_json, to_json
from ropewalk.server.remote_editor import RemoteEditor
from ropewalk.server.review_requests import serve_review
from ropewalk.tools.answer import Answer
from ropewalk.tools.calls import Call, run_call
from ropewalk.tools.commands import requests as commands
from ropewalk.tools.hooks.companions import run_announced
from ropewalk.tools.review import terminal
from ropewalk.workspace.workspace import Workspace

_ABOUT = types.ServerInfo("ropewalk", wire.VERSION)
# Converted once, since tool clients connect often.
_TOOL_GREETING = to_json(types.InitializeResult(types.ServerCapabilities(), _ABOUT))


class Daemon(Protocol):
    """What a connection needs of the process that it runs in."""

    workspace: Workspace

    def status(self) -> object:
        """The result of `ropewalk/status`."""

    def stop(self) -> None:
        """Has the daemon exit once its commits have finished."""

    def owns_socket(self) -> bool:
        """Whether new clients still reach this daemon."""


class ClientConnection:
    """Registers the features that suit the client's role: tool client, plugin or other editor."""

    def __init__(self, client: Channel, daemon: Daemon) -> None:
        self._daemon = daemon
        self._workspace = daemon.workspace
        self._editor: RemoteEditor | None = None
        server = self._server = Server(client)

        @server.feature(types.INITIALIZE)
        def initialize(params: types.InitializeParams) -> object:
            return self._accept(params)

        @server.feature(types.SHUTDOWN)
        def shutdown(params: None) -> None:
            server.phase = Phase.SHUT_DOWN
            self._remove_editor(said_goodbye=True)

        @server.feature("ropewalk/status")
        def status(params: None) -> object:
            return daemon.status()

        @server.feature("ropewalk/stop")
        def stop(params: None) -> None:
            daemon.stop()

    def serve(self) -> None:
        """Handles the client's messages until it leaves."""
        try:
            self._server.serve()
        finally:
            self._remove_editor(said_goodbye=False)
            self._server.close()

    def _accept(self, hello: types.InitializeParams) -> object:
        given = hello.initialization_options  # LSP lets this be any value
        options = from_json(given, Options) if isinstance(given, dict) else Options()
        if options.ropewalk and options.ropewalk.protocol != wire.PROTOCOL:
            raise JsonRpcInvalidRequest(
                f"This client speaks Ropewalk protocol {options.ropewalk.protocol}, and the "
                f"running daemon {wire.PROTOCOL}. Upgrade the older one, then run `ropewalk stop`."
            )
        if self._server.phase is not Phase.STARTING:
            raise JsonRpcInvalidRequest("This connection is initialized already.")
        self._server.phase = Phase.ACCEPTED
        role = options.ropewalk.role if options.ropewalk else "editor"
        self._serve_tools(in_threads=role != "tool")
        if role == "tool":
            return _TOOL_GREETING
        capabilities = self._serve_editor(hello, options, has_plugin=role == "plugin")
        return types.InitializeResult(capabilities, _ABOUT)

    def _serve_tools(self, *, in_threads: bool) -> None:
        """Registers the requests for tools and history.

        An editor's requests run `in_threads`, as they may wait for a reply from that editor.
        """
        server, workspace = self._server, self._workspace

        def raise_if_cancelled() -> None:
            if not in_threads and server.is_cancelled():
                raise JsonRpcRequestCancelled

        @server.feature("ropewalk/call")
        def call(params: Call) -> Answer:
            if not self._daemon.owns_socket():
                # A successor may be editing the same files. The client will retry with that one.
                server.hang_up()
                raise JsonRpcRequestCancelled
            run = run_announced if params.beside else run_call
            return run(workspace, params, raise_if_cancelled)

        @server.feature("ropewalk/log")
        def log(params: terminal.Selection) -> object:
            return _result_or_refusal(lambda: terminal.log(workspace, params))

        @server.feature("ropewalk/diff")
        def diff(params: terminal.Selection) -> object:
            return _result_or_refusal(lambda: terminal.diff(workspace, params))

        @server.feature("ropewalk/undo")
        def undo(params: terminal.Selection) -> object:
            return _result_or_refusal(lambda: terminal.undo(workspace, params))

        @server.feature("ropewalk/accept")
        def accept(params: terminal.Selection) -> object:
            return _result_or_refusal(lambda: terminal.keep(workspace, params))

        @server.feature("ropewalk/beginCommand")
        def begin(params: commands.CommandCall) -> Answer:
            return commands.begin(workspace, params)

        @server.feature("ropewalk/endCommand")
        def end(params: commands.CommandCall) -> Answer:
            return commands.end(workspace, params)

        @server.feature("ropewalk/watch")
        def watch(params: commands.Roots) -> None:
            commands.watch(workspace, params)

        for handler in (call, log, diff, undo, accept, begin, end) if in_threads else ():
            server.thread()(handler)

    def _serve_editor(
        self, hello: types.InitializeParams, options: Options, *, has_plugin: bool
    ) -> types.ServerCapabilities:
        server, workspace = self._server, self._workspace
        editor = self._editor = RemoteEditor(server, hello, has_plugin=has_plugin)

        @server.feature("ropewalk/ready")
        def ready(params: None) -> None:
            workspace.buffers.ready(editor)
            # Recovery may send edits to this editor, whose replies this thread must read.
            threading.Thread(
                target=workspace.recovery.recover, name="recovery", daemon=True
            ).start()

        @server.feature("ropewalk/windowLost")
        def window_lost(params: None) -> None:
            for buffer in editor.buffers.values():
                buffer.trail.is_cut_off = True

        server.inbox.most_bytes = 2 * MOST_FILE_BYTES  # a whole file, escaped
        serve_documents(server, editor, workspace.buffers)
        serve_review(server, editor, workspace)
        if options.document_symbols:
            serve_symbols(server, editor, hello.capabilities)
        workspace.buffers.connected(editor)
        return types.ServerCapabilities(
            position_encoding=editor.positions.unit,
            text_document_sync=types.TextDocumentSyncOptions(
                open_close=True, change=types.TextDocumentSyncKind.Incremental, save=True
            ),
            document_symbol_provider=options.document_symbols,
        )

    def _remove_editor(self, *, said_goodbye: bool) -> None:
        if editor := self._editor:
            self._editor = None
            # Only our plugins reconnect by themselves, and bring their unsaved work back.
            for_good = said_goodbye or not editor.has_plugin
            self._workspace.buffers.disconnected(editor, for_good=for_good)
            self._server.protocol.cancel_requests()


def _result_or_refusal(work: Callable[[], object]) -> object:
    try:
        return work()
    except Refusal as refusal:
        return Answer(False, str(refusal), refusal.code)
