import itertools
import json
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.editors.vscode.harness.code_server import CodeServer
from tests.editors.vscode.harness.window import Window
from tests.harness.git import commit_all
from tests.harness.home import ROPEWALK, wait_until, write_tree
from tests.harness.lsp import PluginEditor

expect.set_options(timeout=40_000)
_project_numbers = itertools.count()


def pytest_configure(config):
    config.addinivalue_line("markers", "trial: runs at full length under `make stress-vscode`")


@pytest.fixture(scope="session")
def workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workspace", numbered=False).resolve()
    commit_all(folder)
    return folder


@pytest.fixture(scope="session")
def server(tmp_path_factory, home):
    with CodeServer(tmp_path_factory.mktemp("code-server"), home) as running:
        yield running


@pytest.fixture(scope="session")
def shared_window(server, workspace, home, tmp_path_factory):
    """One window for all tests, since it takes many seconds to load."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu", "--disable-quic"]
        )
        profile = browser.new_context(
            viewport={"width": 1200, "height": 700}, reduced_motion="reduce"
        )
        yield Window(profile, server.url(workspace), home, tmp_path_factory.mktemp("pictures"))
        browser.close()


@pytest.fixture
def root(workspace):
    """An empty project inside the window's folder."""
    folder = workspace / f"project{next(_project_numbers)}"
    folder.mkdir()
    return folder


@pytest.fixture
def window(shared_window, home, root, tmp_path, request):
    """The window with no tab open and nothing to review."""
    expect(shared_window.status).to_have_text("Ropewalk")  # the last test's changes have left
    failures = request.session.testsfailed
    yield shared_window
    if request.session.testsfailed > failures:
        shared_window.page.screenshot(path=tmp_path / "failure.png")
    try:
        shared_window.close_everything()
    finally:
        with PluginEditor(home) as reviewer:  # a deletion would outlast its folder
            reviewer.request("ropewalk/keep", {"folders": [root.as_uri()]})
    shutil.rmtree(root)


@pytest.fixture
def side_bar(window):
    """Shows the trees, once earlier tests' changes have left them."""
    window.click(window.status)
    expect(window.page.get_by_text("No agent's change awaits review.")).to_be_visible()


@pytest.fixture
def configure(server, window):
    """Sets the machine's settings for one test."""
    yield server.configure
    server.configure({})
    window.wait_until_connected()


@pytest.fixture
def agent(home, root):
    return home.connect(root, "legacy", agent="tester")


@pytest.fixture
def opened(window, root):
    """Writes a file and opens it in the active tab."""

    def write_and_open(name, content):
        write_tree(root, {name: content})
        window.open(root / name)
        return root / name

    return write_and_open


@pytest.fixture
def workspace_settings(window, workspace):
    """Sets them for one test. The command center vanishes with them, to show when they hold."""
    file = workspace / ".vscode/settings.json"

    def put_in_force(settings):
        write_tree(workspace, {file: json.dumps(settings | {"window.commandCenter": False})})
        expect(witness).to_be_hidden()

    witness = window.page.locator(".command-center")
    yield put_in_force
    file.write_text("{}")
    expect(witness).to_be_visible()


@pytest.fixture
def tamper(server, window, tmp_path):
    """Reconnects the extension through relay.py, with one of its faults."""
    program, started = tmp_path / "ropewalk", tmp_path / "started"

    def reconnect_with(fault):
        relay = [
            sys.executable,
            str(Path(__file__).parent / "harness/relay.py"),
            fault,
            str(started),
        ]
        program.write_text(f'#!/bin/sh\nexec {shlex.join([*relay, ROPEWALK])} "$@"\n')
        program.chmod(0o755)
        server.configure({"ropewalk.path": str(program)})
        wait_until(started.exists)
        window.wait_until_connected()

    yield reconnect_with
    server.configure({})
    wait_until(lambda: not started.exists())
    window.wait_until_connected()
