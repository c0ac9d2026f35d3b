"""Which files editors have open, and which of those have work that is not on disk."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from msgspec.structs import replace

from ropewalk.edits.content import Content
from ropewalk.history.journal import Hold, Journal
from ropewalk.history.journal.values import SAVED
from ropewalk.platform.processes.control import is_running
from ropewalk.platform.spelling import folded, is_respelling
from ropewalk.workspace.disk.cache import DiskCache
from ropewalk.workspace.editors.bases import Bases, agrees, base_from_text
from ropewalk.workspace.editors.drafts import Drafts, base_of
from ropewalk.workspace.editors.editor import (
    Base,
    Buffer,
    BufferState,
    Certainty,
    Editor,
    Mirror,
    Trail,
)
from ropewalk_buffers import Snapshot

# A window may reconnect before its last connection has ended, but not by more than this.
_OVERLAP_SECONDS = 30.0


class Unsettled(NamedTuple):
    """A note for history: a file's unsaved text was `dropped`, or else came with a new buffer."""

    dropped: bool
    # The editor that has left with that text, and will bring it back.
    away_in: str | None = None
    # If that editor is still there: when it dropped the text, and the buffer's last texts.
    editor: Editor | None = None
    time: float = 0.0
    texts: Sequence[Snapshot] = ()


