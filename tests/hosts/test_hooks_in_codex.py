"""What only Codex has: trust in hooks, subagents' ids, and calls from scripts."""

import json
import subprocess

from tests.harness.home import wait_until
from tests.hosts.hooked import Hooked
from tests.hosts.lab import Lab


def test_the_default_models_calls_from_scripts_are_covered():
    with Hooked("codex") as lab:
        config = lab.user / ".codex/config.toml"
        config.write_text(config.read_text().replace('model = "gpt-5.5"\n', ""))
        lab.ropewalk("install", "codex")
        with lab.start() as model:

            def run(tool, arguments):
                code = f"text(await tools.{tool.replace('.', '__')}({json.dumps(arguments)}))"
                return model.call("exec", code)

            assert "a.py, line 1" in run(*lab.write("a.py", "total = (1"))
            assert "1\ttotal = (1" in run(*lab.edit("a.py", "totals = (1", "x"))
            assert "forbids" in run(*lab.shell("truncate -s 0 a.py; make"))
            lab.file("the person's.txt", "mine\n")
            lab.wait_for_companions(run)
            run(*lab.companion("move", path="a.py", to="b.py"))
            slow = "until test -e go.local; do sleep 0.1; done; echo > late.txt"
            run("exec_command", {"cmd": slow, "yield_time_ms": 250})
            run(*lab.shell("true"))
            lab.file("go.local", "")
            wait_until((lab.root / "late.txt").exists)
        assert lab.changed_since([]) == [["a.py"], ["a.py"], ["late.txt"]]


def test_a_subagent_is_a_session_of_its_own_and_has_the_companions():
    with Hooked("codex") as lab:
        lab.ropewalk("install", "codex")
        with lab.start() as model:
            model.call(*lab.write("parent.txt", "x"))
            # The parent waits in a command, so that only its subagent asks the model.
            wait = {"cmd": "until test -e go.local; do sleep 0.1; done", "yield_time_ms": 300_000}
            model.send(("multi_agent_v1.spawn_agent", {"message": "Help"}), ("exec_command", wait))
            model.call(*lab.write("child.txt", "x"))
            lab.wait_for_companions(model.call)
            model.call(*lab.companion("move", path="child.txt", to="moved.txt"))
            model.send()
            lab.file("go.local", "")
        parent, edit, move = (each["session"] for each in lab.log())
        assert parent != edit == move


def test_codex_trusts_our_hooks_beside_the_persons_own_in_any_folder():
    with Lab("codex") as lab:
        folder = (lab.user / ".codex").rename(lab.user / "it's é")
        (lab.user / "link").symlink_to(folder)
        lab.env["CODEX_HOME"] = str(lab.user / "link")
        theirs = {"hooks": [{"type": "command", "command": "true"}]}
        (folder / "hooks.json").write_text(json.dumps({"hooks": {"PreToolUse": [theirs]}}))
        lab.ropewalk("install", "codex")
        hello = {"clientInfo": {"name": "test", "version": "1"}}
        asked = [("initialize", hello), ("hooks/list", {})]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(
            ["unshare", "-rn", "codex", "app-server"], env=lab.env, **pipes
        ) as codex:
            for index, (method, params) in enumerate(asked):
                print(
                    json.dumps({"id": index, "method": method, "params": params}),
                    file=codex.stdin,
                    flush=True,
                )
                reply = next(r for r in map(json.loads, codex.stdout) if r.get("id") == index)
        (found,) = reply["result"]["data"]
        trust = {(hook["command"] == "true", hook["trustStatus"]) for hook in found["hooks"]}
        assert trust == {(True, "untrusted"), (False, "trusted")}
        assert (len(found["hooks"]), found["warnings"]) == (7, [])
