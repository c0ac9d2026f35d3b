"""One connection to the daemon, which carries one request at a time."""

import io
import json
import os
from contextlib import suppress
from typing import Any

from ropewalk import wire
from ropewalk.bridge.launch import DaemonError, reach_daemon
from ropewalk.bridge.watchdog import Watchdog
from ropewalk.platform.channel import Channel

# What a connection raises once its daemon has ended.
DAEMON_GONE = (EOFError, ConnectionResetError, BrokenPipeError)
_ENCODER = json.JSONEncoder(ensure_ascii=False, default=os.fspath)
_INVALID_PARAMS = -32602
# An idle channel takes at least this much without blocking, on every system.
_SMALL_BYTES = 8000
_CANCEL = wire.framed(b'{"jsonrpc": "2.0", "method": "$/cancelRequest", "params": {"id": 1}}')


class TooLargeError(ValueError):
    """A request is past the limit, and was not sent."""


class MalformedError(DaemonError):
    """The daemon rejected a request's params, and ran nothing."""


def version_mismatch(running: str) -> str:
    """What to tell a person whose daemon is from before an upgrade; nothing if it is not."""
    versions = f"The running daemon is version {running}, and this command {wire.VERSION}."
    return "" if running == wire.VERSION else f"{versions} Run `ropewalk stop`."


def encoded_request(method: str, params: object) -> bytes:
    """A request's body; TooLargeError if it is past the limit."""
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    # UTF-8 cannot hold half a surrogate pair, and its backslash form is a valid JSON escape.
    body = _ENCODER.encode(message).encode(errors="backslashreplace")
    if len(body) > wire.MOST_CALL_BYTES:
        raise TooLargeError(wire.TOO_LARGE)
    return body


class Connection:
    """JSON-RPC on a channel. `send` and `receive` raise OSError or EOFError if the daemon goes.

    Given the daemon's `home`, they raise UnresponsiveError if it is there and answers nothing.
    """

    def __init__(self, daemon: Channel, home: str | None = None) -> None:
        self.channel = daemon
        # The daemon's, once `open` has greeted it.
        self.version = ""
        daemon.on_silence = Watchdog(home) if home else None
        self._stream = io.BufferedReader(daemon)

    @classmethod
    def open(cls, home: str) -> Connection:
        """A connection that is ready for tool calls, to a daemon that is started if need be."""
        connection = cls(reach_daemon(home), home)
        options = {"ropewalk": {"protocol": wire.PROTOCOL, "role": "tool"}}
        try:
            greeting = connection.request(
                "initialize",
                {"processId": None, "capabilities": {}, "initializationOptions": options},
            )
        except BaseException:
            connection.close()
            raise
        connection.version = greeting["serverInfo"]["version"]
        return connection

    def send(self, method: str, params: object) -> None:
        """Sends a request."""
        self.send_encoded(encoded_request(method, params))

    def send_encoded(self, body: bytes, *, only_if_small: bool = False) -> bool:
        """Sends a request, and tells whether it did. Sending a small one never blocks."""
        if only_if_small and len(body) > _SMALL_BYTES:
            return False
        self.channel.write(wire.framed(body))
        return True

    def has_whole_reply(self) -> bool:
        """Whether `receive` would return at once."""
        with suppress(OSError, EOFError):
            arrived = io.BytesIO(self.channel.peek())
            wire.read_body(arrived, wire.read_length(arrived))
            return True
        return False

    def cancel(self) -> None:
        """Asks the daemon to drop the request that was sent, unless it has begun to commit."""
        with suppress(OSError):
            self.channel.write(_CANCEL)

    def receive(self) -> Any:
        """The result of the request that was sent; DaemonError if it was rejected."""
        reply = json.loads(wire.read_body(self._stream, wire.read_length(self._stream)).decode())
        if "error" in reply:
            kind = MalformedError if reply["error"]["code"] == _INVALID_PARAMS else DaemonError
            raise kind(reply["error"]["message"])
        return reply["result"]

    def request(self, method: str, params: object = None) -> Any:
        """Sends a request and waits for its result."""
        self.send(method, params)
        return self.receive()

    def close(self) -> None:
        """Ends the connection."""
        self.channel.close()
