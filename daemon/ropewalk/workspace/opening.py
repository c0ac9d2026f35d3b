"""Opening a file for a call: from the disk, the editors and the session's memory."""

import os
import stat
import time
from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from ropewalk.edits.content import Content
from ropewalk.edits.file_state import FileState
from ropewalk.edits.refusal import Refusal
from ropewalk.platform.spelling import as_stored, exists_as_spelled
from ropewalk.workspace.access import Location
from ropewalk.workspace.disk.cache import MISSING, DiskCache, DiskFile
from ropewalk.workspace.editors.current_text import CurrentText
from ropewalk.workspace.editors.editor import Buffer
from ropewalk.workspace.editors.open_buffers import OpenBuffers
from ropewalk.workspace.editors.routing import Route
from ropewalk.workspace.sessions import Session, Sessions
from ropewalk_buffers import UTF8, Snapshot

_SAVING_SECONDS = 1.0
_WRITING_SECONDS = 0.3
_RETRY_SECONDS = 2.0
_COMPLETING_SECONDS = 10.0


class OpenFile(Struct):
    """A file as one attempt at a call found it."""

    state: FileState
    disk: DiskFile
    encoding: str
    buffers: tuple[Buffer, ...] = ()
    # The buffers that show this text: all the unsaved ones, or one saved one that takes edits.
    shown_in: Sequence[Route] = ()
    # Why the file can be read but not changed.
    edit_refusal: Refusal | None = None
    notes: list[str] = []

    @property
    def may_be_saving(self) -> bool:
        """Whether the disk changed so lately that an editor's `didSave` may be on its way."""
        status = self.disk.status
        recent = status is not None and 0 <= time.time() - status.st_ctime < _SAVING_SECONDS
        return recent and bool(self.buffers)


class OutdatedError(Exception):
    """A file changed while the call was under way, so the plan must be made again."""

    def __init__(
        self, file: OpenFile, *, needs_disk: bool = False, completing: bool = False
    ) -> None:
        self.file = file
        self.needs_disk = needs_disk
        # Whether the editor declined because the person is choosing a completion.
        self.completing = completing

    def is_worth_retrying(self, seconds: float) -> bool:
        """Whether a call that began so long ago should start again."""
        return seconds < (_COMPLETING_SECONDS if self.completing else _RETRY_SECONDS)

    def refusal(self) -> Refusal:
        """The answer to a call that has given up."""
        name = self.file.state.name
        if self.completing:
            cause = f"The person is choosing a completion in {name}, which the edit would disturb."
            return Refusal("busy", f"{cause} Send the same call again.")
        cause = f"{name} kept changing, or its editor kept declining the edit."
        return Refusal("busy", f"{cause} Try again.")


class Merging(Protocol):
    """`Merger.merge`, which itself opens files."""

    def __call__(self, path: str, seconds: float, *, locked: bool = False) -> None: ...


