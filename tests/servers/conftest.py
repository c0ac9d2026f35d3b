import json
import sys
from pathlib import Path

import pytest

from tests.harness.home import Home, wait_until

SERVER = Path(__file__).with_name("scripted_server.py")


class Scripted:
    """The scripted server, set up for Python files. Edits wait for it, so that no test races it."""

    def __init__(self, home, folder):
        self.home, self.folder = home, folder
        folder.mkdir()
        self.order()
        self.configure()

    def configure(self, **fields):
        command = [sys.executable, "-S", str(SERVER), str(self.folder / "orders")]
        fields = {"command": command, "wait_seconds": 60} | fields
        rows = [f"{key} = {json.dumps(value)}" for key, value in fields.items()]
        text = "\n".join(["[servers.toy]", 'languages = {".py" = "python"}', *rows])
        (self.home.path / "settings.toml").write_text(text)

    def order(self, **orders):
        (self.folder / "next").write_text(json.dumps(orders))
        (self.folder / "next").replace(self.folder / "orders")

    def received(self, method=None):
        log = self.folder / "received"
        lines = log.read_text().split("\n")[:-1] if log.exists() else []
        return [each for each in map(json.loads, lines) if each.get("method") == method]

    def status(self, root):
        return next((s for s in self.home.status()["servers"] if s["root"] == str(root)), None)

    def await_idle(self, root):
        wait_until(lambda: self.status(root)["idle"], 60)


@pytest.fixture(scope="package")
def served_home():
    """Apart from the other tests' daemon, which has no settings."""
    with Home() as home:
        yield home


@pytest.fixture
def toy(served_home, tmp_path):
    scripted = Scripted(served_home, tmp_path / "server")
    yield scripted
    scripted.order()


@pytest.fixture
def agent(toy, root):
    return toy.home.connect(root, "exact")
