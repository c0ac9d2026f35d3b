"""A connection between the daemon and a client, whatever carries it."""

import io
from collections.abc import Callable
from typing import Any

QUIET_MILLISECONDS = 1000
PEEK_BYTES = 1 << 16


class Channel(io.RawIOBase):
    """A stream of bytes each way. One thread may read while another writes.

    `readinto` and `write` wait. After each second without progress they call `on_silence`, if it
    is set, which may raise to give up.
    """

    on_silence: Callable[[], None] | None = None
    # What an event loop can watch for input, if the system has such a thing for this channel.
    descriptor: int | None = None

    def readable(self) -> bool:
        return True

    def writable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        """Reads what has arrived; 0 once the other end has gone."""
        raise NotImplementedError

    def write(self, data: Any) -> int:
        """Writes all of the bytes."""
        raise NotImplementedError

    def write_now(self, data: bytes) -> int:
        """Writes as much as needs no waiting, which may be nothing."""
        raise NotImplementedError

    def peek(self, *, wait: bool = False) -> bytes:
        """The start of what has arrived, which is left to be read."""
        raise NotImplementedError

    def hang_up(self) -> None:
        """Ends the connection, and wakes whoever waits on it. Any thread may call this."""
        raise NotImplementedError
