"""What the pool and a worker send each other, pickled, over the worker's stdin and stdout.

Jobs, replies and splices travel as plain tuples. Pickle looks up each class by name on both sides,
which would double the cost of a small edit's syntax check to the daemon.
"""

import pickle
from typing import IO, Any, NamedTuple

from ropewalk_symbols.values import PutOff

PlainSplice = tuple[int, int, bytes]


class WorkerJob(NamedTuple):
    """A call of one of `Analysis`'s methods."""

    path: str
    # The whole text, or splices to the one last sent for this path. None for a text that is too
    # large to send, which the worker reads by `RopeQuestion`s.
    text: bytes | list[PlainSplice] | None
    forget: list[str]  # paths whose texts the worker can drop
    scan_only: bool
    method: str
    arguments: tuple[object, ...]


class RopeQuestion(NamedTuple):
    """A worker's look at a text that it was not sent: a method of its `Rope`."""

    changed: bool  # of the text after the job's change
    method: str
    arguments: tuple[int, ...]


class WorkerReply(NamedTuple):
    """The end of a job."""

    result: Any  # what the method returned, or the exception to raise
    cpu_seconds: float  # all that the worker has used so far
    put_off: PutOff | None  # work on a tree that the answer did not wait for


def send(stream: IO[bytes], message: object) -> None:
    """Writes one message."""
    pickle.dump(message, stream, pickle.HIGHEST_PROTOCOL)
    stream.flush()
