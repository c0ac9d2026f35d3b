"""What needs the FUSE disk: Unicode forms, its two ways to rename, and inotify."""

import os
import time
from itertools import count

import pytest

from ropewalk.platform import folder_events
from ropewalk.workspace.index.tree import Tree
from ropewalk.workspace.tracking.watcher import Subscription, Watcher
from tests.harness.agents import Agent, done
from tests.harness.faulty_daemon import FaultyDaemon
from tests.harness.folding_disk import AS_ON_LINUX, change_case, names
from tests.harness.history import ask
from tests.harness.home import wait_until, write_tree
from tests.harness.lsp import PluginEditor

COMPOSED, DECOMPOSED = "caf\u00e9.py", "cafe\u0301.py"
EDIT_AND_RENAME = "*** Update File: Src/App.py\n*** Move to: Src/app.py\n@@\n-a = 1\n+a = 2\n"


@pytest.mark.parametrize(
    ("stored", "asked"),
    [
        (COMPOSED, DECOMPOSED),
        (DECOMPOSED, COMPOSED.upper()),
        ("\ud55c/1", "\u1112\u1161\u11ab/1"),  # Hangul has no case
        ("Папка/Файл", "папка/файл"),
    ],
)
def test_an_edit_under_another_form_goes_to_the_unsaved_buffer(home, root, stored, asked):
    write_tree(root, {stored: "a = 1\n"})
    with PluginEditor(home) as editor:
        editor.load(root / stored, unsaved="a = 1\ntyped = 0\n")
        agent = Agent(home, root)
        done(agent.read(asked))
        done(agent.replace(asked, "a = 1", "a = 2"))
        assert editor.text(root / stored) == "a = 2\ntyped = 0\n"
        assert (root / stored).read_text() == "a = 1\n"


def test_a_rename_of_form_alone_lands_and_is_undone(home, root):
    write_tree(root, {DECOMPOSED: "a\n"})
    done(Agent(home, root).call("move", DECOMPOSED, to=COMPOSED))
    assert os.listdir(root) == [COMPOSED]
    assert ask(home, root, "undo")["ok"]
    assert os.listdir(root) == [DECOMPOSED]


@pytest.mark.parametrize(
    ("tool", "arguments", "after"),
    [
        (
            "apply_patch",
            {"patch": f"*** Begin Patch\n{EDIT_AND_RENAME}*** End Patch"},
            {"Src/app.py": "a = 2\n", "Src/b.py": "b\n"},
        ),
        ("move", {"path": "Src", "to": "src"}, {"src/App.py": "a = 1\n", "src/b.py": "b\n"}),
    ],
    ids=["file", "folder"],
)
@pytest.mark.parametrize("disk", ["as-on-a-mac", AS_ON_LINUX])
def test_a_kill_at_each_rename_of_a_change_of_case(own_home, root, disk, tool, arguments, after):
    before = {"Src/App.py": "a = 1\n", "Src/b.py": "b\n"}
    for renames in count():
        write_tree(folder := root / disk / str(renames), before)
        with FaultyDaemon(own_home) as daemon:
            client = own_home.connect(folder, "apply_patch")
            daemon.arm("kill", "rename", skip=renames)
            pending = client.begin(tool, arguments)
            wait_until(lambda: daemon.hit or pending.connection.has_whole_reply())  # noqa: B023
            pending.abandon()
        operations = ask(own_home, folder, "log")["operations"]
        own_home.stop()
        found = {name: (folder / name).read_text() for name in names(folder)}
        assert (found, len(operations)) == ((before, 0) if daemon.hit else (after, 1)), renames
        if not daemon.hit:
            break
    assert renames >= (3 if disk == AS_ON_LINUX else 1)


def test_a_watched_index_has_a_file_once_after_a_change_of_case(root, monkeypatch):
    # So that it is trusted to report writes, as exFAT is, or ext4 with casefold.
    monkeypatch.setattr(folder_events, "_is_local", lambda folder: True)
    write_tree(root, {"App.py": "a = 1\n"})
    index = Tree(str(root), subscription := Subscription(Watcher()))

    def listed():
        with index.current(time.monotonic() + 60):
            return [os.path.basename(path) for path, _ in index.walk(str(root))]

    assert (listed(), subscription.unwatched) == (["App.py"], set())
    change_case(root / "App.py", "app.py")
    assert listed() == ["app.py"]
