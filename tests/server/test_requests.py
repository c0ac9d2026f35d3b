"""No request goes unanswered, and no client can hold up another."""

import json
from contextlib import closing

import pytest

from ropewalk import DaemonError, wire
from ropewalk.bridge.connection import Connection
from tests.harness.agents import Agent, done
from tests.harness.home import wait_until
from tests.harness.lsp import PlainEditor
from tests.harness.patched_daemon import patch_daemons


@pytest.fixture
def connection(home):
    with closing(Connection.open(str(home.path))) as opened:
        yield opened


def call(root, tool, **arguments):
    return {"id": "1", "roots": [str(root)], "tool": tool, "arguments": arguments}


@pytest.mark.parametrize(
    ("method", "params", "error"),
    [
        ("ropewalk/call", None, "missing required field"),
        ("ropewalk/call", [1], "Expected `object`"),
        ("ropewalk/call", {"id": "1", "tool": "x", "roots": ["relative"]}, "roots"),
        ("ropewalk/log", {"limit": 10**30, "folder": "/"}, "limit"),
        ("initialize", {"capabilities": 3}, "capabilities"),
        ("initialize", {"initializationOptions": {"ropewalk": {"protocol": 99}}}, "protocol 99"),
        ("initialize", {"processId": "one"}, r"\$\.processId"),
        ("no/such/method", {}, "Not Found"),
    ],
)
def test_a_bad_request_gets_an_error(connection, method, params, error):
    with pytest.raises(DaemonError, match=error):
        connection.request(method, params)
    assert connection.request("ropewalk/status")["pid"]


@pytest.mark.parametrize(
    "body", [b'{"id": 1, "method"', b"[]", b'{"id": 1}', b'{"id": {}, "method": "x"}', b"[" * 10**5]
)
def test_a_malformed_message_gets_an_error(connection, body):
    connection.channel.write(wire.framed(body))
    with pytest.raises(DaemonError):
        connection.receive()
    assert connection.request("ropewalk/status")["pid"]


def test_arguments_may_hold_any_key(connection, root):
    reply = connection.request(
        "ropewalk/call", call(root, "outline", path={"jsonrpc": "2.0", "from": 1})
    )
    assert reply["code"] == "bad_arguments"


def test_a_client_that_vanishes_mid_request_leaves_a_whole_edit(home, connection, root):
    connection.send("ropewalk/call", call(root, "write_file", path="a.txt", content="whole\n"))
    connection.channel.write(b"Content-Length: 500\r\n\r\n{")
    connection.close()
    wait_until((root / "a.txt").exists)
    assert done(Agent(home, root).read("a.txt")).text.startswith("1\twhole\n")


def test_a_client_that_stops_reading_holds_up_nobody(home, connection, root):
    (root / "a.txt").write_text("first\n" + "some text\n" * 3000)
    for _ in range(100):
        connection.send("ropewalk/call", call(root, "read_file", path="a.txt"))
    other = Agent(home, root, "exact")
    done(other.replace("a.txt", "first", "1st"))
    assert all(connection.receive()["ok"] for _ in range(100))


def test_the_log_holds_no_file_content(own_home, root, tmp_path, monkeypatch):
    # Only a handler that fails is logged, so two are made to, with the text in their exceptions.
    patch_daemons(
        own_home,
        tmp_path,
        monkeypatch,
        before_call="if 'crash' in str(call.arguments): raise ValueError(call.arguments)",
        before_change="raise KeyError(bytes(buffer.mirror.snapshot.rope))",
    )
    agent = Agent(own_home, root)
    done(agent.write("a.py", "secret = (\n"))
    agent.replace("a.py", "secret!", "secret")
    with closing(Connection.open(str(own_home.path))) as connection, pytest.raises(DaemonError):
        connection.request("ropewalk/call", {"id": json.dumps("secret"), "tool": 1})
    assert not agent.write("crash.py", "secret").ok
    with PlainEditor(own_home) as editor:
        editor.load(root / "a.py")
        editor.type(root / "a.py", "=", "secret")
        editor.notify("textDocument/didChange", {"contentChanges": "secret"})
        editor.notify("no/such/method", {"text": "secret"})
        editor.send({"id": "secret", "error": "secret"})
        assert "error" in editor.request("no/such/method", {"text": "secret"})
    own_home.stop()
    log = (own_home.path / "daemon.log").read_text()
    assert "ValueError" in log
    assert "KeyError" in log
    assert "secret" not in log
