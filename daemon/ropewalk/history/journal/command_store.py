"""The operations of shell commands, which grow while the command runs."""

import sqlite3
import time
from collections.abc import Sequence
from os import fsdecode, fsencode

from msgspec.structs import replace

from ropewalk.history.journal.database import Database
from ropewalk.history.journal.retention import Retention, delete_operations
from ropewalk.history.journal.timeline_rows import Addition
from ropewalk.history.journal.timeline_store import (
    drop_last_transitions,
    insert_transitions,
    set_inodes,
)
from ropewalk.history.journal.values import Author, Entry
from ropewalk.history.journal.writer import insert_steps

_LAST_RUN = """SELECT t.number, path, kind, length(kept) > 1
    FROM transitions t LEFT JOIN steps USING (operation, position) WHERE t.file = ?1 AND t.number >
    (SELECT max(number) FROM transitions WHERE file = ?1 AND operation IS NOT ?2) ORDER BY 1"""


class CommandStore:
    """A command's changes have happened already, so its operation is never pending."""

    def __init__(self, database: Database, retention: Retention) -> None:
        self._database = database
        self._retention = retention

    def paths(self, operation: int) -> list[str]:
        """The paths at which an operation's steps have left a recorded change."""
        query = "SELECT DISTINCT path FROM steps WHERE operation = ? AND file AND kind != 'move'"
        return [fsdecode(path) for (path,) in self._database.read(query, (operation,))]

    def was_edited(self, path: str, since: float) -> bool:
        """Whether an operation that is no command's has changed a path since a time."""
        query = (
            "SELECT 1 FROM steps CROSS JOIN operations ON id = operation WHERE (path = ?1 OR "
            "destination = ?1) AND time >= ?2 AND id NOT IN (SELECT operation FROM commands)"
        )
        return bool(self._database.read(query, (fsencode(path), since)))

    def append(
        self,
        operation: int | None,
        author: Author,
        text: str,
        entries: Sequence[Entry],
        additions: Sequence[Addition] = (),
        inodes: Sequence[tuple[int, int]] = (),
    ) -> int:
        """Adds steps to an operation, which is made if there is none. Gives its id."""

        def insert(connection: sqlite3.Connection) -> int:
            identity = operation or 0
            query = "SELECT max(position) + 1 FROM steps WHERE operation = ?"
            first = connection.execute(query, (identity,)).fetchone()[0] or 0
            if not connection.execute(
                "SELECT 1 FROM operations WHERE id = ?", (identity,)
            ).fetchone():
                query = "INSERT INTO operations VALUES (NULL, ?, 'done', ?, ?, ?, ?, NULL)"
                identity = connection.execute(query, (time.time(), *author)).lastrowid or 0
            _set_text(connection, identity, text)
            insert_steps(connection, identity, enumerate(entries, first), awaiting=True)
            query = "UPDATE steps SET live = 0 WHERE operation = ? AND position >= ? AND NOT parts"
            connection.execute(query, (identity, first))
            shifted = [
                each._replace(source=replace(each.source, position=first + each.source.position))
                for each in additions
            ]
            insert_transitions(connection, shifted, identity)
            set_inodes(connection, inodes)
            return identity

        self._retention.count(additions)
        return self._database.write(insert)

    def open_since(self, operation: int, file: int) -> int | None:
        """The version before an operation's steps, if they end a timeline and may be replaced."""
        rows = self._database.read(_LAST_RUN, (file, operation))
        is_open = rows and not any(kind == "move" or kept for _, _, kind, kept in rows)
        return int(rows[0][0]) - 1 if is_open else None

    def retract(self, operation: int, file: int) -> None:
        """Removes the steps that `open_since` found. The caller holds the file's lock."""

        def delete(connection: sqlite3.Connection) -> None:
            rows = connection.execute(_LAST_RUN, (file, operation)).fetchall()
            query = "DELETE FROM steps WHERE path = ? AND operation = ? AND number = ?"
            connection.executemany(query, [(row[1], operation, row[0]) for row in rows])
            drop_last_transitions(connection, file, operation)

        self._database.write(delete)

    def close(self, operation: int, session: str, text: str) -> bool:
        """Gives an operation its final session and text. False if it is empty, and so dropped."""

        def update(connection: sqlite3.Connection) -> bool:
            query = "SELECT 1 FROM steps WHERE operation = ? LIMIT 1"
            if not connection.execute(query, (operation,)).fetchone():
                delete_operations(connection, "id = ?", operation)
                return False
            query = "UPDATE operations SET session = ? WHERE id = ?"
            connection.execute(query, (session, operation))
            _set_text(connection, operation, text)
            return True

        return self._database.write(update)

    def disown(self, operation: int) -> None:
        """Drops an operation. Its changes then count as merely observed."""
        self._database.write(lambda connection: delete_operations(connection, "id = ?", operation))


def _set_text(connection: sqlite3.Connection, operation: int, text: str) -> None:
    stored = text.encode(errors="surrogatepass")
    connection.execute("INSERT OR REPLACE INTO commands VALUES (?, ?)", (operation, stored))
