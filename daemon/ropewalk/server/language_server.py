"""A pygls `LanguageServer` on one connection, which answers every request.

pygls dispatches messages, runs handlers and matches replies to our requests. We read and check each
message first, because pygls leaves a request unanswered if it is malformed, has invalid params or
follows `shutdown`, and would end the whole process at `exit`.
"""

import json
import logging
import sys
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from enum import Enum, auto
from itertools import count
from typing import Any

from lsprotocol import types
from pygls.exceptions import (
    JsonRpcException,
    JsonRpcInternalError,
    JsonRpcInvalidParams,
    JsonRpcInvalidRequest,
    JsonRpcMethodNotFound,
    JsonRpcParseError,
    JsonRpcServerNotInitialized,
)
from pygls.lsp.server import LanguageServer
from pygls.protocol import (
    JsonRPCNotification,
    JsonRPCProtocol,
    JsonRPCRequestMessage,
    JsonRPCResponseMessage,
)

from ropewalk import wire
from ropewalk.platform.channel import Channel
from ropewalk.server.inbox import Inbox, OversizedError
from ropewalk.server.messages import CONVERTER, from_json, to_json
from ropewalk.server.outbox import Outbox

_THREADS = 8
# These need no `initialize`, so that a client of any version can replace this daemon.
_BEFORE_INITIALIZE = {types.INITIALIZE, "ropewalk/status", "ropewalk/stop"}

_log = logging.getLogger(__name__)


class Phase(Enum):
    """Where a connection is in LSP's life cycle."""

    STARTING = auto()
    # The `initialize` handler has accepted the client, and its answer has yet to be sent.
    ACCEPTED = auto()
    RUNNING = auto()
    SHUT_DOWN = auto()
    ENDED = auto()


class _Protocol(JsonRPCProtocol):
    """Remembers the requests that await the client's reply.

    It is no `LanguageServerProtocol`, whose built-in handlers would keep a second copy of each
    document, and rebuild it whole at every keystroke.
    """

    def __init__(self, server: LanguageServer, converter: Any) -> None:
        super().__init__(server, converter)
        self.awaited: dict[int | str, Future[Any]] = {}
        self.has_ended = False
        self._ids = count(1)

    def send_request(
        self, method: str, params: Any = None, callback: Any = None, msg_id: Any = None
    ) -> Future[Any]:
        """Sends a request. Its future is cancelled if the connection ends first."""
        # pygls keeps both sides' requests in one table, so our ids must differ from the client's.
        msg_id = f"ropewalk-{next(self._ids)}"
        future = self.awaited[msg_id] = super().send_request(method, params, callback, msg_id)
        future.add_done_callback(lambda _: self.awaited.pop(msg_id, None))
        if self.has_ended:
            future.cancel()
        return future

    def cancel_requests(self) -> None:
        """Gives up on the client's replies, to past requests and to future ones."""
        self.has_ended = True
        for future in list(self.awaited.values()):
            future.cancel()


