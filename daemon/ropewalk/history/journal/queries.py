"""Finding operations and steps. Every list runs from the newest to the oldest."""

from collections.abc import Iterable, Sequence
from os import fsdecode, fsencode

from ropewalk.history.journal.database import Database
from ropewalk.history.journal.values import (
    LOST,
    STEP_COLUMNS,
    UNSAVED,
    Author,
    JournalStep,
    Operation,
    stored_hunks,
)

# With more steps than this under a folder, walking back from the newest finds them sooner.
_FEW_STEPS = 500
_RETRY_WINDOW = 100_000
_UNDER = "(path >= ?1 AND path < ?2 OR destination >= ?1 AND destination < ?2)"
_IN_FORCE = "live AND reverses IS NULL AND state IN ('done', 'uncertain')"


class Queries:
    """Paths are real paths."""

    def __init__(self, database: Database) -> None:
        self._read = database.read

    def operations(self, ids: Iterable[int], *, records: bool = True) -> list[Operation]:
        """The operations that have these ids, in the order given."""
        return [
            Operation(
                identity,
                row[1],
                row[2],
                Author(*row[3:7]),
                stored_hunks(row[7]),
                self._steps("operation = ?", (identity,), records=records),
            )
            for identity in ids
            for row in self._read("SELECT * FROM operations WHERE id = ?", (identity,))
        ]

    def pending(self) -> list[int]:
        """Operations that were begun and not finished."""
        return self._ids("SELECT id FROM operations WHERE state = 'pending' ORDER BY id DESC")

    def of_call(self, call: str) -> Operation | None:
        """The operation that a recent call made."""
        recent = f"id > (SELECT max(id) FROM operations) - {_RETRY_WINDOW}"
        ids = self._ids(f"SELECT id FROM operations WHERE {recent} AND call = ?", (call,))
        return next(iter(self.operations(ids[::-1])), None)

    def latest_of_session(self, session: str, paths: Sequence[str] = ()) -> list[int]:
        """The session's last edit that is in force; with `paths`, its last of one of those."""
        named = ", ".join("?" * len(paths))
        where = f"AND (+path IN ({named}) OR +destination IN ({named}))" if paths else ""
        return self._ids(
            "SELECT id FROM operations CROSS JOIN steps ON id = operation "
            f"WHERE session = ? AND {_IN_FORCE} {where} ORDER BY id DESC LIMIT 1",
            (session, *map(fsencode, [*paths, *paths])),
        )

    def under(
        self, folder: str, *, session: str | None = None, limit: int = -1, in_force: bool = False
    ) -> list[int]:
        """Operations on files under a folder. `in_force` leaves out undos and what they undid."""
        bounds = _bounds(folder)
        some = f"SELECT 1 FROM steps WHERE path >= ? AND path < ? LIMIT {_FEW_STEPS}"
        few = self._ids(f"SELECT count(*) FROM ({some})", bounds)[0] < _FEW_STEPS
        # A unary plus keeps SQLite from using a column's index.
        where, order = (
            (_UNDER, "+operation") if few else (_UNDER.replace("path", "+path"), "operation")
        )
        state = _IN_FORCE if in_force else "state != 'pending'"
        return self._ids(
            "SELECT DISTINCT operation FROM steps CROSS JOIN operations ON id = operation "
            f"WHERE {where} AND {state} AND (?3 IS NULL OR session = ?3) "
            f"ORDER BY {order} DESC LIMIT ?4",
            (*bounds, session, limit),
        )

    def awaiting_paths(self, folder: str, session: str | None = None) -> list[str]:
        """Files under a folder with changes that are neither kept nor undone."""
        rows = self._read(
            "SELECT coalesce(destination, path) AS file FROM steps JOIN operations "
            f"ON id = operation WHERE {_UNDER} AND state = 'done' AND (?3 IS NULL OR session = ?3) "
            "AND (awaiting OR kind = 'move') GROUP BY file ORDER BY max(operation) DESC",
            (*_bounds(folder), session),
        )
        return [fsdecode(row[0]) for row in rows]

    def review_steps(self, path: str, after: int, through: int) -> list[JournalStep]:
        """A file's steps that await review, and all its moves, in a range of operations."""
        where = (
            "(path = ?1 AND operation > ?2 OR destination = ?1 AND operation > ?2) "
            "AND +operation <= ?3 AND state = 'done' "
            f"AND (awaiting OR kind = 'move' AND {_IN_FORCE})"
        )
        return self._steps(where, (fsencode(path), after, through))

    def unsaved_steps(self, path: str) -> list[JournalStep]:
        """Steps that went into a file's buffer and are not known to be on disk."""
        where = f"path = ? AND unsaved = {UNSAVED} AND state != 'pending'"
        return self._steps(where, (fsencode(path),))

    def lost_steps(self, path: str) -> list[JournalStep]:
        """A file's steps that were discarded, unless it has been edited since."""
        last = f"SELECT max(operation) FROM steps WHERE path = ?1 AND unsaved != {LOST} AND live"
        where = f"path = ?1 AND unsaved = {LOST} AND operation > coalesce(({last} AND awaiting), 0)"
        return self._steps(where, (fsencode(path),))

    def _ids(self, query: str, parameters: Sequence[object] = ()) -> list[int]:
        return [row[0] for row in self._read(query, parameters)]

    def _steps(
        self, where: str, parameters: Sequence[object], *, records: bool = True
    ) -> list[JournalStep]:
        query = (
            f"SELECT {STEP_COLUMNS}, {'record' if records else 'NULL'} FROM steps CROSS JOIN "
            f"operations ON id = operation WHERE {where} ORDER BY +operation DESC, position DESC"
        )
        return [JournalStep(row) for row in self._read(query, parameters)]


def _bounds(folder: str) -> tuple[bytes, bytes]:
    prefix = fsencode(folder).rstrip(b"/")
    return prefix + b"/", prefix + b"0"  # the byte after the slash
