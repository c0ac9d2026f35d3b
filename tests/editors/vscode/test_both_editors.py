"""VS Code and Neovim hold one file at the same time."""

import pytest
from playwright.sync_api import expect

from tests.editors.nvim.driver import Neovim
from tests.editors.vscode.harness.calls import attempt_replace, patch, read, replace
from tests.harness.home import wait_until


@pytest.fixture
def file(opened):
    return opened("shared.txt", "one\ntwo\n")


@pytest.fixture
def neovim(home, root, file):
    with Neovim(home, root) as running:
        running.open(file)
        yield running


def type_in(neovim, text):
    neovim.type(f"ggi{text}<Esc>")
    wait_until(lambda: neovim.text().startswith(text))


def test_a_file_saved_in_both_changes_in_both_and_on_disk(window, neovim, agent, file):
    replace(agent, file, "one", "1")
    assert file.read_text() == neovim.text() == "1\ntwo\n"
    window.expect_text("1\ntwo\n")
    window.expect_all_saved()
    assert not neovim.option("modified")

    window.click(window.lenses.get_by_text("Revert"))
    wait_until(lambda: file.read_text() == neovim.text() == "one\ntwo\n")
    window.expect_text("one\ntwo\n")
    expect(window.notifications).to_have_count(0)


@pytest.mark.parametrize("typist", ["VS Code", "Neovim"])
def test_the_editor_with_unsaved_work_has_the_text(window, neovim, agent, file, typist):
    if typist == "Neovim":
        type_in(neovim, "typed ")
    else:
        window.type("typed ")
    replace(agent, file, "typed one", "edited")
    edited, untouched = "edited\ntwo\n", "one\ntwo\n"
    window.expect_text(untouched if typist == "Neovim" else edited)
    assert neovim.text() == (edited if typist == "Neovim" else untouched)
    assert file.read_text() == untouched
    expect(window.status).to_contain_text("1 file to review")
    window.expect_marks(*([] if typist == "Neovim" else [1]))


def test_equal_unsaved_text_is_edited_in_both(window, neovim, agent, file):
    window.type("typed ")
    type_in(neovim, "typed ")
    replace(agent, file, "two", "2")
    window.expect_text("typed one\n2\n")
    assert (neovim.text(), file.read_text()) == ("typed one\n2\n", "one\ntwo\n")


def test_different_unsaved_text_is_refused_naming_both(window, neovim, agent, file):
    window.type("here ")
    type_in(neovim, "there ")
    result = attempt_replace(agent, file, "two", "2")
    assert result.code == "editor_conflict"
    assert "code-server" in result.text and "Neovim" in result.text
    assert (window.text(), neovim.text()) == ("here one\ntwo\n", "there one\ntwo\n")

    neovim.command("edit!")
    assert "here one" in read(agent, file)


def test_both_follow_a_move(window, neovim, home, root):
    assert patch(home, root, "*** Update File: shared.txt", "*** Move to: moved.txt").ok
    expect(window.tabs).to_have_text(["moved.txt"])
    assert neovim.api("nvim_buf_get_name", 0) == str(root / "moved.txt")