class Server(LanguageServer):
    """Serves one client.

    A handler is registered with `@server.feature(method)`, and takes one argument, `params`. Its
    annotation, an lsprotocol type, a msgspec struct or None, is the type that the JSON must have.
    Handlers run in order on the connection's thread, unless they are marked `@server.thread()`.
    """

    protocol: _Protocol  # type: ignore[assignment]

    def __init__(self, connection: Channel) -> None:
        super().__init__(
            "ropewalk",
            wire.VERSION,
            protocol_cls=_Protocol,
            converter_factory=lambda: CONVERTER,
            max_workers=_THREADS,
        )
        self.phase = Phase.STARTING
        self.inbox = Inbox(connection)
        # By method, what to do with the raw params of a notification that has invalid ones.
        self.on_invalid: dict[str, Callable[[Any], None]] = {}
        self._outbox = Outbox(connection)
        self.protocol.set_writer(self._outbox)

    def feature[Handler: Callable[..., object]](
        self, feature_name: str, options: Any = None
    ) -> Callable[[Handler], Handler]:
        """Registers a handler, skipping pygls's inspection, which doubles the time to connect."""

        def register(handler: Handler) -> Handler:
            self.protocol.fm.features[feature_name] = handler
            return handler

        return register

    def serve(self) -> None:
        """Handles messages until the client sends `exit` or closes its end."""
        with suppress(EOFError, OSError):
            while self.phase is not Phase.ENDED:
                try:
                    self._receive(self.inbox.read())
                except OversizedError as error:
                    self._refuse(wire.guessed_id(error.head), JsonRpcInvalidRequest(wire.TOO_LARGE))

    def close(self) -> None:
        """Answers the requests that are still running, and then ends the connection."""
        self.phase = Phase.ENDED
        self.protocol.cancel_requests()
        self.shutdown()  # type: ignore[no-untyped-call]
        self._outbox.flush()
        self._outbox.close()

    def hang_up(self) -> None:
        """Ends the connection at once, and answers nothing more."""
        self._outbox.close()

    def is_cancelled(self) -> bool:
        """Whether the client has sent `$/cancelRequest` for the request that is being handled.

        Only a handler on the connection's thread may ask. The message is still unread then.
        """
        for body in self.inbox.waiting():
            with suppress(ValueError, RecursionError, LookupError, TypeError):
                message = json.loads(body)
                if (message["method"], message["params"]["id"]) == (
                    types.CANCEL_REQUEST,
                    self.protocol.msg_id,
                ):
                    return True
        return False

    def report_server_error(self, error: Exception, source: object) -> None:
        """Logs where a handler failed. It omits the exception's message, which may quote a file."""
        cause = sys.exception()
        if cause and not isinstance(cause, JsonRpcException):
            trace = "".join(traceback.format_tb(cause.__traceback__))
            _log.error("%s in a handler\n%s", type(cause).__name__, trace)

    def _receive(self, body: bytes) -> None:
        try:
            data = json.loads(body.decode(errors="surrogateescape"))
        except ValueError, RecursionError:
            self._refuse(wire.guessed_id(body[:200]), JsonRpcParseError())
            return
        message = data if isinstance(data, dict) else {}
        identity, method = message.get("id"), message.get("method")
        identity = identity if type(identity) in (int, str) else None
        if isinstance(method, str) and "id" not in message:
            self._notified(method, message.get("params"))
        elif isinstance(method, str) and identity is not None:
            self._requested(identity, method, message.get("params"))
        elif method is None and ("result" in message or "error" in message):
            self._replied(identity, message.get("result"), message.get("error"))
        else:
            self._refuse(identity, JsonRpcInvalidRequest())

    def _requested(self, identity: int | str, method: str, params: object) -> None:
        try:
            if self.phase is Phase.STARTING and method not in _BEFORE_INITIALIZE:
                raise JsonRpcServerNotInitialized("The first request must be `initialize`.")
            if self.phase is Phase.SHUT_DOWN:
                raise JsonRpcInvalidRequest("Only `exit` may follow `shutdown`.")
            typed = self._typed(method, params)
        except JsonRpcException as error:
            self._refuse(identity, error)
            return
        self.protocol.handle_message(JsonRPCRequestMessage(identity, method, "2.0", typed))
        if self.phase is Phase.ACCEPTED:
            self.phase = Phase.RUNNING

    def _notified(self, method: str, params: object) -> None:
        if method == types.EXIT:
            self.phase = Phase.ENDED
        elif self.phase is Phase.RUNNING and method in self.protocol.fm.features:
            try:
                typed = self._typed(method, params)
            except JsonRpcInvalidParams as error:
                text = f"Ropewalk got an invalid {method}: {error}"
                self.window_log_message(types.LogMessageParams(types.MessageType.Error, text))
                if handler := self.on_invalid.get(method):
                    handler(params)
            else:
                self._run_notification(method, typed)

    def _run_notification(self, method: str, params: object) -> None:
        if method != types.TEXT_DOCUMENT_DID_CHANGE:
            self.protocol.handle_message(JsonRPCNotification(method, "2.0", params))
            return
        try:  # pygls's dispatch would add a third to the cost of each keystroke
            self.protocol.fm.features[method](params)
        except Exception as error:
            self.report_server_error(error, None)

    def _replied(self, identity: int | str | None, result: object, error: object) -> None:
        if not (isinstance(identity, str) and identity.startswith("ropewalk-")):
            return
        if error is None:
            self.protocol.handle_message(JsonRPCResponseMessage(identity, "2.0", result))
            return
        try:
            typed = from_json(error, types.ResponseError)
        except JsonRpcInvalidParams:
            typed = JsonRpcInternalError().to_response_error()
        reply: Any = types.ResponseErrorMessage(id=identity, error=typed)
        self.protocol.handle_message(reply)

    def _typed(self, method: str, params: object) -> object:
        if not (handler := self.protocol.fm.features.get(method)):
            raise JsonRpcMethodNotFound.of(method)
        kind = handler.__annotations__["params"]
        return from_json(params, kind) if kind else None

    def _refuse(self, identity: int | str | None, error: JsonRpcException) -> None:
        self._outbox.write(wire.framed(json.dumps(_error_reply(identity, error)).encode()))


def _error_reply(identity: int | str | None, error: JsonRpcException) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": identity, "error": to_json(error.to_response_error())}


def _reply(message: JsonRPCResponseMessage) -> dict[str, Any]:
    try:
        return {"jsonrpc": "2.0", "id": message.id, "result": to_json(message.result)}
    except Exception as error:  # pygls would send nothing at all
        cause = f"The result could not be encoded: {type(error).__name__}."
        return _error_reply(message.id, JsonRpcInternalError(cause))


def _call(message: JsonRPCRequestMessage | JsonRPCNotification) -> dict[str, Any]:
    head = {"id": message.id} if isinstance(message, JsonRPCRequestMessage) else {}
    return {"jsonrpc": "2.0", **head, "method": message.method, "params": to_json(message.params)}


CONVERTER.register_unstructure_hook(JsonRPCResponseMessage, _reply)
CONVERTER.register_unstructure_hook(JsonRPCRequestMessage, _call)
CONVERTER.register_unstructure_hook(JsonRPCNotification, _call)
