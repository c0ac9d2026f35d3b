"""`ropewalk run`, which records what any command changes."""

import os
import resource
import shlex
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress

import click

from ropewalk.bridge.client import connect
from ropewalk.cli.terminal import inert
from ropewalk.platform.spelling import is_too_wide, resolved_path

# A terminal sends these to the command itself, as it is in our process group.
_FROM_TERMINAL = (signal.SIGINT, signal.SIGQUIT)
_PASSED_ON = (*_FROM_TERMINAL, signal.SIGHUP, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2)


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
@click.option(
    "--root",
    type=click.Path(exists=True, file_okay=False),
    multiple=True,
    help="A folder to record; repeatable. [default: this repository, or else here]",
)
@click.option(
    "--session", envvar="ROPEWALK_SESSION", show_envvar=True, help="The run that it belongs to."
)
@click.option(
    "--agent",
    envvar="ROPEWALK_AGENT",
    show_envvar=True,
    default="shell",
    show_default=True,
    help="The name in the log and in review.",
)
def run(command: Sequence[str], root: Sequence[str], session: str | None, agent: str) -> None:
    """Run a command, and record what it changes for review and undo.

    It keeps its input, output, signals and exit status, and runs even if it cannot be recorded.
    """
    try:
        recording = connect(root or _repository(), session=session, agent=agent).recording(
            shlex.join(command)
        )
    except OSError:  # the working directory is gone
        sys.exit(_run(command))
    with recording:
        status = _run(command)
    if recording.result.text:
        with suppress(OSError):
            print(inert(recording.result.text), file=sys.stderr, flush=True)
    if status < 0:  # so that our caller sees how the command ended
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(OSError):
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    sys.exit(status if status >= 0 else 128 - status)


def _repository() -> str | None:
    from ropewalk.workspace.disk.repositories import repository_of

    top = repository_of(resolved_path("."))
    return None if not top or is_too_wide(top) else top


def _run(command: Sequence[str]) -> int:
    """The exit status, which is negative for a signal."""
    child, early = None, []

    def pass_on(number: int, _: object) -> None:
        if not child:
            early.append(number)
        elif number not in _FROM_TERMINAL or not _is_in_foreground():
            child.send_signal(number)

    # A signal that our caller ignores, as `nohup` does, stays ignored in the command.
    caught = [number for number in _PASSED_ON if signal.getsignal(number) != signal.SIG_IGN]
    for number in caught:
        signal.signal(number, pass_on)
    try:
        child = subprocess.Popen(command, close_fds=False)
        for each in early:
            child.send_signal(each)
        return child.wait()
    except OSError as error:
        print(f"ropewalk: {inert(command[0])}: {error.strerror}", file=sys.stderr)
        return 127 if isinstance(error, FileNotFoundError) else 126
    finally:
        for number in caught:
            signal.signal(number, signal.SIG_DFL)


def _is_in_foreground() -> bool:
    with suppress(OSError), open("/dev/tty", "rb") as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False


COMMANDS = (run,)
