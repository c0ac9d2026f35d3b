"""The parts of LSP's messages, and of our extensions to it, that the daemon reads."""

import os
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import unquote_to_bytes, urlsplit

from msgspec import Meta, Struct, convert, field

from ropewalk.workspace.editors.editor import BufferState

_Count = Annotated[int, Meta(ge=0)]


def path_of(uri: str) -> str | None:
    """The real path of a `file:` URI, however the client escapes it."""
    parts = urlsplit(uri, allow_fragments=False)
    path = os.fsdecode(unquote_to_bytes(parts.path))
    local = parts.scheme == "file" and parts.netloc in ("", "localhost")
    return os.path.realpath(path) if local and path.startswith("/") and "\0" not in path else None


def uri_of(path: str) -> str:
    """The URI of an absolute path."""
    return Path(path).as_uri()


class Nothing(Struct):
    """Params that are not read."""


class Extension(Struct, rename="camel"):
    """What our own clients add to `initialize`. A `plugin` is an editor that guards edits."""

    protocol: int
    role: str = "tool"


class Options(Struct, rename="camel"):
    """`initializationOptions`."""

    ropewalk: Extension | None = None
    document_symbols: bool = True


class ClientInfo(Struct):
    """`clientInfo`."""

    name: str = "an editor"


class Initialize(Struct, rename="camel"):
    """`initialize`."""

    process_id: int | None = None
    client_info: ClientInfo | None = None
    capabilities: dict[str, Any] = {}
    initialization_options: Any = None

    @property
    def options(self) -> Options:
        """Ours among the options, which LSP lets be any value."""
        given = self.initialization_options
        return convert(given, Options) if isinstance(given, dict) else Options()

    def capability(self, *keys: str) -> Any:
        """A capability by its path; None if the client does not have it."""
        value: Any = self.capabilities
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value


class Document(Struct):
    """A document, with as much as the message tells of it."""

    uri: str
    version: int | None = None
    text: str = ""


class Position(Struct):
    """A line and a column in the negotiated unit."""

    line: _Count
    character: _Count


class Range(Struct):
    """From `start` up to `end`."""

    start: Position
    end: Position


class ContentChange(Struct):
    """Without a range, the whole text."""

    text: str
    range: Range | None = None


class DocumentEvent(Struct, rename="camel"):
    """`didOpen`, `didChange`, `didSave`, `didClose` and `documentSymbol`."""

    text_document: Document
    content_changes: Any = ()


class StateReport(Struct):
    """`ropewalk/bufferState`."""

    uri: str
    state: BufferState = field(default_factory=BufferState)


class ChangesQuery(Struct):
    """`ropewalk/changes`."""

    folders: list[str] = []
    uris: list[str] = []


class ReviewTarget(Struct):
    """`ropewalk/keep`, `ropewalk/revert` and `ropewalk/original`."""

    uri: str | None = None
    hunk: str | None = None
    session: str | None = None
