"""Recording operations, and what becomes of them."""

import sqlite3
import time
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from os import fsencode

from msgspec.msgpack import encode

from ropewalk.edits.plan import HunkId
from ropewalk.history.journal.database import Database
from ropewalk.history.journal.retention import Retention, delete_operations
from ropewalk.history.journal.values import (
    LOST,
    SAVED,
    UNSAVED,
    Author,
    Entry,
    JournalStep,
    State,
    stored_hunks,
    stored_parts,
)


class Writer:
    """An operation is written as pending before any file changes, and finished after the last."""

    def __init__(self, database: Database, retention: Retention) -> None:
        self._database = database
        self._retention = retention
        # Rises whenever something other than a new edit changes what awaits review.
        self.generation = 0

    def begin(self, author: Author, entries: Sequence[Entry], reverses: list[HunkId]) -> int:
        """Records the intent, and gives the operation's id."""
        records = [encode(entry.record) for entry in entries]

        def insert(connection: sqlite3.Connection) -> int:
            operation = connection.execute(
                "INSERT INTO operations VALUES (NULL, ?, 'pending', ?, ?, ?, ?, ?)",
                (time.time(), *author, encode(reverses) if reverses else None),
            ).lastrowid
            for position, (record, serial, unsaved) in enumerate(entries):
                paths = fsencode(record.path), record.destination and fsencode(record.destination)
                what = record.kind, *record.line_counts(), serial, unsaved, len(record.parts)
                connection.execute(
                    "INSERT INTO steps VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 1, NULL, NULL, ?)",
                    (operation, position, *paths, *what, not reverses, records[position]),
                )
            return operation or 0

        self._retention.make_room(records)
        # One rename is whole by itself. Anything more leans on this record after a power cut.
        one_rename = len(entries) == 1 and entries[0].record.kind != "delete"
        return self._database.write(insert, durable=not one_rename)

    def finish(
        self,
        operation: int,
        state: State,
        reverses: Sequence[HunkId] = (),
        serials: Mapping[int, int] | None = None,
        *,
        durable: bool = False,
    ) -> None:
        """Records the outcome. `serials` are those of the buffers' own snapshots, by position."""

        def update(connection: sqlite3.Connection) -> None:
            connection.execute("UPDATE operations SET state = ? WHERE id = ?", (state, operation))
            for position, serial in (serials or {}).items():
                connection.execute(
                    "UPDATE steps SET serial = ? WHERE operation = ? AND position = ?",
                    (serial, operation, position),
                )
            self._mark_undone(connection, reverses)

        self._database.write(update, durable=durable)

    def forget(self, operation: int) -> None:
        """Drops an operation that left no trace."""
        self._database.write(lambda connection: delete_operations(connection, "id = ?", operation))

    def keep(self, hunks: Iterable[HunkId]) -> None:
        """Marks parts as reviewed."""
        self._database.write(lambda connection: self._mark(connection, hunks, "kept", add=True))

    def settle_unsaved(self, path: str, lost: Sequence[JournalStep]) -> None:
        """Records that a file's unsaved steps are on disk now, but for those that were `lost`."""

        def update(connection: sqlite3.Connection) -> None:
            self._mark_lost(connection, lost, lost=True)
            query = f"UPDATE steps SET unsaved = {SAVED} WHERE path = ? AND unsaved = {UNSAVED}"
            connection.execute(query, (fsencode(path),))

        self._database.write(update)

    def restore_unsaved(self, steps: Sequence[JournalStep]) -> None:
        """Records that lost steps are in a buffer again."""
        self._database.write(lambda connection: self._mark_lost(connection, steps, lost=False))

    def _mark_lost(
        self, connection: sqlite3.Connection, steps: Sequence[JournalStep], *, lost: bool
    ) -> None:
        for step in steps:
            self._mark(connection, step.hunk_ids(), "undone", add=lost)
            if step.is_undo:  # what it took back in the buffer is still on the disk
                self._mark(connection, _saved_reversals(connection, step), "undone", add=not lost)
            connection.execute(
                "UPDATE steps SET unsaved = ? WHERE operation = ? AND position = ?",
                (LOST if lost else UNSAVED, step.operation, step.position),
            )
            connection.execute(
                "UPDATE operations SET state = CASE WHEN EXISTS (SELECT 1 FROM steps WHERE "
                "operation = ?1 AND live) THEN 'done' ELSE 'discarded' END WHERE id = ?1",
                (step.operation,),
            )

    def _mark_undone(self, connection: sqlite3.Connection, hunks: Sequence[HunkId]) -> None:
        """Taking back an undo puts back in force what it took back, and so on down the chain."""
        undone, query = True, "SELECT reverses FROM operations WHERE id = ?"
        while hunks:
            self._mark(connection, hunks, "undone", add=undone)
            rows = [row for key in {h[:1] for h in hunks} for row in connection.execute(query, key)]
            hunks, undone = [hunk for row in rows for hunk in stored_hunks(row[0])], not undone

    def _mark(
        self, connection: sqlite3.Connection, hunks: Iterable[HunkId], column: str, *, add: bool
    ) -> None:
        self.generation += 1
        for key, group in groupby(sorted(hunks), key=lambda hunk: hunk[:2]):
            parts = {hunk[2] for hunk in group}
            for count, kept, undone, is_undo in connection.execute(
                "SELECT parts, kept, undone, reverses IS NOT NULL FROM steps JOIN operations "
                "ON id = operation WHERE operation = ? AND position = ?",
                key,
            ).fetchall():
                sets = {"kept": stored_parts(kept), "undone": stored_parts(undone)}
                sets[column] = sets[column] | parts if add else sets[column] - parts
                awaiting = not is_undo and len(sets["kept"] | sets["undone"]) < count
                connection.execute(
                    "UPDATE steps SET awaiting = ?, live = ?, kept = ?, undone = ? "
                    "WHERE operation = ? AND position = ?",
                    (awaiting, len(sets["undone"]) < count, *map(encode, sets.values()), *key),
                )


def _saved_reversals(connection: sqlite3.Connection, undo: JournalStep) -> list[HunkId]:
    query = f"SELECT operation, position FROM steps WHERE path = ? AND unsaved = {SAVED}"
    saved = set(connection.execute(query, (fsencode(undo.path),)))
    row = connection.execute("SELECT reverses FROM operations WHERE id = ?", (undo.operation,))
    return [hunk for hunk in stored_hunks(row.fetchone()[0]) if hunk[:2] in saved]
