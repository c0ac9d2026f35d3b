"""The journal's SQLite file: its format, its transactions, and what happens if it is damaged."""

import logging
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from ropewalk.history.journal.schema import FORMAT_VERSION, upgrade_script

_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
# The write-ahead log is folded in when the daemon is idle, and by a call only past this length.
_MOST_LOG_PAGES = 4000
_LEAST_FOLDED_BYTES = 1 << 20

_log = logging.getLogger(__name__)


class NewerJournalError(RuntimeError):
    """The journal is of a format that this version cannot read."""


class Database:
    """One connection for all threads. `set_aside` names the last damaged file, if there was one."""

    def __init__(self, path: str) -> None:
        self.set_aside: str | None = None
        # Called when that happens, since ids are then used again.
        self.on_set_aside: list[Callable[[], None]] = []
        # Called before each transaction that may change timelines, and when the file is set aside.
        self.on_change: Callable[[], None] = lambda: None
        # Whoever keeps a copy of some rows takes this around a query and the copy's update.
        self.lock = threading.RLock()
        self._path = path
        self._connection: sqlite3.Connection | None = None
        self.read("SELECT count(*) FROM holds")

    def read(self, query: str, parameters: Sequence[object] = ()) -> list[Any]:
        """The rows of a query."""
        return self._run(lambda connection: connection.execute(query, parameters).fetchall())

    def write[Result](
        self,
        work: Callable[[sqlite3.Connection], Result],
        *,
        durable: bool = False,
        announced: bool = True,
    ) -> Result:
        """Runs one transaction. It survives a crash, and if `durable` a power cut too.

        Unless it is `announced` to `on_change`, the caller must keep any copy of its rows right.
        """

        def transact(connection: sqlite3.Connection) -> Result:
            if announced:
                self.on_change()
            if durable:
                connection.execute("PRAGMA synchronous = FULL")
            try:
                with connection:
                    return work(connection)
            finally:
                if durable:
                    connection.execute("PRAGMA synchronous = NORMAL")

        return self._run(transact)

    def sync(self) -> None:
        """Makes every transaction so far survive a power cut."""
        self.read("PRAGMA wal_checkpoint")

    def fold_long_log(self) -> None:
        """Moves the write-ahead log into the file if it has grown, which waits for the disk."""
        with suppress(OSError, sqlite3.Error):
            if os.path.getsize(f"{self._path}-wal") > _LEAST_FOLDED_BYTES:
                self.read("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        """Folds the write-ahead log into the file."""
        with self.lock:
            if self._connection:
                self._connection.close()

    def _run[Result](self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        with self.lock:
            try:
                return work(self._connection or self._open())
            except sqlite3.DatabaseError as error:
                if getattr(error, "sqlite_errorcode", 0) & 0xFF not in _DAMAGE:
                    raise
            self._move_aside()
            return work(self._open())

    def _open(self) -> sqlite3.Connection:
        if not os.path.exists(self._path):
            os.close(os.open(self._path, os.O_CREAT, 0o600))
        connection = self._connection = sqlite3.connect(self._path, check_same_thread=False)
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT_VERSION:
            raise NewerJournalError(
                f"{self._path} was written by a newer Ropewalk. Upgrade this one."
            )
        if not version:
            connection.executescript("PRAGMA page_size = 2048; PRAGMA auto_vacuum = INCREMENTAL")
        connection.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA locking_mode = EXCLUSIVE; "
            "PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 1000000; "
            f"PRAGMA wal_autocheckpoint = {_MOST_LOG_PAGES}; "
            "PRAGMA fullfsync = ON"  # on macOS, fsync lets the drive write in any order
        )
        if version < FORMAT_VERSION:
            connection.executescript(upgrade_script(version))
        return connection

    def _move_aside(self) -> None:
        with suppress(sqlite3.Error):
            self.close()
        self.set_aside = f"{self._path}.damaged-{time.strftime('%Y%m%d-%H%M%S')}"
        for suffix in ("", "-wal", "-shm"):
            with suppress(FileNotFoundError):
                os.rename(self._path + suffix, self.set_aside + suffix)
        for callback in (self.on_change, *self.on_set_aside):
            callback()
        _log.error("The journal was damaged and is now at %s", self.set_aside)
