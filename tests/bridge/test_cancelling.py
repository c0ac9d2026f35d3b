"""A cancelled MCP call lands only if it had begun to commit."""

import threading

import pytest

from tests.harness.agents import Agent, done
from tests.harness.home import wait_until
from tests.harness.lsp import PluginEditor
from tests.harness.mcp import bridge

TEXT = "one\ntwo\nthree\n"


class Hesitant(PluginEditor):
    """Holds the first request with the given method until it is told to go on."""

    def __init__(self, home, method):
        self.method, self.reached, self.go_on = method, threading.Event(), threading.Event()
        super().__init__(home)

    def handle(self, message):
        if message["method"] == self.method:
            self.reached.set()
            self.go_on.wait(20)
        super().handle(message)


def send_edit(host, old):
    arguments = {"path": "a.txt", "edits": [{"oldText": old, "newText": old.upper()}]}
    params = {"name": "Edit", "arguments": arguments}
    host.send({"jsonrpc": "2.0", "id": old, "method": "tools/call", "params": params})


def cancel(host, identity):
    params = {"requestId": identity}
    host.send({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params})
    for _ in range(3):  # the bridge has acted on the cancellation by the time it answers these
        host.request("ping")


@pytest.fixture
def file(root):
    (root / "a.txt").write_text(TEXT)
    return root / "a.txt"


@pytest.mark.parametrize(
    ("waiting_for", "expected"),
    [("ropewalk/sync", "one\ntwo\n3\n"), ("workspace/applyEdit", "ONE\ntwo\n3\n")],
    ids=["before the commit", "during the commit"],
)
@pytest.mark.parametrize("is_warm", [False, True])
def test_a_call_that_waits_for_an_editor(home, root, file, waiting_for, expected, is_warm):
    with bridge(home, root, "exact") as host, Hesitant(home, waiting_for) as editor:
        if is_warm:  # with a connection open, the bridge sends the call without a thread
            assert host.call("read", {"path": "a.txt"})[0]
        editor.load(file)
        send_edit(host, "one")
        assert editor.reached.wait(20)
        cancel(host, "one")
        editor.go_on.set()
        done(Agent(home, root, "exact").replace(file, "three", "3"))  # it queues behind the other
        assert editor.text(file) == file.read_text() == expected
        assert host.call("read", {"path": "a.txt"})[0]
    assert len(home.json("log", cwd=root)) == 1 + expected.count("ONE")


def test_a_call_that_waits_for_the_files_lock(own_home, root, file):
    with bridge(own_home, root, "exact") as host, Hesitant(own_home, "ropewalk/save") as editor:
        editor.load(file)
        send_edit(host, "one")
        assert editor.reached.wait(20)
        send_edit(host, "two")
        wait_until(lambda: own_home.status()["clients"] >= 3)  # the editor, and one for each call
        host.request("ping")
        cancel(host, "two")
        editor.go_on.set()
        assert host.receive()["id"] == "one"
        done(Agent(own_home, root, "exact").replace(file, "three", "3"))
        assert editor.text(file) == file.read_text() == "ONE\ntwo\n3\n"


def test_a_call_that_waits_for_the_daemon_to_start(own_home, root, file):
    with bridge(own_home, root, "exact") as host:
        assert host.call("read", {"path": "a.txt"})[0]
        own_home.stop()
        send_edit(host, "one")
        cancel(host, "one")
        send_edit(host, "two")
        assert host.receive()["id"] == "two"
    wait_until(lambda: own_home.status()["clients"] == 0)
    assert file.read_text() == "one\nTWO\nthree\n"
