"""Merging what others do on disk into buffers that have unsaved work."""

import logging
import os
import sqlite3
import stat
import threading
import time
from contextlib import nullcontext, suppress

from ropewalk.edits.lines import describe
from ropewalk.edits.refusal import Refusal
from ropewalk.history.journal import Journal
from ropewalk.history.merge import Overlap, Replay
from ropewalk.platform.files import file_status
from ropewalk.workspace.commit.buffer_edits import deliver
from ropewalk.workspace.disk.cache import DiskCache
from ropewalk.workspace.editors.bases import UNREADABLE
from ropewalk.workspace.editors.editor import Base, Buffer, Certainty, Conflict, EditReply, Mirror
from ropewalk.workspace.editors.open_buffers import OpenBuffers
from ropewalk.workspace.sessions import Sessions
from ropewalk.workspace.tracking.merge_history import MergeHistory
from ropewalk.workspace.tracking.merge_plan import MergePlan, plan_merge
from ropewalk.workspace.tracking.tracker import Tracker
from ropewalk_buffers import Delta, LineSet, Snapshot

_POLL_SECONDS = 0.1
# A file is merged once it has been left alone this long, as it may be half written. It takes longer
# if the editor itself may be saving it, and has yet to say so.
_QUIET_SECONDS, _SAVING_SECONDS = 0.1, 1.0
# Git and editors replace a file by removing it first, and a renamed one's buffer closes after it.
_GONE_SECONDS = 1.0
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
        self._sessions = sessions
        self._closed = threading.Event()
        # The unsaved buffers whose files have gone: since when, or None once the person was told.
        self._gone: dict[Buffer, float | None] = {}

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
        self._tell_if_gone(buffer, is_gone=had_file and not os.path.exists(buffer.path))
        if conflict and not (is_unsaved and self._has_diverged(buffer)):
            self._end_conflict(buffer)
        elif not conflict or now - conflict.time > _RECHECK_SECONDS:
            self.merge(buffer.path, 0)
        if now - buffer.trail.began > _POLL_SECONDS:
            self._buffers.keep_draft(buffer)

    def _tell_if_gone(self, buffer: Buffer, *, is_gone: bool) -> None:
        name, now = os.path.basename(buffer.path), time.monotonic()
        if not is_gone:
            if self._gone.pop(buffer, now) is None and not buffer.conflict:
                buffer.editor.disk_changed(buffer, "resolved", f"The conflict in {name} is over.")
        elif (since := self._gone.setdefault(buffer, now)) and now - since > _GONE_SECONDS:
            self._gone[buffer] = None
            told = (
                f"{name} was moved or deleted on disk. Saving your changes would create it again."
            )
            buffer.editor.disk_changed(buffer, "gone", told)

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
        # The disk is read before the sync, so that we hear of any save that wrote this text.
        disk = self._buffers.bases.on_disk(path, buffer.mirror)
        if self._may_be_written(buffer, disk) or editor.sync(buffer):
            return False
        mirror, base = buffer.mirror, buffer.base
        history = self._history(path, disk)
        plan = plan_merge(buffer, mirror, disk, history)
        if not self._buffers.bases.version(path).is_same_version(disk):
            return False
        text = mirror.snapshot
        if is_changed := plan.text.rope != text.rope:
            delta = Delta(text, plan.text)
            reply, landed = deliver(buffer, mirror, plan.text, delta, "Ropewalk: changes on disk")
            if reply in _UNMERGEABLE:
                plan, is_changed = MergePlan(text, base, overlap=Overlap(LineSet())), False
                buffer.draft = None
            elif not landed:
                return False
            else:
                text = landed.snapshot
        self._buffers.rebase(buffer, base, plan.base, uses_draft=plan.uses_draft)
        if time.monotonic() - buffer.opened_at > _DRAFT_SECONDS:
            buffer.draft = None
        if plan.overlap and self._has_diverged(buffer):
            self._tell_conflict(buffer, mirror, disk, plan.overlap, history)
            return True
        self._end_conflict(buffer)
        earlier = plan.merged_from or (plan.base.text if plan.uses_draft else None)
        if history and earlier:
            history.record(earlier, text, f"the person in {editor.name}")
        if is_changed or (plan.merged_from and base.fingerprint != disk.fingerprint):
            name = os.path.basename(path)
            told = f"Merged the changes on disk into your unsaved {name}."
            restored = f"Restored the last unsaved changes to {name}."
            editor.disk_changed(buffer, "merged", told if plan.merged_from else restored)
            self._buffers.announce([path])
        if is_changed and plan.uses_draft:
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

    def _tell_conflict(
        self,
        buffer: Buffer,
        mirror: Mirror,
        disk: Base,
        overlap: Overlap,
        history: MergeHistory | None,
    ) -> None:
        earlier, editor, path = buffer.conflict, buffer.editor, buffer.path
        place = _place(buffer.base, disk, overlap)
        if earlier and earlier.disk.is_same_version(disk):
            again = earlier._replace(version=mirror.version, time=time.monotonic(), place=place)
            buffer.conflict = again
            return
        base = buffer.base.text
        sessions = history.sessions_since(base) if history else set()
        buffer.conflict = Conflict(
            base, disk, mirror.version, time.monotonic(), place, sessions, buffer.last_saved
        )
        editor.disk_changed(
            buffer,
            "conflict",
            f"{os.path.basename(path)} has changed on disk, and that conflicts with your unsaved "
            f"changes{place}. Saving would overwrite it, and agents cannot edit the file until you "
            "save or reload.",
        )
        for session in sessions:
            self._sessions.notify(session, _conflict_notice(buffer))

    def _end_conflict(self, buffer: Buffer) -> None:
        conflict, buffer.conflict = buffer.conflict, None
        if not conflict:
            return
        name = os.path.basename(buffer.path)
        buffer.editor.disk_changed(buffer, "resolved", f"The conflict in {name} is over.")
        now = self._buffers.bases.on_disk(buffer.path, buffer.mirror).text
        is_saved = buffer.last_saved is not conflict.last_saved
        is_overwritten = is_saved and now and not _has_changes_of(conflict, now)
        for session in conflict.sessions:
            was_told = not self._sessions.withdraw(session, _conflict_notice(buffer))
            if is_overwritten:
                notice = f"The person saved {buffer.path} over changes on disk. Read it again."
                self._sessions.notify(session, notice)
            elif was_told:
                self._sessions.notify(session, f"The conflict in {buffer.path} is over.")


def _needs_watching(buffer: Buffer) -> bool:
    return buffer.editor.has_plugin and bool(buffer.hold or buffer.draft or buffer.conflict)


def _place(base: Base, disk: Base, overlap: Overlap) -> str:
    if disk.text is None:
        return ", as the file cannot be read as text"
    if base.is_converted_in(disk):
        return ", as the file has another encoding or BOM now"
    if not len(disk.text.rope):
        return ", as the file is empty now"
    return f", at {describe(overlap.rows)}" if overlap.rows else ""


def _conflict_notice(buffer: Buffer) -> str:
    return (
        f"{buffer.path} has changes on disk that conflict with unsaved work in "
        f"{buffer.editor.name}. The person has been asked to choose between them."
    )


def _has_changes_of(conflict: Conflict, text: Snapshot) -> bool:
    """Whether a text has all the changes that the disk had in a conflict."""
    base, theirs = conflict.base, conflict.disk.text
    if not base or not theirs:
        return bool(theirs and theirs.rope == text.rope)
    return not Replay(theirs, base, text, Delta(theirs, base)).in_force
