"""A daemon's folder of a test's own."""

import json
import os
import shutil
import subprocess
import sysconfig
import tempfile
import threading
import time
from contextlib import closing, suppress
from pathlib import Path
from unittest import mock

import psutil

import ropewalk
from ropewalk import wire
from ropewalk.bridge.connection import Connection

ROPEWALK = shutil.which("ropewalk", path=sysconfig.get_path("scripts"))
# Otherwise a client made in a thread could see no ROPEWALK_HOME, and use the person's daemon.
_ENVIRONMENT_LOCK = threading.Lock()
# Whatever language servers this machine has stay out of the tests that do not ask for them.
os.environ["ROPEWALK_SERVER_PATH"] = ""


def wait_until(condition, seconds=20):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s: {condition}"
        time.sleep(0.01)
    return value


def tree(root):
    """Every file under a folder, by relative path, as bytes."""
    return {p.relative_to(root).as_posix(): p.read_bytes() for p in root.rglob("*") if p.is_file()}


def write_tree(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())


class Home:
    """The daemon starts on demand, and is stopped when the block ends."""

    def __init__(self, path=None, program=ROPEWALK):
        self.program = program
        self.path = Path(path or tempfile.mkdtemp(prefix="ropewalk-"))
        self.env = {**os.environ, "ROPEWALK_HOME": str(self.path)}
        self.env.pop("ROPEWALK_SESSION", None)
        self._clients = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for client in self._clients:
            client.close()
        self.stop()
        shutil.rmtree(self.path, ignore_errors=True)

    def connect(self, root, dialect="edit_file", **options):
        with _ENVIRONMENT_LOCK, mock.patch.dict(os.environ, ROPEWALK_HOME=str(self.path)):
            self._clients = [*self._clients[-100:], ropewalk.connect(root, dialect, **options)]
        return self._clients[-1]

    def run(self, *arguments, cwd=None, **options):
        """Runs the `ropewalk` command, with its output as text."""
        options = {"text": True, "env": self.env} | options
        return subprocess.run(
            [self.program, *map(str, arguments)], cwd=cwd, capture_output=True, **options
        )

    def json(self, *arguments, cwd=None):
        return json.loads(self.run(*arguments, "--json", cwd=cwd).stdout)

    def status(self):
        """None if no daemon is listening."""
        if daemon := wire.open_channel(str(self.path)):
            with closing(Connection(daemon)) as connection:
                return connection.request("ropewalk/status")
        return None

    def stop(self):
        assert self.run("stop").returncode == 0

    def kill(self):
        """Kills the daemon, and waits until it is gone."""
        daemon = psutil.Process(self.status()["pid"])
        daemon.kill()
        # Its connections may close before its listener does, which lasts until its last thread ends.
        with suppress(psutil.NoSuchProcess):
            wait_until(lambda: daemon.status() == psutil.STATUS_ZOMBIE and daemon.num_threads() < 2)
