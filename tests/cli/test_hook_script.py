"""The hook of Codex and Gemini CLI, run as they run it. tests/hosts has it in the real hosts."""

import json
import os
import signal
import subprocess
import time

import pytest

from tests.harness.adapters import post
from tests.harness.home import Home, write_tree


class Gemini:
    """Sends events through the command that `ropewalk install gemini` wrote."""

    def __init__(self, home, user, root):
        self.root, self.env = root, {"HOME": str(user), "TMPDIR": str(user), "PATH": os.defpath}
        installed = home.run("install", "gemini", env=self.env | {"ROPEWALK_HOME": str(home.path)})
        assert installed.returncode == 0
        hooks = json.loads((user / ".gemini/extensions/ropewalk/hooks/hooks.json").read_text())
        self.command = hooks["hooks"]["BeforeTool"][0]["hooks"][0]["command"]

    def send(self, name, tool="", session="s", response=None, **arguments):
        event = {"hook_event_name": name, "session_id": session, "cwd": str(self.root)}
        event |= {"tool_name": tool, "tool_input": arguments, "tool_response": response or {}}
        options = {"env": self.env, "capture_output": True, "text": True, "check": True}
        done = subprocess.run(self.command, shell=True, input=json.dumps(event), **options)
        return json.loads(done.stdout or "{}")

    def write(self, name, text, session="s"):
        """Gives both replies."""
        before = self.send("BeforeTool", "write_file", session, file_path=name)
        write_tree(self.root, {name: text})
        return before, self.send("AfterTool", "write_file", session, file_path=name)


@pytest.fixture
def gemini(own_home, tmp_path, root):
    return Gemini(own_home, tmp_path, root)


