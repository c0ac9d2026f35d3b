"""Background threads for work that releases the GIL: waiting for the disk, and hashing."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from queue import SimpleQueue

_THREADS = ThreadPoolExecutor(32, "background")
_WAITING: SimpleQueue[Callable[[], object]] = SimpleQueue()
_MOST_WAITING = 64
_MOMENT_SECONDS = 0.022


def run_in_parallel(work: Callable[[], object]) -> Future[object]:
    """Runs work in parallel with the caller. Without this, a large edit takes a quarter longer.

    Blocks until the worker starts; otherwise the caller keeps the GIL and delays it.
    """
    begun = threading.Lock()
    begun.acquire()

    def run() -> object:
        begun.release()
        return work()

    future = _THREADS.submit(run)
    begun.acquire()
    return future


def run_soon(work: Callable[[], object]) -> Future[object]:
    """Runs work in another thread, which begins once the caller waits for something."""
    return _THREADS.submit(work)


def run_later(work: Callable[[], object]) -> None:
    """Runs clean-up after the answer is sent, and a tick of the file system's clock has passed.

    Done within the call, it would add up to a third to a large edit.
    """
    if _WAITING.qsize() > _MOST_WAITING:
        work()
    else:
        _start_tidying()
        _WAITING.put(work)


@cache
def _start_tidying() -> None:
    threading.Thread(target=_tidy_forever, name="tidying", daemon=True).start()


def _tidy_forever() -> None:
    while True:
        due = [_WAITING.get()]
        due += [_WAITING.get() for _ in range(_WAITING.qsize())]
        time.sleep(_MOMENT_SECONDS)
        while due:
            with suppress(Exception):  # it only saves a later call some time
                due.pop()()
