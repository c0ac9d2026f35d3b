"""Scripted LSP clients, for what the daemon does with any editor. tests/editors has real ones."""

import itertools
import time
from pathlib import Path

from ropewalk import wire
from ropewalk.cli.demo_editor import DemoEditor
from ropewalk_buffers import Change, Positions, Splice, narrowed
from tests.harness.home import wait_until

_UNUSED_PIDS = itertools.count(2**30)


def capabilities(apply_edit=True, **workspace_edit):
    """The part of `initialize` with which a client says how it takes edits."""
    workspace = {"workspaceEdit": {"documentChanges": True, **workspace_edit}}
    given = {} if apply_edit is None else {"applyEdit": apply_edit}
    return {"capabilities": {"workspace": workspace | given}}


class PlainEditor(DemoEditor):
    """An LSP client without our plugin. `received` has all that the daemon sent it.

    `scripted` has, by method, replies to give instead of doing the work, one for each request. A
    reply of None is lost.
    """

    def __init__(self, home, hello=None):
        self.received = []
        self.scripted = {}
        super().__init__(home.env, hello)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def receive(self, message):
        self.received.append(message)
        if replies := self.scripted.get(message["method"]):
            if reply := replies.pop(0):
                self.send({"id": message["id"], **reply})
        else:
            self.handle(message)

    def handle(self, message):
        super().receive(message)

    def sent(self, method):
        """The params of each message with that method that the daemon sent."""
        return [message["params"] for message in self.received if message["method"] == method]

    def settle(self):
        """Waits until the daemon has handled all that was sent."""
        self.request("ropewalk/status")

    def load(self, file):
        self.open(file.as_uri(), file.read_bytes().decode())
        self.settle()

    def text(self, file):
        return bytes(self.texts[file.as_uri()]).decode()

    def type(self, file, before, text, replacing=""):
        """Types `text` just before the first `before`, over `replacing` if that stands there."""
        with self.lock:
            start = self.text(file).encode().index((replacing + before).encode())
            self.change(
                file.as_uri(),
                Change([Splice(start, start + len(replacing.encode()), text.encode())]),
            )
        self.settle()

    def discard(self, file):
        self.notify("textDocument/didClose", {"textDocument": {"uri": file.as_uri()}})
        del self.texts[file.as_uri()]
        self.settle()


class PluginEditor(PlainEditor):
    """Speaks the plugins' protocol. It leaves the methods in `ignoring` unanswered."""

    def __init__(self, home, name="Plugin", **hello):
        self.ignoring = set()
        self.dirty = set()
        self.state = {"canSave": True, "encoding": "utf-8"}
        self.files = {}
        options = {"ropewalk": {"protocol": wire.PROTOCOL, "role": "plugin"}}
        super().__init__(
            home, {"clientInfo": {"name": name}, "initializationOptions": options, **hello}
        )
        self.positions = Positions(cr_ends_line=False)

    def load(self, file, unsaved=None):
        with self.lock:
            self.files[file.as_uri()] = Path(file)
            self.open(file.as_uri(), file.read_bytes().decode() if unsaved is None else unsaved)
            self.report(file.as_uri(), dirty=unsaved is not None)
        self.settle()

    def change(self, uri, change):
        self.dirty.add(uri)
        super().change(uri, change)

    def report(self, uri, *, dirty):
        (self.dirty.add if dirty else self.dirty.discard)(uri)
        self.notify("ropewalk/bufferState", {"uri": uri, "state": {**self.state, "dirty": dirty}})

    def save(self, uri):
        with self.lock:
            self.files[uri].write_bytes(bytes(self.texts[uri]))
            self.notify("textDocument/didSave", {"textDocument": {"uri": uri}})
            self.report(uri, dirty=False)

    def reload(self, uri):
        with self.lock:
            self.change(
                uri, Change([narrowed(0, bytes(self.texts[uri]), self.files[uri].read_bytes())])
            )
            self.report(uri, dirty=False)

    def handle(self, message):
        method, params = message["method"], message["params"]
        if method in self.ignoring or "id" not in message:
            return
        with self.lock:
            result = None
            if method == "workspace/applyEdit":
                in_time = time.time() * 1000 < params["ropewalk"]["expiresAt"]
                result = {"applied": in_time and self.apply(params["edit"]["documentChanges"][0])}
            elif method == "ropewalk/save" and params["version"] == self.versions[params["uri"]]:
                self.save(params["uri"])
            elif method == "ropewalk/reload" and params["uri"] not in self.dirty:
                self.reload(params["uri"])
            self.send({"id": message["id"], "result": result})


class RestoringEditor(PluginEditor):
    """An editor that restores unsaved text. Each has a process of its own, which is not running."""

    def __init__(self, home, name="Window"):
        self.home, self.pid = home, next(_UNUSED_PIDS)
        super().__init__(home, name, processId=self.pid)
        self.state["restorable"] = True

    def leave(self, *, politely=True):
        """Hangs up, and waits until the daemon has noticed."""
        if politely:
            self.request("shutdown")
        self.close()
        wait_until(lambda: self.pid not in [each["pid"] for each in self.home.status()["editors"]])
