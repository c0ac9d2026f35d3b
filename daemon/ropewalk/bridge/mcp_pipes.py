"""Standard input and output for the MCP SDK.

The SDK's own reader has no size limit, turns bytes that are not UTF-8 into U+FFFD, and drops the
answers that are still to be written when input ends. It also passes each message through three
threads, which adds a fifth to a small edit and more to a read.
"""

import asyncio
import os
import stat
import sys
from collections.abc import AsyncIterable, AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any, cast

import anyio
from mcp import types
from mcp.server.stdio import stdio_server

from ropewalk import wire

# Room for the envelope, so that a call just past the limit gets a refusal like any other.
_MOST_LINE_BYTES = wire.MOST_CALL_BYTES + (1 << 20)
_CHUNK_BYTES = 1 << 20
# A message's id is within this many bytes of its start or its end.
_EDGE_BYTES = 200
_POLL_SECONDS = 0.01


class _Output:
    """Standard output. Without a `pipe` it is a file or a terminal, which is written directly."""

    def __init__(self, pipe: asyncio.StreamWriter | None) -> None:
        self._pipe = pipe

    @property
    def has_backlog(self) -> bool:
        """Whether the host has yet to take some of what was written."""
        return bool(self._pipe and self._pipe.transport.get_write_buffer_size())

    async def write(self, text: str) -> None:
        if self._pipe:
            self._pipe.write(text.encode())
        else:
            sys.stdout.buffer.write(text.encode())
            sys.stdout.buffer.flush()

    async def flush(self) -> None:
        if self._pipe:
            await self._pipe.drain()


@asynccontextmanager
async def stdio_streams(is_busy: Callable[[], bool]) -> AsyncIterator[tuple[Any, Any]]:
    """The SDK's message streams. Input stays open while `is_busy` or an answer is unwritten."""
    loop, reader, pipe = asyncio.get_running_loop(), asyncio.StreamReader(_MOST_LINE_BYTES), None
    if _is_pipe(1):
        transport, protocol = await loop.connect_write_pipe(
            asyncio.streams.FlowControlMixin, sys.stdout
        )
        transport.set_write_buffer_limits(0)
        pipe = asyncio.StreamWriter(transport, protocol, None, loop)
    output = _Output(pipe)
    lines = _until_answered(_lines(reader, output), lambda: is_busy() or output.has_backlog)
    async with anyio.create_task_group() as tasks:
        if _is_pipe(0):
            await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), sys.stdin)
        else:
            tasks.start_soon(_read_in_thread, reader)
        async with stdio_server(cast(Any, lines), cast(Any, output)) as streams:
            yield streams


def _is_pipe(descriptor: int) -> bool:
    mode = os.fstat(descriptor).st_mode
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)


async def _read_in_thread(reader: asyncio.StreamReader) -> None:
    """For a file or a terminal, which the event loop cannot watch."""
    while data := await anyio.to_thread.run_sync(os.read, 0, _CHUNK_BYTES, abandon_on_cancel=True):
        reader.feed_data(data)
    reader.feed_eof()


async def _lines(reader: asyncio.StreamReader, output: _Output) -> AsyncIterator[bytes]:
    """The host's messages. Those that are too long or not UTF-8 are refused here."""
    edges = b""  # the start and the end of a line that is too long
    while True:
        try:
            line = await reader.readuntil()
        except asyncio.LimitOverrunError as overrun:
            for _ in range(overrun.consumed // _CHUNK_BYTES):
                chunk = await reader.readexactly(_CHUNK_BYTES)
                edges = (edges or chunk)[:_EDGE_BYTES] + chunk[-_EDGE_BYTES:]
            continue
        except asyncio.IncompleteReadError as end:
            if not (line := end.partial).strip():
                return
        if edges:
            await _refuse(edges + line[-_EDGE_BYTES:], wire.TOO_LARGE, output)
            edges = b""
        elif line.isascii() or line.decode(errors="ignore").encode() == line:
            yield line
        else:
            ends = line[:_EDGE_BYTES] + line[-_EDGE_BYTES:]
            await _refuse(ends, "The message is not UTF-8.", output)


async def _until_answered(
    lines: AsyncIterable[bytes], is_busy: Callable[[], bool]
) -> AsyncIterator[bytes]:
    """Holds back the end of input, at which the SDK cancels whatever is under way."""
    async for line in lines:
        yield line
    while True:
        # Then no message is between two of the SDK's tasks, where `is_busy` would not see it.
        await anyio.wait_all_tasks_blocked()
        if not is_busy():
            return
        await asyncio.sleep(_POLL_SECONDS)


async def _refuse(edges: bytes, message: str, output: _Output) -> None:
    error = types.ErrorData(code=types.INVALID_REQUEST, message=message)
    reply = types.JSONRPCError(jsonrpc="2.0", id=wire.guessed_id(edges), error=error)
    await output.write(reply.model_dump_json(by_alias=True, exclude_unset=True) + "\n")
