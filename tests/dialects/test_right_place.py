"""Calls that could land in the wrong place or file, or do something that the answer should name."""

import os
import subprocess

import pytest

from tests.harness.agents import Agent, done, refused, viewer
from tests.harness.home import tree, write_tree

GO = "func a() {\n}\n\nfunc b() {\n\tx()\n}\n"


def git(folder, *arguments):
    env = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_SYSTEM": os.devnull}
    command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", *arguments]
    return subprocess.run(command, cwd=folder, env=env, check=True, capture_output=True).stdout


@pytest.mark.parametrize(
    ("before", "start", "end", "after"),
    [
        (GO, "func a() {\n", "\n}\n", None),
        (GO.replace("\n", "\r\n"), "func a() {\n", "\n}\n", None),
        (GO, "func a() {\n}\n", "}", None),
        (GO, "func a() {", "\n}\n", "X\nfunc b() {\n\tx()\n}\n"),
        ("func a() {\n}\nrest\n", "func a() {\n", "\n}\n", "Xrest\n"),
        ("```sh\nls\n```\n", "```sh", "```", "X\n"),
    ],
)
def test_an_end_anchor_that_overlaps_the_start_swallows_nothing(
    home, root, before, start, end, after
):
    write_tree(root, {"f": before})
    agent = viewer(home, root / "f", "edit_file")
    result = agent.command("str_replace", "f", start_anchor=start, end_anchor=end, new_str="X")
    assert result.ok if after else "overlaps" in refused(result, "ambiguous")
    assert tree(root) == {"f": (after or before).encode()}


THREE = "def a():\n    return 1\ndef b():\n    return 1\ndef c():\n    return 2\n"
ONE = "@@\n-    return 1\n+    return 9\n"
IN_B = THREE.replace("1\ndef c", "9\ndef c")


@pytest.mark.parametrize(
    ("hunks", "expected"),
    [
        (f"@@\n def b():\n{ONE}", IN_B),
        (f"@@\n-def b():\n+def B():\n{ONE}", IN_B.replace("b()", "B()")),
        (f"@@\n def a():\n{ONE}", "ambiguous"),
        (f"@@\n def c():\n{ONE}", "not_found"),
        ("@@\n def c():\n@@\n-def a():\n+def A():\n", "not_found"),
        ("@@ def c():\n-    return 2\n+    return 3\n@@\n-def a():\n+def A():\n", "not_found"),
        (f"@@\n def a():\n-    return 1\n+    return 1 \n{ONE}", IN_B.replace("1", "1 ")),
    ],
)
def test_a_hunk_follows_the_one_before_it(home, root, hunks, expected):
    write_tree(root, {"f": THREE})
    result = Agent(home, root, "apply_patch").apply(f"*** Update File: f\n{hunks}")
    assert (result.code or (root / "f").read_text()) == expected, result.text
    assert result.ok or (root / "f").read_text() == THREE


OLDER = {
    **{name: f"{name}\nold\n" for name in ("kept", "a/f", "b/f", "i/f", "two words", "é")},
    "gone": "gone\n",
    "a/gone": "a gone\n",
    "moved": "the same\ntext\n",
    "mode": "x\n",
}
NEWER = {
    **{name: text.replace("old", "new") for name, text in OLDER.items() if "old" in text},
    "new": "1\n",
    "b/new": "2\n",
    "w/a b/c d": "3\n",
    "ü": "4\n",
    "b/an empty one": "",
    "a/moved": OLDER["moved"],
    "mode": "x\n",
}


@pytest.mark.parametrize(
    "options",
    [
        ["diff", "--cached"],
        ["-c", "diff.mnemonicPrefix=true", "diff", "--cached"],
        ["-c", "diff.mnemonicPrefix=true", "diff", "HEAD"],
        ["-c", "diff.noprefix=true", "diff", "--cached"],
        ["diff", "--cached", "--src-prefix=before/", "--dst-prefix=after/"],
        ["diff", "--cached", "--src-prefix=x/one/", "--dst-prefix=two/"],
        ["diff", "--cached", "-R"],
    ],
    ids=" ".join,
)
def test_a_git_diff_with_any_prefixes_gives_gits_tree(home, root, tmp_path, options):
    work = tmp_path / "work"
    write_tree(work, OLDER)
    git(work, "init")
    git(work, "add", ".")
    git(work, "commit", "-m", "older")
    git(work, "rm", "-r", ".")
    write_tree(work, NEWER)
    (work / "mode").chmod(0o755)
    git(work, "add", ".")
    before, after = (NEWER, OLDER) if "-R" in options else (OLDER, NEWER)
    write_tree(root, before)
    patch = git(work, *options).decode()
    done(home.connect(root, "apply_patch").call("apply_patch", {"patch": patch}))
    assert tree(root) == {name: text.encode() for name, text in after.items()}


