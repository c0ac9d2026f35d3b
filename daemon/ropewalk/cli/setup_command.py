"""`ropewalk setup`, which prints a host's configuration and changes nothing."""

import os
import sys

import click

from ropewalk import wire
from ropewalk.bridge.client import connect
from ropewalk.cli.terminal import print_text
from ropewalk.hosts.setup import HOSTS, Installation
from ropewalk.platform.paths import absolute_path, join_path


@click.command()
@click.argument("host", type=click.Choice(list(HOSTS)))
def setup(host: str) -> None:
    """Print the configuration for an agent host or editor. Run it in the project's folder."""
    # Some hosts must be told the project, and it is the one that a session here would get.
    roots = connect().settings["roots"]
    project = roots[0] if roots else None
    steps = HOSTS[host](Installation(running_program(), project, wire.chosen_home()))
    print_text(
        "\n\n".join(
            f"# {step.heading}\n{step.text}" if step.heading else step.text for step in steps
        )
    )


def running_program() -> str:
    """The running command. A link to it is kept, as that is what survives an upgrade."""
    started = absolute_path(sys.argv[0])
    if started.endswith("__main__.py"):
        import sysconfig

        started = join_path(sysconfig.get_path("scripts"), "ropewalk")
    # On Windows the name comes without its ending.
    return f"{started}.exe" if os.path.isfile(f"{started}.exe") else started
