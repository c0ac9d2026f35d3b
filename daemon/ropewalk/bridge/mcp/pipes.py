"""An MCP session's standard input and output.

The SDK's own reader has no size limit, turns bytes that are not UTF-8 into U+FFFD, and drops the
answers that are still to be written when input ends. It also passes each message through three
threads, which adds a fifth to a small edit and more to a read.
"""

import asyncio
import os
import stat
import sys
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Any

import msgspec

from ropewalk import wire
from ropewalk.bridge.mcp.order import PipelineOrder, RequestId
from ropewalk.platform.processes.stdio import can_watch, unread_bytes

# Room for the envelope, so that a call just past the limit gets a refusal like any other.
_MOST_LINE_BYTES = wire.MOST_CALL_BYTES + (1 << 20)
_CHUNK_BYTES = 1 << 20
# A message's id is within this many bytes of its start or its end.
_EDGE_BYTES = 200
_INVALID_REQUEST = -32600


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


class Pipes:
    """Reads and writes messages, and shows `order` each one with its place in its stream.

    Without a `pipe`, which the event loop could watch, output is written directly.
    """

    def __init__(
        self, reader: _Input, pipe: asyncio.WriteTransport | None, order: PipelineOrder
    ) -> None:
        self._reader = reader
        self._pipe = pipe
        self._order = order
        self._written = 0
        self._is_fifo = stat.S_ISFIFO(os.fstat(1).st_mode)

    @classmethod
    async def open(cls, order: PipelineOrder) -> Pipes:
        """Takes over standard input and output."""
        loop, reader, pipe = asyncio.get_running_loop(), _Input(), None
        if can_watch(1):
            pipe, _ = await loop.connect_write_pipe(asyncio.Protocol, sys.stdout)
        if can_watch(0):
            await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), sys.stdin)
        else:
            threading.Thread(target=_read_in_thread, args=[reader, loop], daemon=True).start()
        return cls(reader, pipe, order)

    @property
    def backlog(self) -> int:
        """The bytes that wait for room in the pipe."""
        return self._pipe.get_write_buffer_size() if self._pipe else 0

    def write(self, line: bytes) -> None:
        """Sends the host a message. If it has stopped reading, its calls still run."""
        self._order.note_output(line, self._written, self._reader.arrived)
        self._written += len(line)
        if not self._pipe:
            # Windows reports a host that has stopped reading as EINVAL.
            with suppress(OSError), open(1, "wb", closefd=False) as output:
                output.write(line)
        elif not self._pipe.is_closing():
            self._pipe.write(line)

    async def lines(self, cancel: Callable[[RequestId], None]) -> AsyncIterator[bytes]:
        """The host's messages. Those that are too long or not UTF-8 are refused here."""
        edges = b""  # the start and the end of a line that is too long
        reader, consumed = self._reader, 0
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
                self._refuse(edges + line[-_EDGE_BYTES:], wire.TOO_LARGE)
                edges = b""
            elif line.isascii() or line.decode(errors="ignore").encode() == line:
                cancelled = self._order.note_input(line, consumed - len(line), self._taken)
                if cancelled is not None:
                    cancel(cancelled)
                yield line
            else:
                self._refuse(line[:_EDGE_BYTES] + line[-_EDGE_BYTES:], "The message is not UTF-8.")

    @property
    def _taken(self) -> int:
        """The most that the host can have read. Only a pipe tells how much it still holds."""
        return self._written - self.backlog - (unread_bytes(1) if self._is_fifo else 0)

    def _refuse(self, edges: bytes, message: str) -> None:
        error = {"code": _INVALID_REQUEST, "message": message}
        reply = {"jsonrpc": "2.0", "id": wire.guessed_id(edges), "error": error}
        self.write(msgspec.json.encode(reply) + b"\n")


def _read_in_thread(reader: _Input, loop: asyncio.AbstractEventLoop) -> None:
    """For input that the loop cannot watch. It goes on while the loop waits to write."""
    with suppress(RuntimeError):  # the loop has ended
        with suppress(OSError):
            while data := os.read(0, _CHUNK_BYTES):
                reader.count(data)
                loop.call_soon_threadsafe(asyncio.StreamReader.feed_data, reader, data)
        loop.call_soon_threadsafe(reader.feed_eof)
