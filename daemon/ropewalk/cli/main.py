"""The command group."""

from typing import Any

import click

from ropewalk import wire
from ropewalk.bridge.launch import DaemonError
from ropewalk.cli import (
    agent_commands,
    daemon_commands,
    history_commands,
    install_commands,
    run_command,
    setup_command,
)
from ropewalk.platform.processes.stdio import use_utf8


class _Commands(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        use_utf8()
        # On Windows, click would expand wildcards in every argument, JSON and commands included.
        return super().main(*arguments, windows_expand_args=False, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except DaemonError as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(wire.VERSION)
def main() -> None:
    """Exact, verified file edits for coding agents, on disk and in open editor buffers."""


@main.command()
def demo() -> None:
    """Show an agent and an editor at work on a scratch project."""
    from ropewalk.cli.demo import run_demo

    run_demo()


for module in (
    agent_commands,
    daemon_commands,
    history_commands,
    install_commands,
    run_command,
    setup_command,
):
    for command in module.COMMANDS:
        main.add_command(command)
