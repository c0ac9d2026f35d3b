"""Serving, with the MCP SDK, all the messages that the shortcut leaves."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Callable
from typing import Any, cast

import anyio
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS

from ropewalk.bridge.client import Client
from ropewalk.bridge.mcp.shortcut import REPLAY_ID, SERVER_INFO
from ropewalk.bridge.mcp.tool_calls import PREVIEW_KEY, Greeting, ToolCall, ToolCalls

_POLL_SECONDS = 0.01


async def serve_with_sdk(
    client: Client, calls: ToolCalls, lines: AsyncIterable[bytes], write: Callable[[bytes], None]
) -> None:
    """Answers the messages in `lines`, and returns once they have ended and all are answered."""
    tools = [types.Tool.model_validate(tool) for tool in client.tools()]

    async def list_tools(_: ServerRequestContext[Any], __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools)

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        inputs = params.model_dump(mode="json", include={"input_responses"})["input_responses"]
        preview = bool((params.meta or {}).get(PREVIEW_KEY))
        call = ToolCall(params.name, params.arguments, preview, inputs, params.request_state)
        result = await calls.run(context.request_id, _greeting(context), call)
        kind = types.CallToolResult if "content" in result else types.InputRequiredResult
        return kind.model_validate(result)

    server = Server(
        SERVER_INFO["name"],
        version=SERVER_INFO["version"],
        instructions=client.instructions(),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    # The SDK's tracing runs for every call, and nothing in this process listens to it.
    server.middleware.clear()
    streams = stdio_server(cast(Any, _until_answered(lines, calls)), cast(Any, _Output(write)))
    async with streams as (reader, writer):
        await server.run(reader, writer, server.create_initialization_options())


class _Output:
    """Standard output, less the answer to the opening that the host has had already."""

    def __init__(self, write: Callable[[bytes], None]) -> None:
        self._write = write

    async def write(self, text: str) -> None:
        if f'"id":"{REPLAY_ID}"' not in text:
            self._write(text.encode())

    async def flush(self) -> None:
        """The event loop sends what is written."""


def _greeting(context: ServerRequestContext[Any]) -> Greeting:
    hello, offers = context.session.client_params, context.session.client_capabilities
    return Greeting(
        hello.client_info.name if hello else None,
        has_roots=bool(offers and offers.roots is not None),
        has_handshake=context.protocol_version in HANDSHAKE_PROTOCOL_VERSIONS,
    )


async def _until_answered(lines: AsyncIterable[bytes], calls: ToolCalls) -> AsyncIterator[bytes]:
    """Holds back the end of input, at which the SDK cancels whatever is under way."""
    async for line in lines:
        yield line
    while True:
        # Then no message is between two of the SDK's tasks, where it would not be counted.
        await anyio.wait_all_tasks_blocked()
        if not calls.under_way:
            return
        await asyncio.sleep(_POLL_SECONDS)
