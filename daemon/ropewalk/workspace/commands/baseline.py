"""The files of a root as they were last accounted for, and how they differ from that now."""

import os
import stat
import threading
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import takewhile
from os import fsencode
from typing import NamedTuple

import zstandard
from msgspec import msgpack
from xxhash import xxh3_128_digest

from ropewalk.edits.refusal import Refusal
from ropewalk.platform.files import entry_status, open_file
from ropewalk.platform.spelling import exists_as_spelled
from ropewalk.platform.stamps import is_settled
from ropewalk.workspace.access import Policy, sensitive
from ropewalk.workspace.access.policy import Rules
from ropewalk.workspace.commands.copies import Copies, Copy, is_same
from ropewalk.workspace.disk.paths import ancestors, is_real, is_within, link_above, status_of
from ropewalk.workspace.index.tree import Tree, stamp_of
from ropewalk_buffers import Rope

MOST_FILE_BYTES = 32 << 20
# Compressed, for each root.
MOST_BYTES = 1 << 30
IGNORED, SECRET, TOO_LARGE, UNREADABLE = "ignored", "secret", "too large to keep", "unreadable"
_KEPT_KINDS = ("file", "symlink", "folder")
_INDEX_SECONDS = 120.0
_BATCH_FILES = 500
_BATCH_BYTES = 16 << 20


class Save(NamedTuple):
    """Someone other than a command wrote a file. Their editor had `loaded` it from the disk."""

    loaded: Copy | None
    saved: Copy | None


