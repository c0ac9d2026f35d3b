"""Noticing changes in folders: the daemon's one watcher, which all who need one subscribe to.

On Linux it is inotify, which queues an event before the write that caused it returns. So reading
the queue to its end is a barrier: every finished write has then been reported. A folder that
cannot be watched, as on other systems, is reported as `unknown` each time.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ropewalk.platform.folder_events import FolderEvents

# Changes are reported once their folders have been quiet for a step, or after the longest wait.
_STEP_SECONDS = 0.1
_LONGEST_WAIT_SECONDS = 1.0
_IDLE_SECONDS = 0.3
# How often a listener is told of the folders that have no watch.
_POLL_SECONDS = 2.0
_MOST_WAITING_PATHS = 100_000

_log = logging.getLogger(__name__)


class Changes(NamedTuple):
    """The `paths` that changed, and the folders in which it is `unknown` what has."""

    paths: set[str]
    unknown: set[str]


class Subscription:
    """Some folders, without those inside them, and what has changed there since the last `take`."""

    def __init__(self, watcher: Watcher) -> None:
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
        self._events = FolderEvents.open()
        # Two paths share a watch if they lead to one folder, as for a moment after a rename.
        self._watching: dict[int, set[tuple[Subscription, str]]] = {}
        self._closed = threading.Event()
        self._thread: threading.Thread | None = None

    def watch(self, subscription: Subscription, folder: str) -> None:
        with self.lock:
            watch = self._events and self._events.add(folder, len(self._watching))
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
            if self._events and (watch := subscription.watches.pop(folder, None)):
                self._watching[watch].discard((subscription, folder))
                if not self._watching[watch]:
                    del self._watching[watch]
                    self._events.remove(watch)

    def read_events(self) -> None:
        """Hands each event in the system's queue to its subscriptions."""
        with self.lock:
            for watch, name in self._events.read() if self._events else ():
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
                (self._events or self._closed).wait(_IDLE_SECONDS - _STEP_SECONDS)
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
