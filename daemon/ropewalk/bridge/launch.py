"""Reaching the daemon, and starting it if there is none."""

import os
import socket
import sys

from ropewalk import wire

_START_SECONDS = 90
# By default glibc returns each freed copy of a large text to the kernel, and the next copy pays for
# new pages. That adds a tenth to a batch of 1,000 replacements.
_ALLOCATOR = {
    "MALLOC_ARENA_MAX": "1",
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
}


class DaemonError(ConnectionError):
    """The daemon could not be started or reached, or it rejected a request."""


def find_daemon(home: str) -> socket.socket | None:
    """A connection to the daemon of a home folder; None if none is running."""
    try:
        return wire.open_socket(home)
    except OSError as error:
        raise DaemonError(f"Cannot reach the daemon in {home}: {error}") from None


def reach_daemon(home: str) -> socket.socket:
    """A connection to the daemon of a home folder, which is started if need be."""
    try:
        return find_daemon(home) or _start(home)
    except DaemonError:
        raise
    except OSError as error:
        raise DaemonError(f"Cannot start the daemon in {home}: {error}") from None


def _start(home: str) -> socket.socket:
    # Imported here, as most commands find the daemon running.
    import subprocess

    from filelock import FileLock

    wire.make_home(home)
    with FileLock(os.path.join(home, "start.lock"), timeout=_START_SECONDS, mode=0o600):
        if connection := wire.open_socket(home):
            return connection
        # The shell exits at once, so the daemon survives a host that kills its descendants.
        command = [
            "/bin/sh",
            "-c",
            '"$@" &',
            "sh",
            sys.executable,
            "-P",
            "-m",
            "ropewalk",
            "daemon",
            "--detach",
        ]
        try:
            starter = subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,  # the daemon closes it once it listens
                stderr=subprocess.STDOUT,
                cwd="/",
                env={**_ALLOCATOR, **os.environ, "ROPEWALK_HOME": home},
                start_new_session=True,
                timeout=_START_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise DaemonError(f"The daemon did not start within {_START_SECONDS} s.") from None
        if connection := wire.open_socket(home):
            return connection
    cause = starter.stdout.decode(errors="replace").strip().rpartition("\n")[2]
    raise DaemonError(f"The daemon did not start. {cause or f'See {home}/daemon.log.'}")
