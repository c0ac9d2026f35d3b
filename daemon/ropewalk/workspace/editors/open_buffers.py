"""Which files editors have open, and which of those have work that is not on disk."""

import os
import sqlite3
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from ropewalk.edits.content import Content
from ropewalk.edits.refusal import Refusal
from ropewalk.history.journal import Hold, Journal
from ropewalk.history.journal.values import SAVED
from ropewalk.workspace.disk.cache import DiskCache
from ropewalk.workspace.editors.editor import Buffer, BufferState, Editor, Mirror
from ropewalk_buffers import UTF8, Rope, Snapshot


class Unsettled(NamedTuple):
    """A note for history: a file's unsaved text was `dropped`, or else came with a new buffer."""

    dropped: bool


class OpenBuffers:
    """The buffers of all editors. Nothing here waits for an editor or for a file's lock.

    Each editor's connection calls `opened`, `changed`, `missed_change`, `reported`, `saved` and
    `closed` from its own thread. Nothing else swaps a mirror.

    A buffer with unsaved work has a *hold*: a row in the journal, which outlives the daemon. A hold
    whose editor is not connected is an *orphan*. We cannot see that work, so its file is refused
    until the editor reconnects or exits.
    """

    def __init__(self, cache: DiskCache, journal: Journal) -> None:
        self.editors: list[Editor] = []
        self._cache = cache
        self._journal = journal
        # By path, what history has yet to look at; see `tracking/unsaved_edits.py`.
        self.unsettled: dict[str, Unsettled] = {}
        # Told the path of a file whose text a buffer has just taken from the disk, or saved to it.
        self.on_loaded: Callable[[str], None] = lambda _: None
        self.on_saved: Callable[[str], None] = lambda _: None
        self._buffers: dict[str, tuple[Buffer, ...]] = {}
        self._orphans = journal.presence.holds()
        # Guards `editors`, `_buffers` and `_orphans`. It is never held across I/O.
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

    def holders(self, path: str) -> tuple[tuple[Buffer, ...], Hold | None]:
        """A file's buffers and its orphan, read together, as one can turn into the other."""
        with self._lock:
            return self.of(path), self.orphan_of(path)

    def connected(self, editor: Editor) -> None:
        """Adds an editor."""
        with self._lock:
            self.editors = [*self.editors, editor]

    def ready(self, editor: Editor) -> None:
        """An editor has opened all its buffers, so the work in its other orphans is gone."""
        for hold in self._take_orphans(lambda hold: hold.pid == editor.pid):
            self._settle(hold, saved=False)

    def disconnected(self, editor: Editor, *, for_good: bool) -> None:
        """Removes an editor. Unless it left `for_good`, its holds become orphans."""
        with self._lock:
            self.editors = [other for other in self.editors if other is not editor]
        for buffer in self.all():
            if buffer.editor is editor:
                self.closed(buffer, keep_hold=not for_good)

    def reap(self) -> bool:
        """Drops the orphans of editors that have exited, and tells whether there were any."""
        if not (dead := [hold for hold in self._orphans if not _is_running(hold.pid)]):
            return False
        for hold in self._take_orphans(dead.__contains__):
            self._settle(hold, saved=False)
        return True

    def opened(self, editor: Editor, uri: str, path: str, version: int, text: Snapshot) -> Buffer:
        """Adds a buffer, which takes over the orphan that its editor left for that file."""
        baseline = self._disk_fingerprint(path)
        agrees = self._agrees_with_disk(path, Mirror(version, text))
        state = BufferState(dirty=not agrees and not editor.has_plugin)
        if agrees:
            self.on_loaded(path)
        with self._lock:
            holds = self._take_orphans(lambda hold: (hold.path, hold.pid) == (path, editor.pid))
            if holds and not agrees:
                baseline = holds[0].baseline
            buffer = Buffer(editor, uri, path, Mirror(version, text, state, baseline))
            buffer.hold = holds[0] if holds else None
            self._buffers[path] = (*self.of(path), buffer)
        if not editor.has_plugin:
            self.reported(buffer, state)
        return buffer

    def changed(
        self, buffer: Buffer, version: int, text: Snapshot, passed: Sequence[Snapshot] = ()
    ) -> None:
        """Takes a buffer's next text, which is dirty until we learn otherwise."""
        before = buffer.mirror
        state = before.state if before.dirty else replace(before.state, dirty=True)
        mirror = Mirror(version, text, state, before.baseline, before.out_of_step)
        buffer.swap(mirror, passed)
        self.hold(buffer)
        # Without a plugin, a reload looks like any other change.
        inferred = not before.dirty and _state_is_inferred(buffer.editor, mirror)
        if inferred and self._agrees_with_disk(buffer.path, mirror):
            self.reported(buffer, BufferState())

    def missed_change(self, buffer: Buffer) -> None:
        """The editor sent a change that we could not read, so we no longer know its text."""
        before = buffer.mirror
        buffer.swap(before._replace(state=replace(before.state, dirty=True), out_of_step=True))
        self.hold(buffer)

    def reported(self, buffer: Buffer, state: BufferState) -> None:
        """Takes a buffer's state."""
        before = buffer.mirror
        mirror = before._replace(state=state)
        if not state.dirty and self._agrees_with_disk(buffer.path, mirror):
            mirror = mirror._replace(baseline=self._disk_fingerprint(buffer.path))
            self.on_loaded(buffer.path)
        if mirror != before:
            buffer.swap(mirror)
        is_first, buffer.was_reported = not buffer.was_reported, True
        if not state.dirty:
            self._release_if_clean(buffer)
            return
        self.hold(buffer)
        if is_first:  # the editor may have restored unsaved text that it had dropped
            self._leave_to_history(buffer.path, dropped=False)

    def saved(self, buffer: Buffer) -> None:
        """The editor wrote the buffer. Typing may have followed before it told us."""
        self.on_saved(buffer.path)
        mirror = buffer.mirror._replace(baseline=self._disk_fingerprint(buffer.path))
        if _state_is_inferred(buffer.editor, mirror):
            dirty = not self._agrees_with_disk(buffer.path, mirror)
            mirror = mirror._replace(state=BufferState(dirty=dirty))
        buffer.swap(mirror)
        with buffer.hold_lock:
            self._release(buffer, saved=True)
        if mirror.dirty:
            self.hold(buffer)

    def closed(self, buffer: Buffer, *, keep_hold: bool = False) -> None:
        """Removes a buffer. With `keep_hold`, its hold becomes an orphan."""
        with buffer.hold_lock:
            with self._lock:
                if others := tuple(other for other in self.of(buffer.path) if other is not buffer):
                    self._buffers[buffer.path] = others
                else:
                    self._buffers.pop(buffer.path, None)
                if keep_hold and buffer.hold:
                    self._orphans, buffer.hold = [*self._orphans, buffer.hold], None
            self._release(buffer, saved=False)
        buffer.swap(buffer.mirror._replace())  # an edit that waits for this buffer starts again

    def compare_with_disk(self, buffer: Buffer, mirror: Mirror, on_disk: Content) -> None:
        """Counts a dirty mirror as saved if the file holds its text and no plugin can tell us.

        That happens after an undo, a reload, or a save without `didSave`. The caller must have
        taken `mirror` before it read `on_disk`, or the file might have changed in between.
        """
        inferred = mirror.dirty and _state_is_inferred(buffer.editor, mirror)
        if inferred and mirror.snapshot.rope == on_disk.snapshot.rope:
            buffer.note_on_disk(mirror, self._disk_fingerprint(buffer.path))
            self._release_if_clean(buffer)

    def hold(self, buffer: Buffer) -> None:
        """Records in the journal that the buffer may have unsaved work."""
        with buffer.hold_lock:
            if not buffer.hold and buffer in self.of(buffer.path):
                editor = buffer.editor
                buffer.hold = Hold(
                    buffer.path, editor.pid or 0, editor.name, buffer.mirror.baseline
                )
                self._journal.presence.hold(buffer.hold)

    def announce(self, paths: list[str]) -> None:
        """Tells the editors that the changes to review in some files are different now."""
        for editor in self.editors:
            editor.changes_updated(paths)

    def _take_orphans(self, wanted: Callable[[Hold], bool]) -> list[Hold]:
        with self._lock:
            taken = [hold for hold in self._orphans if wanted(hold)]
            self._orphans = [hold for hold in self._orphans if hold not in taken]
        return taken

    def _release_if_clean(self, buffer: Buffer) -> None:
        # A change swaps the mirror and then takes this lock, so its hold cannot be lost here.
        with buffer.hold_lock:
            if not buffer.mirror.dirty:
                self._release(buffer, saved=False)

    def _release(self, buffer: Buffer, *, saved: bool) -> None:
        if hold := buffer.hold:
            buffer.hold = None
            self._settle(hold, saved=saved)

    def _settle(self, hold: Hold, *, saved: bool) -> None:
        """Ends a hold, and records which of the agents' edits to that buffer reached the disk."""
        with suppress(sqlite3.Error):
            self._journal.presence.release(hold)
            if not saved and any(other.mirror.dirty for other in self.of(hold.path)):
                return
            file = self._journal.timelines.at(hold.path)
            steps = self._journal.find.buffered_steps(file.id) if file else []
            if not (held := [step for step in steps if not step.lost]):
                return
            if saved:
                self._journal.write.set_whereabouts(held, SAVED)
            else:
                self._leave_to_history(hold.path, dropped=True)

    def _leave_to_history(self, path: str, *, dropped: bool) -> None:
        earlier = self.unsettled.get(path)
        self.unsettled[path] = Unsettled(dropped or bool(earlier and earlier.dropped))

    def _on_disk(self, path: str, encoding: str) -> Content | None:
        try:
            return self._cache.read(path, encoding).content
        except (Refusal, OSError):
            return None

    def _disk_fingerprint(self, path: str) -> str:
        content = self._on_disk(path, UTF8)
        return content.snapshot.fingerprint if content else ""

    def _agrees_with_disk(self, path: str, mirror: Mirror) -> bool:
        """Whether the text is what an editor may make of the file's bytes when it loads them."""
        content = self._on_disk(path, mirror.encoding or UTF8)
        rope = mirror.snapshot.rope
        if content is None:
            return not len(rope)
        return is_as_loaded(rope, content.snapshot.rope, breaking_at_cr=True)


def is_as_loaded(buffer: Rope, text: Rope, *, breaking_at_cr: bool) -> bool:
    """Whether two texts differ only as editors change a file on loading: BOM, decoding, endings."""

    def loaded(rope: Rope) -> str:
        decoded = bytes(rope).decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
        return decoded.replace("\r", "\n") if breaking_at_cr else decoded

    comparable = buffer.newlines == text.newlines or (breaking_at_cr and text.lone_crs > 0)
    return buffer == text or (comparable and loaded(buffer) == loaded(text))


def _state_is_inferred(editor: Editor, mirror: Mirror) -> bool:
    """LSP has no dirty flag, so without a plugin a buffer is saved when it equals the file."""
    return not editor.has_plugin and not mirror.out_of_step


def _is_running(pid: int) -> bool:
    try:
        if pid > 0:
            os.kill(pid, 0)
    except (OSError, OverflowError):  # gone, or its number now belongs to another user
        return False
    return pid > 0
