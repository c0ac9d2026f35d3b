"""Where Ropewalk must keep out: in plan mode, without a daemon, in a changed host, uninstalled."""

import time

import psutil
import pytest

from tests.editors.nvim.driver import Neovim
from tests.harness.git import commit_all
from tests.harness.home import tree, wait_until, write_tree
from tests.hosts.lab import merge_json
from tests.hosts.own_tools import HOSTS, OwnTools


@pytest.fixture(params=HOSTS)
def lab(request):
    with OwnTools(request.param) as lab:
        write_tree(lab.root, {"a.txt": "one\n", "b.txt": "one\n"})
        commit_all(lab.root)
        lab.ropewalk("install", lab.host)
        yield lab


def _notices(lab):
    """The arguments that make the host print what it would show on a screen."""
    return ["--output-format", "stream-json", "--verbose"] if lab.host == "claude" else []


def _edit_twice(lab, model):
    model.call(*lab.read("a.txt"))
    told = model.call(*lab.edit("a.txt", "one", "two"))
    model.call(*lab.edit("a.txt", "two", "three"))
    model.call(*lab.write("c.txt", "new\n"))
    model.call(*lab.shell("echo more >> c.txt"))
    assert (lab.root / "a.txt").read_text() == "three\n"
    assert (lab.root / "c.txt").read_text() == "new\nmore\n"
    assert "successfully" in told.lower()  # the host's own word


def test_plan_mode_changes_no_file_and_no_buffer(lab):
    before = tree(lab.root)
    with lab.start(*lab.planning) as model, Neovim(lab.home, lab.root) as nvim:
        nvim.open(lab.root / "b.txt")
        nvim.command("normal! Gotyped")
        nvim.settle()
        model.call(*lab.read("a.txt"))
        assert "typed" in model.call(*lab.read("b.txt"))
        if lab.host != "claude":  # which asks before any plugin's tool in plan mode
            assert "1 match" in model.call(*lab.companion("search", query="typed"))
        for call in (
            lab.edit("a.txt", "one", "two"),
            lab.edit("b.txt", "typed", "two"),
            lab.write("b.txt", "two\n"),
            lab.write("c.txt", "two\n"),
            lab.companion("replace", old="one", new="two"),
            lab.companion("move", path="a.txt", to="d.txt"),
            lab.companion("delete", path="a.txt"),
        ):
            model.call(*call)
        assert nvim.lines() == ["one", "typed"]
    after = tree(lab.root)
    assert {name: after[name] for name in after if ".git" not in name} == {
        name: before[name] for name in before if ".git" not in name
    }
    assert lab.log() == []


def test_without_a_daemon_the_hosts_tools_run_and_the_person_is_told_once(lab):
    lab.home.path.write_text("a file, where the daemon's folder should be")
    with lab.start(*lab.unasked, *_notices(lab)) as model:
        _edit_twice(lab, model)
    lab.home.path.unlink()
    assert model.output().count("Ropewalk stepped aside") == 1


@pytest.mark.parametrize("lab", ["pi"], indirect=True)
def test_a_companion_may_take_longer_than_an_edit(lab):
    with lab.start() as model:
        model.result()
        daemon = psutil.Process(lab.home.status()["pid"])
        daemon.suspend()
        try:
            model.send(lab.companion("replace", old="one", new="two"))
            time.sleep(11)
        finally:
            daemon.resume()
        assert "Replaced 2 matches" in model.result()


@pytest.mark.parametrize("lab", ["claude", "opencode"], indirect=True)
def test_a_rule_for_a_companions_own_name_holds(lab):
    if lab.host == "claude":
        rules = {"permissions": {"ask": ["mcp__ropewalk__delete"]}}
        merge_json(lab.user / ".claude/settings.json", rules)
    else:
        merge_json(lab.user / ".config/opencode/opencode.json", {"permission": {"delete": "ask"}})
    model = lab.start(*lab.unasked)
    model.call(*lab.companion("move", path="a.txt", to="c.txt"))
    model.send(lab.companion("delete", path="b.txt"))
    if lab.host == "opencode":  # which ends its run at a prompt that nobody can answer
        wait_until(lambda: not model.is_running(), 120)
        assert "permission requested: delete" in model.output()
    else:
        model.result()
    assert sorted(file.name for file in lab.root.glob("*.txt")) == ["b.txt", "c.txt"]


def test_after_uninstall_the_host_is_on_its_own(lab):
    lab.ropewalk("uninstall", lab.host)
    with lab.start(*lab.unasked, *_notices(lab)) as model:
        assert not [name for name in model.tools() if name.endswith("replace")]
        _edit_twice(lab, model)
    assert "Ropewalk" not in model.output()
    assert lab.home.status() is None


@pytest.mark.parametrize(
    ("lab", "used", "gone"),
    [
        ("claude", "$.session.id()", "$.session.id().then((id) => id.gone())"),
        ("pi", "getSessionId", "gone"),
        ("opencode", "directory, worktree }", "directory, gone: worktree }"),
    ],
    indirect=["lab"],
)
def test_in_a_host_whose_api_has_changed_its_tools_run_and_the_person_is_told_once(lab, used, gone):
    (adapter,) = [
        file for name in (f"{lab.host}.mjs", "ropewalk/index.js") for file in lab.user.rglob(name)
    ]
    assert used in adapter.read_text()
    adapter.write_text(adapter.read_text().replace(used, gone))
    with lab.start(*lab.unasked, *_notices(lab)) as model:
        _edit_twice(lab, model)
    assert model.output().count("does not fit this version") == 1


@pytest.mark.parametrize("lab", ["opencode"], indirect=True)
def test_if_opencodes_rules_cannot_be_asked_no_edit_gets_past_them(lab):
    (adapter,) = lab.user.rglob("opencode.mjs")
    adapter.write_text(adapter.read_text().replace("ctx.ask?.", "ctx.gone?."))
    with lab.start() as model:
        assert "ropewalk uninstall opencode" in model.call(*lab.edit("a.txt", "one", "two"))
    assert (lab.root / "a.txt").read_text() == "one\n"
