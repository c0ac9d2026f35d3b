"""Locks that give each file one writer at a time."""

import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from ropewalk.edits.refusal import Refusal
from ropewalk.platform.spelling import folded

_PATIENCE_SECONDS = 60


class PathLocks:
    """A call takes all of its paths at once, so that no two calls can wait for each other."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._held: set[str] = set()
        self._waiting: list[frozenset[str]] = []
        self._closed = False
        # If set, it gives a block to run each holder's work in, while its paths are held.
        self.around: Callable[[Collection[str]], AbstractContextManager[None]] | None = None

    @contextmanager
    def holding(self, paths: Iterable[str], patience: float = _PATIENCE_SECONDS) -> Iterator[None]:
        """Holds real paths. Calls that want the same one get it in the order they asked.

        Refuses as `busy` after waiting for `patience` seconds.
        """
        paths = list(paths)
        wanted = frozenset(map(folded, paths))  # some disks fold case and Unicode
        with self._changed:
            if self._waiting or self._closed or not self._held.isdisjoint(wanted):
                self._wait_for(wanted, patience)
            self._held |= wanted
        try:
            with around(paths) if (around := self.around) else nullcontext():
                yield
        finally:
            with self._changed:
                self._held -= wanted
                self._changed.notify_all()

    def close(self) -> None:
        """Lets the calls under way finish, and no other begin."""
        with self._changed:
            self._closed = True
            self._changed.wait_for(lambda: not self._held, _PATIENCE_SECONDS)

    def _wait_for(self, wanted: frozenset[str], patience: float) -> None:
        def is_our_turn() -> bool:
            first = next(w for w in self._waiting if w is wanted or not w.isdisjoint(wanted))
            return first is wanted and not self._closed and self._held.isdisjoint(wanted)

        self._waiting.append(wanted)
        try:
            if not self._changed.wait_for(is_our_turn, patience):
                raise Refusal("busy", "Other calls held the file for a minute. Try again.")
        finally:
            self._waiting = [other for other in self._waiting if other is not wanted]
            self._changed.notify_all()
