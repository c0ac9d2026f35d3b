"""The parts of servers' messages that are read. lsprotocol's types would reject real answers."""

from typing import Annotated, Any

from msgspec import Meta, Struct, ValidationError, convert

from ropewalk.platform.spelling import resolved_path
from ropewalk.platform.uris import spelled_path_of
from ropewalk_buffers import Positions, Rope

_Count = Annotated[int, Meta(ge=0)]


class ServerError(Exception):
    """A server gave no usable answer. The text says why, as a predicate: "has exited"."""


class RejectedError(ServerError):
    """A server answered a request with an error."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(f"answered: {one_line(' '.join(message.split()), 400)}")
        self.code = code


class Position(Struct):
    line: _Count
    character: _Count


class Range(Struct):
    start: Position
    end: Position

    def offsets(self, positions: Positions, rope: Rope) -> tuple[int, int]:
        """The range in bytes."""
        start = positions.offset(rope, self.start.line, self.start.character)
        return start, max(start, positions.offset(rope, self.end.line, self.end.character))


class Diagnostic(Struct):
    range: Range
    message: str
    severity: int | None = None
    code: int | str | None = None


class Report(Struct):
    items: list[Diagnostic] | None = None


class Published(Struct):
    uri: str
    diagnostics: list[Diagnostic] | None = None
    version: int | None = None


class Location(Struct):
    uri: str
    range: Range


class TextEdit(Struct, rename="camel"):
    range: Range
    new_text: str


class DocumentId(Struct):
    uri: str
    version: int | None = None


class DocumentChange(Struct, rename="camel"):
    """Without a `text_document`, it creates, renames or deletes a file."""

    text_document: DocumentId | None = None
    edits: list[TextEdit] = []


class WorkspaceEdit(Struct, rename="camel"):
    changes: dict[str, list[TextEdit]] | None = None
    document_changes: list[DocumentChange] | None = None


def parsed[Value](value: Any, kind: type[Value]) -> Value:
    """A server's JSON as one of these types."""
    try:
        return convert(value, kind)
    except ValidationError as error:
        raise ServerError(f"sent a malformed answer ({error})") from None


def path_of(uri: str) -> str:
    """The real path of a `file:` URI; empty for any other."""
    path = spelled_path_of(uri)
    return resolved_path(path) if path else ""


def one_line(text: str, most: int = 200) -> str:
    """The first line of a server's text, with nothing in it that could pass for our own lines."""
    line = text.strip().partition("\n")[0].rstrip()
    shown = "".join(letter if letter.isprintable() else " " for letter in line[:most])
    return shown + "..." * (len(line) > most)
