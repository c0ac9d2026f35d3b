import os

import pytest

from tests.harness.agents import DIALECTS, Agent, done, refused
from tests.harness.home import tree, write_tree
from tests.harness.lsp import PluginEditor


@pytest.fixture
def world(root):
    write_tree(
        root, {"a": "a\n", ".git/config": "a\n", "binary": b"a\0", "locked": "a\n", "d/b": "b\n"}
    )
    write_tree(root.parent, {"secret": "a\n", "project-two/c": "a\n"})
    (root / "locked").chmod(0o444)
    os.mkfifo(root / "pipe")
    for name, target in {
        "out": "..",
        "leak": "../secret",
        "dangling": "../new",
        "git": ".git",
        "loop": "loop",
    }.items():
        (root / name).symlink_to(target)
    return tree(root.parent)


@pytest.mark.parametrize(
    ("path", "code", "readable"),
    [
        ("../secret", "outside_roots", False),
        ("d/../../secret", "outside_roots", False),
        ("../project-two/c", "outside_roots", False),
        ("out/secret", "outside_roots", False),
        ("leak", "outside_roots", False),
        ("dangling", "outside_roots", False),
        (".git/config", "protected_path", True),
        ("git/config", "protected_path", True),
        ("locked", "read_only", True),
        ("d", "not_a_file", True),
        ("pipe", "not_a_file", False),
        ("binary", "binary_file", False),
        ("a/b", "io_error", False),
        ("loop", "io_error", False),
        ("x" * 300, "io_error", False),
        ("~/a", "bad_arguments", False),
        ("a\0", "bad_arguments", False),
    ],
)
def test_a_path_that_cannot_be_edited(home, root, world, path, code, readable):
    agent = Agent(home, root, "legacy")
    done(agent.read(path)) if readable else refused(agent.read(path), code)
    refused(agent.call("edit", path, appendContent="x"), code)
    assert tree(root.parent) == world


@pytest.mark.parametrize(
    ("destination", "code"),
    [
        ("../moved", "outside_roots"),
        ("out/moved", "outside_roots"),
        (".git/hook", "protected_path"),
        ("d", "file_exists"),
        ("binary", "file_exists"),
        ("new/", "not_a_file"),
    ],
)
def test_a_move_to_where_it_may_not_go(home, root, world, destination, code):
    agent = Agent(home, root, "hashline")
    done(agent.read("a"))
    refused(agent.patch("a", f"MV {destination}"), code)
    assert tree(root.parent) == world


def test_several_roots_and_the_daemons_own_folder(home, root, world):
    agent = Agent(home, [root, root.parent / "project-two", home.path.parent], "exact")
    done(agent.replace("../project-two/c", "a", "c"))
    refused(agent.read(home.path / "daemon.log"), "protected_path")
    refused(agent.write(home.path / "new", ""), "protected_path")


def overlong_detour(root):
    """A short path to `root`, by way of folders whose real path is too long to be looked up."""
    name, folder = "d" * 250, os.open(root, os.O_RDONLY)
    for _ in range(17):
        os.mkdir(name, dir_fd=folder)
        os.symlink(name, "s", dir_fd=folder)
        inner = os.open(name, os.O_RDONLY, dir_fd=folder)
        os.close(folder)
        folder = inner
    os.symlink("/".join([".."] * 17), "up", dir_fd=folder)
    os.close(folder)
    return "s/" * 17 + "up"


@pytest.mark.parametrize("detour", ["loop/..", "gone/../loop/..", "a/..", "c0/..", "overlong"])
@pytest.mark.parametrize("target", ["out/secret", "out/new", "git/config", "home/daemon.log"])
def test_a_path_that_is_hard_to_resolve_passes_no_check(home, root, world, detour, target):
    (root / "home").symlink_to(home.path)
    for number in range(1200):
        (root / f"c{number}").symlink_to(f"c{number + 1}")
    path = f"{overlong_detour(root) if detour == 'overlong' else detour}/{target}"
    agent, codes = Agent(home, root, "legacy"), {"io_error", "outside_roots", "protected_path"}
    assert agent.write(path, "x\n").code in codes
    assert agent.call("edit", path, appendContent="x").code in codes
    if target != "git/config":
        assert agent.read(path).code in codes
        assert agent.call("outline", path).code in codes
        assert agent.call("search", os.path.dirname(path), query="a").code in codes
    assert (root.parent / "secret").read_text() == (root / ".git/config").read_text() == "a\n"
    assert not (root.parent / "new").exists()


def test_an_error_does_not_tell_what_exists_outside(home, root, world):
    refused(Agent(home, root).read("../secret/x"), "outside_roots")


def test_an_editors_uri_through_a_loop_names_no_file(home, root, world):
    with PluginEditor(home) as editor:
        uri = f"{root.as_uri()}/loop/../a"
        editor.open(uri, "typed\n")
        editor.report(uri, dirty=True)
        editor.settle()
        assert "typed" not in done(Agent(home, root).read("a")).text
        editor.request("shutdown")


@pytest.mark.parametrize("name", [".GIT", ".git.", ".git ", "GIT~1", ".g\u200cit", ".git::$INDEX"])
def test_other_file_systems_spellings_of_git(home, root, name):
    refused(Agent(home, root).write(f"{name}/hooks/pre-commit", "x\n"), "protected_path")


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("replaced", [False, True])
def test_a_root_that_was_renamed_is_not_made_again(home, root, dialect, replaced):
    write_tree(root.parent, {"project/a": "a\n", "project-two/a": "other\n"})
    agent = Agent(home, root, dialect)
    done(agent.write("d/b", "b\n"))
    root.rename(root.parent / "project-old")
    if replaced:
        root.symlink_to("project-two")
    before = tree(root.parent)
    for path in ("a", "new/c", ".", root):
        for result in (agent.write(path, "x\n"), agent.read(path)):
            assert "project-" not in refused(result, "outside_roots")
    assert "project-" not in refused(agent.client.call("search", {"query": "a"}), "outside_roots")
    refused(agent.undo("d/b"), "outside_roots")
    assert tree(root.parent) == before
    assert root.exists() == replaced