def test_the_home_of_the_install_is_used_even_if_its_path_is_long(tmp_path, root):
    with Home(tmp_path / ("it's é " * 20)) as home:
        assert Gemini(home, tmp_path, root).write("a.txt", "one\n") == ({}, {})
        assert [each["agent"] for each in home.json("log", cwd=root)] == ["gemini"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_command_declined_in_codex_claims_nothing(home, root, tmp_path, order):
    """Codex writes these two records in either order."""
    records = [
        {"type": "item_completed", "item": {"id": "call", "status": "declined"}},
        {"type": "function_call_output", "call_id": "call", "output": "aborted by user"},
    ]
    (transcript := tmp_path / "transcript").touch()
    event = {"session_id": str(root), "cwd": str(root), "transcript_path": str(transcript)}
    event |= {"tool_name": "Bash", "tool_input": {"command": "make"}}

    def send(name):
        call = {"host": "codex", "folder": str(tmp_path), "sent": time.time()}
        body = json.dumps(call | {"event": event | {"hook_event_name": name}})
        assert post(home, "hook", body) == (200, {})

    home.run("start")
    send("PreToolUse")
    write_tree(root, {"a.txt": "the person's\n"})
    transcript.write_text(
        "".join(json.dumps({"payload": each}) + "\n" for each in records[::order])
    )
    send("Interrupt")
    assert home.json("log", cwd=root) == []


def test_a_suspended_daemon_is_told_of_once_a_session_and_claims_nothing_later(gemini, own_home):
    gemini.write("a.txt", "one\n")
    os.kill(pid := own_home.status()["pid"], signal.SIGSTOP)
    try:
        before, after = gemini.write("a.txt", "two\n")
        assert "does not answer" in before["systemMessage"] and after == {}
        assert gemini.write("a.txt", "three\n") == ({}, {})
    finally:
        os.kill(pid, signal.SIGCONT)
    write_tree(gemini.root, {"a.txt": "the person's\n"})
    gemini.send("AfterAgent")
    assert gemini.write("b.txt", "one\n") == ({}, {})
    logged = own_home.json("log", cwd=gemini.root)
    diffs = [own_home.run("diff", str(each["id"]), cwd=gemini.root).stdout for each in logged]
    assert [diff.splitlines()[-1] for diff in diffs] == ["+one", "+one"]


def test_a_killed_daemon_is_restarted_between_a_calls_two_hooks(gemini, own_home):
    gemini.send("BeforeTool", "run_shell_command", command="make")
    own_home.kill()
    write_tree(gemini.root, {"a.py": "x = (\n"})
    reply = gemini.send("AfterTool", "run_shell_command", command="make")
    assert "was restarted" in reply["systemMessage"]
    assert "a.py, line 1" in reply["hookSpecificOutput"]["additionalContext"]


def test_an_event_of_an_unknown_form_lets_the_tool_run_and_is_told_of_once(gemini):
    replies = [gemini.send("BeforeTool", "write_file", s, path="a") for s in ("s", "s", "other")]
    assert [list(reply) for reply in replies] == [["systemMessage"], [], ["systemMessage"]]


def test_a_package_that_is_gone_does_not_block_tools(gemini):
    gone = gemini.command.replace("hook.py", "gone.py")
    assert subprocess.run(gone, shell=True, capture_output=True).returncode == 1


def test_a_call_that_the_person_refused_claims_none_of_their_changes(gemini, own_home):
    gemini.send("BeforeTool", "write_file", file_path="a.txt")
    gemini.send("BeforeTool", "run_shell_command", command="make")
    write_tree(gemini.root, {"a.txt": "mine\n"})
    gemini.send("AfterAgent")
    gemini.send("BeforeTool", "write_file", file_path="b.txt")
    write_tree(gemini.root, {"a.txt": "mine, at the prompt\n", "b.txt": "theirs\n"})
    gemini.send("AfterTool", "write_file", file_path="b.txt")
    changes = own_home.run("diff", cwd=gemini.root).stdout
    assert "theirs" in changes and "mine" not in changes


def test_an_edit_is_journalled_while_another_subagent_runs_a_command(gemini, own_home):
    gemini.send("BeforeTool", "write_file", file_path="a.txt")
    gemini.send("BeforeTool", "run_shell_command", command="grep -r word .")
    write_tree(gemini.root, {"a.txt": "one\n"})
    gemini.send("AfterTool", "write_file", file_path="a.txt")
    gemini.send("AfterTool", "run_shell_command", command="grep -r word .")
    assert [each["tool"] for each in own_home.json("log", cwd=gemini.root)] == ["write_file"]


def test_a_command_keeps_its_change_to_a_file_whose_edit_was_refused(gemini, own_home):
    gemini.send("BeforeTool", "write_file", file_path="a.txt")
    gemini.send("BeforeTool", "run_shell_command", command="make")
    write_tree(gemini.root, {"a.txt": "one\n"})
    gemini.send("AfterTool", "run_shell_command", command="make")
    gemini.send("AfterAgent")
    assert [each["command"] for each in own_home.json("log", cwd=gemini.root)] == ["make"]


def test_a_secret_file_is_named_in_the_log_and_not_stored(gemini, own_home):
    _, reply = gemini.write(".env", "TOKEN=1\n")
    assert "Not recorded" in reply["hookSpecificOutput"]["additionalContext"]
    ((file,),) = (each["files"] for each in own_home.json("log", cwd=gemini.root))
    assert (file["path"], file["reason"]) == (".env", "secret")


def test_a_companion_runs_only_the_call_that_a_hook_announced(gemini, own_home, root):
    write_tree(root, {"a.txt": "a\n", "b.txt": "b\n"})
    client = own_home.connect(root, "exact")
    client.settings["beside"] = "gemini"
    gemini.send("BeforeTool", "mcp_ropewalk_delete", path="a.txt")
    assert "did not see this call" in client.call("delete", {"path": "b.txt"}).text
    assert client.call("delete", {"path": "a.txt"}).ok
    assert os.listdir(root) == ["b.txt"]


def test_geminiignore_is_read_as_git_would_read_it(gemini, own_home, root):
    rules = "\ufeff# c\r\n*.log\r\n!keep.log\r\n/top\r\nout/\r\n!out/x\r\nd/**/z\r\n"
    names = ["a.log", "s/a.log", "keep.log", "top", "s/top", "out/x", "s/out", "d/e/z", "s/d/z"]
    write_tree(root, {".geminiignore": rules, **dict.fromkeys(names, "text\n")})
    miss = {"error": {"type": "edit_no_occurrence_found"}}
    hidden = [
        name
        for name in names
        if not gemini.send("AfterTool", "replace", "s", miss, file_path=name, old_string="texts")
    ]
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    git = ["git", "-c", "core.excludesFile=.geminiignore", "check-ignore", *names]
    assert hidden == subprocess.check_output(git, cwd=root, text=True).split()


def test_a_commands_report_shows_no_line_of_a_file_that_the_host_hides(gemini, root):
    write_tree(root, {".geminiignore": "hidden.py\n", "hidden.py": "", "open.py": ""})
    gemini.send("BeforeTool", "run_shell_command", command="make")
    write_tree(root, {"hidden.py": "private = (\n", "open.py": "public = (\n"})
    told = str(gemini.send("AfterTool", "run_shell_command", command="make"))
    assert "New syntax error in open.py" in told and "hidden" not in told
