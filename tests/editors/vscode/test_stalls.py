"""A window that does not answer costs the agent little time, and gets no edit afterwards."""

import time
from contextlib import contextmanager

import pytest

from tests.editors.vscode.harness.calls import read, replace, replacing
from tests.harness.home import wait_until
from tests.harness.lsp import PluginEditor


@contextmanager
def frozen(window):
    """A browser's alert stops the window, while the extension's own process runs on."""
    with window.page.expect_event("dialog") as alert:
        window.page.evaluate("setTimeout(() => alert('stalled'))")
    try:
        yield
    finally:
        alert.value.dismiss()


def refusal_within_five_seconds(agent, file):
    start = time.monotonic()
    result = agent.call("edit", replacing(file, "one", "late"))
    seconds = time.monotonic() - start
    print(f"{result.code} after {seconds:.1f} s")
    assert seconds < 5
    return result.code


@pytest.mark.parametrize("typed", ["", "typed "], ids=["saved", "unsaved"])
def test_a_frozen_window(window, agent, opened, typed):
    file = opened("notes.txt", "one\ntwo\n")
    if typed:
        window.type(typed)
    read(agent, file)
    with frozen(window):
        assert refusal_within_five_seconds(agent, file) == "editor_busy"
    read(agent, file)
    replace(agent, file, "two", "2")
    window.expect_text(f"{typed}one\n2\n")


def test_a_silent_window_gives_way_to_a_new_one_until_it_is_back(window, home, agent, opened):
    file = opened("notes.txt", "one\n\ntwo\n")
    window.type("typed ")
    read(agent, file)
    with frozen(window):
        with PluginEditor(home, "code-server") as successor:
            successor.notify("ropewalk/ready", {})
            successor.settle()
        wait_until(lambda: window.mirrored("buffers") == -1)
        replace(agent, file, "two", "second")
        assert file.read_text() == "one\n\nsecond\n"
    window.expect_text("typed one\n\nsecond\n")
    window.save()
    assert file.read_text() == "typed one\n\nsecond\n"


def test_an_edit_that_arrives_after_its_expiry(window, agent, opened, tamper):
    tamper("deliver_late")
    file = opened("notes.txt", "one\n")
    window.type("typed ")
    # A window that is slow to report its state is sent no edit.
    code = wait_until(lambda: refusal_within_five_seconds(agent, file).removeprefix("editor_busy"))
    assert code == "uncertain"
    assert "typed one" in read(agent, file)
    assert window.text() == "typed one\n"
