"""An agent's edit is one undo step, and leaves the person's place alone."""

from playwright.sync_api import expect

from tests.editors.vscode.harness.calls import call, replace


def test_one_undo_removes_exactly_one_edit(window, agent, opened):
    file = opened("notes.txt", "\none\ntwo\nthree\n")
    window.type("a")
    both = [{"oldString": "one", "newString": "1"}, {"oldString": "three", "newString": "3"}]
    assert call(agent, "edit", {"path": str(file), "edits": both}).ok
    replace(agent, file, "two", "2")
    window.type("b")
    window.expect_text("ab\n1\n2\n3\n")
    for earlier in [
        "a\n1\n2\n3\n",
        "a\n1\ntwo\n3\n",
        "a\none\ntwo\nthree\n",
        "\none\ntwo\nthree\n",
    ]:
        window.press("Control+z")
        window.expect_text(earlier)


def test_one_undo_removes_one_edit_of_a_saved_background_tab(window, agent, opened):
    file = opened("notes.txt", "one\ntwo\n")
    opened("other.txt", "")
    replace(agent, file, "one", "1")
    replace(agent, file, "two", "2")
    window.open(file)
    for earlier in ["1\ntwo\n", "one\ntwo\n"]:
        window.press("Control+z")
        window.expect_text(earlier)


def test_the_cursor_and_the_selection_anchor_stay_on_their_text(window, agent, opened):
    file = opened("notes.txt", "top\nanchor\nleft cursor right\nbottom\n")
    window.go_to_line(2)
    window.command("Set Selection Anchor")
    expect(window.editor.locator(".selection-anchor")).to_be_attached()
    window.press("ArrowDown", *["ArrowRight"] * len("left "))
    window.expect_cursor(3, 6)

    rewritten = "new\ntop\nanchor\nfar left cursor right\nend\n"
    replace(agent, file, "top\nanchor\nleft cursor right\nbottom\n", rewritten)
    window.expect_cursor(4, 10)
    window.command("Go to Selection Anchor")
    window.expect_cursor(3, 1)


def test_an_edit_is_confirmed_when_it_makes_the_editor_trim_its_own_indent(window, agent, opened):
    file = opened("notes.txt", "top\n    indented\nbottom\n")
    window.go_to_line(2)
    window.press("End")
    window.type("\n")
    opened("other.txt", "")
    replace(agent, file, "top", "new\ntop")
    replace(agent, file, "bottom", "end")
    window.open(file)
    window.expect_text("new\ntop\n    indented\n\nend\n")
