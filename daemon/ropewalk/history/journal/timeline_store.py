"""The tables of files and their transitions."""

import sqlite3
import sys
from collections.abc import Iterable, Iterator, Sequence
from os import fsdecode, fsencode
from typing import Any

import zstandard
from msgspec import msgpack

from ropewalk.history.journal.database import Database
from ropewalk.history.journal.recent_files import RecentFiles
from ropewalk.history.journal.timeline_rows import Addition, TrackedFile
from ropewalk.history.journal.values import folder_bounds, stored_parts
from ropewalk.history.timeline.timeline import Timeline
from ropewalk.history.timeline.transition import (
    Attributes,
    EditId,
    LineEdit,
    Provenance,
    Transition,
)

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_STATE = msgpack.Decoder(tuple[Attributes, str])
_CHANGE = msgpack.Decoder(tuple[list[LineEdit], list[EditId]])
_FILES = """SELECT id, root, inode, number, state, time, reflog FROM files CROSS JOIN transitions
    ON file = id AND number = (SELECT max(number) FROM transitions WHERE file = id)"""
_STEP_OF_TRANSITION = "steps.operation = t.operation AND steps.position = t.position"


class TimelineStore:
    """Finds files, and loads their timelines. Paths are real paths."""

    def __init__(self, database: Database) -> None:
        self.recent = RecentFiles()
        self._database = database
        database.on_change = self.recent.clear

    def at(self, path: str) -> TrackedFile | None:
        """The file that is at a path, or else the last one that was."""
        if file := self.recent.by_path.get(path):
            return file
        where = "path = ? ORDER BY present DESC, id DESC LIMIT 1"
        with self._database.lock:
            file = next(iter(self._files(where, fsencode(path))), None)
            if file and file.attributes.exists:
                self.recent.keep(file)
        return file

    def by_id(self, file: int) -> TrackedFile | None:
        """A file, unless its history has been dropped."""
        return self.recent.by_id.get(file) or next(iter(self._files("id = ?", file)), None)

    def under(self, path: str) -> list[TrackedFile]:
        """The files at a path, or under it if it is a folder."""
        where = "path = ? OR path >= ? AND path < ?"
        return self._files(where, fsencode(path), *folder_bounds(path))

    def with_inode(self, inode: int) -> list[TrackedFile]:
        """The files that were last seen with an inode number."""
        return self._files("inode = ? AND present", _signed(inode))

    def awaiting(self, folder: str, session: str | None = None) -> list[TrackedFile]:
        """The files with edits that may await review, of the projects that meet a folder.

        An edit that was undone may, since git or an editor can bring it back.
        """
        return self._files(
            "(path >= ?1 AND path < ?2 OR substr(?1, 1, length(root)) = root) AND EXISTS ("
            f"SELECT 1 FROM transitions t CROSS JOIN steps ON {_STEP_OF_TRANSITION} CROSS JOIN "
            "operations o ON o.id = t.operation WHERE t.file = files.id AND reverses IS NULL "
            "AND (awaiting OR length(undone) > 1) AND (?3 IS NULL OR session = ?3)) ORDER BY path",
            *folder_bounds(folder),
            session,
        )

    def kept(self, file: int) -> set[EditId]:
        """The edits that a person has kept."""
        rows = self._database.read(
            f"SELECT t.number, kept FROM transitions t CROSS JOIN steps ON {_STEP_OF_TRANSITION} "
            "WHERE t.file = ? AND length(kept) > 1",
            (file,),
        )
        return {(number, part) for number, kept in rows for part in stored_parts(kept)}

    def moved_between(self, file: int) -> list[str]:
        """The paths that operations have moved a file from and to."""
        rows = self._database.read(
            f"SELECT path, destination FROM transitions t CROSS JOIN steps "
            f"ON {_STEP_OF_TRANSITION} WHERE t.file = ? AND destination NOT NULL",
            (file,),
        )
        return [fsdecode(path) for row in rows for path in row]

    def versions_since_edit(self, file: TrackedFile) -> int:
        """How many versions were only observed since the file was last edited."""
        query = "SELECT max(number) FROM transitions WHERE file = ? AND operation NOT NULL"
        return int(file.number - (self._database.read(query, (file.id,))[0][0] or 0))

    def transitions(
        self, file: int, after: int = 0, through: int = sys.maxsize
    ) -> Iterator[tuple[int, Provenance, Transition]]:
        """A range of a file's transitions, in order, each with the number of its version."""
        rows = self._database.read(
            "SELECT number, author, t.time, o.id, position, session, reverses NOT NULL, reflog, "
            "t.state, change, copy FROM transitions t LEFT JOIN operations o ON o.id = operation "
            "WHERE file = ? AND number > ? AND number <= ? ORDER BY number",
            (file, after, through),
        )
        for number, *source, state, change, copy in rows:
            if change.startswith(_ZSTD_MAGIC):
                change = zstandard.decompress(change)
            transition = Transition(*_STATE.decode(state), *_CHANGE.decode(change), copy)
            yield number, Provenance(*source), transition

    def load(self, file: int, timeline: Timeline, through: int = sys.maxsize) -> Timeline:
        """Plays into a timeline the transitions that it does not have yet."""
        for each in self.transitions(file, timeline.number, through):
            timeline.append(*each)
        return timeline

    def note_inode(self, file: int, inode: int) -> None:
        """Records the inode by which a file is known again if it is renamed."""
        self._database.write(lambda connection: set_inodes(connection, [(file, inode)]))

    def _files(self, where: str, *parameters: object) -> list[TrackedFile]:
        rows = self._database.read(f"{_FILES} WHERE {where}", parameters)
        return [_tracked_file(row) for row in rows]


