"""The watched indexes of the roots that are in use, within a bound on their memory."""

import threading
import time

from ropewalk.platform.paths import join_path
from ropewalk.workspace.disk.paths import status_of
from ropewalk.workspace.disk.repositories import checkouts
from ropewalk.workspace.index.catalog import MOST_BYTES, Catalog, Listing
from ropewalk.workspace.index.tree import Tree
from ropewalk.workspace.index.workers import Workers
from ropewalk.workspace.settings import PathPatterns
from ropewalk.workspace.tracking.watcher import Subscription, Watcher

_IDLE_SECONDS = 3600.0
_PREPARING_SECONDS = 10.0
# Git's index takes about 100 bytes a file. A smaller project is searched at once without ours.
_LEAST_GIT_INDEX_BYTES = 30_000
_MOST_GIT_INDEX_BYTES = 10_000_000


class Trees:
    """One tree a root, and one for each folder that is searched and is not in its root's tree.

    One that is dropped is only emptied, so those who hold it can go on.
    """

    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher
        self._catalogs: dict[str, Catalog] = {}
        # By root, when its tree was last asked for, the least recent first.
        self._used: dict[str, float] = {}
        self._lock = threading.Lock()

    def of(self, root: str) -> Tree:
        """The index of a root, which is built by its first use."""
        return self._catalog(root).tree

    def listing(self, root: str, folder: str, denied: PathPatterns, deadline: float) -> Listing:
        """What is under a folder of a root. Raises TimeoutError at the `deadline`."""
        catalog = self._catalog(root)
        # A part of a large root is indexed sooner than all of it, and so is an ignored folder.
        found = catalog.listing(folder, denied, deadline) if catalog.tree.size else None
        return found or self._catalog(folder).listing(folder, denied, deadline) or Listing([])

    def prepare(self, root: str, denied: PathPatterns, workers: Workers, home: str) -> None:
        """Indexes a root ahead of its first search, if it is in a repository of no great size."""
        checkout = next(checkouts(join_path(root, "file")), None)
        tracked = checkout and status_of(join_path(checkout.git_folder, "index"))
        if not tracked or not _LEAST_GIT_INDEX_BYTES < tracked.st_size < _MOST_GIT_INDEX_BYTES:
            return
        catalog = self._catalog(root)
        if catalog.status["files"]:
            return
        was_empty = not catalog.tree.size
        try:
            catalog.listing(root, denied, time.monotonic() + _PREPARING_SECONDS)
        except TimeoutError:
            if was_empty:  # or a search of one folder would have to finish the whole tree first
                catalog.clear()
        else:
            catalog.read_in_background(workers, home)

    def status(self) -> list[dict[str, object]]:
        """Each index that is in use."""
        with self._lock:
            return [
                self._catalogs[root].status for root in self._used if self._catalogs[root].memory
            ]

    def trim(self) -> None:
        """Empties the trees that are idle, and the least used while all are too large."""
        with self._lock:
            memory, dropped = 0, []
            for count, (root, used) in enumerate(reversed(self._used.items())):
                memory += self._catalogs[root].memory
                if time.monotonic() - used > _IDLE_SECONDS or (count and memory > MOST_BYTES):
                    dropped.append(root)
            for root in dropped:
                del self._used[root]
        for root in dropped:
            self._catalogs[root].clear()

    def _catalog(self, root: str) -> Catalog:
        with self._lock:
            if root not in self._catalogs:
                self._catalogs[root] = Catalog(Tree(root, Subscription(self._watcher)))
            self._used.pop(root, None)
            self._used[root] = time.monotonic()
            return self._catalogs[root]
