"""`textDocument/documentSymbol`, from the same declarations that agents edit."""

from collections.abc import Collection

from lsprotocol import types
from lsprotocol.types import SymbolKind
from pygls.exceptions import JsonRpcException

from ropewalk.server.language_server import Server
from ropewalk.server.remote_editor import RemoteEditor
from ropewalk_buffers import Rope
from ropewalk_symbols import Declaration, Source, SymbolError

_KINDS = {kind.name.lower(): kind for kind in SymbolKind} | {
    "type": SymbolKind.Struct,
    "union": SymbolKind.Struct,
    "getter": SymbolKind.Property,
    "setter": SymbolKind.Property,
    "prototype": SymbolKind.Function,
    "extension": SymbolKind.Object,
    "trait": SymbolKind.Interface,
    "impl": SymbolKind.Object,
    "macro": SymbolKind.Function,
    "suite": SymbolKind.Module,
    "test": SymbolKind.Function,
    "section": SymbolKind.String,
    "rule": SymbolKind.Class,
    "at-rule": SymbolKind.Module,
}
# A client that lists no kinds knows only those up to Array. These stand in for the later ones.
_OLDER_KINDS = {SymbolKind.Struct: SymbolKind.Class, SymbolKind.Object: SymbolKind.Class}
# Building and encoding the answer takes the daemon's own time, memory and stack.
_MOST_SYMBOLS_PER_MB = 10_000
_MOST_LEVELS = 32


def serve_symbols(
    server: Server, editor: RemoteEditor, capabilities: types.ClientCapabilities
) -> None:
    """Registers the handler, which gives a tree, or a flat list if the client takes no tree."""
    support = capabilities.text_document and capabilities.text_document.document_symbol
    nested = bool(support and support.hierarchical_document_symbol_support)
    listed = support and support.symbol_kind and support.symbol_kind.value_set
    kinds = listed or [kind for kind in SymbolKind if kind <= SymbolKind.Array]

    @server.feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
    @server.thread()
    def document_symbol(params: types.DocumentSymbolParams) -> object:
        if not (buffer := editor.buffers.get(params.text_document.uri)):
            return []
        snapshot = buffer.mirror.snapshot
        try:
            outline = Source(buffer.path, snapshot).outline()
        except SymbolError as error:
            raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed) from None
        listed = _outermost(outline, _MOST_SYMBOLS_PER_MB * max(len(snapshot.rope) >> 20, 1))
        if left_out := len(outline) - len(listed):
            message = f"{buffer.uri} has too many symbols, or too deep: {left_out:,} are left out."
            server.window_log_message(types.LogMessageParams(types.MessageType.Warning, message))
        symbols = _symbols(editor, snapshot.rope, listed, kinds, nested=nested)
        if nested:
            return symbols
        return [
            types.SymbolInformation(types.Location(buffer.uri, each.range), each.name, each.kind)
            for each in symbols
        ]


def _outermost(outline: list[Declaration], count: int) -> list[Declaration]:
    """At most `count` declarations, in their order, without the most deeply nested ones."""
    levels: list[int] = []
    ends: list[int] = []
    for found in outline:
        while ends and (ends[-1] < found.end or not found.depth):
            ends.pop()
        levels.append(len(ends))
        ends.append(found.end)
    kept = sorted(range(len(outline)), key=levels.__getitem__)[:count]
    return [outline[index] for index in sorted(kept) if levels[index] < _MOST_LEVELS]


def _symbols(
    editor: RemoteEditor,
    rope: Rope,
    declarations: list[Declaration],
    kinds: Collection[SymbolKind],
    *,
    nested: bool,
) -> list[types.DocumentSymbol]:
    offsets = (at for d in declarations for at in (d.lead, d.end, d.name_start, d.name_end))
    positions = {
        offset: types.Position(*position)
        for offset, position in editor.positions.all_of(rope, offsets).items()
    }
    top: list[types.DocumentSymbol] = []
    # For each declaration that encloses the next one, where it ends and its children.
    parents: list[tuple[int, list[types.DocumentSymbol]]] = []
    for found in declarations:
        while parents and parents[-1][0] < found.end:
            parents.pop()
        if not found.depth:
            parents.clear()  # names that share one statement are siblings
        kind = _KINDS.get(found.kind, SymbolKind.Variable)
        children: list[types.DocumentSymbol] = []
        symbol = types.DocumentSymbol(
            name=found.name.strip() or "?",
            kind=kind if kind in kinds else _OLDER_KINDS.get(kind, SymbolKind.Variable),
            range=types.Range(positions[found.lead], positions[found.end]),
            selection_range=types.Range(positions[found.name_start], positions[found.name_end]),
            children=children,
        )
        (parents[-1][1] if parents and nested else top).append(symbol)
        parents.append((found.end, children))
    return top
