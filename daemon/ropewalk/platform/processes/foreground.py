"""Running a program in our place: it has our terminal, gets our signals, and we end as it does."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

# A terminal sends these to the program itself, as it is in our process group.
if sys.platform == "win32":
    _FROM_TERMINAL = _PASSED_ON = (signal.SIGINT, signal.SIGBREAK)
else:
    _FROM_TERMINAL = (signal.SIGINT, signal.SIGQUIT)
    _PASSED_ON = (*_FROM_TERMINAL, signal.SIGHUP, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2)


def run_in_foreground(command: Sequence[str]) -> int:
    """The exit status, which is negative for a signal. Raises OSError if it cannot be started."""
    if sys.platform == "win32":  # which by itself would find `npm.exe`, but not `npm.cmd`
        command = [shutil.which(command[0]) or command[0], *command[1:]]
    child, early = None, []

    def pass_on(number: int, _: object) -> None:
        if not child:
            early.append(number)
        elif number not in _FROM_TERMINAL or not _has_terminal():
            child.send_signal(number)

    # A signal that our caller ignores, as `nohup` does, stays ignored in the program.
    caught = [number for number in _PASSED_ON if signal.getsignal(number) != signal.SIG_IGN]
    for number in caught:
        signal.signal(number, pass_on)
    try:
        child = subprocess.Popen(command, close_fds=False)
        for each in early:
            child.send_signal(each)
        return child.wait()
    finally:
        for number in caught:
            signal.signal(number, signal.SIG_DFL)


def exit_as(status: int) -> NoReturn:
    """Exits so that our caller sees a status, or the signal that it stands for."""
    if sys.platform != "win32" and status < 0:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(OSError):
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    sys.exit(status if status >= 0 else 128 - status)


def _has_terminal() -> bool:
    if sys.platform != "win32":
        with suppress(OSError), open("/dev/tty", "rb") as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return sys.platform == "win32"
