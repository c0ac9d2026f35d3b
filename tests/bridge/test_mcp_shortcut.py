"""Routine messages are answered without the SDK, and just as the SDK answers them."""

import psutil
import pytest
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

from tests.harness.mcp import JsonLines

KEY = "io.modelcontextprotocol/"
CLIENT = {"name": "some host", "title": "Some Host", "version": "1"}
READ = {"name": "read", "arguments": {"path": "é.txt"}}
ROUTINE = [
    ("tools/list", {}),
    ("tools/call", READ),
    ("tools/call", {"name": "read"}),
    ("tools/call", {"name": "no such tool", "_meta": {"progressToken": 1, "a": 2}}),
    (
        "tools/call",
        {
            "name": "write",
            "arguments": {"path": "b", "content": "b\n"},
            "_meta": {"ropewalk/preview": True},
        },
    ),
]
UNUSUAL = [
    ("resources/list", {}),
    ("ping", {}),
    ("server/discover", {}),
    ("tools/list", {"cursor": "1"}),
    ("tools/call", {"name": "read", "arguments": []}),
    ("tools/call", {"name": 1}),
    ("tools/call", READ | {"unknown": 1}),
    ("tools/call", READ | {"_meta": {"progressToken": []}}),
    ("tools/call", READ | {"_meta": {f"{KEY}protocolVersion": MODERN_PROTOCOL_VERSIONS[0]}}),
    ("tools/call", READ | {"_meta": {f"{KEY}protocolVersion": None}}),
    ("tools/call", READ | {"_meta": {f"{KEY}protocolVersion": "2031-01-01"}}),
    ("initialize", {}),
]


class Session(JsonLines):
    """With `by_sdk`, its first message is one that leaves the whole session to the SDK."""

    def __init__(self, home, root, version, *, by_sdk):
        super().__init__([home.program, "mcp", "--dialect", "exact"], root, home.env)
        self.meta = {}
        if by_sdk:
            self.send({"jsonrpc": "2.0", "method": "notifications/unknown"})
        if version in MODERN_PROTOCOL_VERSIONS:
            hello = {"protocolVersion": version, "clientInfo": CLIENT, "clientCapabilities": {}}
            self.meta = {KEY + name: value for name, value in hello.items()}
            self.greeting = self.answers([("server/discover", {})])
        else:
            hello = {"protocolVersion": version, "clientInfo": CLIENT, "capabilities": {}}
            self.greeting = self.answers([("initialize", hello), ("ping", {})])
            self.send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        self.send({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {}})

    def answers(self, requests):
        replies = []
        for number, (method, params) in enumerate(requests):
            params = params | {"_meta": self.meta | params.get("_meta", {})}
            self.send({"jsonrpc": "2.0", "id": number, "method": method, "params": params})
            replies.append(self.receive())
        return replies

    @property
    def has_sdk(self):
        return "pydantic" in str(psutil.Process(self.process.pid).memory_maps())


@pytest.mark.parametrize("version", [*HANDSHAKE_PROTOCOL_VERSIONS, *MODERN_PROTOCOL_VERSIONS])
def test_a_session_is_answered_as_the_sdk_would(home, root, version):
    (root / "é.txt").write_text("é\n")
    with (
        Session(home, root, version, by_sdk=False) as quick,
        Session(home, root, version, by_sdk=True) as sdk,
    ):
        assert quick.greeting == sdk.greeting
        assert quick.answers(ROUTINE) == sdk.answers(ROUTINE)
        assert (quick.has_sdk, sdk.has_sdk) == (False, True)
        assert quick.answers(UNUSUAL + ROUTINE) == sdk.answers(UNUSUAL + ROUTINE)
    assert not (root / "b").exists()


def test_a_host_of_an_unknown_version_is_offered_the_latest(home, root):
    (root / "é.txt").write_text("é\n")
    with Session(home, root, "2031-01-01", by_sdk=False) as host:
        assert host.greeting[0]["result"]["protocolVersion"] == HANDSHAKE_PROTOCOL_VERSIONS[-1]
        assert not host.answers([("tools/call", READ)])[0]["result"]["isError"]
