"""Running pattern code in other processes, which are killed when they pass their budget.

Compiling a regex can take gigabytes, and matching a glob can take hours. Neither can be
interrupted in a thread.
"""

import multiprocessing
import os
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple, cast

import psutil

from ropewalk.platform.processes.control import limit_growth
from ropewalk.workspace.index.patterns import serve

MOST_WORKERS = max(2, min(os.process_cpu_count() or 1, 4))
_POLL_SECONDS = 0.005
# What a worker may hold: for any request, for each byte of its input, and between requests.
_BASE_BYTES = 160 << 20
_BYTES_PER_INPUT_BYTE = 8
_MOST_IDLE_BYTES = 64 << 20


class Budget(NamedTuple):
    """`deadline` is on the monotonic clock. Processor time does not grow with load."""

    deadline: float
    processor_seconds: float
    input_bytes: int = 0


class OverBudgetError(Exception):
    """The work took too much memory or processor time."""


class InProcess:
    """Stands in for the pool inside a worker, which is under a budget as a whole."""

    def run[Result](self, _: Budget, function: Callable[..., Result], *arguments: object) -> Result:
        """Calls a function here and now."""
        return function(*arguments)


class Workers:
    """A small pool of processes, started on demand."""

    def __init__(self) -> None:
        self._slots = threading.Semaphore(MOST_WORKERS)
        self._idle: list[_Worker] = []

    def run[Result](
        self, budget: Budget, function: Callable[..., Result], *arguments: object
    ) -> Result:
        """Calls a module's function. Raises TimeoutError, OverBudgetError or ValueError."""
        if not self._slots.acquire(timeout=max(budget.deadline - time.monotonic(), 0)):
            raise TimeoutError
        try:
            worker, reusable = self._take(), False
            try:
                result = worker.call(budget, function, arguments)
                reusable = worker.resident_bytes() < _MOST_IDLE_BYTES
            except EOFError, ConnectionError, psutil.Error:  # the system ended it
                raise OverBudgetError from None
            finally:
                if reusable:
                    self._idle.append(worker)
                else:
                    worker.kill()
        finally:
            self._slots.release()
        if isinstance(result, Exception):
            raise OverBudgetError if isinstance(result, MemoryError) else result
        return cast(Result, result)

    def _take(self) -> _Worker:
        while True:
            try:
                worker = self._idle.pop()
            except IndexError:
                return _Worker()
            if worker.process.is_alive():
                return worker


class _Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._connection, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=[theirs], daemon=True)
        self.process.start()
        theirs.close()
        self._usage = psutil.Process(self.process.pid)

    def call(self, budget: Budget, function: object, arguments: object) -> Any:
        most_bytes = _BASE_BYTES + _BYTES_PER_INPUT_BYTE * budget.input_bytes
        most_seconds = self._processor_seconds() + budget.processor_seconds
        limit_growth(self._usage, 2 * most_bytes)
        self._connection.send((function, arguments))
        while not self._connection.poll(_POLL_SECONDS):
            if self.resident_bytes() > most_bytes or self._processor_seconds() > most_seconds:
                raise OverBudgetError
            if time.monotonic() > budget.deadline:
                raise TimeoutError
        return self._connection.recv()

    def resident_bytes(self) -> int:
        return self._usage.memory_info().rss

    def kill(self) -> None:
        self.process.kill()
        self.process.join()
        self._connection.close()

    def _processor_seconds(self) -> float:
        times = self._usage.cpu_times()
        return times.user + times.system
