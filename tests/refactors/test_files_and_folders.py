"""`move` and `delete` of files and folders, judged against `mv` and `rm`."""

import os
import shutil
import subprocess

import pytest

from tests.harness.agents import DIALECTS, Agent, done, refused
from tests.harness.faulty_daemon import FaultyDaemon
from tests.harness.git import commit_all
from tests.harness.home import write_tree
from tests.harness.lsp import PluginEditor

FILES = {
    "a.txt": "a\n",
    "other/kept": "kept\n",
    "d/text.py": "x = 1\r\n",
    "d/empty": "",
    "d/run": "#!/bin/sh\n",
    "d/sub/image.png": bytes(range(256)) * 9,
    "d/sub/odd utf16": b"\xff\xfea\0\0\xd8",
    "d/sub/é.txt": b"caf\xe9\n",
}
LINKS = {"d/a link": "text.py", "d/picture": "sub/image.png", "d/to_sub": "sub", "d/dangling": "no"}


@pytest.fixture
def project(root):
    write_tree(root, FILES)
    for name, target in LINKS.items():
        (root / name).symlink_to(target)
    (root / "d/hollow/deeper").mkdir(parents=True)
    (root / "d/run").chmod(0o750)
    (root / "d/sub").chmod(0o700)
    return root


def state(top):
    """Every entry's kind, mode, and bytes or target."""
    found = {}
    for folder, folders, files in os.walk(top):
        for path in (top / folder / name for name in folders + files):
            held = path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes()
            found[str(path.relative_to(top))] = path.lstat().st_mode, held
    return found


def after_shell(project, command):
    copy = shutil.copytree(project, project.parent / "copy", symlinks=True)
    subprocess.run(command, shell=True, cwd=copy, check=True)
    return state(copy)


@pytest.mark.parametrize(
    ("arguments", "command"),
    [
        ({"path": "a.txt", "to": "new/er/b.txt"}, "mkdir -p new/er; mv a.txt new/er/b.txt"),
        ({"path": "a.txt", "to": "other"}, "mv a.txt other"),
        ({"path": "a.txt", "to": "new/"}, "mkdir new; mv a.txt new"),
        ({"path": "a.txt", "to": "."}, None),
        ({"path": "other/kept", "to": "."}, "mv other/kept ."),
        ({"path": "d/sub/image.png", "to": "i.png"}, "mv d/sub/image.png i.png"),
        ({"path": "d/to_sub", "to": "d/link"}, "mv d/to_sub d/link"),
        ({"path": "d/picture", "to": "d/link"}, "mv d/picture d/link"),
        ({"path": "d", "to": "e"}, "mv d e"),
        ({"path": "d/", "to": "new/e/"}, "mkdir new; mv d new/e"),
        ({"path": "d", "to": "other"}, "mv d other"),
        ({"path": "other/kept"}, "rm other/kept"),
        ({"path": "d/sub/image.png"}, "rm d/sub/image.png"),
        ({"path": "d/to_sub"}, "rm d/to_sub"),
        ({"path": "d/a link"}, "rm 'd/a link'"),
        ({"path": "d/"}, "rm -r d"),
    ],
)
def test_the_result_is_the_shells_and_undo_restores_all(call, project, arguments, command):
    tool, before = "move" if "to" in arguments else "delete", state(project)
    if not command:
        assert "already" in refused(call(tool, **arguments), "bad_arguments")
        return
    expected = after_shell(project, command)
    previewed = {file.path for file in done(call(tool, dry_run=True, **arguments)).files}
    assert state(project) == before
    changed = {name for name, (_, held) in before.items() ^ expected.items() if held is not False}
    assert previewed == {f"{project}/{name}" for name in changed}
    done(call(tool, **arguments))
    assert state(project) == expected
    done(call("edit_file", command="undo_edit", path=arguments["path"]))
    assert state(project) == before


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ({"path": "missing"}, "file_not_found"),
        ({"path": "."}, "protected_path"),
        ({"path": "other/.."}, "protected_path"),
        ({"path": "/"}, "outside_roots"),
        ({"path": "a.txt/"}, "not_a_file"),
        ({"path": "secrets"}, "protected_path"),
        ({"path": "secrets", "to": "plain"}, "protected_path"),
        ({"path": "secrets/.env", "to": "plain"}, "protected_path"),
        ({"path": "repository"}, "protected_path"),
        ({"path": ".claude"}, "protected_path"),
        ({"path": "settings", "to": ".cursor"}, "protected_path"),
        ({"path": "a.txt", "to": ".mcp.json"}, "protected_path"),
        ({"path": "a.txt", "to": "../a.txt"}, "outside_roots"),
        ({"path": "a.txt", "to": "other/kept"}, "file_exists"),
        ({"path": "a.txt", "to": "d/dangling"}, "file_exists"),
        ({"path": "d", "to": "a.txt"}, "file_exists"),
        ({"path": "d", "to": "d/sub/e"}, "bad_arguments"),
        ({"path": "pipes"}, "not_a_file"),
    ],
)
def test_one_entry_that_may_not_go_stops_all(call, project, arguments, code):
    names = ["secrets/.env", "secrets/a", "repository/.git/HEAD", ".claude/settings.json"]
    write_tree(project, dict.fromkeys([*names, "settings/mcp.json", "pipes/a"], "x\n"))
    os.mkfifo(project / "pipes/pipe")
    before = state(project.parent)
    refused(call("move" if "to" in arguments else "delete", **arguments), code)
    assert state(project.parent) == before


