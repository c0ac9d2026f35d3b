"""Whether agents' edits to a buffer reached the disk, when its unsaved work ends."""

import sqlite3
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from ropewalk.history.journal import Journal
from ropewalk.history.journal.values import SAVED
from ropewalk.workspace.editors.editor import Buffer, Editor
from ropewalk_buffers import Snapshot


class Unsettled(NamedTuple):
    """A note for history: a file's unsaved text was `dropped`, or else came with a new buffer."""

    dropped: bool
    # The editor that has left with that text, and will bring it back.
    away_in: str | None = None
    # If that editor is still there: when it dropped the text, and the buffer's last texts.
    editor: Editor | None = None
    time: float = 0.0
    texts: Sequence[Snapshot] = ()
    # The id of the file's timeline, which may follow a rename before this is looked at.
    file: int | None = None


def dropped_by(buffer: Buffer) -> Unsettled:
    """An editor that discards a text may put the file's own in its place first."""
    return Unsettled(True, None, buffer.editor, time.monotonic(), list(buffer.trail.recent)[-2:])


class Whereabouts:
    """Records a plain save at once. All else needs the file's lock, and is left to history."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        # By path, what history has yet to look at; see `tracking/unsaved_edits.py`.
        self.unsettled: dict[str, Unsettled] = {}

    def work_ended(self, path: str, end: Unsettled | None, buffers: Sequence[Buffer]) -> None:
        """Some unsaved work in a file was saved, or met another `end`. It still has `buffers`."""
        # The edits may be in other unsaved work, and so neither in this save nor gone.
        if any(b.mirror.dirty if end else b.hold or b.draft for b in buffers):
            return
        with suppress(sqlite3.Error):
            file = self._journal.timelines.at(path)
            steps = self._journal.find.buffered_steps(file.id) if file else []
            if not file or not (held := [step for step in steps if not step.lost]):
                return
            if end or path in self.unsettled:
                event = end or Unsettled(dropped=False)
                self.leave_to_history(path, event._replace(file=file.id))
            else:
                self._journal.write.set_whereabouts(held, SAVED)

    def leave_to_history(self, path: str, event: Unsettled) -> None:
        """Notes an event, but keeps an earlier one unless this one dropped text."""
        earlier = self.unsettled.get(path)
        # A copy, by which the thread that settles it tells that there is news.
        self.unsettled[path] = earlier._replace() if earlier and not event.dropped else event
