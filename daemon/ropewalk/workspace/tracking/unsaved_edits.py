"""What became of agents' edits that went into a buffer and not to the disk."""

import os
import sqlite3
import time
from contextlib import suppress

from ropewalk.edits.refusal import Refusal
from ropewalk.history.commits.standing import Commits, Standing
from ropewalk.history.journal import Journal, JournalStep, TrackedFile
from ropewalk.history.journal.values import LOST, SAVED, UNSAVED
from ropewalk.history.observing.moves import LEAST_SIMILARITY
from ropewalk.history.timeline.timeline import Timeline
from ropewalk.platform.files import file_status
from ropewalk.workspace.editors.editor import Buffer
from ropewalk.workspace.editors.open_buffers import OpenBuffers
from ropewalk.workspace.editors.whereabouts import Unsettled
from ropewalk.workspace.sessions import Sessions
from ropewalk.workspace.tracking.merging import Merger
from ropewalk.workspace.tracking.renames import follow_renames
from ropewalk.workspace.tracking.tracker import Tracker, version_at
from ropewalk_buffers import Snapshot, similarity

# A call waits this long for a file that it has nothing to do with. After that, a later call will.
_PATIENCE_SECONDS = 0.25
# An editor may close a buffer before it opens the same text under a new name. It is waited for a
# moment, and longer if the old file is gone.
_SAVING_AS_SECONDS, _RENAMING_SECONDS = 0.2, 1.5
# A file with much the same text is the renamed buffer only if it was made about this recently.
_RECENT_SECONDS = 5.0


