"""Keeping the journal within its age and its size."""

import sqlite3
import time
from collections.abc import Sequence

from ropewalk.history.journal.database import Database

MOST_SECONDS = 30 * 24 * 3600
MOST_BYTES = 512 << 20
_ROW_BYTES = 600


class Retention:
    """Prunes well below the size limit, so that it need not look on every write."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._written = 0

    def make_room(self, records: Sequence[bytes]) -> None:
        """Prunes if these records could take the journal past its size."""
        size = sum(map(len, records)) + _ROW_BYTES * len(records)
        self._written += size
        if self._written > MOST_BYTES // 16:
            self.prune(room=size)

    def prune(self, room: int = 0) -> None:
        """Drops what is too old, then the oldest of the rest until `room` more bytes would fit."""

        def delete(connection: sqlite3.Connection) -> None:
            horizon = time.time() - MOST_SECONDS
            delete_operations(connection, "time < ? AND state != 'pending'", horizon)
            connection.execute("DELETE FROM sessions WHERE time < ?", (horizon,))
            connection.execute(
                "DELETE FROM encodings WHERE session NOT IN (SELECT id FROM sessions)"
            )
            oldest_share = (
                "id IN (SELECT id FROM operations WHERE state != 'pending' ORDER BY id "
                "LIMIT (SELECT 1 + count(*) / ? FROM operations))"
            )
            while _used_bytes(connection) + room > MOST_BYTES - MOST_BYTES // 8:
                if not delete_operations(connection, oldest_share, 20):
                    break

        self._written = 0
        self._database.write(delete)
        self._database.write(
            lambda connection: connection.executescript("PRAGMA incremental_vacuum")
        )


def delete_operations(connection: sqlite3.Connection, where: str, parameter: object) -> int:
    """Deletes operations with their steps, and tells how many."""
    doomed = f"SELECT id FROM operations WHERE {where}"
    connection.execute(f"DELETE FROM steps WHERE operation IN ({doomed})", (parameter,))
    return connection.execute(f"DELETE FROM operations WHERE {where}", (parameter,)).rowcount


def _used_bytes(connection: sqlite3.Connection) -> int:
    query = (
        "SELECT (page_count - freelist_count) * page_size "
        "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
    )
    return int(connection.execute(query).fetchone()[0])
