"""Telling the person and the agents when a file's changes on disk cannot be merged."""

import os
import time

from ropewalk.edits.lines import describe
from ropewalk.history.merge import Overlap, Replay
from ropewalk.workspace.editors.bases import Bases
from ropewalk.workspace.editors.editor import Buffer
from ropewalk.workspace.editors.unsaved_work import Base, Conflict
from ropewalk.workspace.sessions import Sessions
from ropewalk.workspace.tracking.merge_plan import DiskMerge
from ropewalk_buffers import Delta, Snapshot

# Git and editors replace a file by removing it first, and a renamed one's buffer closes after it.
_GONE_SECONDS = 1.0


class MergeConflicts:
    """Each warning is given once, and taken back when its cause has gone."""

    def __init__(self, bases: Bases, sessions: Sessions) -> None:
        self._bases = bases
        self._sessions = sessions
        # The unsaved buffers whose files have gone: since when, or None once the person was told.
        self._gone: dict[Buffer, float | None] = {}

    def tell_if_gone(self, buffer: Buffer, *, is_gone: bool) -> None:
        """Takes note of whether the file under a buffer's unsaved work is missing."""
        name, now = os.path.basename(buffer.path), time.monotonic()
        if not is_gone:
            if self._gone.pop(buffer, now) is None and not buffer.conflict:
                _take_warning_back(buffer)
        elif (since := self._gone.setdefault(buffer, now)) and now - since > _GONE_SECONDS:
            self._gone[buffer] = None
            told = (
                f"{name} was moved or deleted on disk. Saving your changes would create it again."
            )
            buffer.editor.disk_changed(buffer, "gone", told)

    def tell(self, buffer: Buffer, failed: DiskMerge, overlap: Overlap) -> None:
        """Records a buffer's conflict, and tells of it if it is a new one."""
        mirror, disk, history = failed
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

    def end(self, buffer: Buffer) -> None:
        """Ends the buffer's conflict, if it has one."""
        conflict, buffer.conflict = buffer.conflict, None
        if not conflict:
            return
        _take_warning_back(buffer)
        now = self._bases.on_disk(buffer.path, buffer.mirror).text
        is_saved = buffer.last_saved is not conflict.last_saved
        is_overwritten = is_saved and now and not _has_changes_of(conflict, now)
        for session in conflict.sessions:
            was_told = not self._sessions.withdraw(session, _conflict_notice(buffer))
            if is_overwritten:
                notice = f"The person saved {buffer.path} over changes on disk. Read it again."
                self._sessions.notify(session, notice)
            elif was_told:
                self._sessions.notify(session, f"The conflict in {buffer.path} is over.")


def _take_warning_back(buffer: Buffer) -> None:
    name = os.path.basename(buffer.path)
    buffer.editor.disk_changed(buffer, "resolved", f"The conflict in {name} is over.")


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
