"""Finding the program, finding the daemon again, and serving VS Code's own agent."""

import re

import pytest
from playwright.sync_api import expect

from tests.editors.vscode.harness.calls import read, replace
from tests.harness.home import ROPEWALK, wait_until


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_unsaved_text_is_found_again_after_a_restart(window, home, agent, opened, ending):
    file = opened("notes.txt", "one\n")
    window.type("before ")
    read(agent, file)
    getattr(home, ending)()
    window.type("during ")
    wait_until(lambda: window.mirrored("unsaved") == 1, 60)
    replace(agent, file, "one", "two")
    window.expect_text("before during two\n")
    assert file.read_text() == "one\n"
    expect(window.notifications).to_have_count(0)


def test_unsaved_text_is_found_again_after_the_window_reloads(server, window, agent, opened):
    file = opened("notes.txt", "one\ntwo\n")
    window.type("typed ")
    replace(agent, file, "two", "TWO")
    window.expect_marks(2)
    wait_until(lambda: server.has_backed_up("typed one\nTWO\n"))
    with window.page.expect_event("load"):
        window.command("Developer: Reload Window")
    window.wait_until_reconnected()
    window.expect_text("typed one\nTWO\n")
    wait_until(lambda: window.mirrored("unsaved") == 1)
    assert "discarded" not in replace(agent, file, "typed one", "edited").text
    window.expect_text("edited\nTWO\n")
    assert file.read_text() == "one\ntwo\n"
    window.expect_marks(1, 2)


def test_a_change_of_language_discards_nothing(window, agent, opened):
    file = opened("notes.txt", "one\n")
    window.type("typed ")
    replace(agent, file, "one", "one\nadded")
    window.command("Change Language Mode")
    window.page.locator(".quick-input-box input").fill("Lua")
    window.pick("Lua")
    expect(window.editor.locator("xpath=..")).to_have_attribute("data-mode-id", "lua")
    window.type("more ")
    assert "discarded" not in replace(agent, file, "typed more", "edited").text
    window.expect_text("edited one\nadded\n")
    window.expect_marks(1, 2)
    assert file.read_text() == "one\n"


def test_a_missing_program_is_explained(window, configure):
    configure({"ropewalk.path": "no-such-ropewalk"})
    expect(window.notifications).to_contain_text(['Cannot find the program "no-such-ropewalk"'])
    expect(window.status).to_contain_text("not connected")
    expect(window.button("Open Setting")).to_be_visible()


def test_the_warning_leads_to_the_setting_and_lasts_as_long_as_the_trouble(window, configure):
    configure({"ropewalk.path": "no-such-ropewalk"})
    expect(window.notifications).to_have_count(1)
    window.picture("not-connected")
    window.click(window.button("Cancel"))
    expect(window.notifications).to_have_count(0)
    window.click(window.status)
    window.click(window.button("Open Setting"))
    setting = window.page.locator('.settings-editor [data-key="ropewalk.path"] input')
    expect(setting).to_have_value("no-such-ropewalk")
    expect(window.notifications).to_have_count(1)
    setting.fill(ROPEWALK)
    window.wait_until_connected()
    expect(window.notifications).to_have_count(0)
    window.press("Control+w")


def test_a_program_that_never_answers_is_given_up(window, configure, tmp_path):
    mute, starts = tmp_path / "mute", tmp_path / "starts"
    mute.write_text(f"#!/bin/sh\ntrap '' TERM\necho >> {starts}\ncat > /dev/null\n")
    mute.chmod(0o755)
    configure({"ropewalk.path": str(mute)})
    expect(window.notifications).to_contain_text(["did not answer"], timeout=60_000)
    wait_until(lambda: starts.read_text() == "\n\n")
    configure({})
    expect(window.status).to_have_text(re.compile(r"Ropewalk(: \d.*)?\s*$"), timeout=12_000)


def test_a_program_that_fails_is_quoted(window, configure, tmp_path):
    broken = tmp_path / "broken"
    broken.write_text("#!/bin/sh\necho 'The daemon did not start.' >&2\nexit 1\n")
    broken.chmod(0o755)
    configure({"ropewalk.path": str(broken)})
    expect(window.notifications).to_contain_text(["The daemon did not start."])
    expect(window.notifications).to_have_count(1)


def test_a_workspace_cannot_choose_the_program(window, home, workspace_settings):
    workspace_settings({"ropewalk.path": "no-such-ropewalk"})
    home.stop()
    window.wait_until_reconnected()
    expect(window.notifications).to_have_count(0)


def test_the_mcp_server_is_offered_and_starts(window):
    window.command("MCP: List Servers")
    window.pick("Ropewalk")
    window.pick("Start Server")
    expect(window.page.locator(".panel .view-lines")).to_contain_text("Discovered")
    window.command("View: Toggle Panel Visibility")
