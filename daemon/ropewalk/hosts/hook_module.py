"""The hook for a system without Unix sockets, where it needs the package to reach the daemon."""

import sys

import psutil

from ropewalk import wire
from ropewalk.hosts import hook
from ropewalk.platform.channel import Channel


class _AsSocket:
    """The two methods that the hook uses. Each raises TimeoutError after a silent second."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    def send(self, data: memoryview) -> int:
        self._channel.on_silence = _give_up
        try:
            return self._channel.write(data)
        except TimeoutError:  # how much was written is not known, so there is no second try
            raise OSError("it does not answer") from None

    def recv(self, size: int) -> bytes:
        return self._channel.read(size) or b""


def _give_up() -> None:
    raise TimeoutError


def _connect(home: str) -> _AsSocket | None:
    channel = wire.open_channel(home)
    return _AsSocket(channel) if channel else None


if __name__ == "__main__":
    hook.main(_connect, psutil.Process().ppid(), *sys.argv[1:])
