"""An agent's edit is one undo step, and leaves the person where they were."""

import pytest

from tests.editors.nvim.steps import opened, press, replace
from tests.harness.home import wait_until


def test_one_undo_removes_one_edit_however_many_parts_it_has(nvim, agent, root):
    file = opened(nvim, root / "a.txt", "a\nb\nc\nd\n")
    parts = [{"oldString": "a", "newString": "A\nA"}, {"oldString": "d\n", "newString": ""}]
    assert agent.call("edit", {"path": "a.txt", "edits": parts}).ok
    replace(agent, file, "b", "B")
    press(nvim, "u")
    assert nvim.text() == "A\nA\nb\nc\n"
    press(nvim, "u")
    assert nvim.text() == "a\nb\nc\nd\n"


def test_an_edit_in_insert_mode_is_apart_from_the_typing_on_both_sides(nvim, agent, root):
    file = opened(nvim, root / "a.txt", "old: \n")
    press(nvim, "Abefore")
    replace(agent, file, "old", "newer")
    press(nvim, " after<Esc>")
    for expected in ("newer: before after", "newer: before", "old: before", "old: "):
        assert nvim.lines() == [expected]
        press(nvim, "u")


@pytest.mark.parametrize(
    ("before", "after"), [("a\n", "a"), ("a", "a\n"), ("a", "a\nb\n"), ("", "a"), ("a", "")]
)
def test_undo_and_redo_cover_the_final_newline(nvim, agent, root, before, after):
    file = opened(nvim, root / "a.txt", before)
    nvim.command("setlocal nofixendofline")
    assert agent.call("read", {"path": "a.txt"}).ok
    assert agent.call("write", {"path": "a.txt", "content": after}).ok
    for keys, expected in (("", after), ("u", before), ("<C-r>", after)):
        press(nvim, f"{keys}:write<CR>")
        assert file.read_text() == expected


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("top\n", "top\nmore\nlines\n"),
        ("top\n", ""),
        ("left", "far 🙂 left"),
        ("left ", "left\n"),
        ("top\nleft", "joined"),
        (" right", "\nright"),
        ("bottom\n", "bottom\nmore"),
    ],
)
def test_cursors_and_marks_stay_on_their_text(nvim, agent, root, old, new):
    file = opened(nvim, root / "a.txt", "top\nleft HERE right\nbottom\n")
    press(nvim, "2GfHmamB:split<CR>")
    replace(agent, file, old, new)
    for keys in ("", "<C-w>w", "gg`a", "gg`B"):
        press(nvim, f"{keys}y4l")
        assert nvim.command("echo @0") == "HERE", keys


def test_a_selection_stays_on_its_text(nvim, agent, root):
    file = opened(nvim, root / "a.txt", "top\nleft HERE right\n")
    press(nvim, "2GfHve")
    replace(agent, file, "top\nleft", "more\nlines\nfar left")
    press(nvim, "y")
    assert nvim.command("echo @0") == "HERE"


def test_an_edit_above_a_completion_leaves_it_working(nvim, agent, root):
    file = opened(nvim, root / "a.txt", "top\nalpha alpine\n")
    nvim.type("Goal<C-n>")
    wait_until(lambda: nvim.api("nvim_get_mode")["mode"] == "ic")
    replace(agent, file, "top", "TOP")
    replace(agent, file, "TOP\n", "TOP\nmore\n")
    press(nvim, "<C-n> done")
    assert nvim.text() == "TOP\nmore\nalpha alpine\nalpine done\n"
