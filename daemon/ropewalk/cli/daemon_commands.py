"""The commands that run, reach and stop the daemon."""

import gc
import os
import sys
from contextlib import closing, suppress

import click

from ropewalk import wire
from ropewalk.bridge.client import current_umask
from ropewalk.bridge.connection import DAEMON_GONE, Connection
from ropewalk.bridge.launch import find_daemon, reach_daemon
from ropewalk.cli.terminal import one_line, print_json
from ropewalk.platform.endpoint import lasting_address
from ropewalk.platform.files import open_file
from ropewalk.platform.paths import join_path

_NOT_RUNNING = "The daemon is not running. It starts when an agent or an editor needs it."


@click.command()
@click.option(
    "--idle-seconds",
    type=click.FloatRange(0, min_open=True),
    default=1800.0,
    help="Exit after so long with no client.",
)
@click.option("--detach", is_flag=True, hidden=True)
def daemon(idle_seconds: float, detach: bool) -> None:
    """Run the daemon in the foreground."""
    gc.disable()  # until `run_daemon`, as collections would take a tenth of the imports' time

    from ropewalk_symbols import start_worker

    start_worker()  # it loads beside the imports below, so the first edit need not wait for it

    import sqlite3

    from ropewalk.history.journal import NewerJournalError
    from ropewalk.server.daemon import AlreadyRunningError, run_daemon

    home = wire.home_folder()

    def on_listening() -> None:
        print(f"{wire.LISTENING} {home}", flush=True)
        if detach:
            log = open_file(join_path(home, "daemon.log"), os.O_WRONLY | os.O_APPEND)
            os.dup2(log, 1)
            os.dup2(log, 2)
            os.close(log)

    try:
        run_daemon(home, idle_seconds, on_listening)
    except (AlreadyRunningError, NewerJournalError, OSError, sqlite3.Error) as error:
        raise click.ClickException(str(error)) from None
    os._exit(0)  # the commits are finished, and threads that wait on clients must not hold us up


@click.command()
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # some clients add it
def lsp() -> None:
    """Connect an editor: LSP on standard input and output."""
    from ropewalk.bridge.relay import Relay

    sys.exit(Relay(wire.home_folder()).run())


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def status(as_json: bool) -> None:
    """Show whether the daemon runs, and who is connected. Exits with 1 if it does not."""
    state = None
    if connection := _connect():
        with closing(connection), suppress(*DAEMON_GONE):
            state = connection.request("ropewalk/status")
    if not state:
        print_json({"running": False}) if as_json else print(_NOT_RUNNING)
        sys.exit(1)
    if as_json:
        print_json({"running": True, **state})
        return
    print(f"Ropewalk {state['version']} is running as process {state['pid']} in {state['home']}.")
    print(
        f"Up {state['uptime']} s; clients: {state['clients']}; sessions: {state['sessions']}; "
        f"files in memory: {state['documents']}"
    )
    for editor in state["editors"]:
        plugin = "" if editor["plugin"] else " (without the plugin)"
        print(
            f"{one_line(editor['name'])}{plugin}: "
            f"{editor['buffers']} open, {editor['unsaved']} unsaved"
        )
    for index in state.get("indexes", ()):
        print(f"Watching {one_line(index['root'])}, in about {index['bytes'] >> 20} MB")
    for server in state.get("servers", ()):
        doing = f"process {server['pid']}" if server["pid"] else server["failure"] or "stopped"
        print(one_line(f"{server['name']} for {server['root']}: {doing}"))
    if state["damagedJournal"]:
        print(f"The journal was damaged, and is set aside as {state['damagedJournal']}.")


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with the socket's address.")
def start(as_json: bool) -> None:
    """Start the daemon in the background, unless it is running."""
    home = wire.home_folder()
    running = find_daemon(home)
    # A daemon that stops by itself removes its socket.
    had_died = not running and os.path.exists(wire.socket_path(home))
    (running or reach_daemon(home)).close()
    if as_json:
        socket = lasting_address(wire.socket_path(home))
        print_json({"socket": socket, "hadDied": had_died, "umask": current_umask()})
    else:
        print(f"The daemon is running in {home}.")


@click.command()
def stop() -> None:
    """Stop the daemon, once the edits under way have landed."""
    if not (connection := _connect()):
        print(_NOT_RUNNING)
        return
    with closing(connection), suppress(*DAEMON_GONE):
        connection.request("ropewalk/stop")
        connection.receive()  # the connection ends when the process does
    print("Stopped.")


def _connect() -> Connection | None:
    home = wire.home_folder()
    channel = find_daemon(home)
    return Connection(channel, home) if channel else None
