"""The agent bridge: MCP on standard input and output, tool calls to the daemon."""

import asyncio
from typing import Any

import anyio
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS

from ropewalk import wire
from ropewalk.bridge.client import Client, PendingCall, Result
from ropewalk.bridge.launch import DaemonError
from ropewalk.bridge.mcp_order import PipelineOrder, RequestId
from ropewalk.bridge.mcp_pipes import stdio_streams
from ropewalk.bridge.mcp_shortcut import PREVIEW_KEY, Shortcut
from ropewalk.dialects.registry import DIALECTS, instructions

# A call that takes longer than this is left to a thread, which also notices a suspended daemon.
_QUICK_SECONDS = 0.5


def serve_mcp(client: Client) -> None:
    """Runs until the host closes standard input."""
    client.settings["details"] = False
    tools = [types.Tool.model_validate(tool) for tool in client.tools()]
    under_way: list[object] = []
    order = PipelineOrder(client.order)

    async def list_tools(_: ServerRequestContext[Any], __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools)

    async def run_tool(
        identity: RequestId | None, name: str, arguments: dict[str, Any] | None, preview: bool
    ) -> dict[str, Any]:
        pending = client.prepare(name, arguments, preview=preview, sent=order.of_request(identity))
        under_way.append(pending)
        try:
            result = await _result_of(pending)
        finally:
            under_way.pop()
        text = (
            result.text
            if result.text.isascii()
            else result.text.encode(errors="backslashreplace").decode()
        )
        return {"content": [{"type": "text", "text": text}], "isError": not result.ok}

    shortcut = Shortcut(run_tool)

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        hello, meta = context.session.client_params, params.meta or {}
        client.settings["agent"] = hello.client_info.name if hello else "agent"
        # Later versions of MCP have no handshake, and another form of call and result.
        shortcut.is_open = context.protocol_version in HANDSHAKE_PROTOCOL_VERSIONS
        preview = bool(meta.get(PREVIEW_KEY))
        result = await run_tool(context.request_id, params.name, params.arguments, preview)
        return types.CallToolResult.model_validate(result)

    server = Server(
        "ropewalk",
        version=wire.VERSION,
        instructions=instructions(DIALECTS[client.settings["dialect"]]),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )

    # The SDK's tracing runs for every call, and nothing in this process listens to it.
    server.middleware.clear()

    async def run() -> None:
        async with stdio_streams(lambda: bool(under_way), order, shortcut) as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())

    asyncio.run(run())


async def _result_of(pending: PendingCall) -> Result:
    try:
        # A thread for each call would add a tenth to a small edit, and more to a read.
        if pending.send_without_waiting() and await _is_answered_soon(pending):
            return pending.result()
        # This thread must not block, or it could not read a cancellation.
        return await anyio.to_thread.run_sync(pending.result, abandon_on_cancel=True)
    except anyio.get_cancelled_exc_class():
        pending.cancel()
        raise
    except DaemonError as error:
        return Result(False, str(error), "no_daemon")


async def _is_answered_soon(pending: PendingCall) -> bool:
    if not (connection := pending.connection):
        return False
    loop, woken = asyncio.get_running_loop(), asyncio.Event()
    timer = loop.call_later(_QUICK_SECONDS, woken.set)
    loop.add_reader(connection.socket.fileno(), woken.set)
    try:
        await woken.wait()
        is_in_time = loop.time() < timer.when()
    finally:
        loop.remove_reader(connection.socket.fileno())
        timer.cancel()
    return is_in_time and connection.has_whole_reply()
