"""The hook of Codex and Gemini CLI: hands an event to the daemon, and prints its reply.

Usage: python -I -S hook.py HOST HOST_FOLDER PROGRAM [HOME]

A host starts this twice for each tool call, so it is run as a lone script and imports only C
modules until something goes wrong: `socket` and `json` would double its time. Whatever happens, the
host's own tool runs.
"""

import _socket
import os
import sys
import time
from _json import encode_basestring_ascii as quoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_ANSWER_SECONDS = 10.0
# For this long after a failure, a hook waits only briefly, or each tool call would stall.
_WARY_SECONDS, _WARY_ANSWER_SECONDS = 120.0, 1.0
_START_SECONDS = 20.0


def main(
    connect: Callable[[str], Any],
    parent: int,
    host: str,
    folder: str,
    program: str,
    home: str = "",
) -> None:
    """Answers the event on standard input."""
    event = sys.stdin.buffer.read()
    home = os.path.abspath(
        os.path.expanduser(os.environ.get("ROPEWALK_HOME") or home or "~/.ropewalk")
    )
    try:
        had_died = False
        if not (daemon := connect(home)):
            had_died = os.path.exists(f"{home}/socket")  # one that stops by itself removes it
            _start(program, home, wait=not _has_failed_lately(event))
            if not (daemon := connect(home)):
                raise OSError("it did not start")
        head = f'{{"host":"{host}","folder":{quoted(folder)},"shell":{parent},'
        head += f'"sent":{time.time()},"event":'
        reply = _request(daemon, head.encode() + event + b"}", event)
    except OSError as error:
        _tell_once(event, error.strerror or str(error))
        return
    if had_died and b'"systemMessage":' not in reply:
        notice = b'{"systemMessage":"Ropewalk\'s daemon died, and was restarted."'
        reply = notice + (b"}" if reply == b"{}" else b"," + reply[1:])
    sys.stdout.buffer.write(reply)


def _connect(home: str) -> _socket.socket | None:
    daemon = _socket.socket(_socket.AF_UNIX)  # type: ignore[attr-defined,unused-ignore]
    daemon.settimeout(_WARY_ANSWER_SECONDS)
    try:
        if os.stat(home).st_uid != os.geteuid():  # type: ignore[attr-defined,unused-ignore]
            raise OSError(f"{home} belongs to another user")
        os.chdir(home)  # the whole path may be too long for a socket's address
        daemon.connect("socket")
    except FileNotFoundError, ConnectionError:
        return None
    return daemon


def _request(daemon: _socket.socket, body: bytes, event: bytes) -> bytes:
    unsent = memoryview(
        b"POST /ropewalk/hook HTTP/1.0\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body)
    )
    deadline, reply = time.monotonic() + _ANSWER_SECONDS, b""
    while True:
        try:
            if unsent:
                unsent = unsent[daemon.send(unsent) :]
            elif more := daemon.recv(1 << 16):
                reply += more
            else:
                break
        except TimeoutError:
            if time.monotonic() > deadline or _has_failed_lately(event):
                raise OSError("it does not answer") from None
    head, _, body = reply.partition(b"\r\n\r\n")
    if head.split()[1:2] != [b"200"]:
        raise OSError(body.decode(errors="replace")[:200] or "it hung up")
    return body


def _start(program: str, home: str, *, wait: bool) -> None:
    import subprocess

    starter = subprocess.Popen(
        [program, "start"],
        env=os.environ | {"ROPEWALK_HOME": home},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        starter.wait(_START_SECONDS if wait else _WARY_ANSWER_SECONDS)
    except subprocess.TimeoutExpired:
        raise OSError("it is slow to start") from None


def _marker(event: bytes) -> str:
    """A file whose time is that of the session's last failure. The home may be what is broken."""
    import hashlib
    import re
    import tempfile

    session = re.search(rb'"session_id"\s*:\s*"([^"]*)"', event)
    name = hashlib.sha256(session[1] if session else b"").hexdigest()[:24]
    return os.path.join(tempfile.gettempdir(), f"ropewalk-hook-{name}")


def _has_failed_lately(event: bytes) -> bool:
    marker = _marker(event)
    return os.path.exists(marker) and time.time() - os.stat(marker).st_mtime < _WARY_SECONDS


def _tell_once(event: bytes, cause: str) -> None:
    try:
        os.close(os.open(marker := _marker(event), os.O_CREAT | os.O_EXCL, 0o600))
    except FileExistsError:
        os.utime(marker, follow_symlinks=os.utime not in os.supports_follow_symlinks)
        return
    notice = (
        f"Ropewalk's daemon is unavailable ({cause}). The agent's own tools work as usual, but "
        "their changes are not journalled until it is back. Run `ropewalk doctor`."
    )
    print(f'{{"systemMessage":{quoted(notice)}}}')


if __name__ == "__main__":
    main(_connect, os.getppid(), *sys.argv[1:])
