"""What the window shows and reverts after git, a formatter or a person has changed a file."""

import pytest
from playwright.sync_api import expect

from tests.editors.vscode.harness.calls import replace
from tests.harness.git import commit_all, git
from tests.harness.home import wait_until

LINES = "one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\n"
EDITED = LINES.replace("two", "TWO").replace("seven", "SEVEN")

pytestmark = pytest.mark.usefixtures("side_bar")


@pytest.fixture
def file(window, root, agent, opened):
    """Committed, and then edited by an agent on lines 2 and 7."""
    file = opened("notes.txt", LINES)
    commit_all(root)
    replace(agent, file, "two", "TWO")
    replace(agent, file, "seven", "SEVEN")
    window.expect_marks(2, 7)
    return file


def expect_review(window, picture, text, *marks):
    window.expect_text(text)
    window.expect_marks(*marks)
    expect(window.row("Line ")).to_have_count(len(marks))
    expect(window.lenses.filter(visible=True)).to_have_count(len(marks))
    window.picture(picture)


def expect_revert_to_give(window, file, text):
    window.command("Ropewalk: Revert File")
    window.expect_text(text)
    wait_until(lambda: file.read_text() == text)


def test_a_commit_of_one_hunk(window, root, file):
    committed = LINES.replace("two", "TWO")
    blob = git(root, "hash-object", "-w", "--stdin", input=committed).strip()
    git(root, "update-index", "--cacheinfo", f"100644,{blob},notes.txt")
    git(root, "commit", "-m", "one hunk")
    expect_review(window, "commit", EDITED, 7)
    expect_revert_to_give(window, file, committed)


def test_a_stash_its_return_and_a_checkout(window, root, file):
    git(root, "stash")
    expect_review(window, "stash", LINES)
    git(root, "stash", "pop")
    expect_review(window, "stash-pop", EDITED, 2, 7)
    git(root, "checkout", ".")
    expect_review(window, "checkout", LINES)
    window.command("Ropewalk: Revert File")
    expect(window.page.locator(".statusbar")).to_contain_text("No agent's change awaits review")
    assert file.read_text() == LINES


def test_another_branch(window, root, file, tmp_path):
    git(root, "worktree", "add", "-b", "other", tmp_path / "other")
    (tmp_path / "other/notes.txt").write_text(LINES.replace("four\n", "four\nfrom git\n"))
    commit_all(tmp_path / "other")
    git(root, "rebase", "--autostash", "other")
    expect_review(window, "rebase", EDITED.replace("four\n", "four\nfrom git\n"), 2, 8)
    expect_revert_to_give(window, file, LINES.replace("four\n", "four\nfrom git\n"))


def test_a_formatter_changes_other_lines_and_a_person_copies_one(window, file):
    file.write_text(f"# header\n{EDITED}")
    expect_review(window, "formatter", f"# header\n{EDITED}", 3, 8)
    window.press("Control+End")
    window.type("TWO ")
    window.press("Backspace", "Escape", "Enter")
    window.save()
    expect_review(window, "copy", f"# header\n{EDITED}TWO\n", 3, 8)
    expect_revert_to_give(window, file, f"# header\n{LINES}TWO\n")


def test_a_formatter_changes_the_same_line(window, file):
    file.write_text(EDITED.replace("TWO", "TWO;"))
    expect(window.row("Line 2")).to_contain_text("changed since")
    window.command("Ropewalk: Revert File")
    expect(window.notifications).to_contain_text(["line 2 changed since"])
    expect_review(window, "same-line", EDITED.replace("TWO", "TWO;"), 2, 7)
    window.click(window.button("Revert Anyway"))
    wait_until(lambda: file.read_text() == LINES)
    window.expect_all_saved()


def test_git_mv(window, root, file):
    git(root, "mv", "notes.txt", "moved.txt")
    expect(window.row("moved.txt")).to_be_visible()
    window.click(window.row("Line 7"))
    window.wait_for_focus("moved.txt")
    expect_review(window, "git-mv", EDITED, 2, 7)
    expect_revert_to_give(window, root / "moved.txt", LINES)


def test_two_agents_in_one_hunk(window, home, root, file):
    replace(home.connect(root, "legacy", agent="second"), file, "TWO", "TWO and more")
    expect(window.row("Line 2")).to_contain_text("tester")
    expect(window.row("Line 2")).to_contain_text("second")
    part = window.lenses.get_by_text("Revert second's part")
    expect(part).to_be_visible()
    window.picture("two-agents")
    window.click(part)
    expect(part).to_be_hidden()
    expect_review(window, "two-agents-one-reverted", EDITED, 2, 7)


@pytest.mark.parametrize("theme", ["Default High Contrast", "Default High Contrast Light"])
def test_high_contrast_themes_tint_the_lines(window, agent, file, workspace_settings, theme):
    replace(agent, file, "four\n", "")
    workspace_settings({"workbench.colorTheme": theme})
    kind = "hc-light" if "Light" in theme else "hc-black"
    expect(window.page.locator(f".monaco-workbench.{kind}")).to_be_visible()
    window.expect_marks(2, 4, 6)
    marks = window.editor.locator(".view-overlays [class*=TextEditorDecorationType]")
    tints = "marks => marks.map(mark => getComputedStyle(mark).backgroundColor)"
    wait_until(lambda: sum(tint != "rgba(0, 0, 0, 0)" for tint in marks.evaluate_all(tints)) == 2)
    window.picture(kind)
