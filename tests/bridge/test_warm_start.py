"""MCP sessions that are forked from a warm process."""

import signal
import subprocess

import psutil
import pytest

from tests.harness.home import wait_until
from tests.harness.mcp import bridge, warm_processes


@pytest.fixture
def warm(own_home, root):
    """The process that a first session has left."""
    own_home.run("start")
    bridge(own_home, root).close()
    (process,) = wait_until(lambda: warm_processes(own_home))
    return process


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_session_has_its_own_folder_options_and_id(own_home, warm, tmp_path):
    for name, dialect, tool in (("a", "legacy", "write"), ("b", "edit_file", "write_file")):
        (tmp_path / name).mkdir()
        with bridge(own_home, tmp_path / name, dialect) as host:
            assert "pydantic" not in str(psutil.Process(host.process.pid).memory_maps())
            assert host.call(tool, {"path": "x.txt", "content": name})[0]
        assert host.process.returncode == 0
        assert (tmp_path / name / "x.txt").read_text() == name
    log = own_home.json("log", cwd=tmp_path)
    assert len({operation["session"] for operation in log}) == 2


def test_a_session_ends_when_its_command_is_killed(own_home, warm, root):
    with bridge(own_home, root) as host:
        (session,) = warm.children()
        host.process.kill()
        wait_until(lambda: has_ended(session))


def test_the_command_fails_when_its_session_is_killed(own_home, warm, root):
    with bridge(own_home, root) as host:
        warm.children()[0].kill()
        assert host.process.wait(20) == 1


def test_the_warm_process_ends_with_the_daemon_and_its_sessions_go_on(own_home, warm, root):
    with bridge(own_home, root) as host:
        own_home.kill()
        wait_until(lambda: has_ended(warm))
        assert host.call("write_file", {"path": "x.txt", "content": "x"})[0]


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
def test_a_session_starts_without_a_warm_process_that_has_failed(own_home, warm, root, fault):
    warm.send_signal(fault)
    try:
        with bridge(own_home, root) as host:
            assert host.call("write_file", {"path": "x.txt", "content": "x"})[0]
    finally:
        if fault == signal.SIGSTOP:
            warm.kill()


def test_the_warm_process_keeps_no_stream_of_its_first_host(own_home, root):
    own_home.run("start")
    # This returns only once both pipes are closed.
    assert own_home.run("mcp", cwd=root, stdin=subprocess.DEVNULL, timeout=60).returncode == 0
    assert wait_until(lambda: warm_processes(own_home))
