"""Merging what others do on disk into buffers that have unsaved work."""

import logging
import os
import sqlite3
import stat
import threading
import time
from contextlib import nullcontext, suppress

from ropewalk.edits.refusal import Refusal
from ropewalk.history.journal import Journal
from ropewalk.history.merge import Overlap
from ropewalk.platform.files import file_status
from ropewalk.workspace.commit.buffer_edits import deliver
from ropewalk.workspace.disk.cache import DiskCache
from ropewalk.workspace.editors.bases import UNREADABLE
from ropewalk.workspace.editors.editor import Buffer, EditReply
from ropewalk.workspace.editors.open_buffers import OpenBuffers
from ropewalk.workspace.editors.unsaved_work import Base, Certainty
from ropewalk.workspace.sessions import Sessions
from ropewalk.workspace.tracking.merge_conflicts import MergeConflicts
from ropewalk.workspace.tracking.merge_history import MergeHistory
from ropewalk.workspace.tracking.merge_plan import DiskMerge, MergePlan
from ropewalk.workspace.tracking.recall import recall
from ropewalk.workspace.tracking.tracker import Tracker
from ropewalk_buffers import Delta, LineSet

_POLL_SECONDS = 0.1
# A file is merged once it has been left alone this long, as it may be half written. It takes longer
# if the editor itself may be saving it, and has yet to say so.
_QUIET_SECONDS, _SAVING_SECONDS = 0.1, 1.0
# While the person types, a conflict is looked at again only this often.
_RECHECK_SECONDS = 1.0
# For so long after a buffer opens, it may turn out to continue a draft.
_DRAFT_SECONDS = 3.0
_UNMERGEABLE = (EditReply.UNREPRESENTABLE, EditReply.READ_ONLY)

_log = logging.getLogger(__name__)


