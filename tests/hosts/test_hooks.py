"""Codex and Gemini CLI after only `ropewalk install`. Most tests share one run of each host."""

import json
import subprocess

import pytest

from tests.editors.nvim.driver import Neovim
from tests.harness.home import tree, wait_until
from tests.hosts.hooked import Hooked
from tests.hosts.lab import Lab

CODE = "def f():\n    return 1\n\n\ndef g():\n    return 2\n"


@pytest.fixture(scope="module", params=["codex", "gemini"])
def lab(request):
    with Hooked(request.param) as lab:
        lab.ropewalk("install", lab.host)
        yield lab


@pytest.fixture(scope="module")
def model(lab):
    with lab.start(*lab.unasked) as running:
        running.result()
        yield running


@pytest.mark.parametrize("name", ["journalled.py", "ignored.local"])
def test_an_edit_is_journalled_and_can_be_undone(lab, model, name):
    file = lab.file(name, CODE)
    assert "Ropewalk" not in model.call(*lab.edit(name, "    return 1", "    return 11"))
    assert file.read_text() == CODE.replace("1", "11")
    assert lab.log()[-1]["agent"] == lab.host
    file.write_text(file.read_text() + "# mine\n")
    lab.undo_last()
    assert file.read_text() == CODE + "# mine\n"


def test_a_miss_is_diagnosed_and_claims_no_later_change(lab, model):
    file, before = lab.file("missed.py", CODE), lab.log()
    told = model.call(*lab.edit("missed.py", "def gg():", "def h():"))
    assert "5\tdef g():" in told
    assert file.read_text() == CODE
    file.write_text(CODE + "# mine\n")
    model.call(*lab.shell("true"))
    assert lab.log() == before


def test_new_syntax_errors_are_told(lab, model):
    lab.file("broken.py", CODE)
    assert "broken.py, line 6" in model.call(*lab.edit("broken.py", "    return 2", "    x = (2"))
    assert "new/b.py, line 1" in model.call(*lab.write("new/b.py", "x = ("))
    lab.undo_last()
    assert not (lab.root / "new/b.py").exists()


def test_an_edit_on_disk_is_merged_into_an_unsaved_buffer(lab, model):
    file = lab.file("unsaved.txt", "one\ntwo\nthree\n")
    with Neovim(lab.home, lab.root) as nvim:
        nvim.open(file)
        nvim.command("normal! Gotyped")
        nvim.settle()
        model.call(*lab.edit("unsaved.txt", "one", "ONE"))
        wait_until(lambda: nvim.lines() == ["ONE", "two", "three", "typed"])
        assert file.read_text() == "ONE\ntwo\nthree\n"
        assert "unsaved.txt" in str(lab.log()[-1])
        nvim.command("write")
    assert file.read_text() == "ONE\ntwo\nthree\ntyped\n"


def test_a_shell_change_is_undone_around_a_later_edit(lab, model):
    edited, removed = lab.file("shell/a.txt", "one\ntwo\nthree\n"), lab.file("gone.txt", "x\n")
    command = "sed -i s/one/ONE/ a.txt && rm ../gone.txt"
    model.call(*lab.shell(command, "shell"))
    assert edited.read_text().startswith("ONE") and not removed.exists()
    assert command in lab.ropewalk("log")
    edited.write_text(edited.read_text() + "mine\n")
    lab.undo_last()
    assert (edited.read_text(), removed.read_text()) == ("one\ntwo\nthree\nmine\n", "x\n")


def test_a_patch_in_a_shell_command_is_journalled_once(lab, model):
    if lab.is_codex:  # which takes it out of the command
        call = lab.shell(f"apply_patch <<'EOF'\n{lab.write('inner.txt', 'x')[1]}EOF")
    else:  # which looks for a bare name in the whole project
        lab.file("deep/inner.txt", "y\n")
        call = lab.edit("inner.txt", "y", "x")
    before = lab.log()
    model.call(*call)
    (operation,) = lab.log()[len(before) :]
    assert "inner.txt" in str(operation)


