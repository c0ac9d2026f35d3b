"""`textDocument/documentSymbol`, from the same declarations that agents edit."""

from collections.abc import Collection

from lsprotocol import types
from lsprotocol.types import SymbolKind

from ropewalk.server.language_server import Server
from ropewalk.server.remote_editor import RemoteEditor
from ropewalk.workspace.editors.editor import Buffer
from ropewalk_symbols import Source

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
    "section": SymbolKind.String,
}
# A client that lists no kinds knows only those up to Array. These stand in for the later ones.
_OLDER_KINDS = {SymbolKind.Struct: SymbolKind.Class, SymbolKind.Object: SymbolKind.Class}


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
        symbols = _symbols(editor, buffer, kinds, nested=nested)
        if nested:
            return symbols
        return [
            types.SymbolInformation(types.Location(buffer.uri, each.range), each.name, each.kind)
            for each in symbols
        ]


def _symbols(
    editor: RemoteEditor, buffer: Buffer, kinds: Collection[SymbolKind], *, nested: bool
) -> list[types.DocumentSymbol]:
    snapshot = buffer.mirror.snapshot
    top: list[types.DocumentSymbol] = []
    # For each declaration that encloses the next one, where it ends and its children.
    parents: list[tuple[int, list[types.DocumentSymbol]]] = []
    for found in Source(buffer.path, snapshot).outline():
        while parents and parents[-1][0] < found.end:
            parents.pop()
        if found.qualified_name == found.name:
            parents.clear()  # names that share one statement are siblings
        kind = _KINDS.get(found.kind, SymbolKind.Variable)
        children: list[types.DocumentSymbol] = []
        symbol = types.DocumentSymbol(
            name=found.name.strip() or "?",
            kind=kind if kind in kinds else _OLDER_KINDS.get(kind, SymbolKind.Variable),
            range=editor.range(snapshot.rope, found.lead, found.end),
            selection_range=editor.range(snapshot.rope, found.name_start, found.name_end),
            children=children,
        )
        (parents[-1][1] if parents and nested else top).append(symbol)
        parents.append((found.end, children))
    return top
