"""Standard input and output."""

import io
import os
import stat
import sys


def use_utf8() -> None:
    """Has printing write UTF-8 and LF, where a pipe would get a code page and CRLF."""
    if sys.platform == "win32":
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors=stream.errors, newline="\n")


def can_watch(descriptor: int) -> bool:
    """Whether an event loop can tell when a stream is ready. If not, it needs a thread."""
    mode = os.fstat(descriptor).st_mode
    return sys.platform != "win32" and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode))


def unread_bytes(descriptor: int) -> int:
    """The bytes that wait in a pipe; 0 once it is closed, or if the system will not say."""
    if sys.platform == "win32":  # where asking would wait for the thread that reads
        return 0
    import fcntl
    import termios

    try:
        return int.from_bytes(fcntl.ioctl(descriptor, termios.FIONREAD, bytes(4)), sys.byteorder)
    except OSError:
        return 0
