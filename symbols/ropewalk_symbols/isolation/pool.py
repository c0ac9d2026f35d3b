"""The workers: which one gets a question, and what is done when one ends before it answers."""

import atexit
import threading
from _thread import start_new_thread
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from time import monotonic
from typing import Any

from ropewalk_symbols.isolation.messages import WorkerReply
from ropewalk_symbols.isolation.process import Question, WorkerEndedError, WorkerProcess
from ropewalk_symbols.isolation.watchdog import MEMORY, TIME, Watchdog
from ropewalk_symbols.languages import language_of
from ropewalk_symbols.parsing.budgets import (
    job_seconds,
)
from ropewalk_symbols.values import UnreadableError

_MOST_WORKERS = 6
_MOST_HOMES = 1024
_PATIENCE_SECONDS = 0.02  # how long to wait for a busy worker before turning to another
_LEAST_SECONDS = 0.25
_DYING_SECONDS = 0.25  # of CPU time, which a killed process can use to give its memory back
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
        atexit.register(self._end_all)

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
        was_crowded = worker.is_crowded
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
        has_worked = worker.job_cpu > _DYING_SECONDS
        if not (worker.ended_for or has_worked or question.needs_new_worker):
            # It may have been killed before the question came, and other workers with it.
            return self.ask(question._replace(needs_new_worker=True), spent)()
        if worker.ended_for != TIME and spent < job_seconds(len(question.snapshot.rope)):
            if worker.ended_for and was_crowded:  # other files' trees took the room, and are gone
                return self.ask(question, spent)()
            can_scan = question.method in _NEED_A_TREE and language_of(question.path).scanner
            if can_scan and not question.scan_only:
                return self.ask(question._replace(scan_only=True), spent)()
        if worker.ended_for:
            raise UnreadableError(f"reading it took too much {worker.ended_for}")
        raise UnreadableError("the process that read it crashed")

    def _talk[Result](
        self, worker: WorkerProcess, step: Callable[..., Result], *arguments: object
    ) -> Result:
        """Sends or receives. After any error the pipes may hold half a message, so it is ended."""
        try:
            return step(*arguments)
        except BaseException:
            self._discard(worker)
            raise

    def _acquire(self, question: Question) -> tuple[WorkerProcess, float]:
        """Takes a worker. Also gives the time spent waiting for its parse of this file."""
        path, began, waited = question.path, monotonic(), 0.0
        with self._changed:
            while True:
                home = self._homes.get(path)
                home = home if home in self._workers else None
                now = monotonic()
                if home and self._is_worth_any_wait(home, question):
                    is_for_this_file = self._parsing.get(home) == path
                    self._changed.wait()
                    waited += (monotonic() - now) * is_for_this_file
                elif not (worker := self._choose(home, question, now - began)):
                    self._changed.wait(_PATIENCE_SECONDS)
                elif question.needs_new_worker or not worker.has_exited():
                    break
                else:
                    self._discard(worker)
            self._busy.add(worker)
            self._homes[path] = home if home and question.is_large else worker
            self._homes.move_to_end(path)
            if len(self._homes) > _MOST_HOMES:
                self._homes.popitem(last=False)
            self._watchdog.wake()
        return worker, waited

    def _is_worth_any_wait(self, home: WorkerProcess, question: Question) -> bool:
        """Whether a file's worker is busy, and a second tree would cost more than the wait."""
        if home in self._updating and (question.is_large or self._parsing[home] == question.path):
            return True
        return home in self._busy and question.is_large and question.method in _NEED_A_TREE

    def _choose(
        self, home: WorkerProcess | None, question: Question, waited: float
    ) -> WorkerProcess | None:
        """An idle worker or a new one; None to wait a little for a busy one."""
        idle = [each for each in self._workers if each not in self._busy]
        if question.needs_new_worker:
            if idle and len(self._workers) == _MOST_WORKERS:
                self._discard(idle[0])
        elif home in idle:
            return home
        elif (
            waited < _PATIENCE_SECONDS
            and self._workers
            and (home or not idle)
            and (home not in self._parsing or home in self._updating)
        ):
            return None
        elif idle:
            return min(idle, key=lambda each: each.is_crowded)
        return self._new_worker() if len(self._workers) < _MOST_WORKERS else None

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
                # Unlike `Thread.start`, this does not make the answer wait for the thread.
                start_new_thread(self._parse, (worker, parse))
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

    def _free_memory(self) -> None:
        """Ends the largest worker. An idle one holds only caches, so it goes before any at work."""
        with self._changed:
            idle = [each for each in self._workers if each not in self._busy]
            if self._workers:
                worker = max(idle or self._workers, key=lambda each: each.memory)
                worker.end(MEMORY)
                if idle:
                    self._discard(worker)

    @cached_property
    def _watchdog(self) -> Watchdog:
        return Watchdog(self._workers, self._busy, self._free_memory)


WORKERS = WorkerPool()