def test_a_denied_path_is_neither_changed_nor_shown(lab, model):
    before = tree(lab.root / "locked"), lab.log()
    model.call(*lab.edit("locked/a.txt", "locked word", "changed"))
    for name in ("hidden/a.txt", "a.hidden"):
        assert "n word" not in model.call(*lab.edit(name, "hidden wird", "x"))
    assert (tree(lab.root / "locked"), lab.log()) == before


def test_ropewalks_own_deny_list_holds(lab, model):
    file, settings = lab.file("listed.txt", "one\n"), lab.home.path / "settings.toml"
    settings.write_text(f'deny = ["{file}"]\n')
    told = model.call(*lab.edit("listed.txt", "one", "two"))
    settings.unlink()
    assert "listed under `deny`" in told and file.read_text() == "one\n"


def test_the_companions_join_the_run_and_obey_the_hosts_paths(lab, model):
    file = lab.file("open.txt", "open word\n")
    kept = [tree(lab.root / name) for name in ("locked", "hidden")]
    for call in (
        lab.companion("delete", path="locked/a.txt"),
        lab.companion("delete", path="locked"),
        lab.companion("move", path="hidden", to="shown"),
        lab.companion("move", path="a.hidden", to="a.txt"),
        lab.companion("move", path="open.txt", to="locked/b.txt"),
        lab.companion("replace", old="locked word", new="x"),
    ):
        assert ("sandbox" if lab.is_codex else "emini") in model.call(*call), call
    assert "n word" not in model.call(*lab.companion("replace", old="hidden w", new="x"))
    assert [tree(lab.root / name) for name in ("locked", "hidden")] == kept
    assert (lab.root / "a.hidden").read_text() == "hidden word\n"
    model.call(*lab.companion("replace", old="open word", new="new word"))
    model.call(*lab.companion("move", path="open.txt", to="moved.txt"))
    assert (lab.root / "moved.txt").read_text() == "new word\n" and not file.exists()
    model.call(*lab.write("last.txt", "x"))
    assert len({(each["agent"], each["session"]) for each in lab.log()[-3:]}) == 1


def test_a_killed_daemon_is_started_again(lab, model):
    file = lab.file("killed.txt", "one\n")
    lab.home.kill()
    model.call(*lab.edit("killed.txt", "one", "two"))
    assert file.read_text() == "two\n"
    lab.undo_last()
    assert file.read_text() == "one\n"


def test_plan_mode_holds_and_the_person_is_told_once_that_the_daemon_is_down(lab):
    with Hooked(lab.host) as own:
        own.ropewalk("install", own.host)
        file = own.file("a.txt", "one\n")
        with own.start_in_terminal(
            *([] if own.is_codex else ["--approval-mode", "plan"])
        ) as screen:
            screen.shows("gpt-5.5" if own.is_codex else "Type your message")
            screen.submit("/plan go ahead" if own.is_codex else "go ahead")
            assert "plan mode" in screen.call(*own.companion("delete", path="a.txt")).lower()
            if not own.is_codex:  # whose plan mode only asks the model not to edit
                screen.call(*own.edit("a.txt", "one", "two"))
            assert (file.read_text(), own.log()) == ("one\n", [])
            own.home.stop()
            (own.home.path / "daemon.lock").unlink()
            (own.home.path / "daemon.lock").mkdir()
            read = own.shell("cat a.txt") if own.is_codex else ("read_file", {"file_path": "a.txt"})
            assert all("one" in screen.call(*read) for _ in range(2))
            screen.send()
            shown = screen.shows("done")
            print(shown)
            assert shown.count("ropewalk doctor") == 1


def test_after_uninstall_the_host_runs_alone_with_its_earlier_settings(lab):
    with Hooked(lab.host) as own:
        before = tree(own.user)
        own.ropewalk("install", own.host)
        own.ropewalk("uninstall", own.host)
        assert tree(own.user) == before
        with own.start(*own.unasked) as model:
            model.call(*own.write("a.txt", "one"))
        assert (own.root / "a.txt").read_text() == "one\n" and not own.home.path.exists()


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
