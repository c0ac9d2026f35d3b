"""The watched indexes of the roots that are in use, within a bound on their memory."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ropewalk.workspace.index.tree import Tree
from ropewalk.workspace.tracking.watcher import Subscription, Watcher

# An entry takes about 200 bytes.
_MOST_ENTRIES = 600_000
_IDLE_SECONDS = 3600.0


class TreeEntry(NamedTuple):
    """A file to search, or a file or folder that is left out for a reason such as "ignored"."""

    path: str
    left_out: str = ""
    is_folder: bool = False


class Trees:
    """One tree a root. One that is dropped is only emptied, so those who hold it can go on."""

    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher
        self._trees: dict[str, Tree] = {}
        # By root, when its tree was last asked for, the least recent first.
        self._used: dict[str, float] = {}
        self._lock = threading.Lock()

    def of(self, root: str) -> Tree:
        """The index of a root, which is built by its first use."""
        with self._lock:
            if root not in self._trees:
                self._trees[root] = Tree(root, Subscription(self._watcher))
            self._used.pop(root, None)
            self._used[root] = time.monotonic()
            return self._trees[root]

    def entries(self, root: str, folder: str, deadline: float) -> list[TreeEntry]:
        """What is under a folder of a root, in no order. Raises TimeoutError at the `deadline`."""
        tree = self.of(root)
        # A part of a large root is listed sooner than all of it is indexed.
        if folder == root or tree.size:
            with tree.current(deadline):
                if tree.has_folder(folder):
                    return list(_entries(tree, folder))
        return list(list_tree(folder, deadline))

    def trim(self) -> None:
        """Empties the trees that are idle, and the least used while all are too large."""
        with self._lock:
            size, dropped = 0, []
            for count, (root, used) in enumerate(reversed(self._used.items())):
                size += self._trees[root].size
                if time.monotonic() - used > _IDLE_SECONDS or (count and size > _MOST_ENTRIES):
                    dropped.append(root)
            for root in dropped:
                del self._used[root]
        for root in dropped:
            self._trees[root].clear()


def list_tree(top: str, deadline: float) -> Iterator[TreeEntry]:
    """As `Trees.entries`, for a folder that is not watched."""
    tree = Tree(top)
    with tree.current(deadline):
        yield from _entries(tree, top)


def _entries(tree: Tree, top: str) -> Iterator[TreeEntry]:
    if not os.access(top, os.R_OK | os.X_OK):
        yield TreeEntry(top, "unreadable", is_folder=True)
    for path, (kind, _, is_folder) in tree.walk(top):
        if kind == "file":
            yield TreeEntry(path)
        elif kind == "symlink":
            yield TreeEntry(path, kind, os.path.isdir(path))
        elif kind == "unreadable" or (kind == "ignored" and (not is_folder or _holds_files(path))):
            yield TreeEntry(path, kind, is_folder)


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
