"""The journal's formats, its size and its retention."""

import base64
import json
import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from ropewalk.history.journal import retention
from ropewalk.tools.calls import Call, run_call
from ropewalk.tools.review import terminal
from ropewalk.workspace.workspace import Workspace
from tests.harness.agents import Agent, done, rewrite
from tests.harness.git import commit_all, git
from tests.harness.home import tree, wait_until, write_tree

FORMAT_1 = "e77e0a5"
TEXT = "".join(f"line {number}\n" for number in range(1, 31))
RELEASED_RUN = """
import pathlib, subprocess, sys, ropewalk
def patch(body):
    assert client.call("apply_patch", {"patch": f"*** Begin Patch\\n{body}*** End Patch"}).ok
def change(name, number):
    patch(f"*** Update File: {name}\\n@@\\n-line {number}\\n+changed {number}\\n+more\\n")
def by_hand(name, old, new):
    pathlib.Path(name).write_text(pathlib.Path(name).read_text().replace(old, new))
with ropewalk.connect(".", "apply_patch", session="old", agent="released") as client:
    for name in ("exact", "in git", "unsure", "from"):
        change(name, 5)
    change("exact", 9)
    change("exact", 20)
    assert client.call("undo", {}).ok
    by_hand("in git", "line 25", "a person's")
    by_hand("unsure", "line 25", "a person's")
    patch("*** Add File: made\\n+new\\n*** Delete File: gone\\n*** Update File: from\\n*** Move to: to\\n")
for command in (["log", "--json"], ["stop"]):
    subprocess.run([sys.executable, "-m", "ropewalk", *command], stdout=open(f"../{command[0]}", "w"))
"""


def test_a_released_journal_opens_whole_and_is_undone_where_that_is_certain(
    own_home, root, tmp_path
):
    release = tmp_path / "release"
    release.mkdir()
    packages = "daemon", "buffers", "symbols"
    archive = subprocess.check_output(
        ["git", "archive", FORMAT_1, *packages], cwd=Path(__file__).parents[2]
    )
    subprocess.run(["tar", "-x"], input=archive, cwd=release, check=True)
    write_tree(root, {"in git": TEXT})
    commit_all(root)
    write_tree(root, dict.fromkeys(["exact", "unsure", "from", "gone"], TEXT))
    environment = own_home.env | {"PYTHONPATH": ":".join(str(release / each) for each in packages)}
    subprocess.run([sys.executable, "-c", RELEASED_RUN], cwd=root, env=environment, check=True)
    with closing(sqlite3.connect(own_home.path / "journal.sqlite")) as journal:
        assert journal.execute("PRAGMA user_version").fetchone() == (1,)
    start = "import ropewalk; ropewalk.connect().warm_up()"
    subprocess.run([sys.executable, "-c", start], cwd=root, env=environment, check=True)
    assert "Run `ropewalk stop`." in own_home.run("log", cwd=root).stderr
    own_home.run("stop")

    log = own_home.json("log", cwd=root)
    assert log == json.loads((tmp_path / "log").read_text()) and len(log) == 8
    assert all("@@" in own_home.run("diff", each["id"], cwd=root).stdout for each in log)
    before = tree(root)
    refusal = own_home.run("undo", "--session", "old", cwd=root).stderr
    assert "unsure" in refusal and "-line 5\n+changed 5" in refusal and tree(root) == before
    assert not own_home.run("undo", "--session", "old", "--rest", cwd=root).returncode
    assert {name: text for name, text in tree(root).items() if ".git" not in name} == {
        **dict.fromkeys(["exact", "from", "gone"], TEXT.encode()),
        "in git": TEXT.replace("line 25", "a person's").encode(),
        "unsure": before["unsure"],
    }
    assert done(Agent(own_home, root).write("next", "x\n")).operation == 10


def test_small_edits_of_a_huge_line_store_little(own_home, root):
    noise = base64.b64encode(random.Random(1).randbytes(3_750_000)).decode()
    line = "".join(f"<{n}>{noise[n * 450_000 :][:450_000]}" for n in range(12))
    (root / "a.txt").write_text(line)
    agent = Agent(own_home, root, "exact")
    for number in range(11):
        done(agent.replace("a.txt", f"<{number}>", f"[{number}]"))
    assert sum(path.stat().st_size for path in own_home.path.glob("journal*")) < 6_000_000
    own_home.kill()
    assert not own_home.run("undo", "--session", agent.client.session, cwd=root).returncode
    assert (root / "a.txt").read_text() == line


def test_a_file_that_becomes_secret_is_not_copied(own_home, root):
    agent = Agent(own_home, root, "exact")
    done(agent.write("config", "NAME=app\nPORT=1\nHOST=here\n"))
    (root / "config").rename(root / ".env")
    rewrite(root / ".env", "HOST", "TOKEN=hunter2\nHOST")
    assert "hunter2" not in own_home.run("diff", cwd=root).stdout
    own_home.stop()
    assert b"hunter2" not in b"".join(tree(own_home.path).values())


