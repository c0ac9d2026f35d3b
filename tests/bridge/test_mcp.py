import json
import subprocess

import pytest

from tests.harness.agents import DIALECTS
from tests.harness.mcp import bridge

SHARED = ["search", "outline", "replace", "rename", "references", "move", "delete", "undo"]
COMPANIONS = ["read", "write", *SHARED]
TOOLS = {
    "edit_file": ["edit_file", "read_file", "write_file", *SHARED],
    "legacy": ["edit", *COMPANIONS],
    "hashline": ["edit", *COMPANIONS],
    "exact": ["Edit", *COMPANIONS],
    "apply_patch": ["apply_patch", *COMPANIONS],
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_session_has_the_tools_of_its_dialect_alone(home, root, dialect):
    with bridge(home, root, dialect) as host:
        tools = host.request("tools/list")["result"]["tools"]
        assert [tool["name"] for tool in tools] == TOOLS[dialect]
        assert len(json.dumps(tools)) < 8000
        read_only = [
            tool["name"] for tool in tools if tool.get("annotations", {}).get("readOnlyHint")
        ]
        assert read_only == [TOOLS[dialect][1], "search", "outline", "references"]
        assert all(tool["inputSchema"]["type"] == "object" for tool in tools)
        assert not any(word in json.dumps(tools) for word in ("anyOf", "oneOf", "$ref"))
        assert "whole file" in host.greeting["instructions"]
        ok, text = host.call(
            "Edit" if dialect == "legacy" else "edit_file" if dialect != "edit_file" else "edit", {}
        )
        assert not ok
        assert "has no tool" in text


def test_options_preview_parallel_calls_and_the_agents_name(home, root):
    (root / "a.py").write_text("".join(f"v{n} = {n}\n" for n in range(20)))

    def edit(old, new):
        return {"path": "a.py", "edits": [{"oldText": old, "newText": new}]}

    with bridge(home, root, "exact", "--validate-syntax", name="some host") as host:
        assert (
            "+v0 = None"
            in host.call("Edit", edit("v0 = 0", "v0 = None"), _meta={"ropewalk/preview": True})[1]
        )
        assert not host.call("Edit", edit("v0 = 0", "v0 = ("))[0]
        for n in range(20):
            params = {"name": "Edit", "arguments": edit(f"v{n} = {n}\n", f"v{n} = -{n}\n")}
            host.send({"jsonrpc": "2.0", "id": f"p{n}", "method": "tools/call", "params": params})
        assert not any(host.receive()["result"].get("isError") for _ in range(20))
    assert (root / "a.py").read_text() == "".join(f"v{n} = -{n}\n" for n in range(20))
    assert [entry["agent"] for entry in home.json("log", "-n", 99, cwd=root)] == ["some host"] * 20


@pytest.mark.parametrize("from_file", [False, True])
def test_a_call_is_answered_though_input_ends_after_it(home, root, tmp_path, from_file):
    (root / "a").write_text("one\n" + "filler\n" * 500_000)
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "sh", "version": "1"},
    }
    call = {"name": "Edit", "arguments": {"path": "a", "edits": {"oldText": "one", "newText": "1"}}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
    ]
    messages += [{"id": 2, "method": "tools/call", "params": call}]
    script = tmp_path / "script"
    script.write_text(
        "".join(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in messages)
    )
    with script.open() as stdin:
        source = {"stdin": stdin} if from_file else {"input": stdin.read()}
        replies = home.run("mcp", "--dialect", "exact", cwd=root, **source).stdout.splitlines()
    assert json.loads(replies[-1])["result"]["content"][0]["text"].startswith("Edited a")


def test_a_message_that_is_not_utf8_is_answered_by_its_id(home, root):
    with bridge(home, root) as host:
        host.process.stdin.write(b'{"jsonrpc": "2.0", "id": 9, "method": "caf\xe9"}\n')
        host.process.stdin.flush()
        assert host.receive() == {
            "jsonrpc": "2.0",
            "id": 9,
            "error": {"code": -32600, "message": "The message is not UTF-8."},
        }


def test_a_slow_reader_gets_every_answer_though_input_has_ended(home, root):
    (root / "a").write_text("some text on a line\n" * 1500)
    with bridge(home, root, "exact") as host:
        for number in range(30):
            params = {"name": "read", "arguments": {"path": "a"}}
            host.send({"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params})
        host.send({"jsonrpc": "2.0", "id": 30, "method": "tools/list"})
        host.process.stdin.close()
        with pytest.raises(subprocess.TimeoutExpired):
            host.process.wait(2)
        replies = [json.loads(line) for line in host.process.stdout]
    assert sorted(reply["id"] for reply in replies if "result" in reply) == list(range(31))


def test_the_bridge_exits_if_the_host_goes_without_reading(home, root):
    (root / "a").write_text("some text on a line\n" * 1500)
    with bridge(home, root, "exact") as host:
        for number in range(30):
            params = {"name": "read", "arguments": {"path": "a"}}
            host.send({"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params})
        host.process.stdin.close()
        host.process.stdout.close()
        assert host.process.wait(20) is not None


def test_a_host_that_has_stopped_reading_gets_no_traceback(home, root, capfd):
    with bridge(home, root, "exact") as host:
        host.process.stdout.close()
        params = {"name": "write", "arguments": {"path": "a", "content": "b"}}
        host.send({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
        host.send({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": params})
        host.process.stdin.close()
        assert host.process.wait(20) == 0
    assert "Traceback" not in capfd.readouterr().err
    assert (root / "a").read_text() == "b"
