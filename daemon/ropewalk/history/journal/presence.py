"""Which sessions and which unsaved buffers there were, for the next daemon to know."""

import sqlite3
import time
from contextlib import suppress
from os import fsdecode, fsencode

from ropewalk.history.journal.database import Database
from ropewalk.history.journal.values import Hold


class Presence:
    """A write that fails is passed over, as a full disk must not stop reading or typing."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def holds(self) -> list[Hold]:
        """The unsaved work that editors had when the daemon last ran."""
        rows = self._database.read("SELECT * FROM holds")
        return [Hold(fsdecode(row[0]), *row[1:]) for row in rows]

    def hold(self, hold: Hold) -> None:
        """Records unsaved work."""
        self._write("REPLACE INTO holds VALUES (?, ?, ?, ?)", fsencode(hold.path), *hold[1:])

    def release(self, hold: Hold) -> None:
        """Records that the work is saved or gone."""
        self._write("DELETE FROM holds WHERE path = ? AND pid = ?", fsencode(hold.path), hold.pid)

    def drafts(self, path: str, editor: str) -> dict[int, bytes]:
        """What was kept of the file's unsaved buffers in such editors, by process, newest first."""
        query = "SELECT pid, record FROM drafts WHERE path = ? AND editor = ? ORDER BY time DESC"
        return dict(self._database.read(query, (fsencode(path), editor)))

    def drafted_paths(self, editor: str) -> list[str]:
        """The files of which such editors have drafts."""
        query = "SELECT DISTINCT path FROM drafts WHERE editor = ?"
        return [fsdecode(path) for (path,) in self._database.read(query, (editor,))]

    def keep_draft(self, path: str, pid: int, editor: str, record: bytes) -> None:
        """Keeps a record of an unsaved buffer, for when it comes back."""
        query = "REPLACE INTO drafts VALUES (?, ?, ?, ?, ?)"
        self._write(query, fsencode(path), pid, editor, time.time(), record)

    def drop_draft(self, path: str, pid: int) -> None:
        """Forgets the record of an unsaved buffer."""
        self._write("DELETE FROM drafts WHERE path = ? AND pid = ?", fsencode(path), pid)

    def meet_session(self, session: str) -> bool:
        """Records a session, and tells whether it was met before."""
        met = bool(self._database.read("SELECT 1 FROM sessions WHERE id = ?", (session,)))
        self._write("REPLACE INTO sessions VALUES (?, ?)", session, time.time())
        return met

    def encodings(self, session: str) -> dict[str, str]:
        """The encodings that a session has named, by path."""
        query = "SELECT path, encoding FROM encodings WHERE session = ? AND encoding NOT NULL"
        return {fsdecode(path): name for path, name in self._database.read(query, (session,))}

    def keep_encoding(self, session: str, path: str, encoding: str | None) -> None:
        """Records the encoding in which a session reads a file."""
        self._write("REPLACE INTO encodings VALUES (?, ?, ?)", session, fsencode(path), encoding)

    def _write(self, query: str, *parameters: object) -> None:
        with suppress(sqlite3.OperationalError):
            self._database.write(
                lambda connection: connection.execute(query, parameters), announced=False
            )
