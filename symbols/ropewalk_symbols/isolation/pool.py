"""The workers: which one gets a question, and the watchdog that holds them to their limits."""

import atexit
import threading
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from time import monotonic, sleep
from typing import Any, TypeVar

import psutil

from ropewalk_symbols.isolation.messages import WorkerReply
from ropewalk_symbols.isolation.process import Question, WorkerEndedError, WorkerProcess
from ropewalk_symbols.languages import language_of
from ropewalk_symbols.parsing.budgets import (
    LEAST_WORKER_MEMORY,
    SMALL_BYTES,
    job_seconds,
    worker_memory,
)
from ropewalk_symbols.values import UnreadableError

_Result = TypeVar("_Result")

_MOST_WORKERS = 6
_MOST_HOMES = 1024
_PATIENCE_SECONDS = 0.02  # how long to wait for a busy worker before turning to another
_TICK_SECONDS = 0.01
_LEAST_SECONDS = 0.25
# A job is limited in CPU time, so that a loaded machine changes no answer. This is for a worker
# that uses none, such as a stopped one.
_STALLED_SECONDS = 20
_TIME, _MEMORY = "time", "memory"
_NEED_A_TREE = ("outline", "find", "replace", "extract", "find_and_replace", "block")


class WorkerPool:
    """Starts workers as they are needed. It is thread-safe."""

    def __init__(self) -> None:
        self._changed = threading.Condition()  # guards the fields below
        self._workers: list[WorkerProcess] = []
        self._busy: set[WorkerProcess] = set()
        self._homes: OrderedDict[str, WorkerProcess] = OrderedDict()  # who has each file's tree
        self._parsing: dict[WorkerProcess, str] = {}  # in the background, by path
        self._updating: set[WorkerProcess] = set()  # those among them that will soon be done
        self._active = threading.Event()
        self._watchdog: threading.Thread | None = None

    def start(self) -> None:
        """Starts a worker unless one is idle, so that the next question need not wait for it."""
        with self._changed, suppress(UnreadableError):
            if len(self._busy) == len(self._workers) < _MOST_WORKERS:
                self._new_worker()

    def ask(self, question: Question, spent: float = 0) -> Callable[[], tuple[Any, float]]:
        """Gives a question to a worker, which is reserved until the returned function is called.

        That function gives the answer, and `spent` plus the CPU time that it took. `spent` is what
        earlier questions for the same edit have used of the text's allowance. Either step raises
        UnreadableError at a limit.
        """
        worker, waited = self._acquire(question)
        spent, allowance = spent + waited, job_seconds(len(question.snapshot.rope))
        was_crowded = worker.memory > LEAST_WORKER_MEMORY // 2
        self._talk(worker, worker.ask, question, max(allowance - spent, _LEAST_SECONDS))
        return partial(self._answer, worker, question, spent, was_crowded=was_crowded)

    def _answer(
        self, worker: WorkerProcess, question: Question, spent: float, *, was_crowded: bool
    ) -> tuple[Any, float]:
        """Waits for a worker's answer. If the worker ends first, it asks again if that may help."""
        with suppress(WorkerEndedError):
            reply = self._talk(worker, worker.reply)
            spent += worker.job_cpu
            self._release(worker, question, reply)
            return reply.result, spent
        spent += worker.job_cpu
        if not (worker.ended_for or worker.job_cpu or question.needs_new_worker):
            # It may have been killed before the question came, and other workers with it.
            return self.ask(question._replace(needs_new_worker=True), spent)()
        if worker.ended_for != _TIME and spent < job_seconds(len(question.snapshot.rope)):
            if worker.ended_for and was_crowded:  # other files' trees took the room, and are gone
                return self.ask(question, spent)()
            can_scan = question.method in _NEED_A_TREE and language_of(question.path).scanner
            if can_scan and not question.scan_only:
                return self.ask(question._replace(scan_only=True), spent)()
        if worker.ended_for:
            raise UnreadableError(f"reading it took too much {worker.ended_for}")
        raise UnreadableError("the process that read it crashed")

    def _talk(
        self, worker: WorkerProcess, step: Callable[..., _Result], *arguments: object
    ) -> _Result:
        """Sends or receives. After any error the pipes may hold half a message, so it is ended."""
        try:
            return step(*arguments)
        except BaseException:
            self._discard(worker)
            raise

    def _acquire(self, question: Question) -> tuple[WorkerProcess, float]:
        """Takes a worker. Also gives the time spent waiting for its parse of this file."""
        path, began, waited = question.path, monotonic(), 0.0
        is_large = len(question.snapshot.rope) > SMALL_BYTES
        with self._changed:
            while True:
                home, patient = self._homes.get(path), monotonic() - began < _PATIENCE_SECONDS
                home = home if home in self._workers else None
                idle = [each for each in self._workers if each not in self._busy]
                if question.needs_new_worker and idle and len(self._workers) == _MOST_WORKERS:
                    self._discard(idle[0])
                    continue
                if question.needs_new_worker and len(self._workers) < _MOST_WORKERS:
                    worker = self._new_worker()
                elif home in idle:
                    worker = home
                elif home and (
                    home in self._updating or (is_large and question.method in _NEED_A_TREE)
                ):
                    # A second tree of a large file would cost more than the wait.
                    is_for_this_file, before = self._parsing.get(home) == path, monotonic()
                    self._changed.wait()
                    waited += (monotonic() - before) * is_for_this_file
                    continue
                elif patient and self._workers and home not in self._parsing and (home or not idle):
                    self._changed.wait(_PATIENCE_SECONDS)
                    continue
                elif idle:
                    worker = min(idle, key=lambda each: each.memory > LEAST_WORKER_MEMORY // 2)
                elif len(self._workers) < _MOST_WORKERS:
                    worker = self._new_worker()
                else:
                    self._changed.wait()
                    continue
                assert worker
                if question.needs_new_worker or not worker.has_exited():
                    break
                self._discard(worker)
            self._busy.add(worker)
            self._homes[path] = home if home and is_large else worker
            self._homes.move_to_end(path)
            if len(self._homes) > _MOST_HOMES:
                self._homes.popitem(last=False)
        if not self._active.is_set():
            self._active.set()
        return worker, waited

    def _release(self, worker: WorkerProcess, question: Question, reply: WorkerReply) -> None:
        """Makes a worker idle, unless it has a file to parse in the background first."""
        with self._changed:
            if worker.ended_for:
                self._discard(worker)
            elif reply.put_off and question.after and self._homes.get(question.path) is worker:
                self._parsing[worker] = question.path
                if reply.put_off == "update":
                    self._updating.add(worker)
                parse = Question(question.path, question.after, "parse")
                threading.Thread(target=self._parse, args=(worker, parse), daemon=True).start()
            else:
                self._set_idle(worker)

    def _set_idle(self, worker: WorkerProcess) -> None:
        self._busy.discard(worker)
        self._parsing.pop(worker, None)
        self._updating.discard(worker)
        self._changed.notify_all()

    def _parse(self, worker: WorkerProcess, question: Question) -> None:
        if worker not in self._updating:
            self.start()  # for the edits that come meanwhile
        self._talk(worker, worker.ask, question, job_seconds(len(question.snapshot.rope)))
        with suppress(WorkerEndedError):
            self._release(worker, question, self._talk(worker, worker.reply))

    def _new_worker(self) -> WorkerProcess:
        try:
            self._workers.append(WorkerProcess())
        except OSError as error:
            reason = f"no process could be started to read it ({error.strerror})"
            raise UnreadableError(reason, "io_error") from None
        if not self._watchdog:
            self._watchdog = threading.Thread(target=self._watch, name="watchdog", daemon=True)
            self._watchdog.start()
            atexit.register(self._end_all)
        return self._workers[-1]

    def _discard(self, worker: WorkerProcess) -> None:
        """Ends a worker that no other thread is asking."""
        with self._changed:
            self._workers.remove(worker)
            self._set_idle(worker)
        worker.close()

    def _end_all(self) -> None:
        for worker in list(self._workers):
            worker.end()

    def _watch(self) -> None:
        """Checks the limits on each tick while there is work, and sleeps otherwise."""
        while self._active.wait():
            self._active.clear()
            for tick in range(50):
                sleep(_TICK_SECONDS)
                with suppress(OSError, psutil.Error):  # such as no free descriptor; try next tick
                    self._enforce_limits(even_if_quick=not tick)
            if self._busy:
                self._active.set()

    def _enforce_limits(self, *, even_if_quick: bool) -> None:
        workers, now = list(self._workers), monotonic()
        jobs = {worker: job for worker in workers if (job := worker.job)}
        slow = {
            worker: job for worker, job in jobs.items() if now - job.started > _TICK_SECONDS / 2
        }
        if not (slow or even_if_quick):
            return
        for worker, job in slow.items():
            worker.measure_cpu()
            is_stalled = now - job.started > _STALLED_SECONDS + 4 * job.seconds
            if (is_stalled or worker.job_cpu > job.seconds) and worker.job is job:
                worker.end(_TIME)
        for worker in workers:
            worker.measure_memory()
        largest = max((worker.largest_text for worker in workers), default=0)
        allowed = worker_memory(psutil.Process().memory_info().rss, largest)
        if sum(worker.memory for worker in workers) <= allowed:
            return
        with self._changed:
            # An idle worker holds only caches, so it goes before any that is at work.
            idle = [each for each in self._workers if each not in self._busy]
            worker = max(idle or workers, key=lambda each: each.memory)
            worker.end(_MEMORY)
            if idle:
                self._discard(worker)


WORKERS = WorkerPool()
