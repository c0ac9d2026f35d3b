"""The socket to the daemon, which waits for a slow daemon but gives up on one that has stopped."""

import io
import socket
import time
from contextlib import suppress
from typing import Any

from ropewalk import wire
from ropewalk.bridge.launch import DaemonError

# After this long without progress we ask, on a second connection, whether the daemon still runs.
_QUIET_SECONDS = 1.0
# It answers that in a thread of its own, however long the calls under way take.
_PROBE_SECONDS = 8.0
_PROBE = wire.framed(b'{"jsonrpc": "2.0", "id": 1, "method": "ropewalk/status"}')


class UnresponsiveError(DaemonError):
    """The daemon's process exists and answers nothing."""


class DaemonStream(io.RawIOBase):
    """Reads and writes raise UnresponsiveError rather than wait for ever.

    Without the daemon's `home` there is no way to ask it, and they wait without limit.
    """

    def __init__(self, daemon: socket.socket, home: str | None) -> None:
        # Whether silence is a cause for doubt. The relay of an idle editor expects nothing.
        self.expects_data = True
        self._socket = daemon
        self._home = home
        self._stopping_since: float | None = None
        daemon.settimeout(_QUIET_SECONDS)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            try:
                return self._socket.recv_into(buffer)
            except TimeoutError:
                if self.expects_data:
                    self._check_daemon()

    def send_all(self, data: bytes) -> None:
        """Writes all of the bytes."""
        rest = memoryview(data)
        while rest:
            try:
                rest = rest[self._socket.send(rest) :]
            except TimeoutError:
                self._check_daemon()

    def _check_daemon(self) -> None:
        if not self._home:
            return
        try:
            if _answers(self._home):
                return
        except (TimeoutError, BlockingIOError):
            raise unresponsive(self._home) from None
        # It no longer listens, so it is finishing its commits before it exits.
        self._stopping_since = self._stopping_since or time.monotonic()
        if time.monotonic() - self._stopping_since > wire.STOP_SECONDS:
            raise unresponsive(self._home)


def unresponsive(home: str) -> UnresponsiveError:
    """The error for a daemon that answers nothing, with what a person can do about it."""
    pid = "PID"
    with suppress(OSError, ValueError), open(wire.pid_path(home)) as file:
        pid = str(int(file.read()))
    return UnresponsiveError(
        f"The daemon in {home} is not responding; it may be suspended. Resume it with "
        f"`kill -CONT {pid}`, or end it with `kill -KILL {pid}`, and the next call starts another."
    )


def _answers(home: str) -> bool:
    if not (probe := wire.open_socket(home)):
        return False
    with probe, suppress(ConnectionError):
        probe.settimeout(_PROBE_SECONDS)
        probe.sendall(_PROBE)
        return bool(probe.recv(1 << 16))
    return False
