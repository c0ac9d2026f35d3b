"""Answering an ordinary tool call without the MCP SDK.

The SDK validates each call twice and passes it through five tasks, which nearly doubles what this
process spends on one. It still has the handshake, the first call, and every message that is not
exactly of the form below.
"""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, Literal

import msgspec
from mcp import types
from msgspec import UNSET, Struct, field

from ropewalk import wire
from ropewalk.bridge.mcp.order import RequestId

PREVIEW_KEY = "ropewalk/preview"
_SERVER = {types.SERVER_INFO_META_KEY: {"name": "ropewalk", "version": wire.VERSION}}


class CallMeta(Struct, rename="camel"):
    """A call's `_meta`."""

    preview: bool = field(default=False, name=PREVIEW_KEY)
    progress_token: RequestId = 0
    # In versions of MCP without a handshake, each call says these things itself.
    version: Any = field(default=UNSET, name=types.PROTOCOL_VERSION_META_KEY)
    client: Any = field(default=UNSET, name=types.CLIENT_INFO_META_KEY)
    capabilities: Any = field(default=UNSET, name=types.CLIENT_CAPABILITIES_META_KEY)

    @property
    def greeting(self) -> tuple[Any, Any, Any]:
        """What stands in for a handshake."""
        return self.version, self.client, self.capabilities


class CallParams(Struct, forbid_unknown_fields=True, rename="camel"):
    """A tool call. With `request_state`, it is repeated with the input that we asked for."""

    name: str
    arguments: dict[str, Any] | None = None
    meta: CallMeta = field(default_factory=CallMeta, name="_meta")
    input_responses: dict[str, Any] | None = None
    request_state: str | None = None


class _Call(Struct, forbid_unknown_fields=True):
    jsonrpc: Literal["2.0"]
    id: RequestId
    method: Literal["tools/call"]
    params: CallParams


_DECODER = msgspec.json.Decoder(_Call)


class Shortcut:
    """Is offered each of the host's messages before the SDK, and takes none until it is opened."""

    def __init__(
        self,
        call_tool: Callable[[RequestId, CallParams], Awaitable[dict[str, Any]]],
        write: Callable[[bytes], None],
    ) -> None:
        self._call_tool = call_tool
        self._write = write
        self._running: dict[asyncio.Task[None], str] = {}
        self._passed_on: _Call | None = None
        self._accepted_greeting: tuple[Any, Any, Any] | None = None

    def open(self, identity: RequestId | None) -> None:
        """Learns that the SDK has accepted this call, and so would any that greets it alike."""
        if self._passed_on and self._passed_on.id == identity:
            self._accepted_greeting = self._passed_on.params.meta.greeting
            self._passed_on = None

    def take(self, line: bytes) -> bool:
        """Begins to answer a message, or returns False if the SDK must."""
        try:
            call = _DECODER.decode(line)
        except (msgspec.DecodeError, RecursionError):
            return False
        if call.params.meta.greeting != self._accepted_greeting:
            self._passed_on = call
            return False
        task = asyncio.create_task(self._answer(call))
        self._running[task] = str(call.id)
        task.add_done_callback(self._running.pop)
        return True

    def cancel(self, identity: RequestId) -> None:
        """Drops the call with this id, which then gets no answer."""
        for task, own in self._running.items():
            if own == str(identity):
                task.cancel()

    async def _answer(self, call: _Call) -> None:
        reply: dict[str, Any] = {"jsonrpc": "2.0", "id": call.id}
        try:
            reply["result"] = await self._call_tool(call.id, call.params)
            if call.params.meta.version is not UNSET:
                reply["result"] = {"resultType": "complete", **reply["result"], "_meta": _SERVER}
        except Exception as error:  # the host would otherwise wait for ever
            reply["error"] = {"code": types.INTERNAL_ERROR, "message": type(error).__name__}
        self._write(msgspec.json.encode(reply) + b"\n")
