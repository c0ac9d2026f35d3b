"""Seeing, keeping and reverting agents' changes."""

import re

import pytest
from playwright.sync_api import expect

from tests.editors.vscode.harness.calls import patch, replace
from tests.harness.home import tree, write_tree

LINES = "one\ntwo\nthree\nfour\nfive\nsix\n"

pytestmark = pytest.mark.usefixtures("side_bar")


def expect_nothing_to_review(window):
    expect(window.status).to_have_text("Ropewalk")
    expect(window.page.get_by_text("No agent's change awaits review.")).to_be_visible()


def test_three_edits_with_typing_between_and_the_middle_one_reverted(
    window, home, root, agent, opened
):
    write_tree(root, {"closed.txt": "alpha\nbeta\n"})
    file = opened("open.txt", LINES)
    replace(agent, file, "two", "TWO")
    window.type("typed first\n")
    replace(agent, file, "five", "FIVE\nFIVE AND A HALF")
    window.go_to_line(5)
    window.type("typed second\n")
    replace(agent, root / "closed.txt", "beta", "BETA")
    window.expect_marks(3, 7, 8)
    expect(window.status).to_contain_text("2 files to review")

    home.kill()
    window.wait_until_reconnected()
    expect(window.status).to_contain_text("2 files to review")
    window.expect_marks(3, 7, 8)

    window.click(window.lenses.filter(has_text="+2 −1").get_by_text("Revert"))
    window.expect_marks(3)
    window.click(window.lenses.filter(has_text="+1 −1").get_by_text("Keep"))
    window.expect_marks()
    window.click_action(window.row("closed.txt"), "Keep File")
    expect_nothing_to_review(window)
    window.save()
    assert tree(root) == {
        "open.txt": b"typed first\none\nTWO\nthree\ntyped second\nfour\nfive\nsix\n",
        "closed.txt": b"alpha\nBETA\n",
    }


def test_marks_follow_typing_undo_and_redo(window, agent, opened):
    file = opened("notes.txt", LINES)
    replace(agent, file, "two", "TWO")
    replace(agent, file, "five\n", "")
    window.expect_marks(2, 5)
    window.press("Control+z")
    window.expect_marks(2)
    window.press("Control+y")
    window.expect_marks(2, 5)
    window.press("Control+Home")
    window.type("\n\n")
    window.expect_marks(4, 7)
    expect(window.row("Line ")).to_contain_text(["Line 4", "Line 7"])


def test_a_change_is_marked_in_a_file_that_was_not_loaded_faithfully(window, agent, opened):
    file = opened("notes.txt", b"caf\xe9\r\none\ntwo\n")
    replace(agent, file, "two", "TWO")
    window.expect_marks(3)


def test_next_and_previous_go_through_all_files(window, root, agent, opened):
    write_tree(root, {"b.txt": LINES})
    file = opened("a.txt", LINES)
    replace(agent, file, "two", "TWO")
    replace(agent, file, "five", "FIVE")
    replace(agent, root / "b.txt", "three", "THREE")
    expect(window.status).to_contain_text("2 files")
    forward, back = "Alt+F6", "Shift+Alt+F6"
    for key, name, line in [
        (forward, "a.txt", 2),
        (forward, "a.txt", 5),
        (forward, "b.txt", 3),
        (forward, "a.txt", 2),
        (back, "b.txt", 3),
        (back, "a.txt", 5),
    ]:
        window.press(key)
        window.wait_for_focus(name)
        window.expect_cursor(line, 1)

    window.command("Ropewalk: Revert Change")
    window.expect_text(LINES.replace("two", "TWO"))
    window.click(window.row("Line 3"))
    window.wait_for_focus("b.txt")
    window.command("Ropewalk: Keep Change")
    expect(window.status).to_contain_text("1 file to")
    assert (root / "b.txt").read_text() == LINES.replace("three", "THREE")


