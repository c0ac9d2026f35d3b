"""The demo's stand-in for a person's editor: a small LSP client, run through `ropewalk lsp`."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from typing import Any, BinaryIO, cast

from ropewalk import wire
from ropewalk_buffers import Change, Positions, Rope, Splice

_Json = dict[str, Any]


class DemoEditor:
    """Holds buffers by URI, sends each change, and applies versioned edits that are not stale."""

    def __init__(self, environment: Mapping[str, str], hello: _Json | None = None) -> None:
        self.texts: dict[str, Rope] = {}
        self.versions: dict[str, int] = {}
        self.positions = Positions()
        self.lock = threading.RLock()
        self._ids = count(1)
        self._replies: dict[int, Future[_Json]] = {}
        command = [sys.executable, "-m", "ropewalk", "lsp"]
        self._relay = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
        )
        threading.Thread(target=self._listen, daemon=True).start()
        plain = {
            "processId": os.getpid(),
            "clientInfo": {"name": "the demo editor"},
            "capabilities": {
                "workspace": {"applyEdit": True, "workspaceEdit": {"documentChanges": True}}
            },
        }
        self.greeting = self.request("initialize", plain | (hello or {}))

    def open(self, uri: str, text: str) -> None:
        """Opens a buffer."""
        with self.lock:
            self.texts[uri], self.versions[uri] = Rope(text.encode()), self.versions.get(uri, 0) + 1
            document = {"uri": uri, "languageId": "", "version": self.versions[uri], "text": text}
            self.notify("textDocument/didOpen", {"textDocument": document})

    def change(self, uri: str, change: Change) -> None:
        """Changes a buffer, as typing or an edit does."""
        with self.lock:
            rope, changes = self.texts[uri], []
            for start, end, text in reversed(change.splices):
                ends = [
                    dict(zip(("line", "character"), self.positions.position(rope, at), strict=True))
                    for at in (start, end)
                ]
                changes.append({"range": {"start": ends[0], "end": ends[1]}, "text": text.decode()})
            self.texts[uri] = change.apply(rope)
            self.versions[uri] += 1
            document = {"uri": uri, "version": self.versions[uri]}
            self.notify(
                "textDocument/didChange", {"textDocument": document, "contentChanges": changes}
            )

    def notify(self, method: str, params: object) -> None:
        """Sends a notification."""
        self.send({"method": method, "params": params})

    def request(self, method: str, params: object = None) -> _Json:
        """Sends a request and returns the response. By then, earlier messages were handled."""
        identity = next(self._ids)
        reply = self._replies[identity] = Future()
        self.send({"id": identity, "method": method, "params": params})
        return reply.result(60)

    def send(self, message: _Json) -> None:
        """Sends any message."""
        with self.lock, suppress(BrokenPipeError, ValueError):
            stdin = cast(BinaryIO, self._relay.stdin)
            stdin.write(wire.framed(json.dumps({"jsonrpc": "2.0", **message}).encode()))
            stdin.flush()

    def close(self) -> None:
        """Hangs up."""
        with self.lock, suppress(BrokenPipeError):
            cast(BinaryIO, self._relay.stdin).close()
        self._relay.wait()

    def receive(self, message: _Json) -> None:
        """Handles a request or a notification from the daemon."""
        if message["method"] == "workspace/applyEdit":
            with self.lock:
                applied = self.apply(message["params"]["edit"]["documentChanges"][0])
                self.send({"id": message["id"], "result": {"applied": applied}})
        elif "id" in message:
            error = {"code": -32601, "message": "Method not found"}
            self.send({"id": message["id"], "error": error})

    def apply(self, edit: _Json) -> bool:
        """Applies the edits of one document, unless they are for another version."""
        uri = edit["textDocument"]["uri"]
        if edit["textDocument"]["version"] != self.versions[uri]:
            return False

        def offset(position: _Json) -> int:
            return self.positions.offset(self.texts[uri], position["line"], position["character"])

        splices = [
            Splice(
                offset(each["range"]["start"]),
                offset(each["range"]["end"]),
                each["newText"].encode(),
            )
            for each in edit["edits"]
        ]
        self.change(uri, Change(splices))
        return True

    def _listen(self) -> None:
        with suppress(EOFError), cast(BinaryIO, self._relay.stdout) as stdout:
            while True:
                message = json.loads(wire.read_body(stdout, wire.read_length(stdout)))
                if "method" in message:
                    self.receive(message)
                elif reply := self._replies.pop(message["id"], None):
                    reply.set_result(message)
