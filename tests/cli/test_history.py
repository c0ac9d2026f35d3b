"""`ropewalk log`, `diff` and `undo`."""

import os
import shutil
import subprocess
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.harness.agents import Agent, done
from tests.harness.home import ROPEWALK, tree, write_tree
from tests.harness.lsp import PluginEditor

TEXT = "".join(f"line {number}\n" for number in range(1, 21))


def on_terminal(home, root, *arguments):
    ours, theirs = os.openpty()
    with subprocess.Popen(
        [ROPEWALK, *arguments], cwd=root, env=home.env, stdout=theirs, stderr=theirs
    ):
        os.close(theirs)
        output = b""
        with suppress(OSError):
            while piece := os.read(ours, 4096):
                output += piece
    os.close(ours)
    return output.decode()


def git_apply(folder, diff):
    environment = {**os.environ, "GIT_CEILING_DIRECTORIES": str(folder.parent)}
    subprocess.run(
        ["git", "apply", "--whitespace=nowarn"], input=diff, cwd=folder, env=environment, check=True
    )


def test_the_log_covers_the_working_directory(home, root):
    write_tree(root, {"a/x.txt": TEXT, "b/y.txt": TEXT})
    first, second = (
        Agent(home, root, "exact", agent="first"),
        Agent(home, root, "exact", agent="second"),
    )
    done(first.replace("a/x.txt", "line 3\n", "3\n3\n"))
    done(second.replace("b/y.txt", "line 4\n", ""))
    entries = home.json("log", cwd=root)
    assert [
        (e["agent"], *(e["files"][0][key] for key in ("path", "added", "removed"))) for e in entries
    ] == [
        ("second", "b/y.txt", 0, 1),
        ("first", "a/x.txt", 2, 1),
    ]
    assert [e["files"][0]["path"] for e in home.json("log", cwd=root / "a")] == ["x.txt"]
    assert [e["agent"] for e in home.json("log", "--session", first.client.session, cwd=root)] == [
        "first"
    ]
    assert "a/x.txt  +2 -1\n" in home.run("log", cwd=root).stdout
    assert home.run("undo", entries[0]["id"], cwd=root / "a").returncode == 1


def test_undo_walks_back_and_only_an_id_redoes(home, root):
    file, agent = root / "a.txt", Agent(home, root, "exact")
    file.write_text("0\n")
    for number in range(3):
        done(agent.replace(file, str(number), str(number + 1)))
    undone = [home.json("undo", cwd=root)["operation"] for _ in range(2)]
    assert file.read_text() == "1\n"
    redone = home.json("undo", undone[1], cwd=root)["operation"]
    assert file.read_text() == "2\n"
    assert home.run("diff", cwd=root).stdout.endswith("-0\n+2\n")
    assert [entry["status"] for entry in home.json("log", cwd=root)][3:] == [
        "undone",
        "done",
        "done",
    ]
    home.run("undo", redone, cwd=root)
    done(agent.undo(file))
    assert (file.read_text(), home.run("diff", cwd=root).stdout) == ("0\n", "")
    assert home.run("undo", cwd=root).returncode == 1


@pytest.mark.parametrize("restart", [False, True])
def test_undoing_a_session_keeps_a_persons_edits(own_home, root, restart):
    files = {f"src/{number}.txt": TEXT for number in range(19)} | {"old.sh": "old\n"}
    write_tree(root, files)
    (root / "old.sh").chmod(0o750)
    mode = (root / "old.sh").stat().st_mode
    agent = Agent(own_home, root, "apply_patch")
    for name in list(files)[:19]:
        done(agent.change_lines(name, 5, ["line 5"], ["five", "5"]))
        (root / name).write_text(
            "# by a person\n" + (root / name).read_text().replace("line 6", "six")
        )
        done(agent.change_lines(name, 0, ["5"], ["V"]))
    done(
        agent.apply(
            "*** Add File: new/made.txt\n+new\n*** Delete File: old.sh\n*** Update File: src/0.txt\n*** Move to: moved/0.txt\n"
        )
    )
    done(agent.change_lines("moved/0.txt", 0, ["line 15"], ["fifteen"]))
    done(agent.change_lines("new/made.txt", 0, ["new"], ["newer"]))
    with PluginEditor(own_home) as editor:
        if restart:
            own_home.kill()
        else:
            editor.load(root / "src/1.txt")
        after = tree(root)
        undone = own_home.json("undo", "--session", agent.client.session, cwd=root)
        kept = "# by a person\n" + TEXT.replace("line 6", "six")
        assert restart or editor.text(root / "src/1.txt") == kept
    assert tree(root) == {
        name: (kept if "src" in name else text).encode() for name, text in files.items()
    }
    assert sorted(os.listdir(root)) == ["old.sh", "src"]
    assert (root / "old.sh").stat().st_mode == mode
    own_home.run("undo", undone["operation"], cwd=root)
    assert tree(root) == after


