"""A host that tells the daemon of its shell commands, and a plain picture of a tree."""

import os
import stat
import subprocess
from contextlib import closing, contextmanager

from ropewalk.bridge.connection import Connection
from tests.harness.history import ask

_ENV = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
_ENV |= {f"GIT_{who}_NAME": "T" for who in ("AUTHOR", "COMMITTER")}
_ENV |= {f"GIT_{who}_EMAIL": "t@example.com" for who in ("AUTHOR", "COMMITTER")}


def sh(root, command):
    """Runs a command unrecorded."""
    done = subprocess.run(["sh", "-c", command], cwd=root, env=_ENV, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def picture(root):
    """Each file's permissions and bytes, and each symlink's target, by relative path."""
    found = {}
    for folder, inner, names in os.walk(root):
        inner[:] = [name for name in inner if name != ".git"]
        for path in (os.path.join(folder, name) for name in [*names, *inner]):
            mode, name = os.lstat(path).st_mode, os.path.relpath(path, root)
            if stat.S_ISLNK(mode):
                found[name] = os.readlink(path)
            elif stat.S_ISREG(mode):
                with open(path, "rb") as file:
                    found[name] = stat.S_IMODE(mode), file.read()
    return found


class Shell:
    """One agent's shell. Each request has a connection of its own, as a hook's has."""

    def __init__(self, home, root, session="run", agent="robot"):
        self.home, self.root = home, root
        self.params = {"session": f"{session}-{root}"[-200:], "agent": agent, "roots": [str(root)]}
        self.session = self.params["session"]
        self.answer = None

    def request(self, name, **params):
        with closing(Connection.open(str(self.home.path))) as connection:
            return connection.request(f"ropewalk/{name}", self.params | params)

    def begin(self, command, **params):
        answer = self.request("beginCommand", command=command, **{"wait": 120} | params)
        assert answer == {"ok": True, "text": ""}

    def end(self, command, **params):
        self.answer = self.request("endCommand", command=command, **params)
        assert self.answer["ok"], self.answer
        return self.answer

    @contextmanager
    def running(self, command="make all", **params):
        """What the block does to the files stands for what the command does."""
        self.begin(command, **params)
        yield
        self.end(command, **params)

    def run(self, command, **params):
        with self.running(command, **params):
            sh(self.root, command)
        return self.answer

    def changed(self):
        """The files of the last command."""
        return {os.path.relpath(file["path"], self.root) for file in self.answer.get("files", ())}

    def log(self):
        return ask(self.home, self.root, "log", limit=1000)["operations"]

    def undo(self, **selection):
        """By default, of the whole run."""
        answer = ask(self.home, self.root, "undo", **selection or {"session": self.session})
        assert answer["ok"], answer["text"]
        return answer
