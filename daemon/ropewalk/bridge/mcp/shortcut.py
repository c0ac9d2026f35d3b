"""Answering a host's routine messages without the MCP SDK.

The SDK takes half a second and 50 MB to import, and nearly doubles what this process spends on a
call. So a well-formed greeting of a known version is answered here, and then the list of tools and
their calls. All else is the SDK's, every error included. Tests compare the two.
"""

import asyncio
from collections.abc import Callable
from typing import Any, Literal

import msgspec
from msgspec import UNSET, Struct, UnsetType, field

from ropewalk import wire
from ropewalk.bridge.client import Client
from ropewalk.bridge.mcp.order import RequestId
from ropewalk.bridge.mcp.tool_calls import PREVIEW_KEY, Greeting, ToolCall, ToolCalls

SERVER_INFO = {"name": "ropewalk", "version": wire.VERSION}
# The id under which the SDK is shown how the session was opened.
REPLAY_ID = "ropewalk-replay"

_HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_STATELESS_VERSION = "2026-07-28"
_KEY = "io.modelcontextprotocol/"
_STATELESS_RESULT = {"resultType": "complete", "_meta": {f"{_KEY}serverInfo": SERVER_INFO}}
_UNCACHED = {"cacheScope": "private", "ttlMs": 0}
_INTERNAL_ERROR = -32603

_Json = dict[str, Any]


class _ClientInfo(Struct):
    name: str
    version: str


class _Capabilities(Struct):
    roots: _Json | None = None


class _Meta(Struct, rename="camel", omit_defaults=True):
    preview: bool = field(default=False, name=PREVIEW_KEY)
    progress_token: RequestId = 0
    version: str | UnsetType = field(default=UNSET, name=f"{_KEY}protocolVersion")
    client: _ClientInfo | UnsetType = field(default=UNSET, name=f"{_KEY}clientInfo")
    capabilities: _Capabilities | UnsetType = field(default=UNSET, name=f"{_KEY}clientCapabilities")


class _Params(Struct, forbid_unknown_fields=True, rename="camel", kw_only=True, omit_defaults=True):
    meta: _Meta = field(default_factory=_Meta, name="_meta")


class _HelloParams(_Params):
    protocol_version: str
    capabilities: _Capabilities
    client_info: _ClientInfo


class _CallParams(_Params):
    name: str
    arguments: _Json | None = None
    input_responses: _Json | None = None
    request_state: str | None = None


class _Request(Struct, forbid_unknown_fields=True, tag_field="method"):
    jsonrpc: Literal["2.0"]
    id: RequestId
    params: _Params = field(default_factory=_Params)


class _Initialize(Struct, forbid_unknown_fields=True, tag_field="method", tag="initialize"):
    jsonrpc: Literal["2.0"]
    id: RequestId
    params: _HelloParams


class _Call(Struct, forbid_unknown_fields=True, tag_field="method", tag="tools/call"):
    jsonrpc: Literal["2.0"]
    id: RequestId
    params: _CallParams


class _Discover(_Request, tag="server/discover"): ...


class _ListTools(_Request, tag="tools/list"): ...


class _Ping(_Request, tag="ping"): ...


class _Notification(Struct, forbid_unknown_fields=True):
    jsonrpc: Literal["2.0"]
    method: str
    params: _Json | None = None


_Routine = _Initialize | _Discover | _ListTools | _Ping | _Call
_DECODER = msgspec.json.Decoder(_Routine)


