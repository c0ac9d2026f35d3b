"""Unsaved work meets a changed disk, a reload or a new name, and nobody's text is lost."""

import itertools
import random
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.editors.vscode.harness.calls import attempt_replace, read, replace
from tests.editors.vscode.harness.code_server import DISCARD_TAB
from tests.harness.home import wait_until
from tests.harness.lsp import RestoringEditor

SOURCE = "\n\nRETRIES = 3\n\nTIMEOUT = 9\n"


def expect_saved_as(window, file, text):
    window.save()
    assert file.read_text() == text
    expect(window.notifications).to_have_count(0)


def test_an_edit_made_while_the_window_is_closed_is_saved_with_the_typing(
    server, window, agent, opened
):
    file = opened("settings.py", SOURCE)
    window.type("# typed")
    wait_until(lambda: server.has_backed_up(f"# typed{SOURCE}"))
    with window.closed():
        wait_until(lambda: attempt_replace(agent, file, "RETRIES = 3", "RETRIES = 5").ok)
    window.show(file)  # a browser may close before VS Code has stored which tabs it had
    both = f"# typed{SOURCE}".replace("3", "5")
    window.expect_text(both)
    window.expect_marks(3)
    expect_saved_as(window, file, both)


def test_work_whose_tab_was_forgotten_opens_again_and_closes_with_its_tab(window, home, root):
    file, gone = root / "settings.py", root / "gone.py"
    with window.closed(), RestoringEditor(home, "code-server") as lost:
        for each in (gone, file):
            each.write_text(SOURCE)
            lost.load(each)
            lost.type(each, "", "# typed")
        lost.notify("ropewalk/windowLost", {})
        lost.leave()
        gone.unlink()
    window.wait_for_focus(file.name)
    window.expect_text(f"# typed{SOURCE}")
    expect(window.tab(gone.name)).to_have_count(0)
    expect_saved_as(window, file, f"# typed{SOURCE}")
    window.close_everything()  # and the daemon has no buffer left


@pytest.mark.trial
def test_reloads_and_closes_lose_no_edit_and_no_key(window, home, root, agent, opened, scale):
    rounds = scale(2, 50)
    file, onlooker = opened("race.txt", "\n\n#end\n"), home.connect(root, "legacy")
    rng, stop, typed, acknowledged = random.Random(1), threading.Event(), "0", []
    window.type(typed)

    def keep_editing():
        for number in itertools.takewhile(lambda _: not stop.wait(0.5), itertools.count()):
            if attempt_replace(agent, file, "#end", f"#{number}\n#end").ok:
                acknowledged.append(number)

    def shown_with(typed):
        """The text, once it has the keys and any lost window has given way."""
        text = onlooker.call("read", {"path": str(file)}).text
        return typed in text and "not answering" not in text and text

    earlier = []  # acknowledged before the last departure

    with ThreadPoolExecutor(1) as thread:
        editing = thread.submit(keep_editing)
        try:
            for number in range(rounds):
                window.press("Control+Home", "End")
                keys = "".join(rng.choices("0123456789", k=rng.randint(1, 8)))
                window.keyboard.type(keys, delay=60)
                typed += keys
                # A key that has not left the browser is beyond any extension's reach.
                shown = wait_until(lambda typed=typed: shown_with(typed), 60)
                assert [each for each in earlier if f"#{each}\n" not in shown] == [], shown
                assert "also changed on disk" not in shown or "being merged" in shown
                earlier = acknowledged.copy()
                time.sleep(rng.random() * 1.5)
                if number % 3 == 1:
                    window.cut_off()
                if number % 2:
                    with window.closed():
                        time.sleep(rng.random())
                else:
                    window.reload()
                window.tab(file.name).click()
                window.wait_for_focus(file.name)
                window.press("Control+Home")
                window.expect_first_line(typed)
                print(f"Back {number + 1} times, with {len(acknowledged)} edits so far")
        finally:
            stop.set()
        editing.result()
    wait_until(lambda: shown_with(typed), 60)
    window.save()
    first, *others = file.read_text().split("\n")
    assert first == typed
    numbers = [int(line[1:]) for line in others if re.fullmatch(r"#\d+", line)]
    print(f"{rounds} departures, {len(typed)} keys, {len(acknowledged)} acknowledged edits")
    assert len(set(numbers)) == len(numbers)
    assert set(acknowledged) - set(numbers) == set()
    assert acknowledged


def test_a_formatters_change_is_merged_as_one_undo_step(window, agent, opened):
    file = opened("settings.py", SOURCE)
    window.type("# typed")
    read(agent, file)
    formatted = SOURCE.replace("= 3", "= 3  # tries").replace("= 9", "= 9.0")
    file.write_text(formatted)
    window.expect_text(f"# typed{formatted}")
    window.press("Control+z")
    window.expect_text(f"# typed{SOURCE}")
    window.press("Control+y")
    replace(agent, file, "TIMEOUT", "WAIT")
    expect_saved_as(window, file, f"# typed{formatted}".replace("TIMEOUT", "WAIT"))


