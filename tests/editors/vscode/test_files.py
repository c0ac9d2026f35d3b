"""Patches over several files, moves and deletes."""

import pytest
from playwright.sync_api import expect

from tests.editors.vscode.harness.calls import patch, replace
from tests.harness.git import git
from tests.harness.home import tree, write_tree


def update(name, old, new):
    return f"*** Update File: {name}\n@@\n-{old}\n+{new}"


@pytest.fixture
def one_open_one_closed(window, opened, root):
    write_tree(root, {"closed.txt": "closed\n"})
    opened("open.txt", "\nopen\n")
    window.type("typed")
    return tree(root)


def test_a_patch_lands_in_an_open_and_a_closed_file(window, home, root, one_open_one_closed):
    result = patch(home, root, update("open.txt", "open", "1"), update("closed.txt", "closed", "2"))
    assert result.ok, result.text
    window.expect_text("typed\n1\n")
    assert tree(root) == one_open_one_closed | {"closed.txt": b"2\n"}


def test_a_patch_that_misses_the_closed_file_changes_neither(
    window, home, root, one_open_one_closed
):
    result = patch(home, root, update("open.txt", "open", "1"), update("closed.txt", "absent", "2"))
    assert not result.ok
    assert (window.text(), tree(root)) == ("typed\nopen\n", one_open_one_closed)


def test_a_patch_that_one_editor_declines_is_taken_out_of_the_other(
    window, home, root, one_open_one_closed, opened
):
    # Nothing tells an extension of this state, so the edit fails only after the first has landed.
    opened("protected.txt", "protected\n")
    window.make_read_only()
    before = tree(root)
    names = ("closed", "open", "protected")
    result = patch(home, root, *(update(f"{name}.txt", name, "new") for name in names))
    assert result.code == "read_only", result.text
    assert tree(root) == before
    window.open(root / "open.txt")
    window.expect_text("typed\nopen\n")


def test_tabs_follow_moved_files(window, home, root, agent, opened):
    opened("behind.txt", "behind\n")
    opened("front.txt", "one\ntwo\n")
    window.go_to_line(2)
    window.expect_cursor(2, 1)
    moves = [f"*** Update File: {n}.txt\n*** Move to: {n}-moved.txt" for n in ("front", "behind")]
    result = patch(home, root, *moves)
    assert result.ok, result.text
    expect(window.tabs).to_have_count(2)
    expect(window.tab("behind-moved.txt")).to_be_visible()
    window.wait_for_focus("front-moved.txt")
    window.expect_cursor(2, 1)
    replace(agent, root / "front-moved.txt", "one", "1")
    window.expect_text("1\ntwo\n")


def move(home, root, *names):
    result = patch(home, root, *(f"*** Update File: {n}.txt\n*** Move to: {n}2.txt" for n in names))
    assert result.ok, result.text


def test_a_moved_tab_keeps_its_place_pin_and_cursor(window, home, root, opened):
    for name in ("pinned", "left", "middle", "right"):
        opened(f"{name}.txt", "one\ntwo\nthree\n")
        if name == "pinned":
            window.command("View: Pin Editor")
        window.press("Control+Home", "ArrowDown", "ArrowRight")
        window.expect_cursor(2, 2)
    window.tab("left.txt").click()
    move(home, root, "pinned", "middle", "left")
    expect(window.tabs).to_have_text(["pinned2.txt", "left2.txt", "middle2.txt", "right.txt"])
    expect(window.page.locator(".tab.sticky")).to_have_text(["pinned2.txt"])
    window.wait_for_focus("left2.txt")
    for name in ("left2.txt", "middle2.txt", "pinned2.txt"):
        window.tab(name).click()
        window.wait_for_focus(name)
        window.expect_cursor(2, 2)


def test_a_git_diff_follows_a_move(window, home, root, opened):
    file = opened("notes.txt", "one\n")
    git(root, "add", file)
    file.write_text("one\ntwo\n")
    window.command("Git: Refresh")
    # Until VS Code has seen the second write, the button shows what is staged.
    expect(window.tab("notes.txt").get_by_label("• Modified")).to_be_visible()
    window.click(window.button("Open Changes"))
    expect(window.tabs).to_have_text(["notes.txt", "notes.txt (Working Tree)"])
    window.page.locator(".monaco-diff-editor .editor.modified .view-line").last.click()
    window.wait_for_focus("notes.txt")
    move(home, root, "notes")
    expect(window.tabs).to_have_text(["notes2.txt", "notes2.txt (Working Tree)"])
    window.wait_for_focus("notes2.txt")
    window.press("Control+End")
    window.type("3")
    window.save()
    assert tree(root) == {"notes2.txt": b"one\ntwo\n3"}


def test_a_preview_tab_stays_one_and_keeps_its_cursor(window, home, root, agent):
    write_tree(root, {"notes.txt": "one\ntwo\nthree\nfour\n"})
    replace(agent, root / "notes.txt", "three", "THREE")
    expect(window.status).to_contain_text("1 file to")
    window.press("Alt+F6")
    window.wait_for_focus("notes.txt")
    window.press("ArrowRight")
    window.expect_cursor(3, 2)
    preview = window.tabs.locator(".italic")
    expect(preview).to_have_text("notes.txt")

    replace(agent, root / "notes.txt", "one\ntwo\nTHREE\nfour", "0\n1\ntwo\nTHREE\n4")
    window.expect_text("0\n1\ntwo\nTHREE\n4\n")
    window.expect_cursor(4, 2)
    expect(preview).to_have_text("notes.txt")
    move(home, root, "notes")
    expect(window.tabs).to_have_text(["notes2.txt"])
    expect(preview).to_have_text("notes2.txt")
    window.wait_for_focus("notes2.txt")
    window.expect_cursor(4, 2)


def test_the_tab_of_a_deleted_file_closes_unless_it_has_unsaved_work(window, home, root, opened):
    opened("saved.txt", "saved\n")
    opened("unsaved.txt", "")
    window.type("typed")
    assert patch(home, root, "*** Delete File: unsaved.txt").code == "unsaved_buffer"
    assert patch(home, root, "*** Delete File: saved.txt").ok
    expect(window.tabs).to_have_text(["unsaved.txt"])
    window.expect_text("typed")
    window.click(window.status)
    window.click_action(window.row("deleted"), "Keep File")
    expect(window.status).to_have_text("Ropewalk")
