"""The agent bridge: MCP on standard input and output, tool calls to the daemon."""

import asyncio
import gc
from importlib import import_module
from typing import Any

import anyio
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS

from ropewalk import wire
from ropewalk.bridge.client import Client, PendingCall, Result
from ropewalk.bridge.launch import DaemonError
from ropewalk.bridge.mcp.hosts import Host, host_named
from ropewalk.bridge.mcp.order import PipelineOrder, RequestId
from ropewalk.bridge.mcp.pipes import Pipes
from ropewalk.bridge.mcp.roots import LIST_ROOTS, HostRoots
from ropewalk.bridge.mcp.shortcut import PREVIEW_KEY, CallMeta, CallParams, Shortcut

# A call that takes longer than this is left to a thread, which also notices a suspended daemon.
_QUICK_SECONDS = 0.5


def serve_mcp(client: Client, *, follows_roots: bool) -> None:
    """Runs until the host closes standard input. With `follows_roots`, the host's roots count."""

    async def run() -> None:
        await _Bridge(client, follows_roots=follows_roots).run()

    client.settings["details"] = False
    asyncio.run(run())


def load_all() -> None:
    """Does now what a session would do on first use, so that a fork finds it done."""
    import_module("anyio._backends._asyncio")
    import_module("ropewalk.dialects.registry")
    gc.freeze()  # or each fork's first collection would copy every page


class _Bridge:
    def __init__(self, client: Client, *, follows_roots: bool) -> None:
        self._client = client
        self._follows_roots = follows_roots
        self._own_page = client.settings.get("page")
        self._order = PipelineOrder(client.order)
        self._pipes = Pipes(self._order)
        self._roots = HostRoots(client.settings["roots"], self._pipes.write)
        self._shortcut = Shortcut(self._run_tool, self._pipes.write)
        self._calls_under_way = 0
        # What the SDK has learnt of the host.
        self._host = Host()
        self._has_roots = self._has_handshake = False

    async def run(self) -> None:
        tools = [types.Tool.model_validate(tool) for tool in self._client.tools()]

        async def list_tools(_: ServerRequestContext[Any], __: object) -> types.ListToolsResult:
            return types.ListToolsResult(tools=tools)

        server = Server(
            "ropewalk",
            version=wire.VERSION,
            instructions=self._client.instructions(),
            on_list_tools=list_tools,
            on_call_tool=self._call_from_sdk,
        )
        # The SDK's tracing runs for every call, and nothing in this process listens to it.
        server.middleware.clear()
        streams = self._pipes.streams(
            lambda: bool(self._calls_under_way), self._take, self._shortcut.cancel
        )
        async with streams as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())

    def _take(self, line: bytes) -> bool:
        return self._shortcut.take(line) or self._roots.take(line)

    async def _call_from_sdk(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        self._meet_host(context)
        self._shortcut.open(context.request_id)
        inputs = params.model_dump(mode="json", include={"input_responses"})["input_responses"]
        meta = CallMeta(preview=bool((params.meta or {}).get(PREVIEW_KEY)))
        call = CallParams(params.name, params.arguments, meta, inputs, params.request_state)
        result = await self._run_tool(context.request_id, call)
        kind = types.CallToolResult if "content" in result else types.InputRequiredResult
        return kind.model_validate(result)

    def _meet_host(self, context: ServerRequestContext[Any]) -> None:
        hello, offers = context.session.client_params, context.session.client_capabilities
        name = hello.client_info.name if hello else "agent"
        self._host = host_named(name)
        self._has_roots = self._follows_roots and bool(offers and offers.roots is not None)
        self._has_handshake = context.protocol_version in HANDSHAKE_PROTOCOL_VERSIONS
        self._client.settings["agent"] = name
        if page := self._own_page or self._host.page:
            self._client.settings["page"] = {**self._host.page, **page}

    async def _run_tool(self, identity: RequestId | None, call: CallParams) -> dict[str, Any]:
        self._calls_under_way += 1
        try:
            if self._has_roots and (request := await self._update_roots(identity, call)):
                return request
            sent = self._order.of_request(identity)
            result = await _result_of(
                self._client.prepare(
                    call.name, call.arguments, preview=call.meta.preview, sent=sent
                )
            )
        finally:
            self._calls_under_way -= 1
        text = result.text
        text = text if text.isascii() else text.encode(errors="backslashreplace").decode()
        return {"content": [{"type": "text", "text": text}], "isError": not result.ok}

    async def _update_roots(
        self, identity: RequestId | None, call: CallParams
    ) -> dict[str, Any] | None:
        """Gives the session the host's roots, or returns the result that asks the host for them.

        Without a handshake a server can send no request, so the host must repeat its call.
        """
        if self._has_handshake:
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
        return await anyio.to_thread.run_sync(pending.result, abandon_on_cancel=True)
    except anyio.get_cancelled_exc_class():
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