def test_piped_diffs_suit_git_apply(home, root, tmp_path):
    files = {
        "plain.txt": TEXT,
        "with space é.txt": TEXT.replace("\n", "\r\n"),
        'quo"te.txt': "\ufeff" + TEXT[:-1],
        "latin.txt": b"caf\xe9\n" + TEXT.encode(),
        "gone.txt": "gone",
        "from.txt": TEXT,
    }
    write_tree(root, files)
    agent = Agent(home, root, "apply_patch")
    done(agent.read("latin.txt", encoding="latin-1"))
    edits = "@@\n+top\n line 1\n@@\n-line 4\n@@\n-line 11\n+é\n@@\n-line 20\n+end\n"
    patch = "".join(f"*** Update File: {name}\n{edits}" for name in list(files)[:4])
    patch += f"*** Delete File: gone.txt\n*** Add File: d/new.txt\n+x\n*** Update File: from.txt\n*** Move to: d/to.txt\n{edits}"
    operation = done(agent.apply(patch)).operation
    for arguments in ([operation], []):
        copy = tmp_path / "copy"
        write_tree(copy, files)
        git_apply(copy, home.run("diff", *arguments, cwd=root, text=False).stdout)
        assert tree(copy) == tree(root)
        shutil.rmtree(copy)
        done(agent.change_lines("d/to.txt", 0, [f"line {15 + len(arguments)}"], ["later"]))


def test_the_diff_holds_when_paths_are_used_again(home, root, tmp_path):
    files, agent = {"a": "a\n", "c": "c\n", "e": "e\n"}, Agent(home, root, "apply_patch")
    write_tree(root, files)
    for patch in (
        "Update File: a\n*** Move to: b",
        "Add File: a\n+shim",
        "Delete File: c",
        "Update File: e\n*** Move to: c",
    ):
        done(agent.apply(f"*** {patch}\n"))
    write_tree(tmp_path / "copy", files)
    git_apply(tmp_path / "copy", home.run("diff", cwd=root, text=False).stdout)
    assert tree(tmp_path / "copy") == tree(root) == {"a": b"shim\n", "b": b"a\n", "c": b"e\n"}


lines = st.lists(st.sampled_from(["a\n", "b\n", "c\n", "\n", "d"]), max_size=30).map("".join)


@settings(max_examples=40)
@given(old=lines, new=lines)
def test_any_write_has_a_diff_that_applies(home, tmp_path_factory, old, new):
    root = tmp_path_factory.mktemp("diff")
    (root / "a").write_text(old)
    agent = Agent(home, root)
    done(agent.read("a"))
    diff = done(agent.write("a", new)).diff
    if old != new:
        done(agent.undo("a"))
        git_apply(root, diff.encode())
    assert (root / "a").read_text() == new


def test_names_and_content_stay_text_on_a_terminal(home, root):
    agent = Agent(home, root, agent="evil\x1b[2J\nagent")
    done(agent.write("a\x1b[31m\n.txt", "x\x1b]0;title\x07\x9b\u202e\n"))
    for command in (["log"], ["diff"], ["call", "search", '{"query": "title"}'], ["undo"]):
        output = on_terminal(home, root, *command)
        assert not any(
            active in output for active in ("\x1b[2J", "\x1b]", "\x07", "\x9b", "\u202e", "a\x1b")
        )
        assert "\\x1b" in output
    assert "\x1b[33m" in on_terminal(home, root, "log")
    assert "\x1b" not in home.run("log", cwd=root).stdout
