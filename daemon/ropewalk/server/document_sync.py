"""LSP's document synchronisation, which keeps a rope for each of an editor's buffers."""

import re
from contextlib import suppress
from typing import Any

from lsprotocol import types

from ropewalk.server.language_server import Server
from ropewalk.server.messages import StateReport, path_of
from ropewalk.server.remote_editor import RemoteEditor
from ropewalk.workspace.editors.open_buffers import OpenBuffers
from ropewalk_buffers import Snapshot

_SURROGATE = re.compile("[\ud800-\udfff]")


def serve_documents(server: Server, editor: RemoteEditor, buffers: OpenBuffers) -> None:
    """Registers the handlers for open, change, save and close. They must run in order."""

    def open_buffer(uri: str, version: int, text: str) -> None:
        close_buffer(uri)
        if path := path_of(uri):
            snapshot = Snapshot(_encoded(text))
            editor.buffers[uri] = buffers.opened(editor, uri, path, version, snapshot)

    def close_buffer(uri: str) -> None:
        if buffer := editor.buffers.pop(uri, None):
            buffers.closed(buffer)

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def did_open(params: types.DidOpenTextDocumentParams) -> None:
        document = params.text_document
        open_buffer(document.uri, document.version, document.text)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def did_change(params: types.DidChangeTextDocumentParams) -> None:
        if not (buffer := editor.buffers.get(params.text_document.uri)):
            return
        texts, offset = [buffer.mirror.snapshot], editor.positions.offset
        for change in params.content_changes:
            text, new = texts[-1], _encoded(change.text)
            if isinstance(change, types.TextDocumentContentChangeWholeDocument):
                texts.append(text.rewritten(new))
                continue
            first, last = change.range.start, change.range.end
            start = end = offset(text.rope, first.line, first.character)
            if last != first:
                start, end = sorted((start, offset(text.rope, last.line, last.character)))
            texts.append(text.replace(start, end, new))
        buffers.changed(buffer, params.text_document.version, texts[-1], texts[1:-1])

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def did_save(params: types.DidSaveTextDocumentParams) -> None:
        if buffer := editor.buffers.get(params.text_document.uri):
            buffers.saved(buffer)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def did_close(params: types.DidCloseTextDocumentParams) -> None:
        close_buffer(params.text_document.uri)

    @server.feature("ropewalk/bufferState")
    def buffer_state(params: StateReport) -> None:
        if buffer := editor.buffers.get(params.uri):
            given = params.base
            base = Snapshot(_encoded(given)) if isinstance(given, str) else given or None
            buffers.reported(buffer, params.state, base)

    # To ignore an invalid message would let edits go to the disk beneath unsaved work.
    def invalid_open(params: Any) -> None:
        with suppress(LookupError, TypeError, AttributeError, ValueError):
            document = params["textDocument"]
            open_buffer(document["uri"], int(document.get("version") or 0), document["text"])

    def invalid_change(params: Any) -> None:
        with suppress(LookupError, TypeError):
            buffers.missed_change(editor.buffers[params["textDocument"]["uri"]])

    server.on_invalid[types.TEXT_DOCUMENT_DID_OPEN] = invalid_open
    server.on_invalid[types.TEXT_DOCUMENT_DID_CHANGE] = invalid_change


def _encoded(text: str) -> bytes:
    """The text in UTF-8. Half a surrogate pair becomes U+FFFD, which takes the same one column."""
    return (text if text.isascii() else _SURROGATE.sub("\ufffd", text)).encode()
