"""Channels over a Unix socket, in a folder that no other user may enter."""

import os
import select
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ropewalk.platform.channel import PEEK_BYTES, QUIET_MILLISECONDS, Channel

# A socket's address holds 104 bytes on macOS and 108 on Linux.
_MOST_ADDRESS_BYTES = 100


class _SocketChannel(Channel):
    def __init__(self, connection: socket.socket) -> None:
        # macOS ignores MSG_DONTWAIT when a blocking socket sends, so this one never blocks.
        connection.setblocking(False)
        self._socket = connection
        self.descriptor = connection.fileno()

    def readinto(self, buffer: Any) -> int:
        while True:
            self._wait_for(select.POLLIN)
            with suppress(BlockingIOError):
                return self._socket.recv_into(buffer)

    def write(self, data: Any) -> int:
        rest = memoryview(data)
        while rest := rest[self.write_now(rest) :]:
            self._wait_for(select.POLLOUT)
        return len(data)

    def write_now(self, data: bytes | memoryview) -> int:
        try:
            return self._socket.send(data) if data else 0
        except BlockingIOError:
            return 0

    def peek(self, *, wait: bool = False) -> bytes:
        if wait:
            self._wait_for(select.POLLIN)
        try:
            return self._socket.recv(PEEK_BYTES, socket.MSG_PEEK)
        except OSError:
            return b""

    def hang_up(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._socket.close()
        super().close()

    def _wait_for(self, event: int) -> None:
        if (descriptor := self._socket.fileno()) < 0:
            return  # it is closed, as the next operation will say
        waiting = select.poll()
        waiting.register(descriptor, event)
        while not waiting.poll(QUIET_MILLISECONDS if self.on_silence else None):
            if self.on_silence:
                self.on_silence()


class Listener:
    """Listens at a path, in place of whatever was there."""

    def __init__(self, path: str) -> None:
        self._socket = socket.socket(socket.AF_UNIX)
        self._woken, self._waker = socket.socketpair()
        with suppress(FileNotFoundError):
            os.unlink(path)
        at_address(path, self._socket.bind)
        os.chmod(path, 0o600)
        self._socket.listen(socket.SOMAXCONN)

    def accept(self, seconds: float) -> Channel | None:
        """The next client; None if none comes in time, or after `wake`."""
        ready = select.select([self._socket, self._woken], [], [], seconds)[0]
        return _SocketChannel(self._socket.accept()[0]) if ready == [self._socket] else None

    def wake(self) -> None:
        """Ends the wait of `accept`. Any thread may call this."""
        self._waker.send(b"!")

    def close(self) -> None:
        """Stops listening."""
        self._socket.close()


def connect(path: str) -> Channel | None:
    """A connection to the listener at a path; None if there is none."""
    connection = socket.socket(socket.AF_UNIX)
    try:
        check_owner(os.path.dirname(path))
        connection.setblocking(False)  # a suspended daemon's queue of connections can be full
        at_address(path, connection.connect)
    except OSError as error:
        connection.close()
        if isinstance(error, FileNotFoundError | ConnectionError):
            return None
        raise
    return _SocketChannel(connection)


def lasting_address(path: str) -> str:
    """The address for another program: by a short link that stays, if the path is too long."""
    if len(os.fsencode(path)) <= _MOST_ADDRESS_BYTES:
        return path
    import tempfile

    return _linked(path, tempfile.mkdtemp(prefix="ropewalk-", dir="/tmp"))


def make_private_folder(folder: str) -> None:
    """Makes a folder, or closes one that exists, so that no other user may enter it."""
    os.makedirs(folder, 0o700, exist_ok=True)
    check_owner(folder)
    os.chmod(folder, 0o700)


def check_owner(folder: str) -> None:
    """Refuses a folder that is another user's."""
    if os.stat(folder).st_uid != os.geteuid():
        raise PermissionError(f"{folder} belongs to another user. Set ROPEWALK_HOME to your own.")


def at_address(path: str, act: Callable[[str], None]) -> None:
    """Binds or connects, by a short link if the path is too long."""
    if len(os.fsencode(path)) <= _MOST_ADDRESS_BYTES:
        act(path)
        return
    import tempfile

    with tempfile.TemporaryDirectory(dir="/tmp") as short:
        act(_linked(path, short))


def _linked(path: str, short: str) -> str:
    folder, name = os.path.split(path)
    os.symlink(folder, f"{short}/home")
    return f"{short}/home/{name}"
