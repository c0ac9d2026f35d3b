"""Waiting for a slow daemon, but giving up on one that has stopped."""

import time
from contextlib import suppress

from ropewalk import wire
from ropewalk.bridge.launch import DaemonError
from ropewalk.platform.processes.control import advice_for_stuck

# A daemon answers this in a thread of its own, however long the calls under way take.
_PROBE_SECONDS = 8.0
_PROBE = wire.framed(b'{"jsonrpc": "2.0", "id": 1, "method": "ropewalk/status"}')


class UnresponsiveError(DaemonError):
    """The daemon's process exists and answers nothing."""


class Watchdog:
    """For a channel's `on_silence`. It raises UnresponsiveError rather than wait for ever."""

    def __init__(self, home: str) -> None:
        self._home = home
        self._stopping_since: float | None = None

    def __call__(self) -> None:
        """Asks, on a second connection, whether the daemon still runs."""
        try:
            if _answers(self._home):
                return
        except TimeoutError, BlockingIOError:
            raise unresponsive(self._home) from None
        # It no longer listens, so it is finishing its commits before it exits.
        self._stopping_since = self._stopping_since or time.monotonic()
        if time.monotonic() - self._stopping_since > wire.STOP_SECONDS:
            raise unresponsive(self._home)


def unresponsive(home: str) -> UnresponsiveError:
    """The error for a daemon that answers nothing, with what a person can do about it."""
    pid = str(wire.daemon_pid(home) or "PID")
    return UnresponsiveError(
        f"The daemon in {home} is not responding; it may be suspended. "
        f"{advice_for_stuck(pid)}, and the next call starts another."
    )


def _answers(home: str) -> bool:
    if not (probe := wire.open_channel(home)):
        return False
    deadline = time.monotonic() + _PROBE_SECONDS

    def give_up_in_time() -> None:
        if time.monotonic() >= deadline:
            raise TimeoutError

    with probe, suppress(ConnectionError):
        probe.on_silence = give_up_in_time
        probe.write(_PROBE)
        return bool(probe.read(1 << 16))
    return False