def test_ignored_files_go_with_their_folder_and_review_can_revert_it(home, call, root):
    write_tree(root, {".gitignore": "*.pyc\n", "p/a.py": "a = 1\n", "p/i.png": b"\x89\0"})
    commit_all(root)
    write_tree(root, {"p/__pycache__/a.pyc": b"\xa7\0\0\0"})
    before = state(root / "p")
    assert done(call("move", path="p", to="q")).text == "Moved p/ to q/ (3 files)."
    assert (state(root / "q"), (root / "p").exists()) == (before, False)
    done(call("delete", path="q"))
    assert "a = 1" in home.run("diff", cwd=root, errors="replace").stdout
    done(call("undo"))
    done(call("undo"))
    assert (state(root / "p"), (root / "q").exists()) == (before, False)


def test_a_folder_without_files(call, root):
    (root / "a/b").mkdir(parents=True)
    done(call("move", path="a", to="c/d"))
    assert set(state(root)) == {"c", "c/d", "c/d/b"}
    assert "nothing to undo" in done(call("delete", path="c")).text
    assert not state(root)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_an_unseen_change_is_moved_but_shown_before_it_is_deleted(home, root, dialect):
    write_tree(root, {"d/a": "one\n", "d/never read": "x\n"})
    agent = Agent(home, root, dialect)
    done(agent.read("d/a"))
    write_tree(root, {"d/a": "one\nprecious\n"})
    done(agent.call("move", "d", to="e"))
    assert "precious" in refused(agent.call("delete", "e"), "unseen_change")
    assert (root / "e/never read").exists()
    done(agent.call("delete", "e", insist="seen"))
    assert not state(root)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_moved_file_needs_no_second_read(home, root, dialect):
    write_tree(root, {"a": "one\n"})
    agent = Agent(home, root, dialect)
    done(agent.read("a"))
    agent.tags["b"] = done(agent.call("move", "a", to="b")).tag
    done(agent.change_lines("b", 1, ["one"], ["two"]))


def test_a_restart_of_the_daemon_asks_for_no_read(own_home, root):
    write_tree(root, {"d/a": "a\n", "d/b": "b\n"})
    agent = Agent(own_home, root)
    done(agent.read("d/a"))
    own_home.kill()
    done(agent.call("delete", "d"))


def test_unsaved_work_is_never_moved_or_deleted(home, call, project):
    before = state(project)
    with PluginEditor(home) as editor:
        editor.load(project / "other/kept")
        editor.type(project / "other/kept", "kept", "typed ")
        refused(call("delete", path="other"), "unsaved_buffer")
        refused(call("move", path="other", to="elsewhere"), "unsaved_buffer")
        editor.request("shutdown")
    assert state(project) == before


@pytest.mark.parametrize("kind", ["denied", "kill"])
@pytest.mark.parametrize(("arguments", "at"), [({"to": "e"}, "rename"), ({}, "unlink")])
def test_a_fault_half_way_leaves_all_or_nothing(own_home, project, kind, arguments, at):
    def files(entries):
        return {name: entry for name, entry in entries.items() if entry[1] is not False}

    before, after = state(project), after_shell(project, "mv d e" if arguments else "rm -r d")
    with FaultyDaemon(own_home) as daemon:
        daemon.arm(kind, at, skip=8)
        result = Agent(own_home, project).call("move" if arguments else "delete", "d", **arguments)
        assert daemon.hit
    assert files(state(project)) == files(after if result.ok else before), result.text