@pytest.fixture
def workspace(tmp_path):
    """In this process, so that its clock and its limits can be set."""
    (tmp_path / "home").mkdir()
    with closing(Workspace(str(tmp_path / "home"))) as opened:
        yield opened


def call(workspace, root, tool, **arguments):
    return run_call(
        workspace,
        Call(str(random.random()), tool, [str(root)], arguments, "s", "exact"),
        lambda: None,
    )


def replace(workspace, root, old, new):
    return done(
        call(workspace, root, "Edit", path="a", edits=[{"oldText": old, "newText": new}])
    ).operation


def logged(workspace, root):
    return [
        e["id"]
        for e in terminal.log(workspace, terminal.Selection(str(root), limit=999))["operations"]
    ]


@pytest.mark.parametrize("how", ["git mv a b", "rm -rf .git; mv a b"])
def test_a_rename_that_was_first_taken_for_a_deletion_is_followed(
    workspace, root, monkeypatch, how
):
    write_tree(root, {"a": TEXT})
    commit_all(root)
    monkeypatch.setattr(workspace.upkeep, "changed", lambda paths: None)
    change = replace(workspace, root, "line 3\n", "mine\n")
    subprocess.run(how, shell=True, cwd=root, check=True)
    # As when the watcher has looked for renames a moment too early.
    assert workspace.tracker.catch_up(str(root / "a"))
    assert "+mine" in terminal.diff(workspace, terminal.Selection(str(root)))["diff"]
    assert terminal.undo(workspace, terminal.Selection(str(root), id=change))["ok"]
    assert (root / "b").read_text() == TEXT


def test_old_changes_go_with_their_text_and_later_ones_can_still_be_undone(
    workspace, root, monkeypatch
):
    write_tree(root, {"a": TEXT + "forgotten words\n"})
    commit_all(root)
    now = time.time()
    with monkeypatch.context() as patched:
        patched.setattr(time, "time", lambda: now - 31 * 24 * 3600)
        replace(workspace, root, "forgotten words\n", "")
        commit_all(root)
        replace(workspace, root, "line 3\n", "old\n")
        done(call(workspace, root, "write", path="b", content="forgotten file\n"))
    recent = [replace(workspace, root, "line 9\n", "new\n")]
    for command in (["stash"], ["stash", "pop"]):  # these switch the old edit off and on
        git(root, *command)
        terminal.diff(workspace, terminal.Selection(str(root)))
    recent.append(replace(workspace, root, "line 20\n", "newer\n"))
    workspace.upkeep.prune()
    assert logged(workspace, root) == recent[::-1]
    store = workspace.journal.timelines
    assert store.at(str(root / "b")) is None
    runs = workspace.tracker.timeline(store.at(str(root / "a"))).weave
    assert b"forgotten" not in b"".join(bytes(run.text) for run in runs)
    assert terminal.undo(workspace, terminal.Selection(str(root), session="s"))["ok"]
    assert (root / "a").read_text() == TEXT.replace("line 3\n", "old\n")


def test_a_pending_operation_is_never_pruned(workspace, root):
    done(call(workspace, root, "write", path="a", content="x\n"))
    workspace.journal.database.write(
        lambda c: c.execute("UPDATE operations SET time = 0, state = 'pending'")
    )
    workspace.upkeep.prune()
    assert workspace.journal.find.pending() == [1]


def test_a_project_stays_within_its_size_and_evicts_no_other(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(retention, "MOST_BYTES", 2 << 20)
    monkeypatch.setattr(retention, "MOST_CHANGE_BYTES", 1 << 20)
    small, large, draw = tmp_path / "small", tmp_path / "large", random.Random(1)
    write_tree(tmp_path, {"small/a": TEXT, "large/a": TEXT})
    first = replace(workspace, small, "line 3\n", "three\n")

    def write(number, size):
        return call(workspace, large, "write", path=f"{number}", content=draw.randbytes(size).hex())

    ids = [done(write(number, 100_000)).operation for number in range(60)]
    assert write(60, 2 << 20).code == "too_large" and not (large / "60").exists()
    wait_until(lambda: len(logged(workspace, large)) < 30)
    workspace.upkeep.prune()
    kept = logged(workspace, large)
    assert len(kept) > 10 and kept == ids[::-1][: len(kept)]
    assert logged(workspace, small) == [first]
    assert sum(path.stat().st_size for path in (tmp_path / "home").glob("journal*")) < 2.2 * 2**20
    monkeypatch.setattr(retention, "MOST_SECONDS", -1)
    workspace.upkeep.prune()
    assert replace(workspace, small, "three", "3") > ids[-1]