class Merger:
    """Works only with our plugins, which guard an edit and say whether a buffer is saved.

    A thread looks at the files under unsaved buffers, and a call merges first if it comes sooner.
    """

    def __init__(
        self,
        journal: Journal,
        tracker: Tracker,
        cache: DiskCache,
        buffers: OpenBuffers,
        sessions: Sessions,
    ) -> None:
        self._journal = journal
        self._tracker = tracker
        self._cache = cache
        self._buffers = buffers
        self._conflicts = MergeConflicts(buffers.bases, sessions)
        self._closed = threading.Event()

    def start(self) -> None:
        """Starts the thread, which sleeps while no buffer has unsaved work."""
        threading.Thread(target=self._run, name="merging", daemon=True).start()

    def close(self) -> None:
        """Ends the thread."""
        self._closed.set()

    def merge(self, path: str, seconds: float, *, locked: bool = False) -> None:
        """Merges into a file's buffers or finds their conflicts, and keeps trying for a time."""
        deadline = time.monotonic() + seconds
        for buffer in filter(self._is_due, self._buffers.of(path)):
            lock = nullcontext() if locked else self._tracker.locks.holding([path], seconds)
            with suppress(Refusal, OSError, sqlite3.Error), lock:
                while not self._attempt(buffer) and time.monotonic() < deadline:
                    time.sleep(0.01)

    def holds_disk(self, buffer: Buffer, seconds: float) -> bool | None:
        """Whether a save would keep all that the disk has, after a merge; None if unknown."""
        self.merge(buffer.path, seconds)
        if self._has_diverged(buffer):
            return False
        base = buffer.base
        return (base.certainty is Certainty.SURE and base.fingerprint != UNREADABLE) or None

    def _run(self) -> None:
        wanted = self._buffers.needs_looking
        watched: set[Buffer] = set()
        while wanted.wait() and not self._closed.wait(_POLL_SECONDS):
            wanted.clear()
            # One that was just saved or closed gets a last look, which ends its warnings.
            earlier, watched = watched, set(filter(_needs_watching, self._buffers.all()))
            for buffer in earlier | watched:
                wanted.set()
                try:
                    self._look_at(buffer)
                except Exception as error:  # the next look, or the next call, will try again
                    _log.error("%s while merging into a buffer", type(error).__name__)

    def _look_at(self, buffer: Buffer) -> None:
        conflict, now = buffer.conflict, time.monotonic()
        is_unsaved = buffer.mirror.dirty and buffer in self._buffers.of(buffer.path)
        had_file = is_unsaved and bool(buffer.base.fingerprint)
        self._conflicts.tell_if_gone(buffer, is_gone=had_file and not os.path.exists(buffer.path))
        if conflict and not (is_unsaved and self._has_diverged(buffer)):
            self._conflicts.end(buffer)
        elif not conflict or now - conflict.time > _RECHECK_SECONDS:
            self.merge(buffer.path, 0)
        if now - buffer.trail.began > _POLL_SECONDS:
            self._buffers.keep_draft(buffer)

    def _has_diverged(self, buffer: Buffer) -> bool:
        now = self._buffers.bases.version(buffer.path)
        return bool(now.fingerprint) and not now.is_same_version(buffer.base)

    def _is_due(self, buffer: Buffer) -> bool:
        mirror, conflict = buffer.mirror, buffer.conflict
        if not (buffer.editor.has_plugin and buffer.was_reported):
            return False
        if buffer.draft or (mirror.dirty and buffer.base.certainty is Certainty.UNCHECKED):
            return True
        if not mirror.dirty or not self._has_diverged(buffer):
            return False
        if not conflict or conflict.version != mirror.version:
            return True
        return not conflict.disk.is_same_version(self._buffers.bases.version(buffer.path))

    def _attempt(self, buffer: Buffer) -> bool:
        """False if the merge has yet to be made."""
        path, editor = buffer.path, buffer.editor
        if buffer not in self._buffers.of(path) or not self._is_due(buffer):
            return True
        if self._buffers.handover.is_awaited_by(buffer):
            return False
        # The disk is read before the sync, so that we hear of any save that wrote this text.
        disk = self._buffers.bases.on_disk(path, buffer.mirror)
        if self._may_be_written(buffer, disk) or editor.sync(buffer):
            return False
        mirror, base, draft = buffer.mirror, buffer.base, buffer.draft
        text, history = mirror.snapshot, self._history(path, disk)
        onto_disk = DiskMerge(mirror, disk, history)
        recalled = recall(buffer, draft, onto_disk) if draft else None
        plan = recalled or (onto_disk.plan(text, base) if mirror.dirty else MergePlan(text, base))
        used = draft if recalled else None
        if not self._buffers.bases.version(path).is_same_version(disk):
            return False
        if is_changed := plan.text.rope != text.rope:
            delta = Delta(text, plan.text)
            reply, landed = deliver(buffer, mirror, plan.text, delta, "Ropewalk: changes on disk")
            if reply in _UNMERGEABLE:
                plan, is_changed = MergePlan(text, base, overlap=Overlap(LineSet())), False
                buffer.draft = used = None
            elif not landed:
                return False
            else:
                text = landed.snapshot
        self._buffers.rebase(buffer, base, plan.base, used)
        if draft and time.monotonic() - buffer.opened_at > _DRAFT_SECONDS:
            self._buffers.handover.give_up(buffer, draft)
        if plan.overlap and self._has_diverged(buffer):
            self._conflicts.tell(buffer, onto_disk, plan.overlap)
            return True
        self._conflicts.end(buffer)
        earlier = plan.merged_from or (plan.base.text if used else None)
        if history and earlier:
            history.record(earlier, text, f"the person in {editor.name}")
        if is_changed or (plan.merged_from and base.fingerprint != disk.fingerprint):
            name = os.path.basename(path)
            told = f"Merged the changes on disk into your unsaved {name}."
            restored = f"Restored the last unsaved changes to {name}."
            editor.disk_changed(buffer, "merged", told if plan.merged_from else restored)
            self._buffers.announce([path])
        if is_changed and used:
            editor.offer_save(buffer)
        return True

    def _may_be_written(self, buffer: Buffer, disk: Base) -> bool:
        if not disk.text or disk.fingerprint == buffer.base.fingerprint:
            return False
        rope, age = disk.text.rope, time.time() - file_status(buffer.path).st_ctime
        may_be_saving = not len(rope) or any(t.rope == rope for t in tuple(buffer.trail.recent))
        return 0 <= age < (_SAVING_SECONDS if may_be_saving else _QUIET_SECONDS)

    def _history(self, path: str, disk: Base) -> MergeHistory | None:
        tracker = self._tracker
        if disk.text is None or not (file := tracker.store.at(path)) or tracker.is_secret(path):
            return None
        content, status, _ = self._cache.read(path, disk.encoding)
        if not content or not status:
            return None
        return MergeHistory(self._journal, tracker, file, content, stat.S_IMODE(status.st_mode))


def _needs_watching(buffer: Buffer) -> bool:
    return buffer.editor.has_plugin and bool(buffer.hold or buffer.draft or buffer.conflict)
