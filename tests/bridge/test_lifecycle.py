"""Starting, stopping and outliving the daemon."""

import os
import socket
import sqlite3
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from tests.harness.agents import Agent, done, refused
from tests.harness.home import ROPEWALK, Home
from tests.harness.mcp import bridge


def test_racing_clients_start_one_daemon(own_home, root):
    commands = [
        [ROPEWALK, "call", "write_file", f'{{"path": "{n}", "content": "x"}}'] for n in range(8)
    ]
    racers = [
        subprocess.Popen(each, cwd=root, env=own_home.env, stdout=subprocess.DEVNULL)
        for each in commands
    ]
    assert [racer.wait() for racer in racers] == [0] * 8
    assert (own_home.path / "daemon.log").read_text().count("Started") == 1
    assert "already" in own_home.run("daemon").stderr


def test_clients_that_connect_together_to_a_new_daemon_are_all_served(own_home):
    with subprocess.Popen([ROPEWALK, "daemon"], env=own_home.env, stdout=subprocess.PIPE) as daemon:
        daemon.stdout.readline()
        try:
            with ThreadPoolExecutor(8) as pool:
                assert set(pool.map(lambda _: own_home.status()["pid"], range(8))) == {daemon.pid}
        finally:
            daemon.terminate()
    assert daemon.returncode == 0


def test_the_daemon_is_private_and_holds_nothing_of_its_starter(own_home, root):
    own_home.path.chmod(0o755)
    own_home.run("log", cwd=root)
    assert {
        stat.S_IMODE(path.stat().st_mode) & 0o077
        for path in [own_home.path, *own_home.path.iterdir()]
    } == {0}
    process = Path(f"/proc/{own_home.status()['pid']}")
    assert os.readlink(process / "cwd") == "/"
    assert not [fd for fd in "012" if "pipe" in os.readlink(process / "fd" / fd)]


def test_a_stale_socket_and_a_long_home_are_no_obstacle(root, tmp_path):
    with Home(tmp_path / ("long" * 40)) as home:
        done(Agent(home, root).write("a", "a"))
        home.kill()
        assert stat.S_ISSOCK((home.path / "socket").stat().st_mode)
        assert home.run("status").returncode == 1
        done(Agent(home, root).write("b", "b"))
        assert "is running" in home.run("status").stdout


def test_the_daemon_exits_when_it_has_had_no_client(own_home):
    with subprocess.Popen(
        [ROPEWALK, "daemon", "--idle-seconds", "1"], env=own_home.env, stdout=subprocess.PIPE
    ) as daemon:
        daemon.stdout.readline()
        with socket.socket(socket.AF_UNIX) as client:
            client.connect(str(own_home.path / "socket"))
            try:
                daemon.wait(2.5)
            except subprocess.TimeoutExpired:
                client.close()
            else:
                raise AssertionError("it left while a client was connected")
        assert daemon.wait(20) == 0


def test_the_bridge_outlives_the_daemon_and_undo_does_too(own_home, root):
    (root / "a.txt").write_text("one\ntwo\nthree\n")
    with bridge(own_home, root, "legacy") as host:
        assert host.call(
            "edit", {"filePath": "a.txt", "edits": [{"oldString": "two", "newString": "2"}]}
        )[0]
        own_home.kill()
        (root / "a.txt").write_text("zero\none\n2\nthree\n")
        ok, text = host.call(
            "edit", {"filePath": "a.txt", "edits": [{"startLine": 1, "endLine": 1, "content": "1"}]}
        )
        assert not ok
        assert "Read that part" in text
        assert host.call("undo", {})[0]
    assert (root / "a.txt").read_text() == "zero\none\ntwo\nthree\n"


def test_a_damaged_journal_is_set_aside_and_reported(own_home, root):
    agent = Agent(own_home, root, "exact")
    done(agent.write("a.txt", "one\n"))
    own_home.stop()
    journal = own_home.path / "journal.sqlite"
    journal.write_bytes(journal.read_bytes()[:200] + b"\xff" * 20_000)
    assert "journal was damaged" in done(agent.replace("a.txt", "one", "two")).text
    assert Path(own_home.status()["damagedJournal"]).exists()
    done(agent.undo("a.txt"))
    refused(agent.undo("a.txt"), "nothing_to_undo")
    assert (root / "a.txt").read_text() == "one\n"


def test_a_newer_journal_is_left_alone(own_home, root):
    with closing(sqlite3.connect(own_home.path / "journal.sqlite")) as journal:
        journal.execute("PRAGMA user_version = 99")
    assert "newer Ropewalk" in own_home.run("log", cwd=root).stderr
    assert not list(own_home.path.glob("*damaged*"))


def test_clients_import_no_lsp_library():
    code = "import sys, ropewalk.cli.main as cli, ropewalk.bridge.relay, ropewalk.bridge.mcp.server; cli.main(['--help'], standalone_mode=False); print(*sys.modules)"
    assert not {"pygls", "lsprotocol"} & set(
        subprocess.check_output([sys.executable, "-c", code], text=True).split()
    )
