"""Compressed copies of files as they were, since a command leaves no trace of that.

They are in a database of their own, which can be deleted at any time between commands.
"""

import os
import sqlite3
import stat
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from os import fsdecode, fsencode
from typing import NamedTuple

import zstandard

_UNUSED_SECONDS = 7 * 24 * 3600
_SCHEMA = """
PRAGMA auto_vacuum = INCREMENTAL; PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 8000000; PRAGMA secure_delete = FAST;
CREATE TABLE IF NOT EXISTS owners (id INTEGER PRIMARY KEY AUTOINCREMENT, name UNIQUE, used, policy);
CREATE TABLE IF NOT EXISTS copies (
    owner, path, stamp, settled, mode, inode, left_out, digest, packed, PRIMARY KEY (owner, path)
);
CREATE TABLE IF NOT EXISTS saves (owner, path, loaded, saved);
CREATE TABLE IF NOT EXISTS running (key PRIMARY KEY, command);
"""


class Copy(NamedTuple):
    """What was at a path: a file's bytes, a symlink's target, a folder, or why it is `left_out`.

    If it is `settled`, any later write changes the stamp.
    """

    stamp: int
    settled: bool
    mode: int
    inode: int = 0
    left_out: str = ""
    digest: bytes = b""
    packed: bytes = b""

    @property
    def data(self) -> bytes:
        """The file's bytes, decompressed."""
        return zstandard.decompress(self.packed)

    @property
    def is_folder(self) -> bool:
        """Whether it is a folder, which has no bytes."""
        return stat.S_ISDIR(self.mode)


def is_same(one: Copy | None, other: Copy | None) -> bool:
    """Whether two copies have the same bytes and mode. Without bytes, the stamps decide."""
    if not one or not other:
        return one is other
    if one.packed and other.packed:
        return (one.digest, one.mode) == (other.digest, other.mode)
    return one.stamp == other.stamp


class Copies:
    """The database of copies. Each has an owner: a root, or a command confined to some paths."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None

    @property
    def exists(self) -> bool:
        """Whether a command was ever recorded. Until then there is no file."""
        return os.path.exists(self._path)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Opens a transaction, which may be nested. A crash does not lose what it wrote."""
        with self._lock:
            if not self._connection:
                os.close(os.open(self._path, os.O_CREAT, 0o600))
                self._connection = sqlite3.connect(self._path, check_same_thread=False)
                self._connection.executescript(_SCHEMA)
            with self._connection:
                yield self._connection

    def owner(self, name: str, policy: int) -> tuple[int, bool]:
        """An owner's id, and whether its copies stand. Another policy on secrets drops them."""
        with self.transaction() as database:
            query = "SELECT policy FROM owners WHERE name = ?"
            is_intact = database.execute(query, (fsencode(name),)).fetchall() == [(policy,)]
            query = (
                "INSERT INTO owners VALUES (NULL, ?1, ?2, ?3) "
                "ON CONFLICT DO UPDATE SET used = ?2, policy = ?3 RETURNING id"
            )
            ((identity,),) = database.execute(query, (fsencode(name), time.time(), policy))
            if not is_intact:
                database.execute("DELETE FROM copies WHERE owner = ?", (identity,))
            return identity, is_intact

    def get(self, owner: int, path: str) -> Copy | None:
        """The copy of a path, if anything was there."""
        with self.transaction() as database:
            query = "SELECT * FROM copies WHERE owner = ? AND path = ?"
            row = database.execute(query, (owner, fsencode(path))).fetchone()
        return Copy(row[2], bool(row[3]), *row[4:]) if row else None

    def summaries(self, owner: int) -> Iterator[tuple[str, int, str, bytes, int]]:
        """Each copy's path, its stamp if that is settled, why it is left out, digest and size."""
        with self.transaction() as database:
            columns = "path, stamp * settled, left_out, digest, length(packed)"
            query = f"SELECT {columns} FROM copies WHERE owner = ?"
            for path, stamp, left_out, digest, size in database.execute(query, (owner,)):
                yield fsdecode(path), stamp, left_out, digest, size

    def put(self, owner: int, copies: Mapping[str, Copy | None]) -> int:
        """Replaces or removes copies. Gives the number of bytes that this adds."""
        with self.transaction() as database:
            query = "SELECT length(packed) FROM copies WHERE owner = ? AND path = ?"
            old = sum(
                n for path in copies for (n,) in database.execute(query, (owner, fsencode(path)))
            )
            gone = [(owner, fsencode(path)) for path, copy in copies.items() if not copy]
            database.executemany("DELETE FROM copies WHERE owner = ? AND path = ?", gone)
            rows = [(owner, fsencode(path), *copy) for path, copy in copies.items() if copy]
            database.executemany("INSERT OR REPLACE INTO copies VALUES (?,?,?,?,?,?,?,?,?)", rows)
        return sum(len(copy.packed) for copy in copies.values() if copy) - int(old)

    def drop(self, owners: Iterable[int]) -> None:
        """Removes owners and all that they have."""
        with self.transaction() as database:
            for owner in owners:
                for where in ("copies WHERE owner", "saves WHERE owner", "owners WHERE id"):
                    database.execute(f"DELETE FROM {where} = ?", (owner,))

    def prune(self, in_use: Iterable[int]) -> None:
        """Drops the owners that have not been used for a week, or whose folder has gone."""
        with self.transaction() as database:
            rows = database.execute("SELECT id, name, used FROM owners").fetchall()
            horizon = time.time() - _UNUSED_SECONDS
            old = {owner for owner, name, used in rows if used < horizon or not os.path.isdir(name)}
            self.drop(old - set(in_use))
            database.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self, *, deleting: bool = False) -> None:
        """Closes the database. The next use opens it again."""
        with self._lock:
            if connection := self._connection:
                self._connection = None
                connection.close()
            for suffix in ("", "-wal") if deleting else ():
                with suppress(FileNotFoundError):
                    os.unlink(self._path + suffix)
