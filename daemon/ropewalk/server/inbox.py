"""Reading a client's messages from its channel."""

import io
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ropewalk import wire
from ropewalk.platform.channel import Channel

_HEAD_BYTES = 200


class OversizedError(Exception):
    """A message is past the limit. `head` is its start, which may hold its id."""

    def __init__(self, head: bytes) -> None:
        self.head = head


class _Reader(io.RawIOBase):
    """While it is `paused` it reads nothing, so that the buffer above it can be looked at."""

    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.paused = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        return None if self.paused else self.channel.readinto(buffer)


class Inbox:
    """Reads messages up to a size limit, which pygls's reader lacks. One thread may use it."""

    def __init__(self, connection: Channel) -> None:
        self.most_bytes = wire.MOST_CALL_BYTES
        self._reader = _Reader(connection)
        self._stream = io.BufferedReader(self._reader)
        self._bytes_to_skip = 0

    def read(self) -> bytes:
        """Waits for the next message's body; EOFError when the client has no more."""
        if self._bytes_to_skip:
            wire.skip_body(self._stream, self._bytes_to_skip)
            self._bytes_to_skip = 0
        length = wire.read_length(self._stream)
        if length > self.most_bytes:
            self._bytes_to_skip = length - _HEAD_BYTES
            raise OversizedError(wire.read_body(self._stream, _HEAD_BYTES))
        return wire.read_body(self._stream, length)

    def waiting(self) -> Iterator[bytes]:
        """The bodies of the next messages, if they have arrived. `read` will still return them."""
        self._reader.paused = True
        data = self._stream.peek() + self._reader.channel.peek()
        self._reader.paused = False
        stream = io.BytesIO(data)
        with suppress(EOFError):
            while stream.tell() < len(data):
                yield wire.read_body(stream, min(wire.read_length(stream), len(data)))
