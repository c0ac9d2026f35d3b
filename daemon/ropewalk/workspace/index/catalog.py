"""What a search needs of a tree: its files in order, and the vocabularies that rule most out."""

import os
import threading
import time
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import compress, islice, repeat
from typing import NamedTuple

from stringzilla import contains

from ropewalk.workspace.disk.paths import is_within
from ropewalk.workspace.index import vocabulary
from ropewalk.workspace.index.plain_files import BINARY, MOST_FILE_BYTES
from ropewalk.workspace.index.search import Query
from ropewalk.workspace.index.tree import Entry, Tree
from ropewalk.workspace.index.workers import Budget, OverBudgetError, Workers
from ropewalk.workspace.settings import PathPatterns

# For all roots together. A root's files that get no vocabulary within it are read by each search.
MOST_BYTES = 200 << 20
# What a file takes in the tree and here, besides its vocabulary.
_ENTRY_BYTES = 550
# Fewer files than this are read sooner than a worker is started.
LEAST_FILES = 200
# With less room than this, the worker would read file after file whose vocabulary does not fit.
_LEAST_ROOM = 1 << 20
_BATCH_FILES = 500
_BATCH_SECONDS = 30.0


class LeftOut(NamedTuple):
    """A file or folder that is not searched, for a reason such as "ignored"."""

    path: str
    reason: str
    is_folder: bool = False


class Listing(NamedTuple):
    """What is under a folder. The `files` are sorted; those in `linked` may have other names."""

    files: list[str]
    left_out: Sequence[LeftOut] = ()
    linked: Sequence[str] = ()
    catalog: Catalog | None = None


