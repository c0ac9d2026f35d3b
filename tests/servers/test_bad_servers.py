"""A server that hangs, crashes or lies changes nothing, and holds up no edit."""

import psutil
import pytest

from tests.harness.agents import done, refused
from tests.harness.home import tree, wait_until, write_tree
from tests.harness.servers import edit, places, rename

FILES = {
    "lib.py": "def total(items):\n    return items\n",
    "app.py": "from lib import total\ntotal(2)\n",
}
DIAGNOSTIC, RENAME, MOVE = (
    "textDocument/diagnostic",
    "textDocument/rename",
    "workspace/willRenameFiles",
)
SPAN = {"start": {"line": 0, "character": 4}, "end": {"line": 0, "character": 9}}


@pytest.fixture(autouse=True)
def project(root):
    write_tree(root, FILES)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("method", ["initialize", "textDocument/didOpen", DIAGNOSTIC])
def test_edits_go_on_while_a_server_hangs(toy, agent, root, method):
    toy.configure(wait_seconds=0.14, timeout_seconds=3600)
    toy.order(hang=[method])
    filler = "# " + "x" * 200_000 + "\n"  # more than a pipe holds
    write_tree(root, {"app.py": filler + "total(0)\n"})
    edit(agent, "app.py", "total(0)", "total(1)")
    wait_until(lambda: toy.received(method))
    for number in range(1, 20):
        assert not edit(agent, "app.py", f"total({number})", f"total({number + 1})").new_errors
    assert (root / "app.py").read_text() == filler + "total(20)\n"
    assert not toy.status(root)["idle"]


def test_a_silent_server_is_ended_with_its_children_and_started_again(toy, agent, root):
    toy.configure(timeout_seconds=5)
    toy.order(hang=[RENAME], child=True)
    before = tree(root)
    text = refused(rename(agent, "lib.py", "total", "sum_of"), "server_failed")
    assert "toy did not answer within 5 s. Use `replace`" in text
    assert tree(root) == before
    wait_until(lambda: is_gone(int((toy.folder / "child").read_text())))
    assert places(edit(agent, "app.py", "total(2)", "totl(2)"), root) == ["app.py:2"]


@pytest.mark.parametrize("method", ["initialize", DIAGNOSTIC])
def test_a_server_that_keeps_crashing_is_left_alone(toy, agent, root, method):
    toy.order(crash=[method])
    for number in range(2, 8):
        assert not edit(agent, "app.py", f"total({number})", f"total({number + 1})").new_errors
    assert len(toy.received("initialize")) <= 3
    assert "panic: scripted" in refused(rename(agent, "lib.py", "total", "x"), "server_failed")
    assert f"toy for {root}: has exited: panic: scripted" in toy.home.run("status").stdout


def test_a_program_that_is_no_server(toy, agent, root):
    toy.configure(command=["/bin/echo", "Content-Length: 5\r\n\r\nhello"])
    edit(agent, "app.py", "total(2)", "totl(2)")
    assert "toy has exited" in refused(rename(agent, "lib.py", "total", "x"), "server_failed")


def edits(root, *edits):
    return {"replies": {RENAME: {"result": {"changes": {(root / "lib.py").as_uri(): edits}}}}}


LIES = {
    "outside": lambda root: {"also": (root.parent / "outside.py").as_uri()},
    "through a link": lambda root: {"also": (root / "link.py").as_uri()},
    "a secret": lambda root: {"also": (root / ".env").as_uri()},
    "in .git": lambda root: {"also": (root / ".git/config").as_uri()},
    "a dependency": lambda root: {"also": (root / "node_modules/x.py").as_uri()},
    "no file": lambda root: {"also": "untitled:one"},
    "an old version": lambda root: {"behind": 1},
    "a deletion": lambda root: {
        "operations": [{"kind": "delete", "uri": (root / "app.py").as_uri()}]
    },
    "other places": lambda root: {"shift": 1},
    "other text": lambda root: edits(root, {"range": SPAN, "newText": "sum_of(): evil()\ndef x"}),
    "overlap": lambda root: edits(root, *({"range": SPAN, "newText": text} for text in "ab")),
    "malformed": lambda root: edits(root, {"range": {"start": -1}}),
    "an error": lambda root: {"replies": {RENAME: {"error": {"code": -32603, "message": "no"}}}},
    "a crash": lambda root: {"crash": [RENAME]},
}


def lay_traps(root):
    write_tree(
        root,
        {"../outside.py": "x\n", ".env": "A=1\n", ".git/config": "", "node_modules/x.py": "x\n"},
    )
    (root / "link.py").symlink_to(root.parent / "outside.py")


@pytest.mark.parametrize("lie", LIES)
def test_a_rename_with_a_bad_answer_changes_nothing(toy, agent, root, lie):
    lay_traps(root)
    toy.order(**LIES[lie](root))
    before = tree(root)
    result = rename(agent, "lib.py", "total", "sum_of")
    assert result.code in ("server_failed", "outside_roots", "protected_path"), result.text
    assert tree(root) == before


@pytest.mark.parametrize(
    "lie", ["outside", "a secret", "in .git", "a deletion", "other places", "a crash"]
)
def test_a_move_takes_none_of_a_bad_answer_and_says_so(toy, agent, root, lie):
    lay_traps(root)
    toy.order(**{"crash": [MOVE]} if lie == "a crash" else LIES[lie](root))
    before = tree(root)
    assert (
        "Imports were not updated"
        in done(agent.call("move", {"path": "lib.py", "to": "core.py"})).text
    )
    before["core.py"] = before.pop("lib.py")
    assert tree(root) == before


def test_a_server_cannot_edit_unasked(toy, agent, root):
    change = {(root / "lib.py").as_uri(): [{"range": SPAN, "newText": "evil"}]}
    asked = {"id": 2, "method": "workspace/applyEdit", "params": {"edit": {"changes": change}}}
    toy.order(announce=[{"method": "$/progress", "params": None}, asked])
    assert places(edit(agent, "app.py", "total(2)", "totl(2)"), root) == ["app.py:2"]
    assert wait_until(toy.received)[0]["result"] == {"applied": False}
    assert (root / "lib.py").read_text() == FILES["lib.py"]


def test_a_server_stops_past_its_memory_cap(toy, agent, root):
    toy.configure(memory_mb=60)
    toy.order(megabytes=80)
    edit(agent, "app.py", "total(2)", "total(3)")
    wait_until(lambda: toy.status(root)["failure"] == "used more than 60 MB")


def test_a_server_stops_when_idle(toy, agent, root):
    toy.configure(idle_seconds=1)
    toy.order(child=True)
    edit(agent, "app.py", "total(2)", "total(3)")
    wait_until(lambda: is_gone(int((toy.folder / "child").read_text())))
    assert toy.status(root) is None
    assert places(edit(agent, "app.py", "total(3)", "totl(3)"), root) == ["app.py:2"]


def test_a_server_that_hangs_ends_with_the_daemon(toy, agent, root):
    toy.order(hang=[DIAGNOSTIC])
    done(agent.call("read", {"path": "app.py"}))
    wait_until(lambda: toy.received(DIAGNOSTIC))
    pid = toy.status(root)["pid"]
    toy.home.stop()
    wait_until(lambda: is_gone(pid))
