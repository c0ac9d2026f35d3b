"""Running an MCP host's tool calls in the daemon, with that host's roots and page size."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from ropewalk.bridge.client import Client, PendingCall
from ropewalk.bridge.launch import DaemonError
from ropewalk.bridge.mcp.hosts import host_named
from ropewalk.bridge.mcp.order import PipelineOrder, RequestId
from ropewalk.bridge.mcp.roots import LIST_ROOTS, HostRoots
from ropewalk.bridge.result import Result

# In a call's `_meta`.
PREVIEW_KEY = "ropewalk/preview"
# A call that takes longer than this is left to a thread, which also notices a suspended daemon.
_QUICK_SECONDS = 0.5
_THREADS = ThreadPoolExecutor(40)


class Greeting(NamedTuple):
    """What a host says of itself: in the handshake, or in each request if its version has none."""

    name: str | None
    has_roots: bool
    has_handshake: bool


class ToolCall(NamedTuple):
    """A call of a tool. With `request_state`, it is repeated with the input that we asked for."""

    name: str
    arguments: dict[str, Any] | None
    preview: bool
    input_responses: dict[str, Any] | None
    request_state: str | None


class ToolCalls:
    """The calls of one session. Without `roots`, those of the host are not followed."""

    def __init__(self, client: Client, order: PipelineOrder, roots: HostRoots | None) -> None:
        self.under_way = 0
        self._client = client
        self._order = order
        self._roots = roots
        self._own_page = client.settings.get("page", {})
        self._greeting: Greeting | None = None

    async def run(
        self, identity: RequestId | None, greeting: Greeting, call: ToolCall
    ) -> dict[str, Any]:
        """The call's result, or the one that asks the host to repeat it with its roots."""
        if greeting != self._greeting:
            self._meet(greeting)
        self.under_way += 1
        try:
            if request := await self._update_roots(identity, greeting, call):
                return request
            sent = self._order.of_request(identity)
            result = await _result_of(
                self._client.prepare(call.name, call.arguments, preview=call.preview, sent=sent)
            )
        finally:
            self.under_way -= 1
        text = result.text
        text = text if text.isascii() else text.encode(errors="backslashreplace").decode()
        return {"content": [{"type": "text", "text": text}], "isError": not result.ok}

    def _meet(self, greeting: Greeting) -> None:
        self._greeting, name = greeting, greeting.name or "agent"
        self._host = host_named(name)
        self._client.settings["agent"] = name
        if page := {**self._host.page, **self._own_page}:
            self._client.settings["page"] = page

    async def _update_roots(
        self, identity: RequestId | None, greeting: Greeting, call: ToolCall
    ) -> dict[str, Any] | None:
        """Gives the session the host's roots, or returns the result that asks the host for them.

        Without a handshake a server can send no request, so the host must repeat its call.
        """
        if not (self._roots and greeting.has_roots):
            return None
        if greeting.has_handshake:
            await self._roots.refresh(always=self._host.moves_silently)
        elif call.request_state is None and call.input_responses is None:
            return {
                "resultType": "input_required",
                "inputRequests": {"roots": LIST_ROOTS},
                "requestState": self._order.set_aside(identity),
            }
        else:
            self._order.resume(identity, call.request_state or "")
            self._roots.adopt((call.input_responses or {}).get("roots"))
        self._client.settings["roots"] = self._roots.current
        return None


async def _result_of(pending: PendingCall) -> Result:
    try:
        # A thread for each call would add a tenth to a small edit, and more to a read.
        if pending.send_without_waiting() and await _is_answered_soon(pending):
            return pending.result()
        # This thread must not block, or it could not read a cancellation.
        return await asyncio.get_running_loop().run_in_executor(_THREADS, pending.result)
    except asyncio.CancelledError:
        pending.cancel()
        raise
    except DaemonError as error:
        return Result(False, str(error), "no_daemon")


async def _is_answered_soon(pending: PendingCall) -> bool:
    connection = pending.connection
    if not connection or (descriptor := connection.channel.descriptor) is None:
        return False
    loop, woken = asyncio.get_running_loop(), asyncio.Event()
    timer = loop.call_later(_QUICK_SECONDS, woken.set)
    loop.add_reader(descriptor, woken.set)
    try:
        await woken.wait()
        is_in_time = loop.time() < timer.when()
    finally:
        loop.remove_reader(descriptor)
        timer.cancel()
    return is_in_time and connection.has_whole_reply()
