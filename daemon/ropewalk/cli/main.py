"""The command group."""

from importlib import import_module
from typing import Any

import click

from ropewalk import wire
from ropewalk.bridge.launch import DaemonError
from ropewalk.platform.processes.stdio import use_utf8

_COMMANDS_BY_MODULE = {
    "agent_commands": ("mcp", "call", "tools"),
    "daemon_commands": ("daemon", "lsp", "start", "status", "stop"),
    "history_commands": ("log", "diff", "keep", "undo"),
    "install_commands": ("install", "uninstall", "doctor"),
    "run_command": ("run",),
    "setup_command": ("setup",),
}


class _Commands(click.Group):
    """Imports only the module of the command that is run. All of them take a tenth of its time."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*self.commands}.union(*_COMMANDS_BY_MODULE.values()))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        owners = [module for module, names in _COMMANDS_BY_MODULE.items() if cmd_name in names]
        # For any other name, click needs them all to suggest one.
        for module in owners or _COMMANDS_BY_MODULE:
            for name in _COMMANDS_BY_MODULE[module]:
                self.add_command(getattr(import_module(f"{__package__}.{module}"), name))
        return super().get_command(ctx, cmd_name)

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