def test_undoing_past_a_merge_to_the_saved_text_does_not_hide_the_disk(window, opened):
    file, formatted = opened("settings.txt", SOURCE), SOURCE.replace("9", "99")
    window.type("1")
    file.write_text(formatted)
    window.expect_text(f"1{formatted}")
    window.press("Control+z", "Control+z")
    wait_until(lambda: window.mirrored("unsaved") == 0)
    window.press("Control+Home")
    window.type("2")
    window.expect_text(f"2{formatted}")
    expect_saved_as(window, file, f"2{formatted}")


def test_a_change_just_before_a_save_is_in_it_though_a_list_is_open(window, opened):
    file = opened("settings.py", SOURCE)
    window.type("RETR")
    expect(window.suggestion).to_be_visible()
    file.write_text(SOURCE.replace("3", "5"))
    expect_saved_as(window, file, f"RETR{SOURCE}".replace("3", "5"))


def test_changes_made_before_the_extension_connects_are_merged(window, root, configure):
    configure({"ropewalk.path": "no-such-ropewalk"})
    expect(window.status).to_contain_text("not connected")
    file = root / "settings.py"
    file.write_text(SOURCE)
    window.show(file)
    window.type("# typed")
    file.write_text(SOURCE.replace("3", "55"))
    configure({})
    both = f"# typed{SOURCE}".replace("3", "55")
    window.expect_text(both)
    expect_saved_as(window, file, both)


def test_an_overlap_is_told_at_once_and_until_it_is_over(window, agent, opened):
    file = opened("settings.py", SOURCE)
    window.go_to_line(3)
    window.type("# ")
    read(agent, file)
    file.write_text(SOURCE.replace("RETRIES", "ATTEMPTS"))
    expect(window.notifications).to_contain_text(["settings.py"])
    assert attempt_replace(agent, file, "TIMEOUT", "WAIT").code == "editor_conflict"
    window.click(window.button("Compare with Disk"))
    expect(window.page.locator(".monaco-diff-editor .editor.original")).to_contain_text("ATTEMPTS")
    window.picture("overlap")
    file.write_text(SOURCE)
    expect(window.notifications).to_have_count(0)


def test_a_file_that_has_gone_is_told_until_its_tab_is_closed(window, opened):
    file = opened("settings.py", SOURCE)
    window.type("# typed")
    file.rename(file.with_name("config.py"))
    expect(window.notifications).to_contain_text(["settings.py was moved or deleted"])
    window.picture("gone")
    window.press(DISCARD_TAB)
    expect(window.tabs).to_have_count(0)
    expect(window.notifications).to_have_count(0)


def test_one_key_saves_an_edit_that_landed_in_unsaved_work(window, agent, opened):
    file = opened("settings.py", SOURCE)
    window.type("# typed")
    other = opened("other.txt", "")
    window.type("1")
    offer = window.status_item("save")
    expect(offer).to_be_hidden()
    assert "offered" in replace(agent, file, "3", "5").text
    expect(offer).to_contain_text("Save settings.py")
    expect(window.notifications).to_have_count(0)
    window.picture("save-offer")
    window.press("Alt+F7")
    expect(offer).to_be_hidden()
    assert (file.read_text(), other.read_text()) == (f"# typed{SOURCE}".replace("3", "5"), "")


@pytest.mark.parametrize("way", ["rename", "save as"])
def test_the_agent_is_told_a_files_new_name(window, root, agent, opened, way):
    file = opened("settings.py", SOURCE)
    window.type("# typed")
    replace(agent, file, "3", "5")
    if way == "rename":
        window.command("File: Reveal Active File in Explorer View")
        expect(window.page.locator(".explorer-folders-view .focused")).to_have_text(file.name)
        window.press("F2")
        window.page.locator(".explorer-folders-view input").fill("config.py")
    else:
        window.command("File: Save As...")
        name = window.page.locator(".quick-input-box input")
        expect(name).to_have_value(str(file))
        name.fill(str(root / "config.py"))
    window.press("Enter")
    expect(window.tabs).to_have_text(["config.py"])
    wait_until(lambda: window.mirrored("buffers") == 1)
    window.expect_marks(*([3] if way == "rename" else []))  # a copy is the person's
    (root / "other.txt").write_text("other\n")
    told = replace(agent, root / "other.txt", "other", "another").text
    assert "config.py" in told and "discarded" not in told
    if way == "rename":
        expect(window.status_item("save")).to_contain_text("Save config.py")
    window.picture(way.replace(" ", "-"))
