"""LSP's rules from `initialize` to `exit`, as a client of `ropewalk lsp` finds them."""

import json
import re
import subprocess

import pytest

from tests.harness.agents import Agent, done
from tests.harness.home import ROPEWALK
from tests.harness.lsp import PlainEditor

INITIALIZE = {"id": "start", "method": "initialize", "params": {"capabilities": {}}}
SHUTDOWN = {"id": "end", "method": "shutdown"}
EXIT = {"method": "exit"}


def framed(messages):
    bodies = [json.dumps({"jsonrpc": "2.0", **message}).encode() for message in messages]
    return b"".join(b"Content-Length: %d\r\n\r\n%b" % (len(body), body) for body in bodies)


def parsed(output):
    return [
        json.loads(body)
        for body in re.split(rb"Content-Length:.*?\r\n\r\n", output, flags=re.S)[1:]
    ]


def session(home, *messages):
    """The exit status, and for each reply its id and its error code or None."""
    result = home.run("lsp", input=framed(messages), text=False, timeout=60)
    replies = parsed(result.stdout)
    assert all(("result" in reply) != ("error" in reply) for reply in replies)
    return result.returncode, [(r["id"], r.get("error", {}).get("code")) for r in replies]


def request(method, **params):
    return {"id": 1, "method": method, "params": params}


@pytest.mark.parametrize(
    "method", ["textDocument/documentSymbol", "shutdown", "ropewalk/call", "x"]
)
def test_requests_before_initialize_and_after_shutdown(home, method):
    assert session(home, request(method), INITIALIZE, SHUTDOWN, request(method), EXIT) == (
        0,
        [(1, -32002), ("start", None), ("end", None), (1, -32600)],
    )


@pytest.mark.parametrize(
    ("messages", "status"),
    [([INITIALIZE, SHUTDOWN], 0), ([INITIALIZE], 1), ([], 1), ([SHUTDOWN], 1)],
)
def test_exit_ends_the_relay_with_its_status_and_spares_the_daemon(home, messages, status):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    home.run("log")
    pid = home.status()["pid"]
    with subprocess.Popen([ROPEWALK, "lsp"], env=home.env, **pipes) as relay:
        relay.stdin.write(framed([*messages, EXIT]))
        relay.stdin.flush()
        assert relay.wait(20) == status
    assert home.status()["pid"] == pid


@pytest.mark.parametrize(
    ("message", "replies"),
    [
        (INITIALIZE, [("start", -32600)]),
        (request("$/unknown"), [(1, -32601)]),
        (request("textDocument/documentSymbol", textDocument=3), [(1, -32602)]),
        ({"id": None, "method": "shutdown"}, [(None, -32600)]),
        ({"id": True, "method": "shutdown"}, [(None, -32600)]),
        ({"id": 0, "method": "ropewalk/status"}, [(0, None)]),
        ({"method": "$/unknown"}, []),
        ({"method": "$/cancelRequest", "params": {"id": 7}}, []),
        ({"id": None, "error": {"code": -32700, "message": "a reply is never answered"}}, []),
    ],
)
def test_odd_messages(home, message, replies):
    assert session(home, INITIALIZE, message)[1][1:] == replies


def test_a_failed_initialize_can_be_repeated_and_unknown_capabilities_are_ignored(home):
    odd = {"workspace": {"workspaceEdit": {"failureHandling": "new"}}, "window": 3, "general": []}
    replies = session(
        home,
        request("initialize", capabilities={}, initializationOptions={"documentSymbols": 3}),
        request("initialize", capabilities=odd, trace="new"),
    )[1]
    assert replies == [(1, -32602), (1, None)]


def test_a_client_that_has_shut_down_is_sent_nothing_and_is_not_heard(home, root):
    file = root / "a.txt"
    file.write_text("one\n")
    with PlainEditor(home) as editor:
        editor.load(file)
        editor.request("shutdown")
        editor.open(file.as_uri(), "other\n")
        editor.settle()
        done(Agent(home, root, "exact").replace(file, "one", "1"))
        assert (editor.received, file.read_text()) == ([], "1\n")


def test_requests_are_answered_though_input_ends_after_them(home, root):
    (root / "a").write_text("some text on a line\n" * 1500)
    call = {"tool": "read_file", "roots": [str(root)], "arguments": {"path": "a"}}
    reads = [request("ropewalk/call", id=str(number), **call) for number in range(50)]
    assert session(home, INITIALIZE, *reads) == (0, [("start", None), *[(1, None)] * 50])