class Baseline:
    """Keeps a copy of each file in a root's `tree` or, without a tree, of some `paths`.

    While a command runs, a path's copy changes only under that path's lock. `turn` is held while
    a command begins or ends, and is taken before path locks.
    """

    def __init__(
        self,
        copies: Copies,
        policy: Policy,
        name: str,
        tree: Tree | None,
        paths: Iterable[str] = (),
    ) -> None:
        self.name = name
        self.tree = tree
        self.turn = threading.Lock()
        self._copies = copies
        self._policy = policy
        self._paths = frozenset(paths)
        self.owner, self.is_intact = copies.owner(name, self._settings_stamp())
        self._feed = tree.follow() if tree else set()
        self._due: set[str] | None = None
        self._size = 0
        # So that a copy of a secret file under another name is known for one.
        self._secrets: set[bytes] = set()

    def covers(self, path: str) -> bool:
        """Whether a path lies where this baseline looks. It may still be ignored."""
        return is_within(path, self.name) if self.tree else path in self._paths

    def current(self, only: Collection[str] | None = None) -> AbstractContextManager[None]:
        """The block in which `look` is called, for any path or `only` for some."""
        deadline = time.monotonic() + _INDEX_SECONDS
        return self.tree.current(deadline, only) if self.tree else nullcontext()

    def rules(self) -> Rules:
        """What is secret now."""
        return Rules(self._policy, [self.name] if self.tree else [])

    def get(self, path: str) -> Copy | None:
        """The copy of a path."""
        return self._copies.get(self.owner, path)

    def put(self, copies: dict[str, Copy | None]) -> None:
        """Stores copies as the accounted-for state of their paths. None means no file."""
        self._size += self._copies.put(self.owner, copies)

    def was_hidden(self, path: str) -> bool:
        """Whether a path was in a folder that is left out, so that it only seems to be new."""
        above = (folder for folder in ancestors(path) if self.tree and self.covers(folder))
        nearest = next(filter(None, map(self.get, above)), None)
        return bool(nearest and nearest.left_out and nearest.is_folder)

    def batches(self, more: Collection[str] = ()) -> Iterator[list[str]]:
        """The paths that may have changed: files, with renamed ones together, and then folders.

        A batch counts as dealt with when the next is asked for.
        """
        with self.current():
            if self._due is None or self.name in self._feed:
                self._due = self._compare()
            self._due = due = self._due | self._feed - {self.name}
            self._feed.clear()
        due |= {*self._paths, *filter(self.covers, more)}
        order = []
        for path in due:
            status, old = status_of(path), self.get(path)
            is_folder = bool(old and old.is_folder) or bool(status and stat.S_ISDIR(status.st_mode))
            inode = status.st_ino if status else old.inode if old else 0
            order.append((is_folder, inode, path, status.st_size if status else 0))
        batch, size = list[str](), 0
        for index, (*_, path, length) in enumerate(sorted(order), 1):
            batch.append(path)
            size += min(length, MOST_FILE_BYTES)
            if len(batch) == _BATCH_FILES or size > _BATCH_BYTES or index == len(order):
                yield batch
                due.difference_update(batch)
                batch, size = [], 0

    def catch_up(self) -> list[str]:
        """Copies all that has changed while no command ran, and gives the paths that are gone."""
        self._policy.settings.read()  # while they are broken, every file would pass for secret
        self.owner, is_intact = self._copies.owner(self.name, self._settings_stamp())
        self._due = self._due if is_intact else None
        gone = []
        for batch in self.batches():
            rules = self.rules()
            with self.current(batch):
                self.put(copies := {path: self.look(path, self.get(path), rules) for path in batch})
            gone += [path for path, copy in copies.items() if not copy]
        return gone

    def may_differ(self, path: str, old: Copy | None) -> bool:
        """Whether a path has to be looked at, without reading it."""
        status = _status_as_spelled(path)
        if not status or not old:
            return bool(status or old)
        # A folder may have been moved, and a symlink to it left in its place.
        return not old.settled or old.stamp != stamp_of(status) or bool(link_above(path))

    def look(self, path: str, old: Copy | None, rules: Rules) -> Copy | None:
        """A copy of what is at a path now."""
        if not self.tree:
            return self._copy(path, old, rules, is_ignored=False)
        if entry := self.tree.entry(path):
            is_ignored = entry.kind not in _KEPT_KINDS
            return self._copy(path, old, rules, is_ignored=is_ignored, is_listed=True)
        # It has gone, or its folder is ignored now, or it came after the index was read.
        try:
            if not old or not is_real(folder := os.path.dirname(path)):
                return None
        except NotADirectoryError:
            return None
        except OSError:  # a folder above it is closed, so nothing is known to have changed
            return old
        return self._copy(path, old, rules, is_ignored=not self.tree.has_folder(folder))

    def look_now(self, path: str) -> Copy | None:
        """As `look`, without waiting for the index: a path is as ignored as it was."""
        old = self.get(path)
        is_ignored = old.left_out == IGNORED if old else self.was_hidden(path)
        return self._copy(path, old, self.rules(), is_ignored=is_ignored)

    def as_written(self, path: str, now: Copy | None, data: bytes, mode: int) -> Copy:
        """A copy of what was just written to a path, whatever is there `now`."""
        if now and now.left_out:
            return now
        return _with_bytes(path, Copy(0, False, mode, now.inode if now else 0), data, self.rules())

    def new_folders(self, path: str) -> list[str]:
        """The folders above a path that were not there."""
        above = (each for each in ancestors(path) if each != self.name and self.covers(each))
        return list(takewhile(lambda each: not ((old := self.get(each)) and old.is_folder), above))

    def _copy(
        self,
        path: str,
        old: Copy | None,
        rules: Rules,
        *,
        is_ignored: bool,
        is_listed: bool = False,
    ) -> Copy | None:
        now, status = time.time_ns(), (status_of if is_listed else _status_as_spelled)(path)
        if not status:
            return None
        bare = Copy(
            stamp_of(status), is_settled(status, now), status.st_mode, status.st_ino % 2**63
        )
        is_special = stat.S_IFMT(bare.mode) not in (stat.S_IFREG, stat.S_IFLNK, stat.S_IFDIR)
        if is_ignored or is_special or is_within(path, self._policy.home):
            return self._without_bytes(path, bare, IGNORED)
        if bare.is_folder:
            return bare._replace(settled=True)
        if old and old.packed and old.settled and old.stamp == bare.stamp:
            return old
        if status.st_size > MOST_FILE_BYTES or self._size > MOST_BYTES:
            return bare._replace(left_out=TOO_LARGE)
        try:
            rules.check(path)
            copy = _with_bytes(path, bare, _read(path, status), rules)
        except Refusal:
            return self._without_bytes(path, bare, SECRET)
        except FileNotFoundError:
            return None
        except OSError:
            return bare._replace(left_out=UNREADABLE)
        if copy.digest in self._secrets and not (old and old.digest == copy.digest and old.packed):
            return bare._replace(left_out=SECRET, digest=copy.digest)
        return copy

    def add_save(self, path: str, save: Save) -> None:
        """Notes a write by someone else, until the path is next accounted for."""
        with self._copies.transaction() as database:
            key, earlier = (self.owner, fsencode(path)), self.saves(path)
            if earlier and (not save.loaded or is_same(save.loaded, earlier[-1][1].saved)):
                self.drop_saves([earlier[-1][0]])
                save = save._replace(loaded=earlier[-1][1].loaded)
            database.execute(
                "INSERT INTO saves VALUES (?,?,?,?)", (*key, *map(msgpack.encode, save))
            )

    def saves(self, path: str) -> list[tuple[int, Save]]:
        """The writes by others to a path, in order, each with its id."""
        with self._copies.transaction() as database:
            query = "SELECT rowid, loaded, saved FROM saves WHERE owner = ? AND path = ? ORDER BY 1"
            rows = database.execute(query, (self.owner, fsencode(path))).fetchall()
        return [(row[0], Save(*map(_COPY.decode, row[1:]))) for row in rows]

    def drop_saves(self, ids: Iterable[int] | None = None) -> None:
        """Forgets writes by others; by default all."""
        with self._copies.transaction() as database:
            if ids is None:
                database.execute("DELETE FROM saves WHERE owner = ?", (self.owner,))
            database.executemany("DELETE FROM saves WHERE rowid = ?", [(i,) for i in ids or ()])

    def _without_bytes(self, path: str, bare: Copy, reason: str) -> Copy:
        digest = b""
        if reason == SECRET or sensitive.has_secret_name(sensitive.fold(path)):
            try:
                status = entry_status(path)
                if stat.S_ISREG(status.st_mode) and 0 < status.st_size <= MOST_FILE_BYTES:
                    self._secrets.add(digest := xxh3_128_digest(_read(path, status)))
            except OSError:
                pass
        return bare._replace(left_out=reason, digest=digest, settled=bare.settled or bare.is_folder)

    def _compare(self) -> set[str]:
        """The paths whose stored copies, perhaps of an earlier daemon, are not of the present."""
        entries = dict(self.tree.walk(self.name)) if self.tree else {}
        due, self._size = set(), 0
        for path, stamp, left_out, digest, size in self._copies.summaries(self.owner):
            entry = entries.pop(path, None)
            self._size += size
            if left_out and digest:
                self._secrets.add(digest)
            is_kept = entry and entry.kind in _KEPT_KINDS
            if not (entry and stamp and stamp == entry.stamp) or is_kept == (left_out == IGNORED):
                due.add(path)
        return due | entries.keys()

    def _settings_stamp(self) -> int:
        status = status_of(self._policy.settings.path)
        return stamp_of(status) if status else 0


_COPY = msgpack.Decoder(Copy | None)


def _status_as_spelled(path: str) -> os.stat_result | None:
    """After a rename of case alone the old path still leads to the file, but must count as gone."""
    return status_of(path) if exists_as_spelled(path) else None


def _with_bytes(path: str, bare: Copy, data: bytes, rules: Rules) -> Copy:
    """The copy with its compressed bytes. Raises a Refusal if they are secret."""
    rules.check_text(path, path, Rope(data[: sensitive.bytes_to_inspect(sensitive.fold(path))]))
    return bare._replace(digest=xxh3_128_digest(data), packed=zstandard.compress(data, 1))


def _read(path: str, status: os.stat_result) -> bytes:
    if stat.S_ISLNK(status.st_mode):
        return fsencode(os.readlink(path))
    with open(open_file(path), "rb", buffering=0) as file:
        return file.readall() or b""
