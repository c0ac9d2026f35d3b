"""The worker's program. It does one job at a time, and ends when its stdin closes."""

import faulthandler
import gc
import os
import pickle
import sys
import threading
import time
import traceback
from functools import lru_cache
from typing import Any

import psutil

from ropewalk_buffers import Change, Rope, Snapshot, Splice
from ropewalk_symbols.analysis import Analysis, without_grammar
from ropewalk_symbols.isolation.messages import RopeQuestion, WorkerJob, WorkerReply, send
from ropewalk_symbols.languages import language_of
from ropewalk_symbols.parsing.trees import TREES
from ropewalk_symbols.values import SymbolError, UnreadableError

_STUCK_SECONDS = 60
# PYTHONUNBUFFERED would make `sys.stdout.buffer` a raw stream, whose writes can be partial.
_REPLIES = open(sys.stdout.fileno(), "wb", closefd=False)  # noqa: SIM115


class _RemoteRope(Rope):
    """A text that stays in the pool's process. Only small parts of it are ever read."""

    def __init__(self, *, changed: bool) -> None:
        super().__init__()
        self._changed = changed
        self._size: int = self._ask("__len__", ())

    def __len__(self) -> int:
        return self._size

    def __bytes__(self) -> bytes:
        raise UnreadableError("the file is too large to parse")

    def slice(self, start: int, end: int) -> bytes:
        return bytes(self._ask("slice", (start, end)))

    def line_start(self, line: int) -> int:
        return int(self._ask("line_start", (line,)))

    def line_of(self, offset: int) -> int:
        return int(self._ask("line_of", (offset,)))

    def _ask(self, method: str, arguments: tuple[int, ...]) -> Any:
        send(_REPLIES, RopeQuestion(self._changed, method, arguments))
        return pickle.load(sys.stdin.buffer)


def main() -> None:
    """Announces the process's id and the CPU time of its start, then answers jobs."""
    threading.Thread(target=_exit_when_orphaned, args=[int(sys.argv[1])], daemon=True).start()
    gc.freeze()
    gc.set_threshold(100_000)  # an outline makes many objects and no cycles
    snapshots: dict[str, Snapshot] = {}
    send(_REPLIES, (os.getpid(), time.process_time()))
    while True:
        try:
            job = WorkerJob._make(pickle.load(sys.stdin.buffer))
        except EOFError:
            os._exit(0)  # freeing every tree first would only keep the memory for longer
        TREES.put_off = None
        result = _result(job, snapshots)
        send(_REPLIES, tuple(WorkerReply(result, time.process_time(), TREES.put_off)))


def _result(job: WorkerJob, snapshots: dict[str, Snapshot]) -> object:
    for path in job.forget:
        del snapshots[path]
    arguments = job.arguments
    if job.text is None:
        snapshot = Snapshot(_RemoteRope(changed=False))
        arguments += (Snapshot(_RemoteRope(changed=True)),) if job.method == "check" else ()
    elif isinstance(job.text, bytes):
        snapshot = snapshots[job.path] = Snapshot(job.text)
    else:
        snapshot = snapshots[job.path] = snapshots[job.path].apply(
            Change(map(Splice._make, job.text))
        )
    try:
        return getattr(_analysis(job.path, snapshot, job.scan_only), job.method)(*arguments)
    except (SymbolError, UnreadableError) as error:
        return error
    except RecursionError:
        return UnreadableError("it is nested too deeply")
    except MemoryError:
        return UnreadableError("reading it took too much memory")
    except Exception as error:
        # Without the error's own message, which may quote the file, as this goes to the log.
        frames = "".join(traceback.format_tb(error.__traceback__))
        return RuntimeError(f"{type(error).__name__} in a symbols worker:\n{frames}")


@lru_cache(maxsize=1)
def _analysis(path: str, snapshot: Snapshot, scan_only: bool) -> Analysis:
    """The last one is kept, as an edit asks several questions of one snapshot."""
    language = language_of(path)
    return Analysis(path, snapshot, without_grammar(language) if scan_only else language)


def _exit_when_orphaned(parent_id: int) -> None:
    """Ends a worker whose pool was killed during a job, and so no longer limits it."""
    try:
        parent = psutil.Process(parent_id)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            # This timer needs no GIL, so it also ends a loop in C that starves this thread.
            faulthandler.dump_traceback_later(_STUCK_SECONDS, exit=True)
            time.sleep(1)
    finally:
        os._exit(1)


if __name__ == "__main__":
    main()
