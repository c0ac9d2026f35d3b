"""Which files editors hold, and which of them have work that is not on disk."""

import os
import sqlite3
import threading
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from ropewalk.edits.content import Content
from ropewalk.edits.refusal import Refusal
from ropewalk.history.journal import Hold, Journal
from ropewalk.workspace.disk.cache import DiskCache
from ropewalk.workspace.editors.editor import Buffer, BufferState, Editor, Mirror
from ropewalk.workspace.editors.unsaved_edits import UnsavedEdits
from ropewalk.workspace.sessions import Sessions
from ropewalk_buffers import UTF8, Rope, Snapshot, canonical_encoding


def encoding_of(buffer: Buffer) -> str | None:
    """The encoding in which the editor reads and saves the buffer, if it says and we know it."""
    with suppress(LookupError, ValueError):
        return canonical_encoding(buffer.state.encoding or "")
    return None


class OpenBuffers:
    """Editors' threads report here. Nothing here waits for an editor or for a file's lock.

    A buffer with unsaved work has a hold in the journal. A hold whose editor is not connected is
    orphaned: the work is out of sight, so the file is refused until that editor is back or gone.
    """

    def __init__(self, cache: DiskCache, journal: Journal, sessions: Sessions) -> None:
        self.editors: list[Editor] = []
        self._cache = cache
        self._journal = journal
        self._unsaved = UnsavedEdits(journal, sessions)
        self._buffers: dict[str, tuple[Buffer, ...]] = {}
        self._held: set[Buffer] = set()
        self._orphans = journal.presence.holds()
        self._lock = threading.RLock()

    def of(self, path: str) -> tuple[Buffer, ...]:
        """The buffers of a real path."""
        return self._buffers.get(path, ())

    def all(self) -> list[Buffer]:
        """Every open buffer."""
        return [buffer for buffers in list(self._buffers.values()) for buffer in buffers]

    def orphan_of(self, path: str) -> Hold | None:
        """The unsaved work in a file that a disconnected editor may still have."""
        return next((hold for hold in self._orphans if hold.path == path), None)

    def connected(self, editor: Editor) -> None:
        """An editor has joined."""
        with self._lock:
            self.editors = [*self.editors, editor]

    def ready(self, editor: Editor) -> None:
        """An editor has opened all its buffers, so it holds no work but that."""
        with self._lock:
            for hold in [hold for hold in self._orphans if hold.pid == editor.pid]:
                self._drop_orphan(hold)

    def disconnected(self, editor: Editor, *, for_good: bool) -> None:
        """An editor has left. Unless `for_good`, it may come back with its unsaved work."""
        with self._lock:
            self.editors = [other for other in self.editors if other is not editor]
            for buffer in self.all():
                if buffer.editor is editor:
                    if not for_good and buffer in self._held:
                        self._held.remove(buffer)
                        self._orphans = [*self._orphans, _hold(buffer)]
                    self.closed(buffer)

    def reap(self) -> bool:
        """Gives up the orphaned work of editors that have exited; whether there was any."""
        dead = [hold for hold in self._orphans if not _is_running(hold.pid)]
        for hold in dead:
            with self._lock:
                self._drop_orphan(hold)
        return bool(dead)

    def opened(self, buffer: Buffer) -> None:
        """A buffer was opened, or opened again after a reconnection."""
        with self._lock:
            buffer.baseline = self._disk_fingerprint(buffer.path)
            self._buffers[buffer.path] = (*self.of(buffer.path), buffer)
            agrees = self._agrees_with_disk(buffer)
            for hold in self._orphans:
                if (hold.path, hold.pid) == (buffer.path, buffer.editor.pid):
                    self._orphans = [other for other in self._orphans if other is not hold]
                    self._held.add(buffer)
                    buffer.baseline = buffer.baseline if agrees else hold.baseline
            if not buffer.editor.has_plugin:
                self.reported(buffer, BufferState(dirty=not agrees))

    def changed(self, buffer: Buffer, mirror: Mirror, passed: Sequence[Snapshot] = ()) -> None:
        """The text changed, which makes the buffer dirty until the editor says otherwise."""
        if was_clean := not buffer.state.dirty:
            self.reported(buffer, replace(buffer.state, dirty=True))
        buffer.move_to(mirror, passed)
        if (
            was_clean and buffer.state_is_inferred and self._agrees_with_disk(buffer)
        ):  # it has reloaded
            self.reported(buffer, BufferState())

    def reported(self, buffer: Buffer, state: BufferState) -> None:
        """The editor told the buffer's state."""
        with self._lock:
            buffer.state = state
            is_first, buffer.was_reported = not buffer.was_reported, True
            if state.dirty:
                self.hold(buffer)
                with suppress(sqlite3.Error):
                    if is_first and self._unsaved.restore(buffer.path, buffer.mirror.snapshot):
                        self.announce([buffer.path])
                return
            self._release(buffer, saved=False)
            if self._agrees_with_disk(buffer):
                buffer.baseline = self._disk_fingerprint(buffer.path)

    def saved(self, buffer: Buffer) -> None:
        """The editor wrote the buffer."""
        with self._lock:
            buffer.baseline = self._disk_fingerprint(buffer.path)
            if not buffer.editor.has_plugin:
                buffer.state = BufferState(dirty=not self._agrees_with_disk(buffer))
            self._release(buffer, saved=True)

    def closed(self, buffer: Buffer) -> None:
        """The buffer is gone."""
        with self._lock:
            if others := tuple(other for other in self.of(buffer.path) if other is not buffer):
                self._buffers[buffer.path] = others
            else:
                self._buffers.pop(buffer.path, None)
            self._release(buffer, saved=False)

    def hold(self, buffer: Buffer) -> None:
        """Notes, where it outlives the daemon, that the buffer may have unsaved work."""
        with self._lock:
            if buffer not in self._held:
                self._held.add(buffer)
                self._journal.presence.hold(_hold(buffer))

    def announce(self, paths: list[str]) -> None:
        """Tells the editors that the changes to review in some files are different now."""
        for editor in self.editors:
            editor.changes_updated(paths)

    def _release(self, buffer: Buffer, *, saved: bool) -> None:
        if buffer in self._held:
            self._held.remove(buffer)
            self._settle(_hold(buffer), saved=saved)
            if buffer.state.dirty and buffer in self.of(buffer.path):
                self.hold(buffer)

    def _drop_orphan(self, hold: Hold) -> None:
        self._orphans = [other for other in self._orphans if other is not hold]
        self._settle(hold, saved=False)

    def _settle(self, hold: Hold, *, saved: bool) -> None:
        """Finds out which agents' edits reached the disk from a buffer that has no unsaved work."""
        with suppress(sqlite3.Error):
            self._journal.presence.release(hold)
            if not saved and any(other.state.dirty for other in self.of(hold.path)):
                return
            if not (steps := self._journal.find.unsaved_steps(hold.path)):
                return
            if saved:
                self._journal.write.settle_unsaved(hold.path, lost=())
                return
            disk = self._on_disk(hold.path, steps[0].record.encoding)
            written = disk if self._disk_fingerprint(hold.path) != hold.baseline else None
            if self._unsaved.settle(hold.path, steps, written.snapshot if written else None):
                self.announce([hold.path])

    def _on_disk(self, path: str, encoding: str) -> Content | None:
        try:
            return self._cache.read(path, encoding).content
        except (Refusal, OSError):
            return None

    def _disk_fingerprint(self, path: str) -> str:
        content = self._on_disk(path, UTF8)
        return content.snapshot.fingerprint if content else ""

    def _agrees_with_disk(self, buffer: Buffer) -> bool:
        """Whether the buffer is what an editor may make of the disk's bytes when it loads them."""
        content = self._on_disk(buffer.path, encoding_of(buffer) or UTF8)
        rope = buffer.mirror.snapshot.rope
        if content is None:
            return not len(rope)
        return is_as_loaded(rope, content.snapshot.rope, breaking_at_cr=True)


def is_as_loaded(buffer: Rope, text: Rope, *, breaking_at_cr: bool) -> bool:
    """Whether two texts differ by no more than an editor's decoding and its one line ending."""

    def loaded(rope: Rope) -> str:
        decoded = bytes(rope).decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
        return decoded.replace("\r", "\n") if breaking_at_cr else decoded

    comparable = buffer.newlines == text.newlines or (breaking_at_cr and text.lone_crs > 0)
    return buffer == text or (comparable and loaded(buffer) == loaded(text))


def _hold(buffer: Buffer) -> Hold:
    return Hold(buffer.path, buffer.editor.pid or 0, buffer.editor.name, buffer.baseline)


def _is_running(pid: int) -> bool:
    try:
        if pid > 0:
            os.kill(pid, 0)
    except (OSError, OverflowError):  # gone, or its number now belongs to another user
        return False
    return pid > 0