class UnsavedEdits:
    """An editor's thread must not wait for a file's lock, so it leaves this work to others."""

    def __init__(
        self,
        journal: Journal,
        tracker: Tracker,
        buffers: OpenBuffers,
        sessions: Sessions,
        merger: Merger,
    ) -> None:
        self._journal = journal
        self._tracker = tracker
        self._buffers = buffers
        self._sessions = sessions
        self._merger = merger

    def settle(self) -> None:
        """Looks at the files whose unsaved text was dropped or restored, and tells their agents."""
        due = self._buffers.whereabouts.unsettled
        for path, event in list(due.items()):
            heir = self._heir(path, event)
            now_at = self._follow_rename(path, event)
            self._merger.merge(now_at, _PATIENCE_SECONDS)
            if any(buffer.draft for buffer in self._buffers.of(now_at)):
                continue  # the text may be about to come back
            with suppress(Refusal), self._tracker.locks.holding([now_at], _PATIENCE_SECONDS):
                if due.get(path) is not event:  # it is settled, or the next call will have the news
                    continue
                with suppress(Refusal, OSError, sqlite3.Error):
                    if (file := self._file_of(event)) and file.path != now_at:
                        continue  # it has moved meanwhile
                    self._settle(now_at, event, path, heir or now_at)
                if due.get(path) is event:
                    del due[path]

    def _heir(self, path: str, event: Unsettled) -> str | None:
        """Where the editor has the text that it dropped, after a rename or Save As."""
        waiting = _SAVING_AS_SECONDS if os.path.lexists(path) else _RENAMING_SECONDS
        on_disk = self._buffers.bases.fingerprint(path)
        texts = [text for text in event.texts if len(text.rope) and text.fingerprint != on_disk]
        while texts:
            for buffer in self._buffers.all():
                is_candidate = buffer.editor is event.editor and buffer.path != path
                if (
                    is_candidate
                    and buffer.was_reported
                    and _continues(buffer, texts[-1], event.time)
                ):
                    return buffer.path
            if time.monotonic() > event.time + waiting:
                break
            time.sleep(0.01)
        return None

    def _file_of(self, event: Unsettled) -> TrackedFile | None:
        return self._tracker.store.by_id(event.file) if event.file else None

    def _follow_rename(self, path: str, event: Unsettled) -> str:
        """Where the file is now."""
        with suppress(sqlite3.Error):
            if file := self._file_of(event) or self._tracker.store.at(path):
                is_there = os.path.lexists(file.path)
                return file.path if is_there else follow_renames(self._tracker, [file])[0].path
        return path

    def _settle(self, path: str, event: Unsettled, old_path: str, new_path: str) -> None:
        """`path` has the file's history. The buffer's text went from `old_path` to `new_path`."""
        tracker, write, dropped = self._tracker, self._journal.write, event.dropped
        file = tracker.store.at(path)
        if not file or not (steps := self._journal.find.buffered_steps(file.id)):
            return
        state = tracker.read(path, file.attributes)
        found, held = version_at(path, state), [step for step in steps if not step.lost]
        # Edits that cancel out leave the disk's text in the buffer, and are dropped all the same.
        file = tracker.observe(file, found, state, held[-1].number if dropped and held else None)
        timeline = tracker.timeline(file)
        there = [step for step in steps if _is_in_force(step, timeline, found.snapshot)]
        lost = [step for step in held if dropped and step not in there and not step.is_undone]
        back = [step for step in there if step.lost]
        if state.unsaved:
            write.set_whereabouts(back, UNSAVED)
            if there:
                self._offer_save_again(path)
        else:
            write.set_whereabouts([s for s in held if s not in lost] + back, SAVED)
        write.set_whereabouts(lost, LOST)
        discarded = _discarded(path)
        away = (
            f"The editor was closed with unsaved edits of yours to {path}. The disk lacks them "
            "until it opens again, when they are merged with what you do meanwhile."
        )
        if new_path != path:
            told = held
            notice = (
                f"The person saved {old_path} as {new_path}. Your unsaved edits went with it, and "
                "are not in the old file."
            )
        elif old_path != path and not lost:
            told, notice = held, f"The person renamed {old_path} to {path}, with your edits in it."
        else:
            told, notice = lost, away if event.away_in else discarded
        for session in {step.session for step in told}:
            if notice is discarded and old_path != path:  # a slow editor may yet restore the text
                self._sessions.notify(session, _renamed(old_path, path))
            self._sessions.notify(session, notice)
        withdraw = self._sessions.withdraw
        for session in {step.session for step in back}:
            # An editor drops a buffer's unsaved state before it renames the file.
            former = (each for each in timeline.paths if each != path)
            if name := next((p for p in former if withdraw(session, _discarded(p))), None):
                self._sessions.notify(session, _renamed(name, path))
            elif not any(withdraw(session, each) for each in (discarded, away)):
                self._sessions.notify(session, f"The editor restored your unsaved edits to {path}.")
        if lost or back:
            self._buffers.announce([path])

    def _offer_save_again(self, path: str) -> None:
        """The offer that the agent was told of ends with its buffer, at a reload or a rename."""
        for buffer in self._buffers.of(path):
            if buffer.mirror.dirty and not buffer.conflict:
                buffer.editor.offer_save(buffer)


def _discarded(path: str) -> str:
    return f"Your unsaved edits to {path} were discarded in the editor."


def _renamed(old_path: str, path: str) -> str:
    return f"{old_path} was renamed to {path}."


def _continues(buffer: Buffer, text: Snapshot, dropped_at: float) -> bool:
    """Whether a buffer has a text that was dropped. A save or a key may have changed it."""
    own = buffer.mirror.snapshot.rope
    if own == text.rope:
        return True
    try:
        made_at = time.monotonic() - (time.time() - file_status(buffer.path).st_ctime)
    except OSError:
        return False
    is_new = all(abs(each - dropped_at) < _RECENT_SECONDS for each in (buffer.opened_at, made_at))
    return is_new and similarity(bytes(own), bytes(text.rope)) >= LEAST_SIMILARITY


def _is_in_force(step: JournalStep, timeline: Timeline, current: Snapshot) -> bool:
    if step.is_undo:
        return bool(timeline.flips_before(step.operation))
    commits = Commits(timeline, current, None)
    return any(
        commits.standing(edit) is not Standing.GONE for edit in timeline.edits_of(step.operation)
    )
