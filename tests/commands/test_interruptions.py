"""A daemon that is killed, an end that never comes, and `ropewalk run`."""

import os
import pty
import signal
import subprocess

import pytest

from tests.harness.agents import done, viewer
from tests.harness.commands import Shell, picture, sh
from tests.harness.home import ROPEWALK, wait_until
from tests.harness.lsp import PluginEditor


@pytest.fixture
def shell(own_home, project, monkeypatch):
    monkeypatch.setenv("ROPEWALK_HOME", str(own_home.path))
    return Shell(own_home, project)


def test_the_next_daemon_takes_up_a_command(own_home, shell):
    root = shell.root
    with shell.running():
        sh(root, "sed -i 's/a 2/shell/' a.txt")
        done(viewer(own_home, root / "a.txt", "exact").replace("a.txt", "a 6", "other"))
        with PluginEditor(own_home) as editor:
            editor.load(root / "b.txt")
            editor.type(root / "b.txt", "b 6", "person\n")
            editor.save((root / "b.txt").as_uri())
            editor.settle()
        expected = picture(root)
        own_home.kill()
        sh(root, "rm -r src; echo shell >> a.txt; echo shell >> b.txt")
    assert [entry["agent"] for entry in shell.log()] == ["python", "robot"]
    shell.undo()
    mode, text = expected["a.txt"]
    assert picture(root) == expected | {"a.txt": (mode, text.replace(b"shell", b"a 2"))}


def test_what_changed_while_no_daemon_ran_is_not_the_next_commands(own_home, shell):
    shell.run("true")
    own_home.kill()
    sh(shell.root, "echo person >> a.txt; rm b.txt; echo new > c.txt")
    before = picture(shell.root)
    shell.run("env rm a.txt c.txt")
    shell.undo()
    assert picture(shell.root) == before


@pytest.mark.parametrize(
    "damage",
    ["rm copies.sqlite*", "rm -f *e-wal; echo junk > copies.sqlite", "touch settings.toml"],
)
def test_without_its_copies_a_command_claims_nothing(own_home, shell, damage):
    with shell.running():
        own_home.kill()
        sh(own_home.path, damage)
        sh(shell.root, "rm a.txt")
    assert shell.log() == []
    assert shell.run("rm b.txt")["operation"]


def test_a_command_whose_end_never_comes_lapses_outside_the_run(shell):
    shell.begin("make all", pid=(host := subprocess.Popen(["sleep", "600"])).pid)
    sh(shell.root, "rm a.txt")
    host.kill()
    wait_until(lambda: [entry["session"] for entry in shell.log()] == ["unsure"])
    host.wait()
    shell.begin("make more", timeout=0.001)
    other = Shell(shell.home, shell.root, "other")
    wait_until(lambda: other.run("env sh -c 'echo >> b.tx[t]; echo $$ > $$'").get("operation"))
    shell.undo(id=shell.log()[-1]["id"])
    assert (shell.root / "a.txt").exists()


def test_a_denied_command_and_the_end_of_a_turn(own_home, shell):
    done(viewer(own_home, shell.root / "a.txt", "exact").replace("a.txt", "a 6", "other"))
    shell.begin("make all")
    sh(shell.root, "echo person >> a.txt")
    assert "robot" in own_home.run("diff", cwd=shell.root).stdout
    shell.end("make all", ran=False)
    assert "person" not in own_home.run("diff", cwd=shell.root).stdout
    shell.begin("make more", id="interrupted")
    sh(shell.root, "rm b.txt")
    shell.end(None)
    assert shell.changed() == {"b.txt"}


def test_a_command_does_not_wait_longer_than_it_may(shell):
    assert shell.request("beginCommand", command="make", wait=0)["code"] == "not_ready"
    assert shell.run("rm b.txt")["operation"]
    assert len(shell.log()) == 1


def test_run_passes_on_input_output_and_status(own_home, shell):
    script = "cat > src/app.py; echo out; echo err >&2; exit 7"
    result = own_home.run(
        "run", "--agent", "me", "sh", "-c", script, cwd=shell.root, input="def (\n"
    )
    assert (result.returncode, result.stdout) == (7, "out\n")
    assert result.stderr.startswith("err\nNew syntax error in src/app.py")
    assert [(e["agent"], e["command"]) for e in shell.log()] == [("me", f"sh -c '{script}'")]
    assert own_home.run("run", "--", "no-such-program", cwd=shell.root).returncode == 127


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_run_ends_as_its_command_does_and_still_records(own_home, shell, number):
    command = [ROPEWALK, "run", "--session", "s", "sh", "-c", "rm a.txt; echo on; exec cat"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=shell.root, env=own_home.env, **pipes) as process:
        assert process.stdout.readline() == b"on\n"
        process.send_signal(number)
        assert process.wait() == -number
    assert [entry["session"] for entry in wait_until(shell.log)] == ["s"]


def test_run_leaves_the_terminal_to_its_command(own_home, shell):
    script = "trap 'echo INT >> a.txt' INT; test -t 0 && echo ready; read x; read y; exit 3"
    pid, terminal = pty.fork()
    if not pid:
        os.chdir(shell.root)
        os.execve(ROPEWALK, [ROPEWALK, "run", "sh", "-c", script], own_home.env)
    assert b"ready" in os.read(terminal, 100)
    os.write(terminal, b"\x03")
    wait_until(lambda: "INT" in (shell.root / "a.txt").read_text())
    os.write(terminal, b"\n\n")
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 3
    os.close(terminal)
    assert [file["added"] for file in shell.log()[0]["files"]] == [1]


def test_run_runs_its_command_when_the_daemon_cannot(own_home, project):
    env = own_home.env | {"ROPEWALK_HOME": str(project / "a.txt/home")}
    result = own_home.run("run", "rm", "b.txt", cwd=project, env=env)
    assert (result.returncode, (project / "b.txt").exists()) == (0, False)
    assert "could not record" in result.stderr


def test_the_python_client_records_into_its_session(own_home, shell):
    client = own_home.connect(shell.root, "exact")
    with client.recording("rm a.txt", shell.root) as recording:
        sh(shell.root, "rm a.txt")
    assert [file.path for file in recording.result.files] == [str(shell.root / "a.txt")]
    done(client.call("undo", {"path": "a.txt"}))
    assert (shell.root / "a.txt").exists()
