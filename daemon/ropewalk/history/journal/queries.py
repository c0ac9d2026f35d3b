"""Finding operations and steps. Every list runs from the newest to the oldest."""

from collections.abc import Iterable, Sequence
from os import fsencode
from typing import Any

from ropewalk.history.journal.database import Database
from ropewalk.history.journal.values import (
    STEP_COLUMNS,
    Author,
    JournalStep,
    Operation,
    folder_bounds,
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

    def commands(self, operations: Iterable[int]) -> dict[int, str]:
        """The shell command of each of these operations that has one."""
        ids = ", ".join(map(str, operations))
        rows = self._read(f"SELECT * FROM commands WHERE operation IN ({ids})")
        return {operation: text.decode(errors="surrogatepass") for operation, text in rows if text}

    def pending(self) -> list[int]:
        """Operations that were begun and not finished."""
        return self._ids("SELECT id FROM operations WHERE state = 'pending' ORDER BY id DESC")

    def of_call(self, call: str) -> Operation | None:
        """The operation that a recent call made."""
        recent = f"id > (SELECT max(id) FROM operations) - {_RETRY_WINDOW}"
        ids = self._ids(f"SELECT id FROM operations WHERE {recent} AND call = ?", (call,))
        return next(iter(self.operations(ids[::-1])), None)

    def in_force_of_session(
        self, session: str, before: int, paths: Sequence[str] = (), files: Sequence[int] = ()
    ) -> int | None:
        """The session's last operation before an id that was not undone.

        With `paths`, it is the last that names one of them or is in the timeline of one of `files`.
        """
        named, ids = ", ".join("?" * len(paths)), ", ".join(map(str, files))
        where = f"AND (+path IN ({named}) OR +destination IN ({named}) OR +file IN ({ids}))"
        found = self._ids(
            "SELECT id FROM operations CROSS JOIN steps ON id = operation WHERE session = ? AND "
            f"id < ? AND {_IN_FORCE} {where if paths else ''} ORDER BY id DESC LIMIT 1",
            (session, before, *map(fsencode, [*paths, *paths])),
        )
        return found[0] if found else None

    def under(
        self, folder: str, *, session: str | None = None, limit: int = -1, in_force: bool = False
    ) -> list[int]:
        """Operations on files under a folder. `in_force` leaves out undos and what they undid."""
        bounds, under = folder_bounds(folder), self._steps_under(folder)
        some = f"SELECT 1 FROM steps WHERE {under} LIMIT {_FEW_STEPS}"
        if not (count := self._ids(f"SELECT count(*) FROM ({some})", bounds)[0]):
            return []
        few = count < _FEW_STEPS
        # A unary plus keeps SQLite from using a column's index.
        where, order = (
            (under, "+operation") if few else (under.replace("path", "+path"), "operation")
        )
        state = _IN_FORCE if in_force else "state != 'pending'"
        return self._ids(
            "SELECT DISTINCT operation FROM steps CROSS JOIN operations ON id = operation "
            f"WHERE {where} AND {state} AND (?3 IS NULL OR session = ?3) "
            f"ORDER BY {order} DESC LIMIT ?4",
            (*bounds, session, limit),
        )

    def runs(self, folder: str, session: str | None, limit: int) -> list[Any]:
        """Each session's id, agent, first and last time, and totals of what it did under a folder.

        The totals are operations, files, lines added, lines removed, and operations undone.
        """
        return self._read(
            "SELECT session, max(agent), min(time), max(time), count(DISTINCT id), "
            "count(DISTINCT coalesce(nullif(file, 0), path)), sum(added), sum(removed), "
            "count(DISTINCT id) - count(DISTINCT CASE WHEN live THEN id END) "
            f"FROM steps CROSS JOIN operations ON id = operation WHERE {self._steps_under(folder)} "
            "AND reverses IS NULL AND state != 'pending' AND (?3 IS NULL OR session = ?3) "
            "GROUP BY session ORDER BY max(id) DESC LIMIT ?4",
            (*folder_bounds(folder), session, limit),
        )

    def file_steps(self, file: int) -> list[JournalStep]:
        """The steps that created or moved a file."""
        of_file = "SELECT operation, position FROM transitions WHERE file = ?"
        return self._steps(f"(operation, position) IN ({of_file}) AND kind != 'rewrite'", (file,))

    def buffered_steps(self, file: int) -> list[JournalStep]:
        """A file's steps that went into a buffer and are not known to be on disk."""
        return self._steps("file = ? AND unsaved AND state != 'pending'", (file,), records=False)

    def steps_to_adopt(self) -> list[JournalStep]:
        """The steps of format 1 that have not been given a timeline yet."""
        return self._steps("file IS NULL", ())

    def _steps_under(self, folder: str) -> str:
        """The condition for steps under a folder, or on files that have been moved into it."""
        bounds = folder_bounds(folder)
        # Renames are followed within a project, so only a folder inside one can gain files.
        arrived = self._ids(
            "SELECT id FROM files WHERE path >= ?1 AND path < ?2 AND length(root) + 1 < length(?1) "
            "AND (SELECT steps.path < ?1 OR steps.path >= ?2 FROM transitions t CROSS JOIN steps "
            "USING (operation, position) WHERE t.file = files.id ORDER BY t.number LIMIT 1)",
            bounds,
        )
        return f"({_UNDER} OR file IN ({', '.join(map(str, arrived))}))" if arrived else _UNDER

    def _ids(self, query: str, parameters: Sequence[object] = ()) -> list[int]:
        return [row[0] for row in self._read(query, parameters)]

    def _steps(
        self, where: str, parameters: Sequence[object], *, records: bool = True
    ) -> list[JournalStep]:
        # That of an unrecorded step holds only its reason, which the log shows.
        record = "record" if records else "CASE kind WHEN 'unrecorded' THEN record END"
        query = (
            f"SELECT {STEP_COLUMNS}, {record} FROM steps CROSS JOIN "
            f"operations ON id = operation WHERE {where} ORDER BY +operation DESC, position DESC"
        )
        return [JournalStep(row) for row in self._read(query, parameters)]
