"""Noticing changes in folders: the daemon's one watcher, which all who need one subscribe to.

On Linux it is inotify, which queues an event before the write that caused it returns. So reading
the queue to its end is a barrier: every finished write has then been reported. A folder that
cannot be watched, as on other systems, is reported as `unknown` each time.
"""

import logging
import select
import sys
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import psutil

from ropewalk.platform.files import file_status
from ropewalk.workspace.disk.paths import ancestors

# Changes are reported once their folders have been quiet for a step, or after the longest wait.
_STEP_SECONDS = 0.1
_LONGEST_WAIT_SECONDS = 1.0
_IDLE_SECONDS = 0.3
# How often a listener is told of the folders that have no watch.
_POLL_SECONDS = 2.0
_MOST_WAITING_PATHS = 100_000
# On any other file system, such as NFS or a share from a VM's host, a write may raise no event.
_LOCAL_FILE_SYSTEMS = {
    *("bcachefs", "btrfs", "ecryptfs", "exfat", "ext2", "ext3", "ext4", "f2fs", "jfs", "ntfs3"),
    *("overlay", "ramfs", "tmpfs", "vfat", "xfs", "zfs"),
}

_log = logging.getLogger(__name__)


class Changes(NamedTuple):
    """The `paths` that changed, and the folders in which it is `unknown` what has."""

    paths: set[str]
    unknown: set[str]


class Subscription:
    """Some folders, without those inside them, and what has changed there since the last `take`."""

    def __init__(self, watcher: "Watcher") -> None:
        self._watcher = watcher
        self.watches: dict[str, int] = {}
        self.unwatched: set[str] = set()
        self.waiting = Changes(set(), set())

    def __contains__(self, folder: str) -> bool:
        return folder in self.watches or folder in self.unwatched

    def add(self, folder: str) -> None:
        """Watches the folder that is at a path now. Do so again whenever it is `unknown`."""
        self._watcher.watch(self, folder)

    def extend(self, folders: Iterable[str]) -> None:
        """Watches those of some folders that are new. What happened there so far is `unknown`."""
        with self._watcher.lock:
            for folder in folders:
                if folder not in self:
                    self.add(folder)
                    self.waiting.unknown.add(folder)

    def discard(self, folder: str) -> None:
        """Stops watching a folder."""
        self._watcher.unwatch(self, folder)

    def take(self, *, polling: bool = True) -> Changes:
        """All changes that have finished by now. Without `polling`, only of watched folders."""
        with self._watcher.lock:
            self._watcher.read_events()
            changes, self.waiting = self.waiting, Changes(set(), set())
            changes.unknown.update(self.unwatched if polling else ())
        return changes


class Watcher:
    """Its thread empties the system's queue, and tells one listener of its own folders' changes."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self._inotify = _Inotify.open()
        # Two paths share a watch if they lead to one folder, as for a moment after a rename.
        self._watching: dict[int, set[tuple[Subscription, str]]] = {}
        self._closed = threading.Event()
        self._thread: threading.Thread | None = None

    def watch(self, subscription: Subscription, folder: str) -> None:
        with self.lock:
            watch = self._inotify and self._inotify.add(folder, len(self._watching))
            if watch and watch == subscription.watches.get(folder):
                return
            self.unwatch(subscription, folder)
            if watch:
                subscription.watches[folder] = watch
                self._watching.setdefault(watch, set()).add((subscription, folder))
            else:
                subscription.unwatched.add(folder)

    def unwatch(self, subscription: Subscription, folder: str) -> None:
        with self.lock:
            subscription.unwatched.discard(folder)
            if self._inotify and (watch := subscription.watches.pop(folder, None)):
                self._watching[watch].discard((subscription, folder))
                if not self._watching[watch]:
                    del self._watching[watch]
                    self._inotify.remove(watch)

    def read_events(self) -> None:
        """Hands each event in the system's queue to its subscriptions."""
        with self.lock:
            for watch, name in self._inotify.read() if self._inotify else ():
                # The watch -1 means that the queue was full, so that events were lost.
                for each in self._watching if watch < 0 else (watch,):
                    for subscription, folder in self._watching.get(each, ()):
                        paths, unknown = subscription.waiting
                        if name and len(paths) < _MOST_WAITING_PATHS:
                            paths.add(f"{folder.rstrip('/')}/{name}")
                        else:
                            unknown.add(folder)

    def start(self, subscription: Subscription, listener: Callable[[set[str]], None]) -> None:
        """Calls `listener` with paths that changed, or folders in which any may have.

        After a quiet spell it gets none.
        """
        self._thread = threading.Thread(
            target=self._run, args=[subscription, listener], name="watcher", daemon=True
        )
        self._thread.start()

    def close(self) -> None:
        """Ends the thread, once it has finished with the changes that it has."""
        self._closed.set()
        if self._thread:
            self._thread.join(5)

    def _run(self, subscription: Subscription, listener: Callable[[set[str]], None]) -> None:
        due, reported, polled = set[str](), time.monotonic(), 0.0
        while True:
            if not due:
                queues = [self._inotify.queue] if self._inotify else []
                select.select(queues, [], [], _IDLE_SECONDS - _STEP_SECONDS)
            # Reading each event as it comes would take time from the edit that caused it.
            if self._closed.wait(_STEP_SECONDS):
                return
            now = time.monotonic()
            polled = now if now - polled > _POLL_SECONDS else polled
            paths, unknown = subscription.take(polling=polled == now)
            for folder in unknown | {path for path in paths if path in subscription}:
                subscription.add(folder)  # a watch does not outlive its folder
            due |= paths | unknown
            if not paths or now - reported > _LONGEST_WAIT_SECONDS:
                try:
                    listener(due)
                except Exception as error:  # the next change, or the next request, will try again
                    _log.error("%s while following outside changes", type(error).__name__)
                due, reported = set(), time.monotonic()


class _Inotify:
    """All that is particular to Linux. It leaves half of the user's watches to other programs."""

    def __init__(self) -> None:
        from inotify_simple import INotify, flags, masks

        with open("/proc/sys/fs/inotify/max_user_watches") as limit:
            self._most_watches = int(limit.read()) // 2
        self.queue: Any = INotify()
        reading = flags.ACCESS | flags.OPEN | flags.CLOSE_NOWRITE
        self._mask = masks.ALL_EVENTS & ~reading | flags.ONLYDIR | flags.DONT_FOLLOW

    @classmethod
    def open(cls) -> "_Inotify | None":
        with suppress(OSError):
            return cls() if sys.platform == "linux" else None
        return None

    def add(self, folder: str, in_use: int) -> int | None:
        with suppress(OSError):
            if in_use < self._most_watches and _is_local(folder):
                return int(self.queue.add_watch(folder, self._mask))
        return None

    def remove(self, watch: int) -> None:
        with suppress(OSError):  # it went with its folder
            self.queue.rm_watch(watch)

    def read(self) -> list[tuple[int, str]]:
        """Each event's watch, and the name in its folder; none for the folder itself."""
        return [(event.wd, event.name) for event in self.queue.read(timeout=0)]


_is_local_by_device: dict[int, bool] = {}


def _is_local(folder: str) -> bool:
    if (device := file_status(folder).st_dev) not in _is_local_by_device:
        kinds = {mount.mountpoint: mount.fstype for mount in psutil.disk_partitions(all=True)}
        holding = next((each for each in (folder, *ancestors(folder)) if each in kinds), "")
        _is_local_by_device[device] = kinds.get(holding) in _LOCAL_FILE_SYSTEMS
    return _is_local_by_device[device]
