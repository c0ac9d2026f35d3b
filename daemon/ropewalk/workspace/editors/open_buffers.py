"""Which files editors have open, and which of those have work that is not on disk."""

import os
import threading
from collections.abc import Callable, Sequence
from typing import Literal

from msgspec.structs import replace

from ropewalk.edits.content import Content
from ropewalk.history.journal import Hold, Journal
from ropewalk.platform.processes.control import is_running
from ropewalk.platform.spelling import folded, is_respelling
from ropewalk.workspace.disk.cache import DiskCache
from ropewalk.workspace.editors.bases import Bases, agrees, base_from_text
from ropewalk.workspace.editors.drafts import Drafts, base_of
from ropewalk.workspace.editors.editor import Buffer, BufferState, Editor, Mirror
from ropewalk.workspace.editors.handover import Handover
from ropewalk.workspace.editors.unsaved_work import Base, Certainty, Draft, Trail
from ropewalk.workspace.editors.whereabouts import Unsettled, Whereabouts, dropped_by
from ropewalk_buffers import Snapshot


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
        self.handover = Handover(self._drafts, self.of)
        self.whereabouts = Whereabouts(journal)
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
        self.handover.arrived(editor, self.editors)

    def disconnected(self, editor: Editor, *, for_good: bool) -> None:
        """Removes an editor. Unless it left `for_good`, its holds become orphans."""
        with self._lock:
            self.editors = [other for other in self.editors if other is not editor]
        for buffer in self.all():
            if buffer.editor is editor:
                may_return = buffer.has_work and (buffer.mirror.state.restorable or not for_good)
                if may_return:
                    self.handover.leave_draft(buffer)
                    self.needs_looking.set()
                end = Unsettled(True, editor.name if may_return else None)
                self._remove(buffer, end if for_good else None)
        self.handover.departed(editor, self.editors)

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
        with self.handover.lock:
            draft = self._drafts.find(path, editor, self.editors) if editor.has_plugin else None
            buffer = Buffer(editor, uri, path, Mirror(version, text, state), base)
            self._add(buffer, draft, is_loaded=is_loaded)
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
        buffer.trail.add(text)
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
            known = buffer.draft.fingerprints if buffer.draft else ()
            buffer.trail.add(mirror.snapshot, is_backed_up=mirror.snapshot.fingerprint in known)
            self.whereabouts.leave_to_history(path, Unsettled(dropped=False))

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
        self._remove(buffer, dropped_by(buffer))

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
            is_held = buffer.hold and not buffer.has_left
            if is_held and is_settled and buffer.kept_base is not buffer.base:
                self._write_hold(buffer)
                self._drafts.keep(buffer)

    def rebase(self, buffer: Buffer, earlier: Base, base: Base, used: Draft | None) -> None:
        """Gives a buffer its base after a merge, unless it has been saved or reloaded meanwhile."""
        if base is earlier and not used:
            return
        with self.handover.lock:
            with buffer.hold_lock:
                if buffer.base.is_same_version(earlier):
                    buffer.base = base
            if used:
                buffer.draft = None if buffer.draft is used else buffer.draft
                buffer.kept_base = None
                buffer.trail.fingerprints.extend(used.fingerprints)
                self._drafts.drop_used(buffer.path, used)
                self.whereabouts.leave_to_history(buffer.path, Unsettled(dropped=False))
            if buffer.has_left:  # with the merged text, and before we had heard its answer
                self.handover.leave_draft(buffer)
        if base.fingerprint == self.bases.fingerprint(buffer.path):
            self.on_loaded(buffer.path)
        self.keep_draft(buffer)

    def announce(self, paths: list[str]) -> None:
        """Tells the editors that the changes to review in some files are different now."""
        for editor in self.editors:
            editor.changes_updated(paths)

    def _add(self, buffer: Buffer, draft: Draft | None, *, is_loaded: bool) -> None:
        """Lists a new buffer. Its base stays the disk's version if it `is_loaded` from that."""
        editor, path, disk = buffer.editor, buffer.path, buffer.base
        own = draft if draft and draft.pid == editor.pid else None
        with self._lock:
            holds = self._take_orphans(lambda hold: (hold.path, hold.pid) == (path, editor.pid))
            if not is_loaded and own:
                buffer.base = base_of(own)
            elif not is_loaded and holds and holds[0].baseline != disk.fingerprint:
                buffer.base = Base(holds[0].baseline)
            elif not is_loaded and not holds and editor.has_plugin:
                buffer.base = disk._replace(certainty=Certainty.UNCHECKED)
            buffer.hold = holds[0] if holds else None
            if own and holds:  # it has only reconnected
                buffer.kept_base, buffer.draft = buffer.base, own.earlier
            else:
                buffer.draft = draft
            self._buffers[path] = (*self.of(path), buffer)

    def _take_orphans(self, wanted: Callable[[Hold], bool]) -> list[Hold]:
        with self._lock:
            taken = [hold for hold in self._orphans if wanted(hold)]
            self._orphans = [hold for hold in self._orphans if hold not in taken]
        return taken

    def _write_hold(self, buffer: Buffer) -> None:
        editor = buffer.editor
        buffer.hold = Hold(buffer.path, editor.pid or 0, editor.name, buffer.base.fingerprint)
        self._journal.presence.hold(buffer.hold)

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
                self._release(buffer, dropped_by(buffer))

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
        self._journal.presence.release(hold)
        self.whereabouts.work_ended(hold.path, end, self.of(hold.path))


def _state_is_inferred(editor: Editor, mirror: Mirror) -> bool:
    """LSP has no dirty flag, so without a plugin a buffer is saved when it equals the file."""
    return not editor.has_plugin and not mirror.out_of_step