class Catalog:
    """A file has a vocabulary only if its own name, its text and the settings leave it open."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._feed: set[str] | None = None
        self._lock = threading.Lock()
        self._is_reading = False
        self._denied: PathPatterns | None = None
        self._reset()

    @property
    def status(self) -> dict[str, object]:
        """What `ropewalk status` says of it."""
        counts = {"files": len(self._files), "indexed": len(self._vocabularies)}
        return {"root": self.tree.top, **counts, "bytes": self.memory, "busy": self._is_reading}

    @property
    def memory(self) -> int:
        """About how many bytes it takes, with its tree."""
        return self.tree.size * _ENTRY_BYTES + self._vocabulary_bytes

    def listing(self, folder: str, denied: PathPatterns, deadline: float) -> Listing | None:
        """What is under a folder now; None if the tree leaves it out. May raise TimeoutError."""
        with self.tree.current(deadline), self._lock:
            self._take_changes(denied)
            if not self.tree.has_folder(folder):
                return None
            prefix = folder.rstrip("/") + "/"
            # "0" is the character after the slash.
            start, end = (bisect_left(self._sorted, prefix[:-1] + last) for last in "/0")
            files = self._sorted[start:end]
            others = [each for each in self._others.items() if each[0].startswith(prefix)]
            linked = [*self.tree.linked]
        return Listing(files, [*_left_out(folder, others)], linked, self)

    def binary_files(self) -> set[str]:
        """The files that were known to be binary at the last listing, or have been found so."""
        with self._lock:
            return set(self._binary)

    def narrow(self, paths: Sequence[str], query: Query) -> Sequence[str]:
        """Those of some files that no vocabulary rules out, as of the last listing or later."""
        vocabularies = self._vocabularies

        def holding(paths: Sequence[str], literal: str) -> Sequence[str]:
            for word in vocabulary.words_of(literal, ignore_case=query.literals.ignore_case):
                query.check_time()
                known = map(vocabularies.get, paths, repeat(word))  # a file without one is kept
                paths = [*compress(paths, map(contains, known, repeat(word)))]
            return paths

        kept = query.literals.narrow(paths, holding)
        if query.is_ascii:
            return kept
        unsure = [p for p in paths if vocabularies.get(p, b"").endswith(vocabulary.NOT_UTF8)]
        return sorted({*kept, *unsure}) if unsure else kept

    def read_in_background(self, workers: Workers, home: str) -> None:
        """Has a worker find the missing vocabularies, but for files in the daemon's `home`."""
        with self._lock:
            if self._is_reading or not self._unread or len(self._files) < LEAST_FILES:
                return
            self._is_reading = True
        threading.Thread(target=self._read, args=[workers, home], daemon=True).start()

    def clear(self) -> None:
        """Gives up the memory and the watches. The next listing builds all again."""
        self.tree.clear()
        with self._lock:
            self._reset()

    def _reset(self) -> None:
        self._denied = None  # so that the next listing starts afresh
        self._files: set[str] = set()
        self._sorted: list[str] = []
        self._others: dict[str, Entry] = {}
        self._vocabularies: dict[str, bytes] = {}
        self._vocabulary_bytes = 0
        self._binary: set[str] = set()
        # The files that wait for the worker, and those that it has and that have not changed since.
        self._unread: dict[str, None] = {}
        self._being_read: set[str] = set()

    def _take_changes(self, denied: PathPatterns) -> None:
        tree = self.tree
        feed = self._feed = tree.follow() if self._feed is None else self._feed
        changes: Iterable[tuple[str, Entry | None]]
        if denied is not self._denied or tree.top in feed:
            self._reset()
            changes = tree.walk(tree.top)
        else:
            changes = [(path, tree.entry(path)) for path in feed]
            for path in feed:
                self._forget(path)
        added, gone = [], set()
        for path, entry in changes:
            if entry and entry.kind == "file":
                self._unread[path] = None
                if path not in self._files:
                    added.append(path)
                continue
            if path in self._files:
                gone.add(path)
            if entry and entry.kind != "folder":
                self._others[path] = entry
        if added or gone:
            self._files -= gone
            self._files.update(added)
            self._sorted = sorted([path for path in self._sorted if path not in gone] + added)
        self._denied = denied
        feed.clear()

    def _forget(self, path: str) -> None:
        self._vocabulary_bytes -= len(self._vocabularies.pop(path, b""))
        self._others.pop(path, None)
        self._unread.pop(path, None)
        self._binary.discard(path)
        self._being_read.discard(path)

    def _read(self, workers: Workers, home: str) -> None:
        try:
            while batch := self._next_batch(home):
                deadline = time.monotonic() + _BATCH_SECONDS
                budget = Budget(deadline, _BATCH_SECONDS, MOST_FILE_BYTES)
                try:
                    found = workers.run(budget, vocabulary.read_vocabularies, batch)
                except OverBudgetError, OSError:  # these files are then read by each search
                    found = [None] * len(batch)
                self._store(batch, found)
        finally:
            self._is_reading = False

    def _next_batch(self, home: str) -> list[str]:
        with self._lock:
            while self._unread and self._denied and self.memory < MOST_BYTES - _LEAST_ROOM:
                batch = []
                for path in [*islice(self._unread, _BATCH_FILES)]:
                    if path in self._denied or is_within(path, home):
                        del self._unread[path]
                    else:
                        batch.append(path)
                if batch:
                    self._being_read = set(batch)
                    return batch
        return []

    def _store(self, paths: Sequence[str], found: Sequence[bytes | None]) -> None:
        with self._lock:
            for path, words in zip(paths, found, strict=False):
                if path not in self._being_read:
                    continue
                del self._unread[path]
                if words == BINARY:
                    self._binary.add(path)
                elif words is not None and self.memory + len(words) < MOST_BYTES:
                    self._vocabularies[path] = words
                    self._vocabulary_bytes += len(words)


def _left_out(top: str, others: Iterable[tuple[str, Entry]]) -> Iterable[LeftOut]:
    if not os.access(top, os.R_OK | os.X_OK):
        yield LeftOut(top, "unreadable", is_folder=True)
    for path, (kind, _, is_folder) in others:
        if kind == "symlink":
            yield LeftOut(path, kind, os.path.isdir(path))
        elif kind == "unreadable" or (kind == "ignored" and (not is_folder or _holds_files(path))):
            yield LeftOut(path, kind, is_folder)


def _holds_files(top: str) -> bool:
    """Whether there is more than folders under a folder. `os.walk` would recurse, and overflow."""
    folders = [top]
    while folders:
        with suppress(OSError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False):
                    return True
                folders.append(entry.path)
    return False
