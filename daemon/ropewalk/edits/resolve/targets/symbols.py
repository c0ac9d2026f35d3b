"""Targets that are named by a declaration's selector."""

import re
from functools import partial

from ropewalk.edits.file_state import FileState
from ropewalk.edits.lines import describe, rows_of
from ropewalk.edits.request import Symbol
from ropewalk.edits.resolve.endings import Endings
from ropewalk.edits.resolve.matching import symbol_refusal
from ropewalk.edits.resolve.numbering import Numbering
from ropewalk.edits.seen.events import SELECTORS
from ropewalk_buffers import Rope, Snapshot, Splice
from ropewalk_symbols import Declaration, Source, SymbolError


def replace_symbol(
    numbering: Numbering, endings: Endings, target: Symbol, content: bytes
) -> tuple[list[Splice], list[str]]:
    """The splices that replace or delete a declaration, and notes of what they take."""
    file, rope = numbering.file, numbering.file.snapshot.rope
    symbol = renumbered(numbering.of_listing(SELECTORS), target)
    source, text = Source(file.path, file.snapshot), endings.like_line(content, 0)
    try:
        declaration, replacement = source.find_and_replace(symbol.selector, symbol.kind, text)
        # In a file with mixed endings, the declaration's line may end unlike the first.
        if (fitting := endings.like_line(content, declaration.first_line - 1)) != text:
            replacement = source.replace(declaration, fitting)
    except SymbolError as error:
        raise symbol_refusal(file, error) from None
    for start, end, _ in replacement.splices:
        numbering.guard(*rows_of(rope, start, end))
    edges = rows_of(rope, declaration.lead, declaration.end)
    numbering.guard_edges(*edges, partial(_had_same_text, file, declaration))
    rows = describe([(declaration.first_line - 1, declaration.last_line)])
    verb = "Replaced" if content else "Deleted"
    note = f"{verb} {declaration.kind} {declaration.qualified_name} (was {rows})."
    return replacement.splices, [note, *replacement.notes]


def renumbered(numbering: Numbering, target: Symbol) -> Symbol:
    """The selector, with the line of a `name@LINE` as it is numbered now."""
    found = re.fullmatch(r"(.+@)([0-9]{1,12})(:[0-9]+)?", target.selector.strip())
    if not found or not 1 <= int(found[2]) <= numbering.meant.rope.line_count:
        return target
    line = numbering.gap(int(found[2]), "after")
    return Symbol(f"{found[1]}{line}{found[3] or ''}", target.kind)


def _had_same_text(file: FileState, declaration: Declaration, earlier: Rope) -> bool:
    try:
        then = Source(file.path, Snapshot(earlier)).find(declaration.qualified_name)
    except SymbolError:
        return False
    now = file.snapshot.rope.slice(declaration.lead, declaration.end)
    return earlier.slice(then.lead, then.end) == now