def test_next_stops_at_deletions_and_moves_from_anywhere(window, home, root):
    write_tree(root, {"a.txt": "doomed\n", "from/old.txt": "old\n", "c.txt": LINES})
    result = patch(
        home,
        root,
        "*** Delete File: a.txt",
        "*** Update File: from/old.txt\n*** Move to: b.txt",
        "*** Update File: c.txt\n@@\n-six",
    )
    assert result.ok, result.text
    expect(window.status).to_contain_text("3 files")
    deleted, moved = "a.txt (agents' changes)", "from/old.txt → b.txt (agents' changes)"
    for title in (deleted, moved, "c.txt", deleted):
        window.click(window.status)
        window.press("Alt+F6")
        expect(window.page.locator(".tab.active")).to_have_text(title)


def test_the_diff_editor_shows_what_is_left_to_review(window, agent, opened):
    file = opened("notes.txt", LINES)
    replace(agent, file, "two", "TWO")
    replace(agent, file, "five", "FIVE")
    expect(window.row("Line 5")).to_be_visible()
    window.click(window.row("notes.txt"))
    original = window.page.locator(".monaco-diff-editor .editor.original .view-lines")
    expect(original).to_contain_text(re.compile("two.*five|five.*two"))

    window.click_action(window.row("Line 2"), "Keep Change")
    expect(original).to_contain_text("TWO")
    window.click(window.button("Revert File"))
    expect_nothing_to_review(window)
    assert file.read_text() == LINES.replace("two", "TWO")


def test_one_run_is_reverted_and_another_kept(window, home, root, agent, opened):
    write_tree(root, {"doomed.txt": "doomed\n", "old.txt": "old\n"})
    file = opened("notes.txt", LINES)
    before = tree(root)
    result = patch(
        home,
        root,
        "*** Update File: notes.txt\n@@\n-two\n+TWO",
        "*** Add File: fresh.txt\n+fresh",
        "*** Delete File: doomed.txt",
        "*** Update File: old.txt\n*** Move to: new.txt",
    )
    assert result.ok, result.text
    replace(agent, file, "five", "FIVE")
    window.type("typed\n")
    for name, kind in [("fresh", "created"), ("doomed", "deleted"), ("new", "moved from")]:
        expect(window.row(f"{name}.txt")).to_contain_text(kind)
    window.click(window.row("doomed.txt"))
    expect(window.page.locator(".monaco-diff-editor .editor.original")).to_contain_text("doomed")

    window.click_action(window.row("4 files"), "Revert Agent's Run")
    expect(window.status).to_contain_text("1 file to")
    window.command("Ropewalk: Keep Agent's Run")
    window.pick("tester")
    expect_nothing_to_review(window)
    window.open(file)
    window.save()
    assert tree(root) == before | {"notes.txt": f"typed\n{LINES}".replace("five", "FIVE").encode()}


def test_a_revert_that_would_lose_typing_says_so(window, agent, opened):
    file = opened("notes.txt", LINES)
    replace(agent, file, "one", "first")
    window.press("Control+Home", "ArrowRight", "ArrowRight")
    window.type("typed")
    window.command("Ropewalk: Revert File")
    expect(window.notifications).to_have_count(1)
    assert window.text() == LINES.replace("one", "fitypedrst")


def test_names_and_content_stay_text(window, home, root, opened):
    markup = "$(bug) [x](command:noop) **b** <i>i</i> www.a.example"
    file = opened("notes.txt", f"```\n{markup}\n")
    agent = home.connect(root, "legacy", agent=markup)
    replace(agent, file, f"```\n{markup}", "plain")
    shown = re.compile(re.escape(markup).replace(r"\(", "\u200b?\\("))
    expect(window.lenses).to_contain_text(shown)
    expect(window.row("1 file")).to_contain_text(shown)

    window.press("Control+Home")
    window.command("Show or Focus Hover")
    hover = window.editor.locator(".monaco-hover-content").filter(has_text="Before")
    expect(hover).to_contain_text(f"```{markup}")
    expect(hover.locator("a, strong, i")).to_have_count(0)
    window.press("Escape")

    window.command("Ropewalk: Revert Agent's Run")
    expect(window.page.locator(".quick-input-list")).to_contain_text(shown)
    expect(window.page.locator(".codicon-bug:visible")).to_have_count(0)
