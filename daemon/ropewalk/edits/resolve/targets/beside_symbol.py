"""The gap above a declaration's comments and decorators, or below its last line."""

import re

from ropewalk.edits.lines import rows_of
from ropewalk.edits.refusal import Refusal
from ropewalk.edits.request import Side, Symbol
from ropewalk.edits.resolve.matching import find_symbol
from ropewalk.edits.resolve.numbering import Numbering
from ropewalk.edits.resolve.targets.symbols import renumbered
from ropewalk.edits.seen.events import SELECTORS
from ropewalk_buffers import Rope

# What can follow a declaration on its line without being other code.
_TRAILER = re.compile(rb"[\s,;]*(?:/\*(?:(?!\*/).)*\*/\s*)?(?:(?://|#|--)[^\r\n]*\s*)?")


def gap_beside(numbering: Numbering, target: Symbol, side: Side) -> int:
    """The current row before which whole lines go, to stand on one side of a declaration."""
    file, rope = numbering.file, numbering.file.snapshot.rope
    declaration = find_symbol(file, renumbered(numbering.of_listing(SELECTORS), target))[1]
    first, end = rows_of(rope, declaration.lead, declaration.end)
    if side == "before" and not rope.slice(rope.line_start(first), declaration.lead).strip():
        return first
    if side == "after" and _TRAILER.fullmatch(rope.slice(declaration.end, rope.line_start(end))):
        return _past_inner_comments(rope, declaration.first_line - 1, end)
    row = first if side == "before" else end - 1
    raise Refusal(
        "ambiguous",
        f"{declaration.qualified_name} has other code {side} it on its line, so no whole line can "
        "go next to it. Replace text on that line instead:",
        file,
        [(row, row + 1)],
    )


def _past_inner_comments(rope: Rope, first: int, end: int) -> int:
    """An indented body may close with comments, which a parser leaves out of the declaration."""
    head = rope.lines(first, first + 1)
    inner = re.compile(rb"[ \t]{%d,}#" % (len(head) - len(head.lstrip()) + 1))
    for row in range(end, rope.line_count):
        if inner.match(line := rope.lines(row, row + 1)):
            end = row + 1
        elif line.strip():
            break
    return end
