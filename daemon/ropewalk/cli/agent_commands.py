"""The commands by which agents reach the tools."""

import json
import os
import sys
from collections.abc import Callable
from typing import Any

import click

from ropewalk import wire
from ropewalk.bridge.client import connect
from ropewalk.cli.terminal import print_json, print_text
from ropewalk.dialects import DEFAULT_DIALECT, DIALECT_NAMES

_dialect = click.option(
    "--dialect",
    type=click.Choice(DIALECT_NAMES),
    default=DEFAULT_DIALECT,
    show_default=True,
    help="The set of tools.",
)
agent_option = click.option(
    "--agent",
    envvar="ROPEWALK_AGENT",
    show_envvar=True,
    default="shell",
    show_default=True,
    help="The name in the log and in review.",
)


def _session_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options that are passed on, by name, to `connect`."""
    folder = click.Path(exists=True, file_okay=False)
    for option in (
        click.option("--literal-line-endings", is_flag=True, help="Never take LF to mean CRLF."),
        click.option(
            "--validate-syntax", is_flag=True, help="Refuse edits that add syntax errors."
        ),
        click.option(
            "--page-bytes",
            type=click.IntRange(min=4000),
            help="The longest answer that the host shows its model whole.",
        ),
        _dialect,
        click.option(
            "--root",
            type=folder,
            multiple=True,
            help="A folder to allow; repeatable. [default: here]",
        ),
    ):
        command = option(command)
    return command


@click.command()
@_session_options
# `ropewalk install` passes these two.
@click.option("--beside", metavar="HOST", hidden=True)
@click.option("--default-home", hidden=True)
def mcp(beside: str | None, default_home: str | None, **options: Any) -> None:
    """Serve one agent session over MCP on standard input and output."""
    if default_home and not os.environ.get("ROPEWALK_HOME"):
        os.environ["ROPEWALK_HOME"] = default_home
    from ropewalk.bridge.mcp.beside import BesideClient
    from ropewalk.bridge.mcp.server import serve_mcp

    client = connect(**options)
    with BesideClient(client.settings, beside) if beside else client as client:
        serve_mcp(client, follows_roots=not options["root"] and not beside)


@click.command()
@click.argument("tool")
@click.argument("arguments", metavar="JSON", default="{}")
@_session_options
@click.option(
    "--session", envvar="ROPEWALK_SESSION", show_envvar=True, help="A name that links calls."
)
@agent_option
@click.option("--preview", is_flag=True, help="Show the diff and write nothing.")
@click.option("--json", "as_json", is_flag=True, help="Print every field of the result.")
def call(tool: str, arguments: str, preview: bool, as_json: bool, **options: Any) -> None:
    """Make one tool call; - reads the JSON from standard input.

    Exits with 0 if it was done, 1 if it was refused, and 2 on misuse.
    """
    source = sys.stdin.buffer.read(wire.MOST_CALL_BYTES + 1) if arguments == "-" else arguments
    if len(source) > wire.MOST_CALL_BYTES:
        raise click.ClickException(wire.TOO_LARGE)
    try:
        parsed = json.loads(source, strict=False)
    except (ValueError, RecursionError) as error:
        raise click.BadParameter(f"not JSON: {error}", param_hint="JSON") from None
    if not isinstance(parsed, dict):
        raise click.BadParameter("expected an object", param_hint="JSON")
    with connect(**options) as client:
        client.settings |= {"session": options["session"] or None, "details": as_json}
        result = client.call(tool, parsed, preview=preview)
    print_json(result.as_json()) if as_json else print_text(result.text)
    sys.exit(0 if result.ok else 1)


@click.command()
@_dialect
@click.option("--manifest", is_flag=True, help="Print both arms of the dual-mode edit tool.")
def tools(dialect: str, manifest: bool) -> None:
    """Print a dialect's tools and their schemas as JSON."""
    from ropewalk.dialects import registry

    print_json(registry.manifest() if manifest else registry.DIALECTS[dialect].listing())
