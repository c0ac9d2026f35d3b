"""The requests of agent hosts' adapters, as HTTP on the daemon's socket.

A Claude Code plugin cannot open a socket; it can only fetch from one.
"""

import io
import json
import logging
import traceback
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler

import msgspec

from ropewalk import wire
from ropewalk.platform.channel import Channel
from ropewalk.server.connection import Daemon
from ropewalk.tools.hooks.request import HookCall, answer_hook
from ropewalk.tools.native.requests import REQUESTS

# So that an idle host does not keep the daemon alive.
_IDLE_SECONDS = 60

_log = logging.getLogger(__name__)
_REQUESTS = REQUESTS | {"ropewalk/hook": (HookCall, answer_hook)}


def speaks_http(client: Channel) -> bool:
    """Waits for the client's first byte: an LSP header begins with `C`, and `POST` does not."""
    return client.peek(wait=True).startswith(b"P")


def serve_http(client: Channel, daemon: Daemon) -> None:
    """Answers requests until the client leaves or falls idle."""
    with suppress(OSError):
        _Handler(client, ("", 0), daemon)  # type: ignore[arg-type]


class _Handler(BaseHTTPRequestHandler):
    server: Daemon  # type: ignore[assignment]
    protocol_version = "HTTP/1.1"  # keeps the connection, which saves a millisecond a request

    def setup(self) -> None:
        self.rfile = io.BufferedReader(self.request)
        self.wfile = io.BufferedWriter(self.request)  # the headers and the body leave in one write
        self.request.on_silence = self._give_up_if_idle
        self._silences = 0

    def _give_up_if_idle(self) -> None:
        self._silences += 1
        if self._silences >= _IDLE_SECONDS:
            raise TimeoutError

    def do_POST(self) -> None:
        self._silences = 0
        length = self.headers.get("Content-Length", "")
        closes, self.close_connection = self.close_connection, True  # unless the body gets read
        if not length.isdecimal():
            self._reply(HTTPStatus.LENGTH_REQUIRED, "The request needs a Content-Length.")
        elif int(length) > wire.MOST_CALL_BYTES:
            self._reply(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, wire.TOO_LARGE)
        elif self.server.owns_socket():  # otherwise the client will retry with our successor
            self.close_connection = closes
            self._reply(*self._run(self.path.removeprefix("/"), self.rfile.read(int(length))))

    def log_message(self, format: str, *args: object) -> None:
        """Logs nothing, as with LSP."""

    def _run(self, method: str, body: bytes) -> tuple[HTTPStatus, object]:
        if method == "ropewalk/status":
            return HTTPStatus.OK, self.server.status()
        if method not in _REQUESTS:
            return HTTPStatus.NOT_FOUND, f"There is no request {method[:100]}."
        kind, handle = _REQUESTS[method]
        try:
            params = msgspec.convert(json.loads(body.decode(errors="surrogateescape")), kind)
        except (ValueError, RecursionError, msgspec.ValidationError) as error:
            return HTTPStatus.BAD_REQUEST, f"Invalid {method}: {error}"
        try:
            return HTTPStatus.OK, handle(self.server.workspace, params)
        except Exception as error:
            # The exception's message may quote a file.
            cause, trace = type(error).__name__, traceback.format_tb(error.__traceback__)
            _log.error("%s in %s\n%s", cause, method, "".join(trace))
            return HTTPStatus.INTERNAL_SERVER_ERROR, f"{cause} in {method}; see daemon.log."

    def _reply(self, status: HTTPStatus, result: object) -> None:
        body = json.dumps(msgspec.to_builtins(result)).encode()
        self.send_response_only(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
