"""One run of a server: the handshake, its open documents, and its diagnostics."""

import json
import os
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import Any

from ropewalk.analysis.servers.connection import Connection
from ropewalk.analysis.servers.messages import (
    Diagnostic,
    Published,
    RejectedError,
    Report,
    ServerError,
    parsed,
    path_of,
)
from ropewalk.analysis.servers.programs import Program, environment
from ropewalk.analysis.servers.project import Event
from ropewalk.analysis.servers.table import ServerRow, Traits
from ropewalk.platform.uris import uri_of
from ropewalk_buffers import Positions, Snapshot

_CAPABILITIES = {
    "general": {"positionEncodings": ["utf-8", "utf-16"]},
    "window": {"workDoneProgress": True},
    "workspace": {
        "configuration": True,
        "workspaceFolders": True,
        # Otherwise a server would watch the tree too, and learn of a change later than we ask.
        "didChangeWatchedFiles": {"dynamicRegistration": True, "relativePatternSupport": True},
        "workspaceEdit": {"documentChanges": True},
        "fileOperations": {"willRename": True},
    },
    "textDocument": {
        "diagnostic": {},
        "publishDiagnostics": {"versionSupport": True},
        "references": {},
        "rename": {},
    },
}
_EVENT_TYPES = {"created": 1, "changed": 2, "deleted": 3}
# A server answers so when a change overtook the request.
_ASK_AGAIN_CODES = (-32800, -32801, -32802)
_MOST_ATTEMPTS = 5
_PUBLISH_SECONDS = 10.0
# A server that gives no versions may publish twice for one change.
_QUIET_SECONDS = 0.05


@dataclass
class Document:
    """An open document, with the `diagnostics` of this version once they are published."""

    snapshot: Snapshot
    version: int
    diagnostics: list[Diagnostic] | None = None
    published_at: float = 0.0