def insert_file(connection: sqlite3.Connection, root: str, inode: int = 0) -> int:
    """Begins a timeline, and gives the file's id."""
    query = "INSERT INTO files VALUES (NULL, ?, NULL, 0, ?)"
    return connection.execute(query, (fsencode(root), _signed(inode))).lastrowid or 0


def insert_transitions(
    connection: sqlite3.Connection, additions: Iterable[Addition], operation: int | None = None
) -> None:
    """Appends to timelines. Without `operation`, each source names its own or none."""
    for file, number, source, transition, change in additions:
        state = msgpack.encode((transition.attributes, transition.fingerprint))
        author = operation or source.operation, source.position, source.time, source.agent
        connection.execute(
            "INSERT INTO transitions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (file, number, *author, source.reflog, state, change, transition.copy),
        )
        _locate(connection, file, transition.attributes)


def drop_last_transitions(connection: sqlite3.Connection, file: int, operation: int) -> None:
    """Removes an operation's transitions from a timeline, unless others have followed them."""
    connection.execute(
        "DELETE FROM transitions WHERE file = ?1 AND number > coalesce((SELECT max(number) "
        "FROM transitions WHERE file = ?1 AND operation IS NOT ?2), 0)",
        (file, operation),
    )
    for row in connection.execute(f"{_FILES} WHERE id = ?", (file,)).fetchall():
        _locate(connection, file, _tracked_file(row).attributes)


def set_inodes(connection: sqlite3.Connection, inodes: Iterable[tuple[int, int]]) -> None:
    """Records the inode of each of some files."""
    rows = [(_signed(inode), file) for file, inode in inodes]
    connection.executemany("UPDATE files SET inode = ? WHERE id = ?", rows)


def _locate(connection: sqlite3.Connection, file: int, attributes: Attributes) -> None:
    connection.execute(
        "UPDATE files SET path = ?1, present = ?2 WHERE id = ?3 "
        "AND (path IS NOT ?1 OR present != ?2)",
        (fsencode(attributes.path), attributes.exists, file),
    )


def _tracked_file(row: Sequence[Any]) -> TrackedFile:
    identity, root, inode, number, state, time, reflog = row
    return TrackedFile(
        identity, fsdecode(root), inode % 2**64, number, *_STATE.decode(state), time, reflog
    )


def _signed(inode: int) -> int:
    """SQLite's integers have a sign, and some file systems use all 64 bits."""
    return (inode + 2**63) % 2**64 - 2**63
