"""Standard input and output for the MCP SDK.

The SDK's own reader has no size limit, turns bytes that are not UTF-8 into U+FFFD, and drops the
answers that are still to be written when input ends. It also passes each message through three
threads, which adds a fifth to a small edit and more to a read.
"""

import asyncio
import os
import stat
import sys
import threading
from collections.abc import AsyncIterable, AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any, cast

import anyio
from mcp import types
from mcp.server.stdio import stdio_server

from ropewalk import wire
from ropewalk.bridge.mcp.order import PipelineOrder, RequestId
from ropewalk.platform.processes.stdio import can_watch, unread_bytes

# Room for the envelope, so that a call just past the limit gets a refusal like any other.
_MOST_LINE_BYTES = wire.MOST_CALL_BYTES + (1 << 20)
_CHUNK_BYTES = 1 << 20
# A message's id is within this many bytes of its start or its end.
_EDGE_BYTES = 200
_POLL_SECONDS = 0.01


class _Input(asyncio.StreamReader):
    """Standard input, with a count of its bytes."""

    def __init__(self) -> None:
        super().__init__(_MOST_LINE_BYTES)
        self._received = 0
        status = os.fstat(0)
        self._file_size = status.st_size if stat.S_ISREG(status.st_mode) else None

    @property
    def arrived(self) -> int:
        """How much the host has written so far, whether or not we have read it."""
        return self._file_size or self._received + unread_bytes(0)

    def count(self, data: bytes) -> None:
        """Notes that some bytes have arrived."""
        self._received += len(data)

    def feed_data(self, data: Any) -> None:
        self.count(data)
        super().feed_data(data)


class _Output:
    """Standard output. Without a `pipe`, which the loop could watch, it is written directly."""

    def __init__(
        self, pipe: asyncio.StreamWriter | None, reader: _Input, order: PipelineOrder
    ) -> None:
        self._pipe = pipe
        self._reader = reader
        self._order = order
        self._written = 0
        self._is_fifo = stat.S_ISFIFO(os.fstat(1).st_mode)

    @property
    def taken(self) -> int:
        """The most that the host can have read. Only a pipe tells how much it still holds."""
        backlog = self._pipe.transport.get_write_buffer_size() if self._pipe else 0
        return self._written - backlog - (unread_bytes(1) if self._is_fifo else 0)

    @property
    def has_backlog(self) -> bool:
        """Whether the host has yet to take some of what was written."""
        return bool(self._pipe and self._pipe.transport.get_write_buffer_size())

    async def write(self, text: str) -> None:
        self.write_bytes(text.encode())

    def write_bytes(self, data: bytes) -> None:
        self._order.note_output(data, self._written, self._reader.arrived)
        self._written += len(data)
        if self._pipe:
            self._pipe.write(data)
            return
        # Windows reports a host that has stopped reading as EINVAL. Its calls still run.
        with suppress(OSError), open(1, "wb", closefd=False) as output:
            output.write(data)

    async def flush(self) -> None:
        if self._pipe:
            with suppress(ConnectionError):  # the host has stopped reading; its calls still run
                await self._pipe.drain()


class Pipes:
    """Standard input and output, shared between the SDK and the code that bypasses it."""

    _output: _Output

    def __init__(self, order: PipelineOrder) -> None:
        self._order = order

    def write(self, line: bytes) -> None:
        """Sends the host a message, while `streams` is open."""
        self._output.write_bytes(line)

    @asynccontextmanager
    async def streams(
        self,
        is_busy: Callable[[], bool],
        take: Callable[[bytes], bool],
        cancel: Callable[[RequestId], None],
    ) -> AsyncIterator[tuple[Any, Any]]:
        """The SDK's message streams, less the messages that `take` handles.

        Input stays open while `is_busy` or an answer is unwritten.
        """
        loop, reader, pipe = asyncio.get_running_loop(), _Input(), None
        if can_watch(1):
            transport, protocol = await loop.connect_write_pipe(
                asyncio.streams.FlowControlMixin, sys.stdout
            )
            transport.set_write_buffer_limits(0)
            pipe = asyncio.StreamWriter(transport, protocol, None, loop)
        self._output = output = _Output(pipe, reader, self._order)
        lines = _until_answered(
            _lines(reader, output, self._order, take, cancel),
            lambda: is_busy() or output.has_backlog,
        )
        if can_watch(0):
            await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), sys.stdin)
        else:
            threading.Thread(target=_read_in_thread, args=[reader, loop], daemon=True).start()
        async with stdio_server(cast(Any, lines), cast(Any, output)) as streams:
            yield streams


def _read_in_thread(reader: _Input, loop: asyncio.AbstractEventLoop) -> None:
    """For input that the loop cannot watch. It goes on while the loop waits to write."""
    with suppress(RuntimeError):  # the loop has ended
        with suppress(OSError):
            while data := os.read(0, _CHUNK_BYTES):
                reader.count(data)
                loop.call_soon_threadsafe(asyncio.StreamReader.feed_data, reader, data)
        loop.call_soon_threadsafe(reader.feed_eof)


async def _lines(
    reader: asyncio.StreamReader,
    output: _Output,
    order: PipelineOrder,
    take: Callable[[bytes], bool],
    cancel: Callable[[RequestId], None],
) -> AsyncIterator[bytes]:
    """The host's messages for the SDK. Those that are too long or not UTF-8 are refused here."""
    edges = b""  # the start and the end of a line that is too long
    consumed = 0
    while True:
        try:
            line = await reader.readuntil()
        except asyncio.LimitOverrunError as overrun:
            for _ in range(overrun.consumed // _CHUNK_BYTES):
                chunk = await reader.readexactly(_CHUNK_BYTES)
                consumed += len(chunk)
                edges = (edges or chunk)[:_EDGE_BYTES] + chunk[-_EDGE_BYTES:]
            continue
        except asyncio.IncompleteReadError as end:
            if not (line := end.partial).strip():
                return
        consumed += len(line)
        if edges:
            await _refuse(edges + line[-_EDGE_BYTES:], wire.TOO_LARGE, output)
            edges = b""
        elif line.isascii() or line.decode(errors="ignore").encode() == line:
            cancelled = order.note_input(line, consumed - len(line), output.taken)
            if cancelled is not None:
                cancel(cancelled)
            if not take(line):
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