class Client:
    """The LSP client of one server process. Only one thread at a time may call it."""

    def __init__(self, row: ServerRow, root: str) -> None:
        self.documents: dict[str, Document] = {}
        self.positions = Positions()
        self.capabilities: dict[str, Any] = {}
        # How many pieces of work, such as indexing, the server has announced so far.
        self.works_begun = 0
        self._row = row
        self._root = root
        self._folders = [{"uri": uri_of(root), "name": os.path.basename(root)}]
        self._versions = count(1)
        self._gives_versions = False
        self._working: set[object] = set()
        self.connection = Connection(
            {
                "$/progress": self._on_progress,
                "textDocument/publishDiagnostics": self._on_published,
                "workspace/configuration": self._on_configuration,
                "workspace/workspaceFolders": lambda _: self._folders,
                "workspace/applyEdit": lambda _: {"applied": False},
                "window/workDoneProgress/create": lambda _: None,
                "window/showMessageRequest": lambda _: None,
                "client/registerCapability": lambda _: None,
                "client/unregisterCapability": lambda _: None,
            }
        )

    def start(self, program: Program, traits: Traits) -> None:
        """Starts the server, and greets it."""
        env, options = environment(self._row, program, self._root), self._row.options
        if traits.lists_analyzers:
            listing = [program.command[0], *traits.lists_analyzers]
            options = {"analyses": dict.fromkeys(_analyzers(listing, env), False), **options}
        self.connection.start(program.command, env)
        hello = {
            "processId": os.getpid(),
            "clientInfo": {"name": "ropewalk"},
            "rootUri": uri_of(self._root),
            "workspaceFolders": self._folders,
            "initializationOptions": options,
            "capabilities": _CAPABILITIES,
        }
        greeting = parsed(self.request("initialize", hello), dict[str, Any])
        self.capabilities = parsed(greeting.get("capabilities"), dict[str, Any])
        if (unit := self.capabilities.get("positionEncoding")) in ("utf-8", "utf-32"):
            self.positions = Positions(unit)
        self.connection.notify("initialized", {})
        # Pyright, for one, answers nothing until it has had this.
        self.connection.notify("workspace/didChangeConfiguration", {"settings": self._row.settings})

    def offers(self, *keys: str) -> bool:
        """Whether the server has the capability at a path of keys."""
        return _at(self.capabilities, keys) not in (None, False)

    def request(self, method: str, params: object) -> Any:
        """A request's result."""
        attempts = 0
        while True:
            try:
                return self.connection.request(method, params, self._row.timeout_seconds)
            except RejectedError as error:
                attempts += 1
                if error.code not in _ASK_AGAIN_CODES or attempts == _MOST_ATTEMPTS:
                    raise
                time.sleep(0.01 * 2**attempts)

    def await_work(self, seconds: float) -> bool:
        """Whether the work that the server has announced ends within that time."""
        return self.connection.wait_for(lambda: not self._working, seconds)

    def show(self, path: str, snapshot: Snapshot) -> None:
        """Opens a document with a text, or gives it that text."""
        known = self.documents.get(path)
        if known and known.snapshot.fingerprint == snapshot.fingerprint:
            return
        # A byte that is no character becomes one `?`, so that positions stay the same.
        text = bytes(snapshot.rope).decode(errors="surrogateescape").encode(errors="replace")
        document = self.documents[path] = Document(snapshot, next(self._versions))
        name = {"uri": uri_of(path), "version": document.version}
        if known:
            change = {"textDocument": name, "contentChanges": [{"text": text.decode()}]}
            # clangd would otherwise wait for more typing.
            self.connection.notify("textDocument/didChange", change | {"wantDiagnostics": True})
        else:
            language = self._row.languages.get(os.path.splitext(path)[1], "plaintext")
            item = name | {"languageId": language, "text": text.decode()}
            self.connection.notify("textDocument/didOpen", {"textDocument": item})

    def close(self, path: str) -> None:
        """Leaves a document to the disk."""
        if self.documents.pop(path, None):
            self.connection.notify("textDocument/didClose", {"textDocument": {"uri": uri_of(path)}})

    def reopen(self, path: str) -> None:
        """Makes a server that only publishes diagnostics do so again."""
        snapshot = self.documents[path].snapshot
        self.close(path)
        if not self._gives_versions:  # what it publishes on closing must not pass for the answer
            with suppress(RejectedError):
                self.request("$/ropewalk/barrier", {})
        self.show(path, snapshot)

    def tell_of(self, events: dict[str, Event]) -> None:
        """Passes on what has happened on disk."""
        changes = [{"uri": uri_of(p), "type": _EVENT_TYPES[event]} for p, event in events.items()]
        if changes:
            self.connection.notify("workspace/didChangeWatchedFiles", {"changes": changes})

    def diagnostics(self, path: str) -> list[Diagnostic]:
        """The diagnostics of an open document's current version."""
        if self.offers("diagnosticProvider"):
            params = {"textDocument": {"uri": uri_of(path)}}
            return parsed(self.request("textDocument/diagnostic", params), Report).items or []
        document = self.documents[path]
        seconds = min(_PUBLISH_SECONDS, self._row.timeout_seconds)
        if not self.connection.wait_for(lambda: document.diagnostics is not None, seconds):
            raise ServerError("published no diagnostics")
        if not self._gives_versions:
            time.sleep(max(document.published_at + _QUIET_SECONDS - time.monotonic(), 0))
        return document.diagnostics or []

    def _on_published(self, params: Any) -> None:
        if self.offers("diagnosticProvider"):
            return
        published = parsed(params, Published)
        self._gives_versions |= published.version is not None
        document = self.documents.get(path_of(published.uri))
        if document and (published.version == document.version or not self._gives_versions):
            document.diagnostics = published.diagnostics or []
            document.published_at = time.monotonic()

    def _on_progress(self, params: Any) -> None:
        if params["value"]["kind"] == "begin":
            self.works_begun += 1
            self._working.add(params["token"])
        elif params["value"]["kind"] == "end":
            self._working.discard(params["token"])

    def _on_configuration(self, params: Any) -> list[object]:
        sections = [item.get("section") for item in parsed(params["items"], list[dict[str, Any]])]
        return [_at(self._row.settings, str(each).split(".") if each else ()) for each in sections]


def _at(value: Any, keys: Any) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _analyzers(command: list[str], env: dict[str, str]) -> list[str]:
    """The names in gopls's description of itself. Without them it is only slower."""
    with suppress(OSError, subprocess.SubprocessError, ValueError, LookupError, TypeError):
        output = subprocess.check_output(
            command, env=env, cwd="/", stderr=subprocess.DEVNULL, timeout=10, umask=0o022
        )
        return [each["Name"] for each in json.loads(output)["Analyzers"]]
    return []
