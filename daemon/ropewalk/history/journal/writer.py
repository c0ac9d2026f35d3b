"""Recording operations, and what becomes of them."""

import sqlite3
import time
from collections.abc import Iterable, Sequence
from itertools import groupby
from os import fsencode

from msgspec.msgpack import encode
from msgspec.structs import replace

from ropewalk.edits.plan import HunkId
from ropewalk.history.journal.database import Database
from ropewalk.history.journal.recent_files import RecentFiles
from ropewalk.history.journal.retention import Retention, delete_operations
from ropewalk.history.journal.timeline_rows import Addition, TrackedFile
from ropewalk.history.journal.timeline_store import (
    drop_last_transitions,
    insert_file,
    insert_transitions,
    set_inodes,
)
from ropewalk.history.journal.values import (
    LOST,
    Author,
    Entry,
    JournalStep,
    State,
    stored_hunks,
    stored_parts,
)


def insert_steps(
    connection: sqlite3.Connection,
    operation: int,
    entries: Iterable[tuple[int, Entry]],
    *,
    awaiting: bool,
) -> None:
    """Adds steps to an operation, each at its position."""
    for position, (record, unsaved, file, number, parts) in entries:
        paths = fsencode(record.path), record.destination and fsencode(record.destination)
        what = record.kind, *record.line_counts(), file, number, unsaved, parts
        stored = encode(replace(record, hunks=[]))  # the timeline has the text
        connection.execute(
            "INSERT INTO steps VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?, NULL, NULL, ?)",
            (operation, position, *paths, *what, awaiting, record.kind != "unrecorded", stored),
        )


class Writer:
    """An operation is written as pending before any file changes, and finished after the last."""

    def __init__(self, database: Database, retention: Retention, recent: RecentFiles) -> None:
        self._database = database
        self._retention = retention
        self._recent = recent
        # Rises whenever parts are kept, undone or brought back.
        self.generation = 0

    def begin(
        self,
        author: Author,
        entries: Sequence[Entry],
        additions: Sequence[Addition],
        reverses: list[HunkId],
    ) -> int:
        """Records the intent, and gives the operation's id."""

        def insert(connection: sqlite3.Connection) -> int:
            query = "INSERT INTO operations VALUES (NULL, ?, 'pending', ?, ?, ?, ?, ?)"
            row = time.time(), *author, encode(reverses) if reverses else None
            operation = connection.execute(query, row).lastrowid or 0
            insert_steps(connection, operation, enumerate(entries), awaiting=not reverses)
            insert_transitions(connection, additions, operation)
            return operation

        self._retention.count(additions)
        # One rename is whole by itself. Anything more leans on this record after a power cut.
        one_rename = len(entries) == 1 and entries[0].record.kind != "delete"
        with self._database.lock:
            operation = self._database.write(insert, durable=not one_rename, announced=False)
            self._recent.append(additions)
        return operation

    def finish(
        self,
        operation: int,
        state: State,
        reverses: Sequence[HunkId] = (),
        inodes: Sequence[tuple[int, int]] = (),
        *,
        durable: bool = False,
    ) -> None:
        """Records the outcome, and for each of some files the inode that it has now."""

        def update(connection: sqlite3.Connection) -> None:
            connection.execute("UPDATE operations SET state = ? WHERE id = ?", (state, operation))
            set_inodes(connection, inodes)
            self._mark_undone(connection, reverses)

        with self._database.lock:
            self._database.write(update, durable=durable, announced=False)
            self._recent.set_inodes(inodes)

    def forget(self, operation: int, files: Iterable[int]) -> None:
        """Drops an operation that left no trace in its files."""

        def delete(connection: sqlite3.Connection) -> None:
            for file in files:
                drop_last_transitions(connection, file, operation)
            delete_operations(connection, "id = ?", operation)

        self._database.write(delete)

    def begin_timeline(self, root: str, first: Addition, inode: int) -> TrackedFile:
        """Records the first version of a file at a path that has had no other."""

        def insert(connection: sqlite3.Connection) -> int:
            file = insert_file(connection, root, inode)
            insert_transitions(connection, [first._replace(file=file)])
            return file

        self._retention.count([first])
        with self._database.lock:
            identity = self._database.write(insert, announced=False)
            file = first._replace(file=identity).result(root, inode)
            if file.attributes.exists:
                self._recent.keep(file)
        return file

    def observed(self, additions: Sequence[Addition], redone: Iterable[HunkId]) -> None:
        """Records versions that were found, and the undone parts that they have brought back."""

        def insert(connection: sqlite3.Connection) -> None:
            insert_transitions(connection, additions)
            self._mark(connection, redone, "undone", add=False)

        self._retention.count(additions)
        self._database.write(insert)

    def adopt(self, root: str, additions: Sequence[Addition], steps: Sequence[JournalStep]) -> None:
        """Records the timeline that was rebuilt for a file's steps of format 1, if any could be."""

        def insert(connection: sqlite3.Connection) -> None:
            file = insert_file(connection, root) if additions else 0
            insert_transitions(connection, [each._replace(file=file) for each in additions])
            numbers = {(a.source.operation, a.source.position): a.number for a in additions}
            for step in steps:
                number = numbers.get((step.operation, step.position), 0)
                connection.execute(
                    "UPDATE steps SET file = ?, number = ? WHERE operation = ? AND position = ?",
                    (number and file, number, step.operation, step.position),
                )

        self._database.write(insert)

    def keep(self, hunks: Iterable[HunkId]) -> None:
        """Marks parts as reviewed."""
        self._database.write(lambda connection: self._mark(connection, hunks, "kept", add=True))

    def set_whereabouts(self, steps: Sequence[JournalStep], unsaved: int) -> None:
        """Records that steps which went into a buffer are SAVED, still UNSAVED, or LOST."""

        def update(connection: sqlite3.Connection) -> None:
            for step in steps:
                connection.execute(
                    "UPDATE steps SET unsaved = ? WHERE operation = ? AND position = ?",
                    (unsaved, step.operation, step.position),
                )
                if step.lost != (unsaved == LOST):
                    self._mark(connection, step.hunk_ids(), "undone", add=not step.lost)
                    connection.execute(
                        "UPDATE operations SET state = CASE WHEN EXISTS (SELECT 1 FROM steps WHERE "
                        "operation = ?1 AND live) THEN 'done' ELSE 'discarded' END WHERE id = ?1",
                        (step.operation,),
                    )

        self._database.write(update)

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
        for key, group in groupby(sorted(hunks), key=lambda hunk: hunk[:2]):
            self.generation += 1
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
