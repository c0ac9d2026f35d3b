"""Channels over a named pipe. Its name is new at each start, and is kept in a private file."""

import os
import time
from contextlib import suppress
from typing import Any

import pywintypes
import win32con
import win32event
import win32file
import win32pipe
import win32security
import winerror

from ropewalk.platform.channel import PEEK_BYTES, QUIET_MILLISECONDS, Channel
from ropewalk.platform.windows.errors import as_os_error
from ropewalk.platform.windows.security import is_own, only_for_user

_BUFFER_BYTES = 1 << 20
# A listener takes one client at a time. If it takes none for so long, it has stopped.
_BUSY_SECONDS = 8.0
_GONE = (winerror.ERROR_BROKEN_PIPE, winerror.ERROR_NO_DATA, winerror.ERROR_PIPE_NOT_CONNECTED)
_FIRST_INSTANCE = 0x00080000
_REJECT_REMOTE_CLIENTS = 0x8


def _event() -> Any:
    return win32event.CreateEvent(None, True, False, None)


def _overlapped() -> Any:
    overlapped = pywintypes.OVERLAPPED()
    overlapped.hEvent = _event()
    return overlapped


class _PipeChannel(Channel):
    """No operation is left pending between calls, as Windows cancels one when its thread ends."""

    def __init__(self, pipe: Any) -> None:
        self._pipe = pipe
        self._hung_up = _event()
        self._peeked = b""

    def readinto(self, buffer: Any) -> int:
        if self._peeked:
            data, self._peeked = self._peeked[: len(buffer)], self._peeked[len(buffer) :]
            buffer[: len(data)] = data
            return len(data)
        try:
            return self._transfer(win32file.ReadFile, memoryview(buffer)[:_BUFFER_BYTES])
        except BrokenPipeError:
            return 0

    def write(self, data: Any) -> int:
        rest = memoryview(data)
        while rest:
            rest = rest[self._transfer(win32file.WriteFile, rest[:_BUFFER_BYTES]) :]
        return len(data)

    def write_now(self, data: bytes) -> int:
        return 0  # a pipe cannot be asked how much room it has

    def peek(self, *, wait: bool = False) -> bytes:
        with suppress(OSError), as_os_error():
            if wait and not self._peeked:
                self._peeked = self.read(PEEK_BYTES) or b""
            return self._peeked + bytes(win32pipe.PeekNamedPipe(self._pipe, PEEK_BYTES)[0])  # type: ignore[arg-type]
        return self._peeked

    def hang_up(self) -> None:
        win32event.SetEvent(self._hung_up)

    def close(self) -> None:
        self._pipe.Close()
        super().close()

    def _transfer(self, start: Any, buffer: memoryview) -> int:
        if win32event.WaitForSingleObject(self._hung_up, 0) == win32event.WAIT_OBJECT_0:
            raise BrokenPipeError
        overlapped = _overlapped()
        try:
            with as_os_error():
                start(self._pipe, buffer, overlapped)
                try:
                    self._wait_for(overlapped)
                except BaseException as error:
                    win32file.CancelIo(self._pipe)
                    # The system may use the buffer until it is done, and may have filled it by now.
                    with suppress(pywintypes.error):
                        count = win32file.GetOverlappedResult(self._pipe, overlapped, True)
                        if isinstance(error, TimeoutError):
                            return count
                    raise
                return win32file.GetOverlappedResult(self._pipe, overlapped, False)
        except OSError as error:
            raise BrokenPipeError if error.winerror in _GONE else error from None

    def _wait_for(self, overlapped: Any) -> None:
        events = [overlapped.hEvent, self._hung_up]
        while ended := win32event.WaitForMultipleObjects(events, False, QUIET_MILLISECONDS):
            if ended != win32event.WAIT_TIMEOUT:
                raise BrokenPipeError
            if self.on_silence:
                self.on_silence()


class Listener:
    """Listens on a new pipe, and writes its name to a file. One thread may `accept`."""

    def __init__(self, path: str) -> None:
        self._name = rf"\\.\pipe\ropewalk-{os.urandom(16).hex()}"
        self._woken = _event()
        self._await_client(_FIRST_INSTANCE)
        with open(path, "w", encoding="ascii") as file:
            file.write(self._name)

    def accept(self, seconds: float) -> Channel | None:
        """The next client; None if none comes in time, or after `wake`."""
        events = [self._connected.hEvent, self._woken]
        if win32event.WaitForMultipleObjects(events, False, int(seconds * 1000)):
            return None
        pipe = self._pipe
        self._await_client()
        return _PipeChannel(pipe)

    def wake(self) -> None:
        """Ends the wait of `accept`. Any thread may call this."""
        win32event.SetEvent(self._woken)

    def close(self) -> None:
        """Stops listening."""
        self._pipe.Close()

    def _await_client(self, flags: int = 0) -> None:
        attributes = pywintypes.SECURITY_ATTRIBUTES()
        attributes.SECURITY_DESCRIPTOR, attributes.bInheritHandle = only_for_user(), False
        with as_os_error(self._name):
            self._pipe: Any = win32pipe.CreateNamedPipe(
                self._name,
                win32pipe.PIPE_ACCESS_DUPLEX | win32file.FILE_FLAG_OVERLAPPED | flags,
                win32pipe.PIPE_TYPE_BYTE | _REJECT_REMOTE_CLIENTS,
                win32pipe.PIPE_UNLIMITED_INSTANCES,
                _BUFFER_BYTES,
                _BUFFER_BYTES,
                0,
                attributes,
            )
        self._connected = _overlapped()
        with suppress(pywintypes.error):  # a client has come and gone
            if win32pipe.ConnectNamedPipe(self._pipe, self._connected) == winerror.ERROR_IO_PENDING:  # type: ignore[func-returns-value]
                return
        win32event.SetEvent(self._connected.hEvent)


def connect(path: str) -> Channel | None:
    """A connection to the pipe that a file names; None if nobody listens there."""
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            name = lasting_address(path)
            return _open(name) if name else None
        except FileNotFoundError:
            return None
        except OSError as error:
            if error.winerror != winerror.ERROR_PIPE_BUSY:
                raise
            # The clients of a daemon that is stopping keep its pipe's name alive.
            if time.monotonic() > deadline:
                raise BlockingIOError("it takes no connection") from None
            time.sleep(0.002)


def lasting_address(path: str) -> str:
    """The pipe's name, for another program. It lasts as long as this daemon."""
    with open(path, encoding="ascii") as file:
        return file.read()


def _open(name: str) -> Channel | None:
    # The other end may learn who we are, and may not act as us.
    flags = win32con.SECURITY_SQOS_PRESENT | win32file.SECURITY_IDENTIFICATION
    with as_os_error(name):
        pipe = win32file.CreateFile(
            name,
            win32file.GENERIC_READ | win32file.GENERIC_WRITE,
            0,
            None,
            win32file.OPEN_EXISTING,
            win32file.FILE_FLAG_OVERLAPPED | flags,
            None,
        )
        owner = win32security.GetKernelObjectSecurity(
            pipe, win32security.OWNER_SECURITY_INFORMATION
        )
    if is_own(owner):
        return _PipeChannel(pipe)
    pipe.Close()  # another user has taken the name of a daemon that died
    return None
