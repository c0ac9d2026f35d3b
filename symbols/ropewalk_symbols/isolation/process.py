"""One worker process as the pool sees it: its pipes, the texts that it holds, and its usage."""

import os
import pickle
import subprocess
import sys
from collections import OrderedDict
from contextlib import suppress
from time import monotonic
from typing import NamedTuple

import psutil

from ropewalk_buffers import Snapshot
from ropewalk_symbols.isolation.messages import (
    PlainSplice,
    RopeQuestion,
    WorkerJob,
    WorkerReply,
    send,
)
from ropewalk_symbols.parsing.budgets import LARGEST_BYTES, LEAST_WORKER_MEMORY, SMALL_BYTES

_MOST_TEXTS = 256
_MOST_TEXT_BYTES = 24 << 20
_START_SECONDS = 10
# With the usual 64 KB, sending a large text takes hundreds of turns between the two processes.
_PIPE_BYTES = 1 << 20
_BROKEN = (OSError, EOFError, pickle.UnpicklingError, psutil.Error)


class Question(NamedTuple):
    """A method of `Analysis` to call for a snapshot. `after` is the result of a checked change."""

    path: str
    snapshot: Snapshot
    method: str
    arguments: tuple[object, ...] = ()
    after: Snapshot | None = None
    scan_only: bool = False
    needs_new_worker: bool = False

    @property
    def is_large(self) -> bool:
        """Whether its text takes long to parse."""
        return len(self.snapshot.rope) > SMALL_BYTES


class RunningJob(NamedTuple):
    """A question that a worker is busy with, and the limits for it."""

    question: Question
    started: float
    seconds: float


class WorkerEndedError(Exception):
    """The worker ended before it answered."""


class WorkerProcess:
    """Starts a worker. One thread at a time may `ask` it, and any thread may `end` it."""

    def __init__(self) -> None:
        self.job: RunningJob | None = None
        self.memory = 0  # as last measured
        self.largest_text = 0  # of those that it was sent, as it may still have the tree
        self.ended_for = ""  # the limit that it passed, if that is why it ended
        self._texts: OrderedDict[str, tuple[int, int]] = OrderedDict()  # serial and size by path
        self._text_bytes = 0
        self._cpu_before_job = self._cpu = 0.0
        self._last_reading: float | None = None  # of the system's clock, during this job
        self._ready = False
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.worker", str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            pipesize=_PIPE_BYTES,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._process = psutil.Process(self._child.pid)

    def ask(self, question: Question, seconds: float) -> None:
        """Starts a job, for which the watchdog enforces `seconds`. `reply` must follow."""
        stdin, stdout = self._child.stdin, self._child.stdout
        assert stdin and stdout
        try:
            if not self._ready:
                self.job = RunningJob(question, monotonic(), _START_SECONDS)
                # In a virtual environment on Windows, the child only launches the interpreter.
                pid, self._cpu = pickle.load(stdout)
                self._process, self._ready = psutil.Process(pid), True
            self._cpu_before_job, self._last_reading = self._cpu, None
            self.job = RunningJob(question, monotonic(), seconds)
            send(stdin, tuple(self._job_for(question)))
        except _BROKEN:
            self._cpu_before_job = self._cpu  # its start was no work on this job
            self.end()  # `reply` will find it gone

    def reply(self) -> WorkerReply:
        """Blocks until the worker answers; WorkerEndedError if it ends first."""
        stdin, stdout, job = self._child.stdin, self._child.stdout, self.job
        assert stdin and stdout and job
        try:
            while isinstance(message := pickle.load(stdout), RopeQuestion):
                snapshot = job.question.after if message.changed else job.question.snapshot
                assert snapshot
                send(stdin, getattr(snapshot.rope, message.method)(*message.arguments))
        except _BROKEN:
            raise WorkerEndedError from None
        finally:
            self.job = None
        if not isinstance(message, tuple):
            raise WorkerEndedError
        reply = WorkerReply._make(message)
        self._cpu = reply.cpu_seconds
        return reply

    @property
    def job_cpu(self) -> float:
        """The CPU time of its current or last job, as last measured."""
        return self._cpu - self._cpu_before_job

    @property
    def is_crowded(self) -> bool:
        """Whether the trees that it keeps leave little memory for another."""
        return self.memory > LEAST_WORKER_MEMORY // 2

    def measure_cpu(self) -> None:
        """Adds to `job_cpu` what was used since the job's last reading.

        A reading is compared only with another, as the worker's own clock may differ: Wine's does.
        """
        with suppress(psutil.Error):
            times = self._process.cpu_times()
            last, self._last_reading = self._last_reading, (now := times.user + times.system)
            self._cpu += 0 if last is None else max(now - last, 0)

    def measure_memory(self) -> None:
        """Updates `memory`."""
        try:
            self.memory = 0 if self.ended_for else self._process.memory_info().rss
        except psutil.Error:
            self.memory = 0

    def has_exited(self) -> bool:
        """Whether the process is gone."""
        return self._child.poll() is not None

    def end(self, limit: str = "") -> None:
        """Kills it, which makes a waiting `reply` raise."""
        self.ended_for = self.ended_for or limit
        with suppress(psutil.Error):
            self._process.kill()

    def close(self) -> None:
        """Kills it and frees its pipes. No other thread may be using them."""
        self.end()
        with suppress(OSError), self._child:
            pass

    def _job_for(self, question: Question) -> WorkerJob:
        """Sends only what has changed in a text that the worker holds, and limits those texts."""
        path, snapshot, rope = question.path, question.snapshot, question.snapshot.rope
        text: bytes | list[PlainSplice] | None = None
        forget = []
        if len(rope) <= LARGEST_BYTES:
            serial, size = self._texts.pop(path, (None, 0))
            regions = None if serial is None else snapshot.regions_since_serial(serial)
            if regions is None:
                text = bytes(rope)
            else:
                text = [(a, b, rope.slice(c, d)) for a, b, c, d in regions]
            self._texts[path] = snapshot.serial, len(rope)
            self._text_bytes += len(rope) - size
            while len(self._texts) > _MOST_TEXTS or self._text_bytes > _MOST_TEXT_BYTES:
                oldest, (_, size) = self._texts.popitem(last=False)
                self._text_bytes -= size
                forget.append(oldest)
            self.largest_text = max(self.largest_text, len(rope))
        return WorkerJob(
            path, text, forget, question.scan_only, question.method, question.arguments
        )
