"""One MCP session on standard input and output, whose tool calls go to the daemon."""

import asyncio
import threading
from collections.abc import AsyncIterator

from ropewalk.bridge.client import Client
from ropewalk.bridge.mcp.order import PipelineOrder
from ropewalk.bridge.mcp.pipes import Pipes
from ropewalk.bridge.mcp.roots import HostRoots
from ropewalk.bridge.mcp.shortcut import Shortcut
from ropewalk.bridge.mcp.tool_calls import ToolCalls

_POLL_SECONDS = 0.01


def serve_mcp(client: Client, *, follows_roots: bool) -> None:
    """Runs until the host closes standard input. With `follows_roots`, the host's roots count."""
    client.settings["details"] = False
    threading.Thread(target=client.warm_up, daemon=True).start()
    asyncio.run(_serve(client, follows_roots=follows_roots))


async def _serve(client: Client, *, follows_roots: bool) -> None:
    order = PipelineOrder(client.order)
    pipes = await Pipes.open(order)
    roots = HostRoots(client.settings["roots"], pipes.write)
    calls = ToolCalls(client, order, roots if follows_roots else None)
    shortcut = Shortcut(client, calls, pipes.write)
    others = (
        line
        async for line in pipes.lines(shortcut.cancel)
        if not (roots.take(line) or shortcut.take(line))
    )

    async def from_the_start(first: bytes) -> AsyncIterator[bytes]:
        for line in (*shortcut.opening, first):
            yield line
        async for line in others:
            yield line

    if first := await anext(others, None):
        # Importing the SDK takes several times as long as all the rest of a session's start.
        from ropewalk.bridge.mcp.sdk import serve_with_sdk

        await serve_with_sdk(client, calls, from_the_start(first), pipes.write)
    while shortcut.is_busy or pipes.backlog:
        await asyncio.sleep(_POLL_SECONDS)
