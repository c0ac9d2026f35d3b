"""Opening a file for a call: from the disk, the editors and the session's memory."""

import os
import stat
import time

from msgspec import Struct
from msgspec.structs import replace

from ropewalk.edits.content import Content
from ropewalk.edits.file_state import FileState
from ropewalk.edits.refusal import Refusal
from ropewalk.workspace.access import Location
from ropewalk.workspace.disk.cache import MISSING, DiskCache, DiskFile
from ropewalk.workspace.editors.editor import Buffer
from ropewalk.workspace.editors.open_buffers import OpenBuffers, encoding_of
from ropewalk.workspace.editors.routing import Route, Routing
from ropewalk.workspace.sessions import Session, Sessions
from ropewalk_buffers import UTF8, Snapshot

_SAVING_SECONDS = 1.0


class OpenFile(Struct):
    """A file as one attempt at a call found it. Without `routes`, an edit goes to the disk."""

    state: FileState
    disk: DiskFile
    encoding: str
    buffers: tuple[Buffer, ...] = ()
    routes: list[Route] = []
    # Why the file can be read but not changed.
    barrier: Refusal | None = None
    notes: list[str] = []

    @property
    def may_be_saving(self) -> bool:
        """Whether the disk changed so lately that the editor may yet say that it did that."""
        status = self.disk.status
        recent = status is not None and 0 <= time.time() - status.st_ctime < _SAVING_SECONDS
        return recent and any(buffer.editor.has_plugin for buffer in self.buffers)


class OutdatedError(Exception):
    """A file changed while the call was under way, so the plan must be made again."""

    def __init__(self, file: OpenFile, *, needs_disk: bool = False) -> None:
        self.file = file
        self.needs_disk = needs_disk


class Opener:
    """Refreshes files from the disk and from the editors."""

    def __init__(self, cache: DiskCache, buffers: OpenBuffers, sessions: Sessions) -> None:
        self._cache = cache
        self._buffers = buffers
        self._sessions = sessions

    def open(
        self,
        session: Session,
        where: Location,
        *,
        editing: bool = False,
        encoding: str | None = None,
        syncing: bool = True,
    ) -> OpenFile:
        """The file at a location. Without `syncing`, buffers are taken as last reported."""
        if hold := self._buffers.orphan_of(where.path):
            raise Refusal(
                "editor_disconnected",
                f"{where.name} has unsaved work in {hold.editor} (process {hold.pid}), which is "
                "not connected. Try again when it has reconnected or exited.",
            )
        buffers = self._buffers.of(where.path)
        stalled = next((b for b in buffers if syncing and not b.editor.sync(b)), None)
        buffers = self._buffers.of(where.path)
        chosen = encoding or session.encodings.get(where.path)
        for buffer in buffers:
            if buffer.state.dirty or not chosen:
                chosen = encoding_of(buffer) or chosen
        disk = self._cache.read(where.path, chosen or UTF8, where.name)
        found = Routing(where.name, disk)
        if buffers:
            if editing and not stalled:
                found.reload_saved(buffers)
            found.consult(buffers, chosen or UTF8, self._cache, self._buffers)
        if stalled:
            found.bar(
                "editor_busy",
                f"{stalled.editor.name} has {where.name} open and is not answering; it may be "
                "waiting at a prompt. Edits are refused until it answers.",
            )
        given = where.path in session.encodings or encoding is not None
        state = self._state(session, where, found, encoding_known=given)
        return OpenFile(
            state, found.disk, chosen or UTF8, buffers, found.routes, found.barrier, found.notes
        )

    def probe(self, session: Session, where: Location) -> OpenFile:
        """A path that a file is to be moved to: only whether it is free matters."""
        if not os.path.lexists(where.entry):
            return self.open(session, where, editing=True)
        knowledge = self._sessions.knowledge(session, where.path, 0)
        return OpenFile(FileState(*where, None, knowledge, exists=True), MISSING, UTF8)

    @staticmethod
    def respell(file: OpenFile, where: Location) -> OpenFile:
        """The same file as reached by another symlink, or by none."""
        state = replace(file.state, name=where.name, entry=where.entry, link=_link(where))
        return replace(file, state=state)

    def _state(
        self, session: Session, where: Location, found: Routing, *, encoding_known: bool
    ) -> FileState:
        content, status = found.content, found.disk.status
        knowledge = self._sessions.knowledge(
            session, where.path, len(content.snapshot.rope) if content else 0
        )
        link = _link(where)
        saved_text = found.disk.content or Content(Snapshot(b"")) if found.unsaved else None
        knowledge.on_disk = saved_text.snapshot if saved_text else None
        return FileState(
            *where,
            content,
            knowledge,
            exists=bool(content or link),
            mode=stat.S_IMODE(status.st_mode) if status else 0,
            link=link,
            unsaved=found.unsaved,
            encoding_known=encoding_known,
        )


def _link(where: Location) -> str | None:
    return os.readlink(where.entry) if where.entry != where.path else None
