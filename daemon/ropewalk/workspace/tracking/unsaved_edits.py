"""What became of agents' edits that went into a buffer and not to the disk."""

import os
import sqlite3
from contextlib import suppress

from ropewalk.edits.refusal import Refusal
from ropewalk.history.journal import Journal, JournalStep
from ropewalk.history.journal.values import LOST, SAVED, UNSAVED
from ropewalk.history.timeline.commits import Commits, Standing
from ropewalk.history.timeline.timeline import Timeline
from ropewalk.workspace.editors.open_buffers import OpenBuffers
from ropewalk.workspace.sessions import Sessions
from ropewalk.workspace.tracking.renames import follow_renames
from ropewalk.workspace.tracking.tracker import Tracker, version_at
from ropewalk_buffers import Snapshot

# A call waits this long for a file that it has nothing to do with. After that, a later call will.
_PATIENCE_SECONDS = 0.25


class UnsavedEdits:
    """An editor's thread must not wait for a file's lock, so it leaves this work to others."""

    def __init__(
        self, journal: Journal, tracker: Tracker, buffers: OpenBuffers, sessions: Sessions
    ) -> None:
        self._journal = journal
        self._tracker = tracker
        self._buffers = buffers
        self._sessions = sessions

    def settle(self) -> None:
        """Looks at the files whose unsaved text was dropped or restored, and tells their agents."""
        due = self._buffers.unsettled
        for path in list(due):
            self._follow_rename(path)
        for path in list(due):
            with suppress(Refusal), self._tracker.locks.holding([path], patience=_PATIENCE_SECONDS):
                if not (event := due.get(path)):
                    continue
                with suppress(Refusal, OSError, sqlite3.Error):
                    self._settle(path, dropped=event.dropped)
                if due.get(path) is event:
                    del due[path]

    def _follow_rename(self, path: str) -> None:
        """An editor renames a file by closing its buffer, and opening one with the same text."""
        due = self._buffers.unsettled
        with suppress(sqlite3.Error):
            if not os.path.lexists(path) and (file := self._tracker.store.at(path)):
                (moved,) = follow_renames(self._tracker, [file])
                if moved.path != path and (event := due.pop(path, None)):
                    due[moved.path] = event

    def _settle(self, path: str, *, dropped: bool) -> None:
        tracker, write = self._tracker, self._journal.write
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
        else:
            write.set_whereabouts([s for s in held if s not in lost] + back, SAVED)
        write.set_whereabouts(lost, LOST)
        discarded = f"Your unsaved edits to {path} were discarded in the editor."
        for session in {step.session for step in lost}:
            self._sessions.notify(session, discarded)
        for session in {step.session for step in back}:
            if not self._sessions.withdraw(session, discarded):
                self._sessions.notify(session, f"The editor restored your unsaved edits to {path}.")
        if lost or back:
            self._buffers.announce([path])


def _is_in_force(step: JournalStep, timeline: Timeline, current: Snapshot) -> bool:
    if step.is_undo:
        return bool(timeline.flips_before(step.operation))
    commits = Commits(timeline, current, None)
    return any(
        commits.standing(edit) is not Standing.GONE for edit in timeline.edits_of(step.operation)
    )