class Opener:
    """Refreshes files from the disk and from the editors."""

    def __init__(self, cache: DiskCache, buffers: OpenBuffers, sessions: Sessions) -> None:
        self._cache = cache
        self._buffers = buffers
        self._sessions = sessions
        self.merge: Merging = lambda *_, **__: None

    def open(
        self,
        session: Session,
        where: Location,
        *,
        editing: bool = False,
        encoding: str | None = None,
        syncing: bool = True,
    ) -> OpenFile:
        """The file at a location. Without `syncing`, buffers are taken as last reported.

        Syncing also merges what has changed on disk under unsaved work. That needs the file's lock,
        which a caller holds if and only if it is `editing`.
        """
        # History may ask for a name that the file had before a rename of case alone.
        if as_stored(where.entry) != where.entry and os.path.lexists(where.entry):
            return self._unread(session, where, exists=False)
        self._buffers.respell(where.path)
        asked = self._buffers.of(where.path) if syncing else ()
        causes = {buffer: buffer.editor.sync(buffer) for buffer in asked}
        if asked and not any(causes.values()):
            self.merge(where.path, _RETRY_SECONDS, locked=editing)
        buffers, orphan = self._buffers.holders(where.path)
        failures = [
            f"{buffer.editor.name} has {where.name} open and {cause}"
            for buffer in buffers
            if (cause := causes.get(buffer))
        ]
        if orphan:
            raise Refusal(
                "editor_disconnected",
                f"{where.name} has unsaved work in {orphan.editor} (process {orphan.pid}), which "
                "is not connected. Try again when it has reconnected or exited.",
            )
        mirrors = [buffer.mirror for buffer in buffers]
        chosen = encoding or session.encodings.get(where.path)
        for buffer, mirror in zip(buffers, mirrors, strict=True):
            if mirror.dirty or not (chosen or self._was_converted(buffer)):
                chosen = mirror.encoding or chosen
        chosen = chosen or UTF8
        disk = self._cache.read(where.path, chosen, where.name)
        while any(len(mirror.snapshot.rope) for mirror in mirrors) and _was_just_emptied(disk):
            time.sleep(0.005)
            disk = self._cache.read(where.path, chosen, where.name)
        found = CurrentText(where.name, disk)
        if buffers:
            if disk.content:
                for buffer, mirror in zip(buffers, mirrors, strict=True):
                    self._buffers.compare_with_disk(buffer, mirror, disk.content)
                if editing and not failures:
                    _reload_outdated(buffers, disk.content)
            found.include_buffers(buffers, chosen, self._cache)
        if failures:
            found.refuse_edits("editor_busy", f"{failures[0]}. Edits are refused until it answers.")
        given = where.path in session.encodings or encoding is not None
        state = self._state(session, where, found, encoding_known=given)
        return OpenFile(
            state, found.disk, chosen, buffers, found.shown_in, found.edit_refusal, found.notes
        )

    def _was_converted(self, buffer: Buffer) -> bool:
        """Whether the file has become UTF-8 since a buffer loaded it in another encoding."""
        if buffer.base.encoding == UTF8:
            return False
        now = self._buffers.bases.version(buffer.path)
        return buffer.base.is_converted_in(now) and not now.signature

    def probe(self, session: Session, where: Location) -> OpenFile:
        """A path that a file is to be moved to: only whether it is free matters."""
        if not os.path.lexists(where.entry):
            return self.open(session, where, editing=True)
        return self._unread(session, where, exists=exists_as_spelled(where.entry))

    def _unread(self, session: Session, where: Location, *, exists: bool) -> OpenFile:
        knowledge = self._sessions.knowledge(session, where.path, 0)
        return OpenFile(FileState(*where, None, knowledge, exists=exists), MISSING, UTF8)

    @staticmethod
    def respell(file: OpenFile, where: Location) -> OpenFile:
        """The same file as reached by another symlink, or by none."""
        state = replace(file.state, name=where.name, entry=where.entry, link=_link(where))
        return replace(file, state=state)

    def _state(
        self, session: Session, where: Location, found: CurrentText, *, encoding_known: bool
    ) -> FileState:
        content, status = found.content, found.disk.status
        knowledge = self._sessions.knowledge(
            session, where.path, len(content.snapshot.rope) if content else 0
        )
        link = _link(where)
        saved_text = found.disk.content or Content(Snapshot(b"")) if found.unsaved else None
        return FileState(
            *where,
            content,
            knowledge,
            exists=bool(content or link),
            mode=stat.S_IMODE(status.st_mode) if status else 0,
            link=link,
            unsaved=found.unsaved,
            encoding_known=encoding_known,
            on_disk=saved_text.snapshot if saved_text else None,
        )


def _reload_outdated(buffers: Sequence[Buffer], on_disk: Content) -> None:
    """Asks saved buffers that are behind the file to reload, once for each text that it has."""
    if any(buffer.mirror.dirty for buffer in buffers):
        return
    text = on_disk.snapshot
    for buffer in buffers:
        if buffer.mirror.snapshot.rope != text.rope and buffer.reloaded_at != text.fingerprint:
            buffer.reloaded_at = text.fingerprint
            buffer.editor.reload(buffer)


def _link(where: Location) -> str | None:
    is_link = where.entry != where.path and exists_as_spelled(where.entry)
    return os.readlink(where.entry) if is_link else None


def _was_just_emptied(disk: DiskFile) -> bool:
    """An editor saves by emptying the file and then writing it, even if its buffer is clean."""
    status = disk.status
    return bool(
        status and not status.st_size and 0 <= time.time() - status.st_ctime < _WRITING_SECONDS
    )
