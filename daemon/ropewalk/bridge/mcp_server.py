"""The agent bridge: MCP on standard input and output, tool calls to the daemon."""

import asyncio
import gc
import select
from typing import Any

import anyio
from mcp import types
from mcp.server import Server, ServerRequestContext

from ropewalk import wire
from ropewalk.bridge.client import Client, Result
from ropewalk.bridge.launch import DaemonError
from ropewalk.bridge.mcp_pipes import stdio_streams
from ropewalk.dialects.registry import DIALECTS, instructions

# Most answers come sooner than a turn of the event loop would notice them.
_BLOCKING_SECONDS = 0.003


def serve_mcp(client: Client) -> None:
    """Runs until the host closes standard input."""
    client.settings["details"] = False
    tools = [types.Tool.model_validate(tool) for tool in client.tools()]
    under_way: list[object] = []

    async def list_tools(_: ServerRequestContext[Any], __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools)

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        hello = context.session.client_params
        client.settings["agent"] = hello.client_info.name if hello else "agent"
        preview = bool((params.meta or {}).get("ropewalk/preview"))
        under_way.append(params)
        try:
            result = await _call(client, params.name, params.arguments, preview=preview)
        finally:
            under_way.pop()
        text = (
            result.text
            if result.text.isascii()
            else result.text.encode(errors="backslashreplace").decode()
        )
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=text)], is_error=not result.ok
        )

    server = Server(
        "ropewalk",
        version=wire.VERSION,
        instructions=instructions(DIALECTS[client.settings["dialect"]]),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )

    server.middleware.clear()  # tracing, for which nothing in this process could be listening

    async def run() -> None:
        async with stdio_streams(lambda: bool(under_way)) as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())

    gc.freeze()  # so that no collection walks the imported modules again
    asyncio.run(run())


async def _call(
    client: Client, name: str, arguments: dict[str, Any] | None, *, preview: bool
) -> Result:
    try:
        pending = client.begin(name, arguments, preview=preview)
        try:
            if (
                pending.connection
                and not select.select([pending.connection.socket], [], [], _BLOCKING_SECONDS)[0]
            ):
                await anyio.wait_readable(pending.connection.socket)
            return pending.result()
        finally:
            pending.abandon()
    except DaemonError as error:
        return Result(False, str(error), "no_daemon")
