"""Locks that give each file one writer at a time."""

import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from ropewalk.edits.refusal import Refusal
from ropewalk.platform.spelling import folded

_PATIENCE_SECONDS = 60


class _Turn:
    """A call's place in the queue of each of its paths. It holds them once it is first in all."""

    def __init__(self, paths: frozenset[str]) -> None:
        self.paths = paths
        self.queues_to_pass = 0
        self.has_begun = False
        self.begun: threading.Event | None = None


class PathLocks:
    """A call takes all of its paths at once, so that no two calls can wait for each other.

    A release wakes only the calls that can now begin, however many are waiting.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._queues: dict[str, deque[_Turn]] = {}
        self._holders = 0
        self._closed = False
        # If set, it gives a block to run each holder's work in, while its paths are held.
        self.around: Callable[[Collection[str]], AbstractContextManager[None]] | None = None

    @contextmanager
    def holding(self, paths: Iterable[str], patience: float = _PATIENCE_SECONDS) -> Iterator[None]:
        """Holds real paths. Calls that want the same one get it in the order they asked.

        Refuses as `busy` after waiting for `patience` seconds.
        """
        paths = list(paths)
        turn = self._join(frozenset(map(folded, paths)))  # some disks fold case and Unicode
        try:
            if turn.begun and not turn.begun.wait(patience):
                raise Refusal("busy", "Other calls held the file for a minute. Try again.")
            with around(paths) if (around := self.around) else nullcontext():
                yield
        finally:
            self._leave(turn)

    def close(self) -> None:
        """Lets the calls under way finish, and no other begin."""
        with self._lock:
            self._closed = True
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while self._holders and time.monotonic() < deadline:
            time.sleep(0.002)

    def _join(self, paths: frozenset[str]) -> _Turn:
        turn = _Turn(paths)
        with self._lock:
            for path in paths:
                queue = self._queues.setdefault(path, deque())
                turn.queues_to_pass += bool(queue)
                queue.append(turn)
            self._begin_if_first(turn)
            turn.begun = None if turn.has_begun else threading.Event()
        return turn

    def _leave(self, turn: _Turn) -> None:
        with self._lock:
            self._holders -= turn.has_begun
            for path in turn.paths:
                queue = self._queues[path]
                was_first = queue[0] is turn
                queue.remove(turn)
                if not queue:
                    del self._queues[path]
                elif was_first:
                    queue[0].queues_to_pass -= 1
                    self._begin_if_first(queue[0])

    def _begin_if_first(self, turn: _Turn) -> None:
        if not turn.queues_to_pass and not self._closed:
            self._holders += 1
            turn.has_begun = True
            if turn.begun:
                turn.begun.set()
