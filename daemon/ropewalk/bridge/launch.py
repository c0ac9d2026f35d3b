"""Reaching the daemon, and starting it if there is none."""

import os
import sys
import threading

from ropewalk import wire
from ropewalk.platform.channel import Channel
from ropewalk.platform.endpoint import make_private_folder
from ropewalk.platform.paths import join_path
from ropewalk.platform.processes.control import start_detached

_START_SECONDS = 90


class DaemonError(ConnectionError):
    """The daemon could not be started or reached, or it rejected a request."""


def find_daemon(home: str) -> Channel | None:
    """A connection to the daemon of a home folder; None if none is running."""
    try:
        return wire.open_channel(home)
    except OSError as error:
        raise DaemonError(f"Cannot reach the daemon in {home}: {error}") from None


def reach_daemon(home: str) -> Channel:
    """A connection to the daemon of a home folder, which is started if need be."""
    try:
        return find_daemon(home) or _start(home)
    except DaemonError:
        raise
    except OSError as error:
        raise DaemonError(f"Cannot start the daemon in {home}: {error}") from None


def _start(home: str) -> Channel:
    # Imported here, as most commands find the daemon running.
    from filelock import FileLock

    make_private_folder(home)
    with FileLock(join_path(home, "start.lock"), timeout=_START_SECONDS, mode=0o600):
        if channel := wire.open_channel(home):
            return channel
        command = [sys.executable, "-P", "-m", "ropewalk", "daemon", "--detach"]
        starter = start_detached(command, {**os.environ, "ROPEWALK_HOME": home})
        lines = [""]

        def follow() -> None:
            with starter:
                for line in starter.stdout or ():
                    lines.append(line.decode(errors="replace").strip() or lines[-1])
                    if lines[-1].startswith(wire.LISTENING):
                        return

        (follower := threading.Thread(target=follow, daemon=True)).start()
        follower.join(_START_SECONDS)
        if follower.is_alive():
            raise DaemonError(f"The daemon did not start within {_START_SECONDS} s.")
        if channel := wire.open_channel(home):
            return channel
    raise DaemonError(f"The daemon did not start. {lines[-1] or f'See {home}/daemon.log.'}")
