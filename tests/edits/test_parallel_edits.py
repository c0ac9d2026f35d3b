"""Calls sent together mean the view that they were written for, and a preview is no view."""

import random

import pytest

from tests.harness.agents import Agent, done, refused, rewrite, viewer
from tests.harness.home import wait_until

LINES = [f"line {number} x" for number in range(1, 41)]
TEXT = "".join(f"{line}\n" for line in LINES)


@pytest.fixture
def file(root):
    (root / "a").write_text(TEXT)
    return root / "a"


def git_insert(number, lines):
    added = "".join(f"+{line}\n" for line in lines)
    return f"--- a/a\n+++ b/a\n@@ -{number},0 +{number + 1},{len(lines)} @@\n{added}"


def adding(way, number, tag=None):
    """The dialect, tool and arguments that add two lines holding `x` after a line."""
    new, path = f"after {number} x\nand x", {"path": "a"}
    line = {"startLine": number, "endLine": number, "content": f"{LINES[number - 1]}\n{new}"}
    match = {"oldString": "x", "newString": f"x\n{new}", "occurrence": number}
    put = "".join(f"+{row}\n" for row in new.split("\n"))
    return {
        "lines": ("legacy", "edit", path | {"edits": [line]}),
        "legacy occurrence": ("legacy", "edit", path | {"edits": [match]}),
        "insert": (
            "edit_file",
            "edit_file",
            path | {"command": "insert", "insert_line": number, "new_str": new},
        ),
        "occurrence": (
            "edit_file",
            "edit_file",
            path
            | {
                "command": "str_replace",
                "old_str": "x",
                "new_str": f"x\n{new}",
                "occurrence": number,
            },
        ),
        "hashline": ("hashline", "edit", {"patch": f"[a#{tag}]\nPUT >{number}:\n{put}"}),
        "git": ("apply_patch", "apply_patch", {"patch": git_insert(number, new.split("\n"))}),
    }[way]


WAYS = ["lines", "legacy occurrence", "insert", "occurrence", "hashline", "git"]


def with_additions(numbers):
    return "".join(
        f"{line}\n" + f"after {number} x\nand x\n" * (number in numbers)
        for number, line in enumerate(LINES, 1)
    )


@pytest.mark.parametrize("way", WAYS)
def test_edits_begun_together_mean_one_view(home, file, way):
    agent, chance = Agent(home, file.parent, adding(way, 1)[0]), random.Random(1)
    for _ in range(10):
        file.write_text(TEXT)
        tag, numbers = done(agent.read("a")).tag, chance.sample(range(1, 41), 6)
        calls = [agent.client.begin(*adding(way, number, tag)[1:]) for number in numbers]
        for call in calls:
            done(call.result())
        assert file.read_text() == with_additions(numbers)


def wait_for(file, text):
    wait_until(lambda: text in file.read_text())


@pytest.mark.parametrize("has_read", [True, False])
def test_an_answer_counts_once_it_is_collected(home, file, has_read):
    agent = viewer(home, file) if has_read else Agent(home, file.parent, "legacy")
    first = agent.client.begin(*adding("lines", 2)[1:])
    wait_for(file, "after 2")
    done(agent.client.call(*adding("lines", 20)[1:]))
    done(first.result())
    assert file.read_text() == with_additions({2, 20})
    done(agent.replace_lines("a", 23, 23, "as last answered"))
    assert file.read_text() == with_additions({2, 20}).replace("after 20 x", "as last answered")


def test_an_edit_of_lines_that_a_parallel_one_changed_is_refused(home, file):
    agent = viewer(home, file)
    first = agent.client.begin(
        "edit", {"path": "a", "edits": [{"startLine": 5, "endLine": 5, "content": "five"}]}
    )
    wait_for(file, "five")
    assert "five" in refused(agent.replace_lines("a", 4, 6, "lost"), "unseen_change")
    done(first.result())
    assert file.read_text() == TEXT.replace("line 5 x", "five")


def test_a_hunks_line_number_is_carried_over_a_parallel_edit(home, file):
    file.write_text("top\n" + "same\n" + "a\nsame\n" + "b\nsame\n")
    agent = viewer(home, file, "apply_patch")
    first = agent.client.begin("apply_patch", {"patch": git_insert(1, ["new", "newer"])})
    wait_for(file, "newer")
    patch = "--- a/a\n+++ b/a\n@@ -4 +4 @@\n-same\n+other\n"
    done(agent.client.call("apply_patch", {"patch": patch}))
    done(first.result())
    assert file.read_text() == "top\nnew\nnewer\nsame\na\nother\nb\nsame\n"


@pytest.mark.parametrize("dialect", ["edit_file", "legacy", "hashline"])
def test_a_previewed_read_is_not_seen(home, file, dialect):
    agent = Agent(home, file.parent, dialect)
    tool = "read_file" if dialect == "edit_file" else "read"
    preview = done(agent.client.call(tool, {"path": "a"}, preview=True))
    if dialect == "hashline":
        patch = f"[a#{preview.tag}]\nPUT 40:\n+x"
        refused(agent.client.call("edit", {"patch": patch}), "unknown_tag")
    refused(agent.write("a", "lost"), "not_read")


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [("read", {}), ("search", {"query": "line 20"}), ("outline", {})],
)
def test_previewed_numbers_do_not_replace_those_of_the_last_view(home, file, tool, arguments):
    agent = viewer(home, file)
    rewrite(file, "line 1 x\n", "a\nb\n")
    done(agent.client.call(tool, {"path": "a", **arguments}, preview=True))
    done(agent.replace_lines("a", 21, 21, "mine"))
    assert file.read_text() == TEXT.replace("line 1 x", "a\nb").replace("line 21 x", "mine")


def test_a_previewed_read_does_not_set_the_encoding(home, file):
    file.write_bytes(b"caf\xe9\n")
    agent = Agent(home, file.parent, "legacy")
    preview = agent.client.call("read", {"path": "a", "encoding": "cp1252"}, preview=True)
    assert "café" in preview.text
    assert "caf\\xe9" in agent.read("a").text
