"""Subagents of Claude Code and opencode. pi has none: its agents are processes."""

import pytest

from tests.harness.git import commit_all
from tests.hosts.own_tools import OwnTools


def _as_subagent(lab, model, kind, *calls, **options):
    """Has a subagent make calls, and gives all that it was told."""
    task = {"description": "Work", "prompt": "Work", "subagent_type": kind, **options}
    if lab.host == "claude":
        model.call("Agent", task | {"run_in_background": False})
    else:
        model.call("task", task)
    told = "\n".join(model.call(*call) for call in calls)
    model.send()
    model.result()
    return told


@pytest.mark.parametrize(
    ("host", "writer", "reader"),
    [("claude", "general-purpose", "Explore"), ("opencode", "general", "explore")],
)
def test_a_subagent_is_a_session_with_its_own_tools_and_folder(host, writer, reader):
    with OwnTools(host) as lab:
        file = lab.root / "a.txt"
        file.write_text("one\ntwo\n")
        commit_all(lab.root)
        lab.ropewalk("install", host)
        with lab.start(*lab.unasked) as model:
            model.call(*lab.read(file))
            model.call(*lab.edit(file, "one", "ONE"))
            _as_subagent(lab, model, writer, lab.read(file), lab.edit(file, "two", "TWO"))
            parent, child = lab.log()
            assert parent["session"] != child["session"]

            _as_subagent(lab, model, reader, lab.companion("delete", path="a.txt"))
            if host == "claude":
                calls = lab.companion("replace", old="two", new="2"), lab.shell("echo b > b.txt")
                _as_subagent(lab, model, writer, *calls, isolation="worktree")
                (copy,) = lab.root.glob(".claude/worktrees/*")
                assert (copy / "a.txt").read_text() == "one\n2\n"
                assert "echo b" in lab.home.run("log", cwd=copy).stdout
            assert file.read_text() == "ONE\nTWO\n"