class OpenBuffers:
    """The buffers of all editors. Nothing here waits for an editor or for a file's lock.

    Each editor's connection calls `opened`, `changed`, `missed_change`, `reported`, `saved` and
    `closed` from its own thread. Nothing else swaps a mirror.

    A buffer with unsaved work has a *hold*: a row in the journal, which outlives the daemon. A hold
    whose editor is not connected is an *orphan*. We cannot see that work, so its file is refused
    until the editor reconnects or exits.
    """

    def __init__(
        self, cache: DiskCache, journal: Journal, is_secret: Callable[[str], bool]
    ) -> None:
        self.editors: list[Editor] = []
        self.bases = Bases(cache)
        # Set when a buffer has unsaved work or a draft; see `tracking/merging.py`.
        self.needs_looking = threading.Event()
        self._drafts = Drafts(journal, is_secret)
        self._journal = journal
        # By path, what history has yet to look at; see `tracking/unsaved_edits.py`.
        self.unsettled: dict[str, Unsettled] = {}
        # Told the path of a file whose text a buffer has just taken from the disk, or saved to it.
        self.on_loaded: Callable[[str], None] = lambda _: None
        self.on_saved: Callable[[str], None] = lambda _: None
        self._buffers: dict[str, tuple[Buffer, ...]] = {}
        self._ready_at: dict[Editor, float] = {}
        self._orphans = journal.presence.holds()
        # Guards `editors`, `_buffers` and `_orphans`. It is never held across I/O.
        self._lock = threading.RLock()

    def of(self, path: str) -> tuple[Buffer, ...]:
        """The buffers of a real path."""
        return self._buffers.get(path, ())

    def respell(self, path: str) -> None:
        """Files under a real path the buffers of a file whose case changed while it was open."""
        for other in self._other_spellings(path):
            with self._lock:
                for buffer in (moved := self._buffers.pop(other, ())):
                    buffer.path = path
                self._buffers[path] = (*self.of(path), *moved)

    def spelling_of_new(self, path: str) -> str:
        """For a file that is not on disk yet, the path as an editor has it, if one does."""
        others = self._other_spellings(path)
        return others[0] if others and not os.path.lexists(path) else path

    def _other_spellings(self, path: str) -> list[str]:
        return [each for each in list(self._buffers) if is_respelling(each, path)]

    def all(self) -> list[Buffer]:
        """Every open buffer."""
        return [buffer for buffers in list(self._buffers.values()) for buffer in buffers]

    def orphan_of(self, path: str) -> Hold | None:
        """The unsaved work in a file that a disconnected editor may still have."""
        held = (h for h in self._orphans if h.path == path or folded(h.path) == folded(path))
        return next(held, None)

    def holders(self, path: str) -> tuple[tuple[Buffer, ...], Hold | None]:
        """A file's buffers and its orphan, read together, as one can turn into the other."""
        with self._lock:
            return self.of(path), self.orphan_of(path)

    def held_paths(self) -> set[str]:
        """The files that have a buffer or an orphan."""
        with self._lock:
            return {*self._buffers, *(hold.path for hold in self._orphans)}

    def connected(self, editor: Editor) -> None:
        """Adds an editor."""
        with self._lock:
            self.editors = [*self.editors, editor]

    def ready(self, editor: Editor) -> None:
        """An editor has opened all its buffers, so the work in its other orphans is gone."""
        for hold in self._take_orphans(lambda hold: hold.pid == editor.pid):
            self._drafts.drop(hold.path, hold.pid)
            self._settle(hold, Unsettled(dropped=True))
        self._ready_at[editor] = time.monotonic()
        self._offer_drafts(editor)
        for other in self.editors:
            if other is not editor and other.name == editor.name:
                other.tell_of_peer()

    def disconnected(self, editor: Editor, *, for_good: bool) -> None:
        """Removes an editor. Unless it left `for_good`, its holds become orphans."""
        with self._lock:
            self.editors = [other for other in self.editors if other is not editor]
        for buffer in self.all():
            if buffer.editor is editor:
                may_return = buffer.mirror.dirty and (
                    buffer.mirror.state.restorable or not for_good
                )
                if may_return:
                    self._leave_draft(buffer)
                end = Unsettled(True, editor.name if may_return else None)
                self._remove(buffer, end if for_good else None)
        self._ready_at.pop(editor, None)
        for other, ready_at in list(self._ready_at.items()):
            if other.name == editor.name and time.monotonic() - ready_at < _OVERLAP_SECONDS:
                self._offer_drafts(other)

    def reap(self) -> bool:
        """Drops the orphans of editors that have exited, and tells whether there were any."""
        if not (dead := [hold for hold in self._orphans if not is_running(hold.pid)]):
            return False
        for hold in self._take_orphans(dead.__contains__):
            is_away = self._drafts.is_restorable(hold.path, hold.editor, hold.pid)
            self._settle(hold, Unsettled(True, hold.editor if is_away else None))
        return True

    def opened(self, editor: Editor, uri: str, path: str, version: int, text: Snapshot) -> Buffer:
        """Adds a buffer, which takes over the orphan that its editor left for that file."""
        base = self.bases.on_disk(path, Mirror(version, text))
        is_loaded = agrees(Mirror(version, text), base)
        state = BufferState(dirty=not is_loaded and not editor.has_plugin)
        if is_loaded:
            self.on_loaded(path)
        present = [other.pid for other in self.editors]
        draft = self._drafts.find(path, editor, present) if editor.has_plugin else None
        is_own = draft is not None and draft.pid == editor.pid
        with self._lock:
            holds = self._take_orphans(lambda hold: (hold.path, hold.pid) == (path, editor.pid))
            if not is_loaded and draft and is_own:
                base = base_of(draft)
            elif not is_loaded and holds and holds[0].baseline != base.fingerprint:
                base = Base(holds[0].baseline)
            elif not is_loaded and not holds and editor.has_plugin:
                base = base._replace(certainty=Certainty.UNCHECKED)
            buffer = Buffer(editor, uri, path, Mirror(version, text, state), base)
            buffer.hold = holds[0] if holds else None
            if is_own and holds:
                buffer.kept_base = base
            else:
                buffer.draft = draft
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
        mirror = Mirror(version, text, state, before.out_of_step)
        buffer.trail.add(mirror)
        buffer.swap(mirror, passed)
        self.hold(buffer)
        # Without a plugin, a reload looks like any other change.
        inferred = not before.dirty and _state_is_inferred(buffer.editor, mirror)
        if inferred and agrees(mirror, self.bases.on_disk(buffer.path, mirror)):
            self.reported(buffer, BufferState())

    def missed_change(self, buffer: Buffer) -> None:
        """The editor sent a change that we could not read, so we no longer know its text."""
        before = buffer.mirror
        buffer.swap(before._replace(state=replace(before.state, dirty=True), out_of_step=True))
        self.hold(buffer)

    def reported(
        self, buffer: Buffer, state: BufferState, base: Snapshot | Literal[True] | None = None
    ) -> None:
        """Takes a buffer's state, and its `base` if that is known: a text, or True for the disk."""
        before, path = buffer.mirror, buffer.path
        mirror = before._replace(state=state)
        with buffer.hold_lock:
            if base is True and not self.bases.is_fresh(path):
                buffer.base = self.bases.on_disk(path, mirror)
            elif isinstance(base, Snapshot):
                buffer.base = base_from_text(base, mirror)
            elif not state.dirty:
                buffer.base = self.bases.of_clean(path, mirror, buffer.base)
            elif not buffer.was_reported and buffer.base.fingerprint == self.bases.fingerprint(
                path
            ):
                # Only now do we know its encoding.
                buffer.base = self.bases.on_disk(path, mirror, buffer.base.certainty)
        if not state.dirty and buffer.base.fingerprint == self.bases.fingerprint(path):
            self.on_loaded(path)
        if mirror != before:
            buffer.swap(mirror)
        is_first, buffer.was_reported = not buffer.was_reported, True
        if is_first and buffer.draft and not (buffer.draft.restorable or state.dirty):
            buffer.draft = None  # the person chose not to recover it
        if buffer.draft:
            self.needs_looking.set()
        if not state.dirty:
            self._release_if_clean(buffer)
            return
        self.hold(buffer)
        if is_first:  # the editor may have restored unsaved text that it had dropped
            buffer.trail.add(mirror, is_backed_up=buffer.draft is not None)
            self._leave_to_history(path, Unsettled(dropped=False))

    def saved(self, buffer: Buffer) -> None:
        """The editor wrote the buffer. Typing may have followed before it told us."""
        mirror, path = buffer.mirror, buffer.path
        self.on_saved(path)
        with buffer.hold_lock:
            if buffer.editor.has_plugin:
                texts = (*buffer.trail.before_save, *buffer.trail.recent)
                buffer.base = self.bases.of_saved(path, mirror, texts)
            else:
                buffer.base = self.bases.on_disk(path, mirror)
            buffer.last_saved = buffer.base
            if _state_is_inferred(buffer.editor, mirror):
                mirror = mirror._replace(state=BufferState(dirty=not agrees(mirror, buffer.base)))
            buffer.swap(mirror._replace())
            self._release(buffer, None)
        if mirror.dirty:
            self.hold(buffer)

    def closed(self, buffer: Buffer) -> None:
        """Removes a buffer that the person has closed."""
        self._remove(buffer, _dropped(buffer))

    def compare_with_disk(self, buffer: Buffer, mirror: Mirror, on_disk: Content) -> None:
        """Counts a dirty mirror as saved if the file holds its text and no plugin can tell us.

        That happens after an undo, a reload, or a save without `didSave`. The caller must have
        taken `mirror` before it read `on_disk`, or the file might have changed in between.
        """
        inferred = mirror.dirty and _state_is_inferred(buffer.editor, mirror)
        if inferred and mirror.snapshot.rope == on_disk.snapshot.rope:
            buffer.note_on_disk(mirror, self.bases.on_disk(buffer.path, mirror))
            self._release_if_clean(buffer)

    def hold(self, buffer: Buffer) -> None:
        """Records in the journal that the buffer may have unsaved work."""
        with buffer.hold_lock:
            if not buffer.hold and buffer in self.of(buffer.path):
                self._write_hold(buffer)
                self.needs_looking.set()
            elif not buffer.was_reported:  # it has taken over an orphan
                self.needs_looking.set()

    def keep_draft(self, buffer: Buffer) -> None:
        """Has the journal keep the base of a buffer with unsaved work, unless it does already."""
        with buffer.hold_lock:
            is_settled = buffer.base.certainty is not Certainty.UNCHECKED
            if buffer.hold and is_settled and buffer.kept_base is not buffer.base:
                self._write_hold(buffer)
                self._drafts.keep(buffer)

    def rebase(self, buffer: Buffer, earlier: Base, base: Base, *, uses_draft: bool) -> None:
        """Gives a buffer its base after a merge, unless it has been saved or reloaded meanwhile."""
        with buffer.hold_lock:
            if buffer.base is earlier:
                buffer.base = base
        if uses_draft and (draft := buffer.draft):
            buffer.draft, buffer.kept_base = None, None
            buffer.trail.fingerprints.extend(draft.fingerprints)
            self._drafts.drop(buffer.path, draft.pid)
            self._leave_to_history(buffer.path, Unsettled(dropped=False))
        if base is not earlier or uses_draft:
            if base.fingerprint == self.bases.fingerprint(buffer.path):
                self.on_loaded(buffer.path)
            self.keep_draft(buffer)

    def announce(self, paths: list[str]) -> None:
        """Tells the editors that the changes to review in some files are different now."""
        for editor in self.editors:
            editor.changes_updated(paths)

    def _take_orphans(self, wanted: Callable[[Hold], bool]) -> list[Hold]:
        with self._lock:
            taken = [hold for hold in self._orphans if wanted(hold)]
            self._orphans = [hold for hold in self._orphans if hold not in taken]
        return taken

    def _write_hold(self, buffer: Buffer) -> None:
        editor = buffer.editor
        buffer.hold = Hold(buffer.path, editor.pid or 0, editor.name, buffer.base.fingerprint)
        self._journal.presence.hold(buffer.hold)

    def _offer_drafts(self, editor: Editor) -> None:
        for path in self._drafts.without_backup(editor, [other.pid for other in self.editors]):
            if not any(buffer.editor is editor for buffer in self.of(path)):
                editor.offer_draft(path)

    def _leave_draft(self, buffer: Buffer) -> None:
        if buffer.draft and buffer.base.certainty is Certainty.UNCHECKED:
            return  # it left before it was merged, so the earlier draft still says more
        with buffer.hold_lock:
            draft = self._drafts.keep(buffer, leaving=True)
            buffer.kept_base = None  # so that the draft outlives the hold
        if not draft or not draft.restorable:
            return
        for other in self.of(buffer.path):
            mirror, is_new = other.mirror, time.monotonic() - other.opened_at < _OVERLAP_SECONDS
            # However long the old window took to go, the new one may hold only its backup.
            is_behind = mirror.dirty and mirror.snapshot.fingerprint in draft.fingerprints
            is_alike = other is not buffer and other.editor.name == buffer.editor.name
            if is_alike and (is_new or is_behind):
                other.draft = draft
                self.needs_looking.set()

    def _remove(self, buffer: Buffer, end: Unsettled | None) -> None:
        """Removes a buffer. If its unsaved work meets no `end` here, its hold becomes an orphan."""
        with buffer.hold_lock:
            with self._lock:
                if others := tuple(other for other in self.of(buffer.path) if other is not buffer):
                    self._buffers[buffer.path] = others
                else:
                    self._buffers.pop(buffer.path, None)
                if not end and buffer.hold:
                    self._orphans, buffer.hold = [*self._orphans, buffer.hold], None
            if end:
                self._release(buffer, end)
        buffer.swap(buffer.mirror._replace())  # an edit that waits for this buffer starts again

    def _release_if_clean(self, buffer: Buffer) -> None:
        # A change swaps the mirror and then takes this lock, so its hold cannot be lost here.
        with buffer.hold_lock:
            if not buffer.mirror.dirty:
                self._release(buffer, _dropped(buffer))

    def _release(self, buffer: Buffer, end: Unsettled | None) -> None:
        """Ends a buffer's unsaved work, which without an `end` was saved."""
        buffer.trail = Trail(buffer.trail)
        if buffer.kept_base:
            buffer.kept_base = None
            self._drafts.drop(buffer.path, buffer.editor.pid or 0)
        if hold := buffer.hold:
            buffer.hold = None
            self._settle(hold, end)

    def _settle(self, hold: Hold, end: Unsettled | None) -> None:
        """Ends a hold, and records which of the agents' edits to that buffer reached the disk."""
        with suppress(sqlite3.Error):
            self._journal.presence.release(hold)
            if end and any(other.mirror.dirty for other in self.of(hold.path)):
                return
            file = self._journal.timelines.at(hold.path)
            steps = self._journal.find.buffered_steps(file.id) if file else []
            if not (held := [step for step in steps if not step.lost]):
                return
            if end:
                self._leave_to_history(hold.path, end)
            else:
                self._journal.write.set_whereabouts(held, SAVED)

    def _leave_to_history(self, path: str, event: Unsettled) -> None:
        earlier = self.unsettled.get(path)
        # A copy, by which the thread that settles it tells that there is news.
        self.unsettled[path] = earlier._replace() if earlier and not event.dropped else event


def _dropped(buffer: Buffer) -> Unsettled:
    """An editor that discards a text may put the file's own in its place first."""
    return Unsettled(True, None, buffer.editor, time.monotonic(), list(buffer.trail.recent)[-2:])


def _state_is_inferred(editor: Editor, mirror: Mirror) -> bool:
    """LSP has no dirty flag, so without a plugin a buffer is saved when it equals the file."""
    return not editor.has_plugin and not mirror.out_of_step
