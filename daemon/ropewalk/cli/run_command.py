"""`ropewalk run`, which records what any command changes."""

import shlex
import sys
from collections.abc import Sequence
from contextlib import suppress

import click

from ropewalk.bridge.client import connect
from ropewalk.cli.agent_commands import agent_option
from ropewalk.cli.terminal import inert
from ropewalk.platform.processes.foreground import exit_as, run_in_foreground
from ropewalk.platform.spelling import is_too_wide, resolved_path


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
@agent_option
def run(command: Sequence[str], root: Sequence[str], session: str | None, agent: str) -> None:
    """Run a command, and record what it changes for review and undo.

    It keeps its input, output, signals and exit status, and runs even if it cannot be recorded.
    """
    try:
        recording = connect(root or _repository(), session=session, agent=agent).recording(
            shlex.join(command)
        )
    except OSError:  # the working directory is gone
        exit_as(_run(command))
    with recording:
        status = _run(command)
    if recording.result.text:
        with suppress(OSError):
            print(inert(recording.result.text), file=sys.stderr, flush=True)
    exit_as(status)


def _repository() -> str | None:
    from ropewalk.workspace.disk.repositories import repository_of

    top = repository_of(resolved_path("."))
    return None if not top or is_too_wide(top) else top


def _run(command: Sequence[str]) -> int:
    try:
        return run_in_foreground(command)
    except OSError as error:
        print(f"ropewalk: {inert(command[0])}: {error.strerror}", file=sys.stderr)
        return 127 if isinstance(error, FileNotFoundError) else 126