class Shortcut:
    """Is offered each of the host's messages before the SDK.

    `opening` has the messages that put the SDK in the state in which those that were taken have
    left the session. If the SDK gets the session's first message, it gets them all.
    """

    def __init__(self, client: Client, calls: ToolCalls, write: Callable[[bytes], None]) -> None:
        self.opening: list[bytes] = []
        self._client = client
        self._calls = calls
        self._write = write
        self._handshake: Greeting | None = None
        self._has_declined = False
        self._running: dict[asyncio.Task[None], str] = {}

    @property
    def is_busy(self) -> bool:
        """Whether a call has yet to be answered."""
        return bool(self._running)

    def take(self, line: bytes) -> bool:
        """Begins to answer a message, or returns False if the SDK must."""
        if self._has_declined and not self.opening:
            return False
        try:
            is_taken = self._answer(_DECODER.decode(line))
        except msgspec.DecodeError, RecursionError:
            # The SDK needs no notification until it has a request that one could cancel.
            is_taken = bool(self.opening) and not self._has_declined and _is_notification(line)
        self._has_declined |= not is_taken
        return is_taken

    def cancel(self, identity: RequestId) -> None:
        """Drops the call with this id, which then gets no answer."""
        for task, own in self._running.items():
            if own == str(identity):
                task.cancel()

    def _answer(self, request: _Routine) -> bool:
        if isinstance(request, _Initialize):
            return self._shake_hands(request)
        if not (greeting := self._greeting(request.params.meta)):
            return False
        if isinstance(request, _Call):
            task = asyncio.create_task(self._call(request, greeting))
            self._running[task] = str(request.id)
            task.add_done_callback(self._running.pop)
        elif isinstance(request, _ListTools):
            caching = {} if self._handshake else _UNCACHED
            self._reply(request.id, {"tools": self._client.tools(), **caching})
        elif isinstance(request, _Ping) and self._handshake:
            self._reply(request.id, {})
        elif isinstance(request, _Discover) and not self._handshake:
            versions = {"supportedVersions": [_STATELESS_VERSION]}
            self._reply(request.id, self._offer() | versions | _UNCACHED)
        else:
            return False
        self.opening = self.opening or [
            _line(_Discover("2.0", REPLAY_ID, _Params(meta=request.params.meta)))
        ]
        return True

    def _shake_hands(self, request: _Initialize) -> bool:
        hello = request.params
        if self.opening or hello.protocol_version not in _HANDSHAKE_VERSIONS:
            return False
        has_roots = hello.capabilities.roots is not None
        self._handshake = Greeting(hello.client_info.name, has_roots, has_handshake=True)
        done = _Notification("2.0", "notifications/initialized", {})
        self.opening = [_line(_Initialize("2.0", REPLAY_ID, hello)), _line(done)]
        own = {"protocolVersion": hello.protocol_version, "serverInfo": SERVER_INFO}
        self._reply(request.id, self._offer() | own)
        return True

    def _greeting(self, meta: _Meta) -> Greeting | None:
        """None unless the request is of the session's version."""
        if self._handshake:
            return self._handshake if meta.version is UNSET else None
        if meta.version != _STATELESS_VERSION or meta.capabilities is UNSET:
            return None
        name = None if meta.client is UNSET else meta.client.name
        return Greeting(name, meta.capabilities.roots is not None, has_handshake=False)

    def _offer(self) -> _Json:
        capabilities = {"tools": {"listChanged": False}}
        return {"capabilities": capabilities, "instructions": self._client.instructions()}

    async def _call(self, request: _Call, greeting: Greeting) -> None:
        given = request.params
        repeated = given.input_responses, given.request_state
        call = ToolCall(given.name, given.arguments, given.meta.preview, *repeated)
        try:
            self._reply(request.id, await self._calls.run(request.id, greeting, call))
        except Exception as error:  # the host would otherwise wait for ever
            failure = {"code": _INTERNAL_ERROR, "message": type(error).__name__}
            self._write(_line({"jsonrpc": "2.0", "id": request.id, "error": failure}))

    def _reply(self, identity: RequestId, result: _Json) -> None:
        result = result if self._handshake else _STATELESS_RESULT | result
        self._write(_line({"jsonrpc": "2.0", "id": identity, "result": result}))


def _is_notification(line: bytes) -> bool:
    try:
        msgspec.json.decode(line, type=_Notification)
    except msgspec.DecodeError, RecursionError:
        return False
    return True


def _line(message: object) -> bytes:
    return msgspec.json.encode(message) + b"\n"
