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
from msgspec import UNSET, Struct, UnsetType, field

from ropewalk.bridge.mcp_order import RequestId

# Takes a request's id, the tool, its arguments and whether to preview, and gives MCP's result.
CallTool = Callable[[RequestId, str, dict[str, Any] | None, bool], Awaitable[dict[str, Any]]]
PREVIEW_KEY = "ropewalk/preview"


class _Meta(Struct, rename="camel"):
    preview: bool = field(default=False, name=PREVIEW_KEY)
    progress_token: RequestId = 0
    # A call that names its own version of MCP is for the SDK to judge.
    version: UnsetType | None = field(default=UNSET, name=types.PROTOCOL_VERSION_META_KEY)


class _Params(Struct, forbid_unknown_fields=True):
    name: str
    arguments: dict[str, Any] | None = None
    meta: _Meta = field(default_factory=_Meta, name="_meta")


class _Call(Struct, forbid_unknown_fields=True):
    jsonrpc: Literal["2.0"]
    id: RequestId
    method: Literal["tools/call"]
    params: _Params


_DECODER = msgspec.json.Decoder(_Call)


class Shortcut:
    """Is offered each of the host's messages before the SDK, and takes none until it `is_open`."""

    def __init__(self, call_tool: CallTool) -> None:
        self.is_open = False
        self._call_tool = call_tool
        self._running: dict[asyncio.Task[None], str] = {}

    def take(self, line: bytes, write: Callable[[bytes], None]) -> bool:
        """Begins to answer a message, or returns False if the SDK must."""
        try:
            call = _DECODER.decode(line) if self.is_open else None
        except (msgspec.DecodeError, RecursionError):
            return False
        if not call or call.params.meta.version is not UNSET:
            return False
        task = asyncio.create_task(self._answer(call, write))
        self._running[task] = str(call.id)
        task.add_done_callback(self._running.pop)
        return True

    def cancel(self, identity: RequestId) -> None:
        """Drops the call with this id, which then gets no answer."""
        for task, own in self._running.items():
            if own == str(identity):
                task.cancel()

    async def _answer(self, call: _Call, write: Callable[[bytes], None]) -> None:
        reply: dict[str, Any] = {"jsonrpc": "2.0", "id": call.id}
        params = call.params
        try:
            reply["result"] = await self._call_tool(
                call.id, params.name, params.arguments, params.meta.preview
            )
        except Exception as error:  # the host would otherwise wait for ever
            reply["error"] = {"code": types.INTERNAL_ERROR, "message": type(error).__name__}
        write(msgspec.json.encode(reply) + b"\n")
