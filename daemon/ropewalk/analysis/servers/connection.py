"""A server's process, and JSON-RPC with it on pygls. No call here waits without a limit."""

import asyncio
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

import psutil
from cattrs import Converter
from pygls.client import JsonRPCClient
from pygls.exceptions import JsonRpcException
from pygls.protocol import (
    JsonRPCNotification,
    JsonRPCProtocol,
    JsonRPCRequestMessage,
    JsonRPCResponseMessage,
)

from ropewalk.analysis.servers.messages import RejectedError, ServerError, one_line
from ropewalk.platform.processes.control import kill_with_descendants

_EXIT_SECONDS = 0.5


class _PlainProtocol(JsonRPCProtocol):
    """Leaves params and results as JSON."""

    def structure_message(self, data: dict[str, Any]) -> Any:
        if "jsonrpc" not in data:
            return data
        if "method" not in data:
            return JsonRPCResponseMessage(data["id"], self.VERSION, data)
        if "id" in data:
            return JsonRPCRequestMessage(
                data["id"], data["method"], self.VERSION, data.get("params")
            )
        return JsonRPCNotification(data["method"], self.VERSION, data.get("params"))


class Connection(JsonRPCClient):
    """Runs a server's process in a thread of its own, where `handlers` get its messages.

    `ended` says why there will be no more answers. `news` is notified after each message.
    """

    def __init__(self, handlers: Mapping[str, Callable[[Any], object]]) -> None:
        super().__init__(_PlainProtocol, Converter)
        self.ended = ""
        self.news = threading.Condition()
        self._loop = asyncio.new_event_loop()
        self._thread: threading.Thread | None = None
        self._ending = asyncio.Event()
        self._last_words = b""
        for method, handler in handlers.items():
            self.feature(method)(self._notifying(handler))

    def start(self, command: Sequence[str], env: Mapping[str, str]) -> None:
        """Starts the process. What is sent meanwhile waits for it."""
        started = threading.Event()
        work = self._run(command, env, started)
        self._thread = threading.Thread(target=self._serve, args=[work], name="lsp", daemon=True)
        self._thread.start()
        started.wait()

    def notify(self, method: str, params: object) -> None:
        """Sends a notification. It does not block, even if the server has stopped reading."""
        self._soon(self.protocol.notify, method, params)

    def request(self, method: str, params: object, seconds: float) -> Any:
        """Sends a request and returns its result. A server that is silent so long is ended."""
        replies: list[dict[str, Any]] = []

        def keep(reply: Future[Any]) -> None:
            if not reply.cancelled() and not reply.exception():
                with self.news:
                    replies.append(reply.result())
                    self.news.notify_all()

        # With pygls's own ids. It would mix up a number with the same id of the server's.
        self._soon(lambda: self.protocol.send_request(method, params).add_done_callback(keep))
        if not self.wait_for(lambda: replies, seconds):
            self.end(f"did not answer within {seconds:g} s")
            raise ServerError(self.ended)
        if isinstance(error := replies[0].get("error"), dict):
            raise RejectedError(error.get("code", 0), str(error.get("message")))
        return replies[0].get("result")

    def wait_for(self, condition: Callable[[], object], seconds: float) -> bool:
        """Whether the server's messages make a condition true in time. Raises if it has ended."""
        with self.news:
            self.news.wait_for(lambda: condition() or self.ended, max(seconds, 0))
            if self.ended and not condition():
                raise ServerError(self.ended)
            return bool(condition())

    @property
    def pid(self) -> int | None:
        """The process's id, which is also that of its group."""
        return self._server.pid if self._server else None

    def memory(self) -> int:
        """The resident bytes of the process and its descendants."""
        with suppress(psutil.Error):
            if self.pid and not self.ended:
                top = psutil.Process(self.pid)
                return sum(each.memory_info().rss for each in [top, *top.children(recursive=True)])
        return 0

    def end(self, reason: str) -> None:
        """Has the process ended, with all that it started."""
        with self.news:
            self.ended = self.ended or reason
            self.news.notify_all()
        self._soon(self._ending.set)

    def join(self) -> None:
        """Waits for a moment, until the process that was ended is gone."""
        if self._thread:
            self._thread.join(4 * _EXIT_SECONDS)

    def _soon(self, work: Callable[..., object], *arguments: object) -> None:
        with suppress(RuntimeError):  # the loop has closed, and `ended` says why
            self._loop.call_soon_threadsafe(work, *arguments)

    def _notifying(self, handler: Callable[[Any], object]) -> Callable[[Any], object]:
        def handle(params: Any) -> object:
            with self.news:
                self.news.notify_all()
                try:
                    return handler(params)
                except (ServerError, LookupError, TypeError) as error:
                    raise JsonRpcException(str(error), -32602) from None

        return handle

    def _serve(self, work: Any) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(work)

    async def _run(
        self, command: Sequence[str], env: Mapping[str, str], started: threading.Event
    ) -> None:
        try:
            # Not in the project, whose files would choose the program behind a version manager's
            # shim. The daemon's own umask is 0.
            await self.start_io(*command, env=env, cwd="/", start_new_session=True, umask=0o022)
        except (OSError, ValueError) as error:
            self.end(f"could not be started: {getattr(error, 'strerror', error)}")
            return
        finally:
            started.set()
        process, (reading, exiting) = self._server, self._async_tasks
        assert process and process.stdin and process.stderr
        draining = asyncio.create_task(self._drain(process.stderr))
        ending = asyncio.create_task(self._ending.wait())
        await asyncio.wait([reading, exiting, ending], return_when=asyncio.FIRST_COMPLETED)
        if not self.ended:
            await asyncio.wait([draining, exiting], timeout=_EXIT_SECONDS)
            words = self._last_words.decode(errors="replace").strip().rpartition("\n")[2]
            self.end("has exited" + f": {one_line(words)}" * bool(words))
        # It holds nothing that is unsaved, and one that hangs would not heed `shutdown`.
        kill_with_descendants(process.pid)
        process.stdin.close()
        await asyncio.wait([exiting, reading, draining], timeout=_EXIT_SECONDS)

    async def _drain(self, stream: asyncio.StreamReader) -> None:
        while piece := await stream.read(1 << 16):
            self._last_words = (self._last_words + piece)[-1000:]
