"""An agent host's side of MCP, on the official SDK, for the demo."""

import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

from mcp import Client, StdioServerParameters, types

CallTool = Callable[[str, dict[str, Any]], Awaitable[tuple[bool, str]]]


@asynccontextmanager
async def mcp_session(root: str, home: str, agent: str) -> AsyncIterator[CallTool]:
    """Starts `ropewalk mcp`, and gives a function that returns a call's success and its text."""
    arguments = ["-m", "ropewalk", "mcp", "--root", root]
    server = StdioServerParameters(
        command=sys.executable, args=arguments, env={"ROPEWALK_HOME": home}
    )
    async with Client(server, client_info=types.Implementation(name=agent, version="1")) as client:

        async def call(name: str, given: dict[str, Any]) -> tuple[bool, str]:
            result = await client.call_tool(name, given)
            texts = [part.text for part in result.content if isinstance(part, types.TextContent)]
            return not result.is_error, "\n".join(texts)

        yield call
