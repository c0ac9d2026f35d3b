"""The params of our extensions to LSP, and the conversion of all params from and to JSON.

Standard messages have lsprotocol's types, which cattrs converts. Ours are msgspec structs.
"""

import re
from typing import Any

import attrs
import cattrs
import msgspec
from lsprotocol import converters, types
from msgspec import Struct, field
from pygls.exceptions import JsonRpcInvalidParams

from ropewalk.platform.uris import spelled_path_of
from ropewalk.workspace.disk.paths import real_path
from ropewalk.workspace.editors.editor import BufferState

# The fields of `initialize` that the daemon reads; to read another, add it here. Converting the
# rest would be slow, and would turn away clients for capabilities that are newer than lsprotocol.
_INITIALIZE_FIELDS: dict[str, Any] = {
    "processId": None,
    "clientInfo": {"name": None},
    "initializationOptions": None,
    "capabilities": {
        "general": {"positionEncodings": None},
        "workspace": {
            "applyEdit": None,
            "workspaceEdit": {"documentChanges": None, "changeAnnotationSupport": {}},
        },
        "textDocument": {
            "documentSymbol": {
                "hierarchicalDocumentSymbolSupport": None,
                "symbolKind": {"valueSet": None},
            }
        },
    },
}


def path_of(uri: str) -> str | None:
    """The real path of a `file:` URI, however the client escapes it."""
    try:
        return real_path(path) if (path := spelled_path_of(uri)) else None
    except OSError, ValueError:  # it names no file, for instance because of a symlink loop
        return None


class Extension(Struct, rename="camel"):
    """What our own clients add to `initialize`. The role is `tool` or `plugin`."""

    protocol: int
    role: str = "tool"


class Options(Struct, rename="camel"):
    """`initializationOptions`."""

    ropewalk: Extension | None = None
    document_symbols: bool = True


class StateReport(Struct):
    """`ropewalk/bufferState`. `base` is the text that it started from, or true for the disk."""

    uri: str
    state: BufferState = field(default_factory=BufferState)
    base: str | bool = False


class BufferName(Struct):
    """`ropewalk/willSave`."""

    uri: str


class ChangesQuery(Struct):
    """`ropewalk/changes`."""

    folders: list[str] = []
    uris: list[str] = []


class ReviewTarget(Struct):
    """`ropewalk/keep`, `ropewalk/revert` and `ropewalk/original`."""

    uri: str | None = None
    hunk: str | None = None
    session: str | None = None
    folders: list[str] = []
    through: int | None = None
    force: bool = False
    rest: bool = False


class Revert(Struct):
    """`ropewalk/unrevert`."""

    operation: int
    force: bool = False
    rest: bool = False


def from_json[Value](data: object, kind: type[Value]) -> Value:
    """Parsed JSON as an lsprotocol type or a struct. The error names the field that is wrong."""
    try:
        if issubclass(kind, Struct):
            return msgspec.convert({} if data in (None, []) else data, kind)
        if kind is types.InitializeParams and isinstance(data, dict):
            data = {"capabilities": {}} | _pick(data, _INITIALIZE_FIELDS)
        return CONVERTER.structure(data, kind)
    except msgspec.ValidationError as error:
        raise JsonRpcInvalidParams(str(error)) from None
    except (cattrs.BaseValidationError, TypeError, ValueError) as error:
        # cattrs names lsprotocol's attributes, such as `text_document`, not the client's fields.
        causes = "; ".join(cattrs.transform_error(error))
        camel_case = re.sub(r"(?<=[a-z])_([a-z])", lambda found: found[1].upper(), causes)
        raise JsonRpcInvalidParams(camel_case) from None


def to_json(value: object) -> Any:
    """An lsprotocol value, a list of them, a struct or plain data, as data for `json.dumps`."""
    sample = value[0] if isinstance(value, list) and value else value
    return CONVERTER.unstructure(value) if attrs.has(type(sample)) else msgspec.to_builtins(value)


def _pick(data: Any, fields: dict[str, Any] | None) -> Any:
    if fields is None or not isinstance(data, dict | list):
        return data
    # Lua clients send an empty object as an empty list.
    given = data if isinstance(data, dict) else {}
    return {key: _pick(given[key], fields[key]) for key in fields if given.get(key) is not None}


def _exactly(value: object, kind: type) -> object:
    if type(value) is not kind:
        raise TypeError
    return value


def _content_change(data: Any, _: object) -> types.TextDocumentContentChangeEvent:
    if data.get("range") is None:
        return CONVERTER.structure(data, types.TextDocumentContentChangeWholeDocument)
    return CONVERTER.structure(data, types.TextDocumentContentChangePartial)


def _symbol_kinds(data: Any, _: object) -> types.ClientSymbolKindOptions:
    offered = data.get("valueSet")  # LSP has us ignore the values that we do not know
    return types.ClientSymbolKindOptions(offered and [k for k in types.SymbolKind if k in offered])


# One for all connections, since making it takes milliseconds.
CONVERTER = converters.get_converter()
# By default cattrs would take the number 1 for the text "1", and "no" for true.
CONVERTER.register_structure_hook_func(lambda kind: kind in (str, int, bool), _exactly)
CONVERTER.register_structure_hook(types.TextDocumentContentChangeEvent, _content_change)
CONVERTER.register_structure_hook(types.ClientSymbolKindOptions, _symbol_kinds)
