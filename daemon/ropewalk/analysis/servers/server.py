"""One server for one root: its queue of work, and when it starts and stops."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ropewalk.analysis.servers.client import Client
from ropewalk.analysis.servers.messages import ServerError
from ropewalk.analysis.servers.programs import Program
from ropewalk.analysis.servers.project import Project
from ropewalk.analysis.servers.table import TRAITS, ServerRow, Traits
from ropewalk.analysis.servers.view import OutOfStepError, ServerView

_MOST_WAITING = 100
# No edit waits for a server that has been at one question for this long.
_SLOW_SECONDS = 1.0
# The pause before a restart, by the number of failures in a row.
_PAUSES = (0.0, 0.0, 10.0, 60.0, 600.0)
_HOLD_SECONDS = 1.0
_RECOVERED_SECONDS = 300.0

_log = logging.getLogger(__name__)


@dataclass
class _Job:
    begin: Callable[[ServerView], Generator[None, None, Any]]
    future: Future[Any] = field(default_factory=Future)
    # While it is under way, the run of the server that it began with.
    view: ServerView | None = None
    steps: Generator[None, None, Any] | None = None


class Server:
    """Does jobs in a thread of its own, which starts the process when one needs it."""

    def __init__(self, name: str, row: ServerRow, program: Program, project: Project) -> None:
        self.name = name
        self.row = row
        self.program = program
        self.traits = TRAITS.get(name, Traits())
        self.root = project.root
        self.failure = ""
        self.started = self.used = time.monotonic()
        self._project = project
        self._view: ServerView | None = None
        self._failures = 0
        self._paused_until = 0.0
        self._held_until = 0.0
        self._busy_since: float | None = None
        self._is_closed = False
        self._new: deque[_Job] = deque()
        self._begun: deque[_Job] = deque()
        self._work = threading.Condition()
        threading.Thread(target=self._run, name=name, daemon=True).start()

    @property
    def busy_seconds(self) -> float:
        """For how long it has been at its current question."""
        since = self._busy_since
        return 0.0 if since is None else time.monotonic() - since

    @property
    def is_slow(self) -> bool:
        """Whether an answer is too unlikely to come soon for an edit to wait."""
        return self.busy_seconds > max(_SLOW_SECONDS, self.row.wait_seconds)

    @property
    def is_idle(self) -> bool:
        """Whether it has nothing to do."""
        return not (self._new or self._begun or self._busy_since)

    def ask[Result](self, work: Callable[[ServerView], Result]) -> Future[Result]:
        """Queues work that is done in one go."""

        def steps(view: ServerView) -> Generator[None, None, Result]:
            yield from ()
            return work(view)

        return self.submit(steps)

    def submit[Result](
        self, steps: Callable[[ServerView], Generator[None, None, Result]]
    ) -> Future[Result]:
        """Queues a job. Jobs begin in order, and one that has yielded gives way to newer ones."""
        job = _Job(steps)
        with self._work:
            self.used, self._held_until = time.monotonic(), 0.0
            if self._is_closed or len(self._new) >= _MOST_WAITING:
                job.future.set_exception(ServerError("has too much to do"))
            else:
                self._new.append(job)
                self._work.notify()
        return job.future

    def hold_back(self) -> None:
        """Keeps half-done jobs from slowing a commit, until the next job or for a second."""
        self._held_until = time.monotonic() + _HOLD_SECONDS

    def supervise(self) -> None:
        """Ends a process that has grown past its limit."""
        if (view := self._view) and view.client.connection.memory() > self.row.memory_mb << 20:
            view.client.connection.end(f"used more than {self.row.memory_mb:,} MB")

    def status(self) -> dict[str, object]:
        """Its entry in `ropewalk status`."""
        connection = self._view.client.connection if self._view else None
        is_running = connection and not connection.ended
        return {
            "name": self.name,
            "root": self.root,
            "pid": connection.pid if connection and is_running else None,
            "idle": self.is_idle,
            "failure": "" if is_running else connection.ended if connection else self.failure,
        }

    def close(self) -> None:
        """Ends the process and the thread. Jobs that are left fail."""
        with self._work:
            self._is_closed, view = True, self._view
            self._work.notify()
        if view:
            view.client.connection.end("was stopped")
            view.client.connection.join()

    def _run(self) -> None:
        while job := self._next_job():
            try:
                self._step(job)
            except StopIteration as done:
                job.future.set_result(done.value)
            except Exception as error:
                if not isinstance(error, ServerError | OSError):
                    _log.error("%s in the client of %s", type(error).__name__, self.name)
                job.future.set_exception(error)
            else:
                self._begun.append(job)
                if len(self._begun) > _MOST_WAITING:
                    self._begun.popleft().future.set_exception(ServerError("has too much to do"))
            if self._view and not (self._new or self._begun):
                self._view.trim()
                with suppress(ServerError):  # the next job meets it again
                    if self.traits.loads_packages:
                        self._view.catch_up()
        self._end_run("was stopped")

    def _next_job(self) -> _Job | None:
        with self._work:
            while True:
                held = 0 if self._is_closed else self._held_until - time.monotonic()
                if self._new or (self._begun and held <= 0):
                    self._busy_since = time.monotonic()
                    job = self._new.popleft() if self._new else self._begun.pop()
                    if job.steps or job.future.set_running_or_notify_cancel():
                        return job
                    continue
                self._busy_since = None
                if self._is_closed:
                    return None
                self._work.wait(held if self._begun else None)

    def _step(self, job: _Job) -> None:
        try:
            self._advance(job)
        except OutOfStepError:
            self._end_run("was restarted")
            try:
                self._advance(job)
            except OutOfStepError:
                raise ServerError("cannot keep up with the project's changes") from None

    def _advance(self, job: _Job) -> None:
        view = self._running()
        if not job.steps or job.view is not view:
            job.view, job.steps = view, job.begin(view)
        next(job.steps)

    def _running(self) -> ServerView:
        if self._view and (reason := self._view.client.connection.ended):
            self._note_failure(reason)
        if self._view:
            return self._view
        with self._work:
            if self._is_closed or time.monotonic() < self._paused_until:
                raise ServerError(self.failure or "was stopped")
            client, self.started = Client(self.row, self.root), time.monotonic()
            view = self._view = ServerView(client, self._project)
        try:
            self._project.events()  # the server is about to read what has happened so far
            client.start(self.program, self.traits)
        except (ServerError, OSError) as error:
            self._note_failure(str(error) or "could not be started, as the project is too large")
            raise ServerError(self.failure) from None
        return view

    def _note_failure(self, reason: str) -> None:
        self._end_run(reason)
        if self._is_closed:
            return
        _log.warning("The language server %s for %s has failed", self.name, self.root)
        now = time.monotonic()
        self._failures = 1 if now - self.started > _RECOVERED_SECONDS else self._failures + 1
        self.failure = reason
        self._paused_until = now + _PAUSES[min(self._failures, len(_PAUSES) - 1)]

    def _end_run(self, reason: str) -> None:
        if self._view:
            self._view.client.connection.end(reason)
        self._view = None
        self._project.close()
