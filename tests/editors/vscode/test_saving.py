"""When the disk gets an edit, and when a buffer gets the disk's text."""

import os

import pytest
from playwright.sync_api import expect

from tests.editors.vscode.harness.calls import attempt_replace, read, replace
from tests.harness.home import wait_until

UNTIDY = '{"a":1,   "b":2}  '
TIDYING = {
    "editor.formatOnSave": True,
    "files.trimTrailingWhitespace": True,
    "files.insertFinalNewline": True,
}


def test_unsaved_text_is_viewed_and_edited_and_the_disk_is_left_alone(window, agent, opened):
    file = opened("notes.txt", "one\ntwo\n")
    window.type("typed ")
    view = read(agent, file)
    assert "typed one" in view and "the disk is behind" in view

    result = replace(agent, file, "typed one", "edited one")
    assert "The disk is behind" in result.text and not result.files[0].on_disk
    window.expect_text("edited one\ntwo\n")
    assert file.read_text() == "one\ntwo\n"


@pytest.mark.parametrize("in_background", [False, True], ids=["active", "background"])
def test_a_saved_buffer_is_saved_again_unformatted(
    window, agent, opened, workspace_settings, in_background
):
    workspace_settings(TIDYING)
    file = opened("data.json", UNTIDY)
    if in_background:
        other = opened("other.txt", "")
        window.type("unsaved")

    assert replace(agent, file, "1", "100").files[0].on_disk
    assert file.read_text() == UNTIDY.replace("1", "100")
    if in_background:
        window.expect_text("unsaved")
        assert other.read_text() == ""
        window.save()
        window.open(file)
    window.expect_text(UNTIDY.replace("1", "100"))
    window.expect_all_saved()

    # The person's own save meets no conflict, and shows that the formatter was there all along.
    def is_formatted_by_a_save():
        window.press("Control+Home")
        window.type(" ")
        window.save()
        return file.read_text() == '{\n    "a": 100,\n    "b": 2\n}\n'

    wait_until(is_formatted_by_a_save, 60)
    expect(window.notifications).to_have_count(0)


def test_a_buffer_that_was_undone_to_its_saved_text_counts_as_saved(window, agent, opened):
    file = opened("notes.txt", "one\n")
    window.type("x")
    window.press("Control+z")
    window.expect_all_saved()
    replace(agent, file, "one", "two")
    assert file.read_text() == "two\n"


@pytest.mark.parametrize("place", ["inside", "outside", "symlink"])
def test_a_background_tab_catches_up_with_the_disk(window, home, root, tmp_path, opened, place):
    target = (root if place == "inside" else tmp_path) / "target.txt"
    target.write_text("one\n")
    shown = root / "link.txt" if place == "symlink" else target
    if place == "symlink":
        shown.symlink_to(target)
    window.open(shown)
    opened("other.txt", "")

    target.write_text("one\nfrom a checkout\n")
    agent = home.connect([root, tmp_path], "legacy")
    replace(agent, target, "one", "two")
    assert target.read_text() == "two\nfrom a checkout\n"

    for _ in range(3):  # each waits for a reload that a loaded machine has not finished
        read(agent, target)
    target.unlink()  # or else showing the tab would reload it anyway
    window.tab(shown.name).click()
    window.expect_text("two\nfrom a checkout\n")


def test_a_rewrite_that_keeps_size_and_time_is_reloaded(window, agent, opened):
    file = opened("notes.txt", "one\ntwo\n")
    before = file.stat()
    hidden = file.with_suffix(".new")
    hidden.write_text("ONE\ntwo\n")
    os.utime(hidden, ns=(before.st_atime_ns, before.st_mtime_ns))
    hidden.replace(file)
    replace(agent, file, "two", "three")
    window.expect_text("ONE\nthree\n")
    assert file.read_text() == "ONE\nthree\n"


@pytest.mark.parametrize("name", ["by-setting.frozen", "by-command.txt"])
def test_a_read_only_editor_refuses(window, agent, opened, workspace_settings, name):
    workspace_settings({"files.readonlyInclude": {"**/*.frozen": True}})
    file = opened(name, "one\n")
    if name == "by-command.txt":
        window.make_read_only()
    window.write("x")
    expect(window.editor).to_contain_text("read-only")
    assert attempt_replace(agent, file, "one", "two").code == "read_only"
    assert (window.text(), file.read_text()) == ("one\n", "one\n")
