"""`textDocument/documentSymbol`, from the same declarations that agents edit."""

from typing import Any

from lsprotocol.types import SymbolKind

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


def document_symbols(editor: RemoteEditor, buffer: Buffer, *, nested: bool) -> list[dict[str, Any]]:
    """The buffer's declarations as a tree, or as a flat list for a client that cannot take one."""
    snapshot = buffer.mirror.snapshot
    declarations = Source(buffer.path, snapshot).outline()
    top: list[dict[str, Any]] = []
    parents: list[tuple[int, dict[str, Any]]] = []
    for found in declarations:
        while parents and parents[-1][0] < found.end:
            parents.pop()
        whole = editor.range(snapshot.rope, found.lead, found.end)
        symbol: dict[str, Any] = {
            "name": found.name.strip() or "?",
            "kind": _KINDS.get(found.kind, SymbolKind.Variable).value,
        }
        if not nested:
            top.append(symbol | {"location": {"uri": buffer.uri, "range": whole}})
            continue
        symbol |= {
            "range": whole,
            "selectionRange": editor.range(snapshot.rope, found.name_start, found.name_end),
            "children": [],
        }
        while parents and found.qualified_name == found.name:
            parents.pop()  # names that share one statement are siblings
        (parents[-1][1]["children"] if parents else top).append(symbol)
        parents.append((found.end, symbol))
    return top
