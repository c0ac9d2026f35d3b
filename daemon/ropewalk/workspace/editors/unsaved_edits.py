"""What became of agents' edits that went into a buffer and not to the disk."""

from collections.abc import Sequence

from ropewalk.history.journal import Journal, JournalStep
from ropewalk.history.tracing import Tracer
from ropewalk.workspace.sessions import Sessions
from ropewalk_buffers import Change, Snapshot


class UnsavedEdits:
    """Each method tells whether it changed what awaits review."""

    def __init__(self, journal: Journal, sessions: Sessions) -> None:
        self._journal = journal
        self._sessions = sessions

    def settle(self, path: str, steps: Sequence[JournalStep], disk: Snapshot | None) -> bool:
        """The unsaved text is gone, so the steps were discarded, but for those on a new `disk`."""
        there = _found_in(disk, steps) if disk else []
        lost = [s for s in steps if s not in there and not s.is_undone]
        self._journal.write.settle_unsaved(path, lost)
        for session in {step.session for step in lost}:
            self._sessions.notify(session, _discarded(path))
        return bool(lost)

    def restore(self, path: str, text: Snapshot) -> bool:
        """An editor has opened with unsaved text, which may be some that it kept over a restart."""
        if back := _found_in(text, self._journal.find.lost_steps(path)):
            self._journal.write.restore_unsaved(back)
        for session in {step.session for step in back}:
            if not self._sessions.withdraw(session, _discarded(path)):
                self._sessions.notify(session, f"The editor restored your unsaved edits to {path}.")
        return bool(back)


def _discarded(path: str) -> str:
    return f"Your unsaved edits to {path} were discarded in the editor."


def _found_in(text: Snapshot, steps: Sequence[JournalStep]) -> list[JournalStep]:
    """Those of the steps, newest first, whose work is in a text."""
    found = []
    for step in steps:
        change = Tracer(step.record, step.serial, text).reverse_all(step.record.hunks)
        if isinstance(change, Change) and change:
            text = text.apply(change)
            found.append(step)
    return found
