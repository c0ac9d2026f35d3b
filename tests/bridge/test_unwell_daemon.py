"""Clients of a daemon that is suspended, slow, dying, or has lost its folder."""

import json
import os
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from ropewalk import DaemonError, wire
from tests.harness.agents import Agent, done, refused
from tests.harness.home import ROPEWALK, tree, wait_until
from tests.harness.mcp import bridge
from tests.harness.patched_daemon import patch_daemons

WRITE = {"path": "late.txt", "content": "late\n"}


@contextmanager
def suspended(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def test_no_client_hangs_on_a_suspended_daemon(own_home, root):
    warm, large = (own_home.connect(root, "exact") for _ in range(2))
    for client in (warm, large):
        client.warm_up()
    pid = own_home.status()["pid"]
    hello = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"capabilities": {}}}

    def command(*words):
        result = own_home.run(*words, cwd=root, timeout=60)
        assert result.returncode == 1, words
        return result.stderr

    def lsp():
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        with subprocess.Popen([ROPEWALK, "lsp"], env=own_home.env, **pipes) as relay:
            relay.stdin.write(wire.framed(json.dumps(hello).encode()))
            relay.stdin.flush()
            assert relay.wait(60) == 1
            return relay.stderr.read().decode()

    def raised(client, arguments):
        with pytest.raises(DaemonError) as error:
            client.call("write", arguments)
        return str(error.value)

    def mcp():
        ok, text = host.call("write", WRITE)
        assert not ok
        return text

    with bridge(own_home, root, "exact") as host, ThreadPoolExecutor(16) as pool:
        assert host.call("write", {"path": "first.txt", "content": "1"})[0]
        with suspended(pid):
            waits = [pool.submit(command, name) for name in ("status", "log", "diff", "undo")]
            waits += [
                pool.submit(command, "call", "write_file", json.dumps(WRITE)),
                pool.submit(lsp),
                pool.submit(mcp),
                pool.submit(lambda: refused(warm.call("write", WRITE), "uncertain")),
                pool.submit(raised, own_home.connect(root, "exact"), WRITE),
                pool.submit(raised, large, WRITE | {"content": "x" * 10**7}),
            ]
            for wait in waits:
                assert f"kill -CONT {pid}" in wait.result(60)
        assert host.call("read", {"path": "first.txt"})[0]
    wait_until(lambda: own_home.status()["clients"] == 0)
    assert tree(root) == {"first.txt": b"1"}  # what was given up on did not land later


def test_stop_does_not_claim_to_have_stopped_a_suspended_daemon(own_home, root):
    own_home.connect(root).warm_up()
    with suspended(own_home.status()["pid"]):
        result = own_home.run("stop", timeout=60)
    assert (result.returncode, result.stdout) == (1, "")
    assert "not responding" in result.stderr


def test_a_slow_call_is_waited_for(own_home, root, tmp_path, monkeypatch):
    slow = "import time; time.sleep(12 * ('slow' in str(call.arguments)))"
    patch_daemons(own_home, tmp_path, monkeypatch, before_call=slow)
    with bridge(own_home, root, "exact") as host, ThreadPoolExecutor(1) as pool:
        assert host.call("write", {"path": "quick", "content": "1"})[0]
        through_mcp = pool.submit(host.call, "write", {"path": "slow 1", "content": "1"})
        done(Agent(own_home, root).write("slow 2", "2"))
        assert through_mcp.result()[0]


def test_a_call_that_kills_the_daemon_is_run_twice_at_most(own_home, root, tmp_path, monkeypatch):
    fatal = "import os; 'fatal' in str(call.arguments) and os.kill(os.getpid(), 9)"
    patch_daemons(own_home, tmp_path, monkeypatch, before_call=fatal)
    agent = Agent(own_home, root)
    assert "Do not repeat" in refused(agent.write("fatal", "1"), "crashed")
    done(agent.write("harmless", "1"))
    assert (own_home.path / "daemon.log").read_text().count("Started") == 3
    assert tree(root) == {"harmless": b"1"}


@pytest.mark.parametrize("deleted", ["folder", "socket"])
def test_a_daemon_whose_socket_was_deleted_gives_way(own_home, root, deleted):
    first, second = Agent(own_home, root), Agent(own_home, root)
    command = [ROPEWALK, "daemon"]
    with subprocess.Popen(command, env=own_home.env, stdout=subprocess.PIPE) as old:
        try:
            old.stdout.readline()
            done(first.write("a", "a"))
            if deleted == "folder":
                with suspended(old.pid):  # so that it cannot look before there is a new socket
                    shutil.rmtree(own_home.path)
                    done(second.write("b", "b"))
            else:
                (own_home.path / "socket").unlink()
                done(second.write("b", "b"))
            successor = own_home.status()["pid"]
            done(first.write("c", "c"))
            assert old.wait(20) == 0
        finally:
            old.kill()
    assert own_home.status()["pid"] == successor != old.pid
    own_home.stop()
    logged = [entry["files"][0]["path"] for entry in own_home.json("log", cwd=root)]
    assert [os.path.basename(path) for path in logged[:2]] == ["c", "b"]
