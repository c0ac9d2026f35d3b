"""An editor's documents, mirrored in ropes."""

import re

import msgspec

from ropewalk.server.messages import ContentChange, DocumentEvent, StateReport, path_of
from ropewalk.server.peer import Peer
from ropewalk.server.remote_editor import RemoteEditor
from ropewalk.workspace.editors.editor import Buffer, Mirror
from ropewalk.workspace.editors.open_buffers import OpenBuffers
from ropewalk_buffers import Snapshot

_SURROGATE = re.compile("[\ud800-\udfff]")


def serve_documents(peer: Peer, editor: RemoteEditor, buffers: OpenBuffers) -> None:
    """These handlers must stay on the reading thread, as each builds on the one before."""

    def opened(event: DocumentEvent) -> None:
        closed(event)
        document = event.text_document
        if path := path_of(document.uri):
            mirror = Mirror(document.version or 0, Snapshot(_encoded(document.text)))
            buffer = editor.buffers[document.uri] = Buffer(editor, document.uri, path, mirror)
            buffers.opened(buffer)

    def changed(event: DocumentEvent) -> None:
        if not (buffer := editor.buffers.get(event.text_document.uri)):
            return
        try:
            changes = msgspec.convert(event.content_changes, list[ContentChange])
        except msgspec.ValidationError:
            buffer.out_of_step, changes = True, []
        snapshots, offset = [buffer.mirror.snapshot], editor.positions.offset
        for change in changes:
            snapshot, text = snapshots[-1], _encoded(change.text)
            if change.range is None:
                snapshots.append(snapshot.rewritten(text))
                continue
            ends = change.range.start, change.range.end
            start, end = sorted(offset(snapshot.rope, at.line, at.character) for at in ends)
            snapshots.append(snapshot.replace(start, end, text))
        mirror = Mirror(event.text_document.version or 0, snapshots[-1])
        buffers.changed(buffer, mirror, snapshots[1:-1])

    def saved(event: DocumentEvent) -> None:
        if buffer := editor.buffers.get(event.text_document.uri):
            buffers.saved(buffer)

    def closed(event: DocumentEvent) -> None:
        if buffer := editor.buffers.pop(event.text_document.uri, None):
            buffers.closed(buffer)

    def reported(report: StateReport) -> None:
        if buffer := editor.buffers.get(report.uri):
            buffers.reported(buffer, report.state)

    peer.handle("textDocument/didOpen", DocumentEvent, opened)
    peer.handle("textDocument/didChange", DocumentEvent, changed)
    peer.handle("textDocument/didSave", DocumentEvent, saved)
    peer.handle("textDocument/didClose", DocumentEvent, closed)
    peer.handle("ropewalk/bufferState", StateReport, reported)


def _encoded(text: str) -> bytes:
    """Half a surrogate pair becomes U+FFFD, which takes the same one column."""
    return (text if text.isascii() else _SURROGATE.sub("\ufffd", text)).encode()
