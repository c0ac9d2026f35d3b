"""What the daemon and its clients must agree on: where it listens, and how messages are framed."""

import os
import re
import socket
from collections.abc import Callable
from typing import BinaryIO

VERSION = "0.1.0"
PROTOCOL = 1
MOST_CALL_BYTES = 64 << 20
# The longest that a daemon which is stopping waits for its commits, with some time to spare.
STOP_SECONDS = 70.0
TOO_LARGE = "The call is larger than the limit of 64 MiB."

# A socket's address holds 104 bytes on macOS and 108 on Linux.
_MOST_ADDRESS_BYTES = 100
_MOST_HEADER_BYTES = 1024
_CHUNK_BYTES = 1 << 20
_REQUEST_ID = re.compile(rb'(?<!\\)"id"\s*:\s*(?:(-?[0-9]{1,18})|"([\w.:-]{0,200})")')


def home_folder() -> str:
    """The daemon's folder. MCP hosts strip most variables, so the default needs only HOME."""
    return os.path.abspath(os.path.expanduser(os.environ.get("ROPEWALK_HOME") or "~/.ropewalk"))


def make_home(home: str) -> None:
    """Makes the folder, which no other user may enter."""
    os.makedirs(home, 0o700, exist_ok=True)
    if os.stat(home).st_uid != os.geteuid():
        raise PermissionError(f"{home} belongs to another user. Set ROPEWALK_HOME to your own.")
    os.chmod(home, 0o700)


def socket_path(home: str) -> str:
    """Where the daemon listens."""
    return os.path.join(home, "socket")


def pid_path(home: str) -> str:
    """Where the daemon writes its process id, for messages about a daemon that does not answer."""
    return os.path.join(home, "daemon.pid")


def at_socket(home: str, act: Callable[[str], None]) -> None:
    """Binds or connects to the daemon's address, by a short link if its path is too long."""
    if len(os.fsencode(socket_path(home))) <= _MOST_ADDRESS_BYTES:
        act(socket_path(home))
        return
    import tempfile

    with tempfile.TemporaryDirectory(dir="/tmp") as short:
        os.symlink(home, f"{short}/home")
        act(socket_path(f"{short}/home"))


def lasting_address(home: str) -> str:
    """The daemon's address for another program: by a short link that stays, if it is too long."""
    if len(os.fsencode(socket_path(home))) <= _MOST_ADDRESS_BYTES:
        return socket_path(home)
    import tempfile

    link = os.path.join(tempfile.mkdtemp(prefix="ropewalk-", dir="/tmp"), "home")
    os.symlink(home, link)
    return socket_path(link)


def open_socket(home: str) -> socket.socket | None:
    """A connection to the daemon; None if none is listening."""
    connection = socket.socket(socket.AF_UNIX)
    try:
        if os.stat(home).st_uid != os.geteuid():
            make_home(home)  # raises the error that explains it
        connection.setblocking(False)  # a suspended daemon's queue of connections can be full
        at_socket(home, connection.connect)
        connection.setblocking(True)
    except OSError as error:
        connection.close()
        if isinstance(error, FileNotFoundError | ConnectionError):
            return None
        raise
    return connection


def framed(body: bytes) -> bytes:
    """A message with its LSP header."""
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


def read_length(stream: BinaryIO) -> int:
    """Reads a message's headers and gives the length of its body; EOFError if there is none."""
    length = -1
    while (line := stream.readline(_MOST_HEADER_BYTES)).strip():
        name, _, value = line.partition(b":")
        if name.lower() == b"content-length" and value.strip().isdigit():
            length = int(value)
    if length < 0 or not line:
        raise EOFError
    return length


def read_body(stream: BinaryIO, length: int) -> bytes:
    """Reads a message's body; EOFError if the connection ends first."""
    if len(body := stream.read(length)) < length:
        raise EOFError
    return body


def skip_body(stream: BinaryIO, length: int) -> None:
    """Reads past a message's body without keeping it."""
    for start in range(0, length, _CHUNK_BYTES):
        read_body(stream, min(_CHUNK_BYTES, length - start))


def guessed_id(part: bytes) -> int | str | None:
    """Finds the id in a fragment of a request, so that one we cannot parse is still answered."""
    found = _REQUEST_ID.search(part)
    return None if not found else int(found[1]) if found[1] else found[2].decode()
