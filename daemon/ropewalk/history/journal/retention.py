"""Keeping each project's history within its age and its size."""

import sqlite3
import time
from collections import Counter
from collections.abc import Sequence
from os import fsdecode, fsencode

from ropewalk.history.journal.database import Database
from ropewalk.history.journal.timeline_rows import Addition
from ropewalk.history.journal.timeline_store import TimelineStore, insert_transitions
from ropewalk.history.observing.compaction import compacted

MOST_SECONDS = 30 * 24 * 3600
# For each project, so that no project's changes push out another's.
MOST_BYTES = 512 << 20
MOST_CHANGE_BYTES = 128 << 20
_SIZE = "length(change) + coalesce(length(copy), 0) + 600"
_OF_PROJECT = "files CROSS JOIN transitions t ON t.file = files.id WHERE root = ?1"


class Retention:
    """Drops operations first, and then the starts of the timelines that only they needed."""

    def __init__(self, database: Database, timelines: TimelineStore) -> None:
        self._database = database
        self._timelines = timelines
        self._written = 0

    @property
    def is_due(self) -> bool:
        """Whether enough has been written that some project may have passed its size."""
        return self._written > MOST_BYTES // 16

    def count(self, additions: Sequence[Addition]) -> None:
        """Takes note of what is being written."""
        self._written += sum(addition.size for addition in additions)

    def drop_operations(self) -> None:
        """Drops those that are too old, and the oldest of each project that is past its size."""

        def delete(connection: sqlite3.Connection) -> None:
            horizon = time.time() - MOST_SECONDS
            delete_operations(connection, "time < ?1 AND state != 'pending'", horizon)
            connection.execute("DELETE FROM sessions WHERE time < ?", (horizon,))
            connection.execute("DELETE FROM drafts WHERE time < ?", (horizon,))
            connection.execute(
                "DELETE FROM encodings WHERE session NOT IN (SELECT id FROM sessions)"
            )
            for (root,) in connection.execute("SELECT DISTINCT root FROM files").fetchall():
                if last := _last_operation_to_drop(connection, fsdecode(root)):
                    doomed = f"SELECT operation FROM {_OF_PROJECT} AND operation <= ?2"
                    where = f"id IN ({doomed}) AND state != 'pending'"
                    delete_operations(connection, where, root, last)

        self._written = 0
        self._database.write(delete)

    def files_to_shorten(self) -> list[int]:
        """The files that begin with versions which no remaining operation needs."""
        rows = self._database.read(
            "SELECT file FROM transitions LEFT JOIN operations o ON o.id = operation GROUP BY file "
            "HAVING coalesce(min(CASE WHEN o.id THEN number END) - min(number) > 1, 1)"
        )
        return [file for (file,) in rows]

    def shorten(self, file: int) -> None:
        """Cuts a timeline down to what operations need. The caller holds the file's lock."""
        ((first,),) = self._database.read(
            "SELECT min(number) FROM transitions JOIN operations o ON o.id = operation "
            "WHERE file = ?",
            (file,),
        )
        rest = compacted(self._timelines.transitions(file), max(first - 1, 1)) if first else ()
        additions = [Addition.of(file, *each) for each in rest]

        def replace(connection: sqlite3.Connection) -> None:
            connection.execute("DELETE FROM transitions WHERE file = ?", (file,))
            insert_transitions(connection, additions)
            if not additions:
                connection.execute("DELETE FROM files WHERE id = ?", (file,))

        self._database.write(replace)

    def release_space(self) -> None:
        """Gives the pages that are free back to the disk."""
        self._database.write(
            lambda connection: connection.executescript(
                "PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)"
            )
        )


def delete_operations(connection: sqlite3.Connection, where: str, *parameters: object) -> None:
    """Deletes operations with their steps. Their transitions then count as merely observed."""
    doomed = f"SELECT id FROM operations WHERE {where}"
    connection.execute(f"DELETE FROM steps WHERE operation IN ({doomed})", parameters)
    connection.execute(f"DELETE FROM operations WHERE {where}", parameters)


def _last_operation_to_drop(connection: sqlite3.Connection, root: str) -> int | None:
    """The newest operation that must go for a project to be well below its size, if any must."""
    query = f"SELECT file, operation, {_SIZE} FROM {_OF_PROJECT} ORDER BY file, number DESC"
    sizes, last_file, needed_by = Counter[int](), None, 0
    for file, operation, size in connection.execute(query, (fsencode(root),)):
        # An observed version counts for the operation that follows it, or else for the last one.
        needed_by = operation or (needed_by if file == last_file else 0)
        sizes[needed_by] += size
        if operation and 0 in sizes:
            sizes[operation] += sizes.pop(0)
        last_file = file
    excess = sizes.total() - (MOST_BYTES - MOST_BYTES // 8)
    for operation in sorted(sizes) if excess > 0 else ():
        if (excess := excess - sizes[operation]) <= 0:
            return operation
    return None