@pytest.mark.parametrize(
    ("old", "new", "lands"),
    [
        ("a/src/f", "b/src/f", True),
        ("i/src/f", "w/src/f", True),
        ("src/f.orig", "src/f", True),
        ("a/project/src/f", "b/project/src/f", True),
        ("before", "after", True),
        ("a/src/g", "b/src/g", False),
        ("a/f", "b/f", False),
        ("a/src/f", "b/src/g", False),
        ("a/missing", "b/missing", False),
        ("/dev/null", "b/missing", False),
    ],
)
def test_a_patch_whose_header_names_another_file_is_refused(home, root, old, new, lands):
    files = dict.fromkeys(["src/f", "src/g", "f"], "x\n")
    write_tree(root, files)
    agent = Agent(home, root)
    done(agent.read("src/f"))
    result = agent.command("patch", "src/f", patch=f"--- {old}\n+++ {new}\n@@ -1 +1 @@\n-x\n+y\n")
    assert result.ok if lands else "src/f" in refused(result, "bad_patch")
    assert tree(root) == {n: b"y\n" if lands and n == "src/f" else b"x\n" for n in files}


@pytest.mark.parametrize(
    ("before", "added", "joined"),
    [("a\nb", "c\n", True), ("a\nb", "\nc", False), ("a\n", "c", False), ("", "c", False)],
)
def test_an_append_says_if_it_joined_two_lines(home, root, before, added, joined):
    write_tree(root, {"f": before})
    result = done(Agent(home, root, "legacy").call("edit", "f", appendContent=added))
    assert ("joined to line 2" in result.text) == joined
    assert (root / "f").read_text() == before + added


def test_an_item_taken_for_filler_is_named(home, root):
    write_tree(root, {"f": "a\nb\nc\n"})
    agent = Agent(home, root, "legacy")
    filler = {"oldString": "", "newString": "", "replaceAll": False, "occurrence": 1}
    filler |= {"startLine": 1, "endLine": 1, "content": ""}
    assert "To delete line 1" in refused(agent.call("edit", "f", edits=[filler]), "bad_arguments")
    edits = [filler, filler | {"oldString": "c", "newString": "C"}]
    text = done(agent.call("edit", "f", edits=edits)).text
    assert "Skipped edits[0]" in text
    done(
        agent.client.call(
            "edit", {"path": "f", "edits": text[text.index("{") : text.index("}") + 1]}
        )
    )
    assert (root / "f").read_text() == "b\nC\n"


def test_occurrence_one_beside_fillers_is_a_filler(home, root):
    write_tree(root, {"f": "x\nx\nz\n"})
    agent = viewer(home, root / "f", "edit_file")
    fillers = {"view_range": [1, 1], "insert_line": 0, "anchor": "", "symbol": "", "patch": ""}
    refused(agent.replace("f", "x", "y", occurrence=1, **fillers), "ambiguous")
    done(agent.replace("f", "z", "Z", occurrence=1, **fillers))
    done(agent.replace("f", "x", "2", occurrence=2, **fillers))
    assert (root / "f").read_text() == "x\n2\nZ\n"


@pytest.mark.parametrize(
    ("head", "is_marked"),
    [
        ("// Code generated by a tool. DO NOT EDIT.", True),
        ("# This file is automatically @generated by a tool.", True),
        ("/*\n * Generated from a schema.\n * Do not edit.\n */", True),
        ("// Reads the generated report.", False),
    ],
)
def test_an_edit_of_a_generated_file_says_so(home, root, head, is_marked):
    write_tree(root, {"f": f"{head}\nX = 1\n"})
    result = done(Agent(home, root, "exact").replace("f", "X = 1", "X = 2"))
    assert ("marked as generated" in result.text) == is_marked


@pytest.mark.parametrize("folder", [".claude/worktrees/f", "feature", "package"])
def test_a_relative_path_after_entering_a_worktree_is_refused_once(home, root, folder):
    write_tree(root, {"a.txt": "1\n"})
    if folder == "feature":
        git(root, "init")
        git(root, "add", ".")
        git(root, "commit", "-m", "first")
        git(root, "worktree", "add", folder)
    write_tree(root, {f"{folder}/a.txt": "1\n"})
    agent = Agent(home, root, "exact")
    done(agent.read(f"{folder}/a.txt"))
    if folder != "package":  # a file of the same name in an ordinary folder is no copy
        text = refused(agent.replace("a.txt", "1", "2"), "slip")
        assert f"{root}/a.txt" in text
        assert f"{root}/{folder}/a.txt" in text
    done(agent.replace("a.txt", "1", "2"))
    assert [(root / name).read_text() for name in ("a.txt", f"{folder}/a.txt")] == ["2\n", "1\n"]
