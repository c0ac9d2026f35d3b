"""The thread that ends a worker which takes too much time or memory."""

import threading
from collections.abc import Callable
from contextlib import suppress
from time import monotonic, sleep

import psutil

from ropewalk_symbols.isolation.process import WorkerProcess
from ropewalk_symbols.parsing.budgets import worker_memory

TIME, MEMORY = "time", "memory"

_TICK_SECONDS = 0.01
_TICKS_AWAKE = 50
# A job is limited in CPU time, so that a loaded machine changes no answer. This is for a worker
# that uses none, such as a stopped one.
_STALLED_SECONDS = 20


class Watchdog:
    """Checks the limits on each tick while there is work, and sleeps otherwise.

    `workers` and `busy` belong to the pool, which changes them. `free_memory` ends one worker.
    """

    def __init__(
        self,
        workers: list[WorkerProcess],
        busy: set[WorkerProcess],
        free_memory: Callable[[], None],
    ) -> None:
        self._workers = workers
        self._busy = busy
        self._free_memory = free_memory
        self._active = threading.Event()
        threading.Thread(target=self._watch, name="watchdog", daemon=True).start()

    def wake(self) -> None:
        """Call this once a worker is busy."""
        if not self._active.is_set():
            self._active.set()

    def _watch(self) -> None:
        while self._active.wait():
            self._active.clear()
            for tick in range(_TICKS_AWAKE):
                sleep(_TICK_SECONDS)
                with suppress(OSError, psutil.Error):  # such as no free descriptor; try next tick
                    if self._limit_time() or not tick:
                        self._limit_memory()
            if self._busy:
                self._active.set()

    def _limit_time(self) -> bool:
        """Gives whether any job has run long enough to be worth a look."""
        now, looked = monotonic(), False
        for worker in list(self._workers):
            if (job := worker.job) and now - job.started > _TICK_SECONDS / 2:
                looked = True
                worker.measure_cpu()
                is_stalled = now - job.started > _STALLED_SECONDS + 4 * job.seconds
                if (is_stalled or worker.job_cpu > job.seconds) and worker.job is job:
                    worker.end(TIME)
        return looked

    def _limit_memory(self) -> None:
        workers = list(self._workers)
        for worker in workers:
            worker.measure_memory()
        largest = max((worker.largest_text for worker in workers), default=0)
        allowed = worker_memory(psutil.Process().memory_info().rss, largest)
        if sum(worker.memory for worker in workers) > allowed:
            self._free_memory()
