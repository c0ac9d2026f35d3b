"""What the daemon and its clients must agree on: where it listens, and how messages are framed."""

import os
import re
from contextlib import suppress
from typing import BinaryIO

from ropewalk.platform.channel import Channel
from ropewalk.platform.endpoint import connect
from ropewalk.platform.paths import absolute_path, expand_user, join_path

VERSION = "0.2.0"
PROTOCOL = 1
MOST_CALL_BYTES = 64 << 20
# The longest that a daemon which is stopping waits for its commits, with some time to spare.
STOP_SECONDS = 70.0
# How the line begins that a daemon prints once it takes clients.
LISTENING = "Listening in"
TOO_LARGE = "The call is larger than the limit of 64 MiB."

_MOST_HEADER_BYTES = 1024
_CHUNK_BYTES = 1 << 20
_REQUEST_ID = re.compile(rb'(?<!\\)"id"\s*:\s*(?:(-?[0-9]{1,18})|"([\w.:-]{0,200})")')


def home_folder() -> str:
    """The daemon's folder. MCP hosts strip most variables, so the default needs only HOME."""
    return absolute_path(expand_user(os.environ.get("ROPEWALK_HOME") or "~/.ropewalk"))


def chosen_home() -> str:
    """The daemon's folder if the person has named one, and otherwise nothing."""
    return home_folder() if os.environ.get("ROPEWALK_HOME") else ""


def socket_path(home: str) -> str:
    """Where the daemon listens."""
    return join_path(home, "socket")


def pid_path(home: str) -> str:
    """Where the daemon writes its process id."""
    return join_path(home, "daemon.pid")


def daemon_pid(home: str) -> int | None:
    """The process id of the daemon that started last."""
    with suppress(OSError, ValueError), open(pid_path(home), "rb") as file:
        return int(file.read())
    return None


def open_channel(home: str) -> Channel | None:
    """A connection to the daemon; None if none is listening."""
    return connect(socket_path(home))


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
