"""The real daemon, in which one chosen system call or journal write of a tool call goes wrong.

`fault.json` in its home gives the number of the call and the kind of fault, and is used up by the
next tool call. `fault.hit` then names what was hit, and `fault.late` what ran after its call ended.
"""

import errno
import json
import os
import sqlite3
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import psutil

from tests.harness.home import wait_until

CALLS = ["open", "write", "fsync", "fchmod", "chmod", "ftruncate", "rename", "unlink", "mkdir"]
NEED_ROOM = {"open", "write", "fsync", "mkdir", "journal"}


class FaultyDaemon:
    def __init__(self, home):
        self._home = home
        command = [sys.executable, "-m", __name__]
        self.process = subprocess.Popen(command, env=home.env, cwd=Path(__file__).parents[2])
        # As long as a client would wait: under Wine, on a busy machine, a start is slow.
        wait_until(lambda: home.status() or self.process.poll() is not None or time.sleep(0.05), 90)
        assert self.process.poll() is None, "the daemon did not start"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def arm(self, kind, at, **more):
        """`kind` is full (which lasts for the call), denied, kill, or write (`path`, `text`).

        `at` is the number of a system call, or the name of one, whose first `skip` uses pass.
        Each fsync waits for `slow_fsync` seconds, as on a loaded machine.
        """
        (self._home.path / "fault.hit").unlink(missing_ok=True)
        (self._home.path / "fault.json").write_text(json.dumps({"kind": kind, "at": at, **more}))

    @property
    def hit(self):
        marker = self._home.path / "fault.hit"
        return marker.read_text() if marker.exists() else None


def _serve():
    from ropewalk.history.journal.database import Database
    from ropewalk.server import connection
    from ropewalk.server.daemon import run_daemon

    home, counting = Path(os.environ["ROPEWALK_HOME"]), threading.Lock()
    current = [{}]  # the fault of the call under way; a new dictionary for each call

    def strike(fault, name):
        with counting:  # fsyncs run in other threads
            fault["count"] = count = fault.get("count", 0) + 1
            if fault["at"] == name and fault.get("skip"):
                fault["skip"] -= 1
                return
            if fault["at"] in (count, name) and not fault.get("struck"):
                fault["struck"] = True
                (home / "fault.hit").write_text(name)
            elif not (fault["kind"] == "full" and fault.get("struck") and name in NEED_ROOM):
                return
            if fault["kind"] == "kill":
                psutil.Process().kill()
        if fault["kind"] == "write":
            Path(fault["path"]).write_text(fault["text"])
        elif name == "journal":
            raise sqlite3.OperationalError("database or disk is full")
        else:
            number = errno.ENOSPC if fault["kind"] == "full" else errno.EACCES
            raise OSError(number, os.strerror(number))

    def sabotaged(name, real):
        def run(*arguments, **options):
            if (fault := current[0]) and (name != "open" or arguments[1] & os.O_WRONLY):
                if name == "write" and len(arguments[1]) > 16:  # so that a fault can come half way
                    arguments = arguments[0], arguments[1][: len(arguments[1]) // 2 + 8]
                if name == "fsync":
                    time.sleep(fault.get("slow_fsync", 0))
                if fault is not current[0]:
                    (home / "fault.late").write_text(name)
                strike(fault, name)
            return real(*arguments, **options)

        return run

    def run_call(*arguments, real=connection.run_call):
        if (home / "fault.json").exists():
            plan = json.loads((home / "fault.json").read_text())
            (home / "fault.json").unlink()
            current[0] = plan
        try:
            return real(*arguments)
        finally:
            current[0] = {}

    for name in filter(partial(hasattr, os), CALLS):
        setattr(os, name, sabotaged(name, getattr(os, name)))
    if sys.platform == "win32":  # where this is the rename onto a file
        os.replace = sabotaged("rename", os.replace)
    Database.write = sabotaged("journal", Database.write)
    connection.run_call = run_call
    run_daemon(str(home), 600, lambda: None)


if __name__ == "__main__":
    _serve()
