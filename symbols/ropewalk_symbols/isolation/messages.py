"""What the pool and a worker send each other, pickled, over the worker's stdin and stdout."""

import pickle
from typing import IO, Any, NamedTuple

from ropewalk_buffers import Splice


class WorkerJob(NamedTuple):
    """A call of one of `Analysis`'s methods."""

    path: str
    # The whole text, or splices to the one last sent for this path. None for a text that is too
    # large to send, which the worker reads by `RopeQuestion`s.
    text: bytes | list[Splice] | None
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
    wants_parse: bool  # it did without a tree that takes long to make


def send(stream: IO[bytes], message: object) -> None:
    """Writes one message."""
    pickle.dump(message, stream, pickle.HIGHEST_PROTOCOL)
    stream.flush()
