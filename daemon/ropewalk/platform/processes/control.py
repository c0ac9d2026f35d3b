"""Starting the daemon's process, and limits on processes."""

import os
import signal
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from subprocess import Popen

    import psutil

_MOST_OPEN_FILES = 10_240
# By default glibc returns each freed copy of a large text to the kernel, and the next copy pays for
# new pages. That adds a tenth to a batch of 1,000 replacements.
_ALLOCATOR = {
    "MALLOC_ARENA_MAX": "1",
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
}
_START_AND_EXIT = "import subprocess, sys; subprocess.Popen(sys.argv[1:], stdout=1, stderr=2)"


def start_detached(command: Sequence[str], environment: Mapping[str, str]) -> Popen[bytes]:
    """Starts a program that survives a host which kills its descendants.

    Gives a go-between, which exits at once. The program's output and errors come on its `stdout`.
    """
    # Imported here, as most commands find the daemon running.
    import subprocess

    def start(words: list[str], **options: Any) -> Popen[bytes]:
        return subprocess.Popen(
            [*words, *command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd="/",
            env={**_ALLOCATOR, **environment},
            **options,
        )

    if sys.platform == "win32":
        python = [sys.executable, "-I", "-S", "-c", _START_AND_EXIT]
        # With no console at all, each run of git would open a window.
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        with suppress(PermissionError):  # a host's job may forbid its members to leave
            return start(python, creationflags=flags | subprocess.CREATE_BREAKAWAY_FROM_JOB)
        return start(python, creationflags=flags)
    return start(["/bin/sh", "-c", '"$@" &', "sh"], start_new_session=True)


def advice_for_stuck(pid: str) -> str:
    """What a person can do about a process that answers nothing, as a sentence without its end."""
    if sys.platform == "win32":
        return f"End it with `taskkill /F /PID {pid}`"
    return f"Resume it with `kill -CONT {pid}`, or end it with `kill -KILL {pid}`"


def is_running(pid: int) -> bool:
    """Whether this user has a process with an id."""
    import psutil

    with suppress(psutil.Error, OSError, OverflowError):
        if sys.platform == "win32":  # where signal 0 is Ctrl+C
            return pid > 0 and psutil.pid_exists(pid)
        if pid > 0:
            (process := psutil.Process(pid)).send_signal(0)
            return process.status() != psutil.STATUS_ZOMBIE  # a container may never reap it
    return False


def allow_many_open_files() -> None:
    """Raises this process's limit, which is 256 on macOS."""
    if sys.platform != "win32":
        import resource

        with suppress(ValueError, OSError):
            hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, _MOST_OPEN_FILES), hard))


def limit_growth(process: psutil.Process, more_bytes: int) -> None:
    """Has the system cap a process's memory, where it can. That holds even if the daemon dies."""
    import psutil

    if sys.platform == "linux":
        hard = process.rlimit(psutil.RLIMIT_AS)[1]
        soft = process.memory_info().vms + more_bytes
        process.rlimit(psutil.RLIMIT_AS, (soft if hard < 0 else min(soft, hard), hard))


def kill_with_descendants(pid: int) -> None:
    """Ends a child that was started in a session of its own, and all that it has started."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)
        return
    import psutil

    with suppress(psutil.Error):
        top = psutil.Process(pid)
        for process in [*top.children(recursive=True), top]:
            with suppress(psutil.Error):
                process.kill()
