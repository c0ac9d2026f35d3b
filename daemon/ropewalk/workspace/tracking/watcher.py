"""Noticing changes to the folders that hold files with a history."""

import logging
import os
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress

import watchfiles

# Changes are reported once their folders have been quiet for a step, or after the longest wait.
_STEP_MS = 100
_LONGEST_WAIT_MS = 1000
# How often the watch ends a wait in which nothing happened.
_TIMEOUT_MS = 300
# Without the system's help, as when its watches have run out, folders are looked at this often.
_POLL_SECONDS = 2.0

_log = logging.getLogger(__name__)


class Watcher:
    """Watches folders, but not those inside them, from a thread that starts when first needed.

    `on_change` gets the paths that changed, or folders in which anything may have; after a quiet
    spell it gets none.
    """

    def __init__(self, on_change: Callable[[set[str]], None]) -> None:
        self._on_change = on_change
        self._folders: frozenset[str] = frozenset()
        self._restart = threading.Event()
        self._closed = threading.Event()
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._run, name="watcher", daemon=True)

    def __contains__(self, folder: str) -> bool:
        return folder in self._folders

    def add(self, folders: Iterable[str]) -> None:
        """Watches more folders."""
        with self._lock:
            if not (new := set(folders) - self._folders):
                return
            if not self._folders and not self._closed.is_set():
                self._thread.start()
            self._folders |= new
            self._restart.set()

    def close(self) -> None:
        """Ends the thread, once it has finished with the changes that it has."""
        self._closed.set()
        self._restart.set()
        with suppress(RuntimeError):  # it was never started
            self._thread.join(5)

    def _run(self) -> None:
        logging.getLogger("watchfiles").setLevel(logging.WARNING)
        watched: set[str] = set()
        while not self._closed.wait(_STEP_MS / 1000):
            self._restart.clear()
            folders = {folder for folder in self._folders if os.path.isdir(folder)}
            try:
                self._watch(folders, folders - watched)
            except FileNotFoundError:  # a folder went before it could be watched
                continue
            except (OSError, RuntimeError):
                self._report(folders)
                self._closed.wait(_POLL_SECONDS)
            watched = folders

    def _watch(self, folders: set[str], new: set[str]) -> None:
        if not folders:
            self._restart.wait(_POLL_SECONDS)
            return
        try:
            for changes in watchfiles.watch(
                *folders,
                watch_filter=None,
                debounce=_LONGEST_WAIT_MS,
                step=_STEP_MS,
                stop_event=self._restart,
                rust_timeout=_TIMEOUT_MS,
                yield_on_timeout=True,
                recursive=False,
                ignore_permission_denied=True,
            ):
                paths = {path for _, path in changes}
                # What happened before the watch began was not reported.
                self._report(paths | new)
                new = set()
                if any(kind != kind.modified and path in self._folders for kind, path in changes):
                    return  # a watch does not outlive its folder
        finally:
            self._report(new)

    def _report(self, paths: set[str]) -> None:
        try:
            if not self._closed.is_set():
                self._on_change(paths)
        except Exception as error:  # the next change, or the next request, will try again
            _log.error("%s while following outside changes", type(error).__name__)
