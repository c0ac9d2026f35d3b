"""The plan that moves a declaration to the end of another file."""

import posixpath
import re
from contextlib import suppress
from itertools import islice

from msgspec.structs import replace

from ropewalk.edits.content import Content
from ropewalk.edits.file_state import FileState
from ropewalk.edits.lines import describe
from ropewalk.edits.plan import Create, Plan, Rewrite
from ropewalk.edits.refusal import Refusal
from ropewalk.edits.request import Symbol
from ropewalk.edits.resolve.drafts import FileDraft
from ropewalk.edits.resolve.endings import Endings, Placed
from ropewalk.edits.resolve.matching import find_symbol, symbol_refusal
from ropewalk.edits.resolve.numbering import Numbering, SeenNumbering
from ropewalk.edits.resolve.targets.symbols import renumbered
from ropewalk.edits.seen.events import SELECTORS
from ropewalk_buffers import LineSet, Rope, Snapshot, Splice, count_lines
from ropewalk_symbols import Declaration, Source, SymbolError

_MOST_MENTIONS = 10


def plan_symbol_move(file: FileState, symbol: Symbol, destination: FileState) -> tuple[Plan, str]:
    """The plan, and what it moves from where to where. No text is lost, so none need be seen."""
    if file.path == destination.path:
        raise Refusal("bad_arguments", "`to` must be another file. To reorder a file, edit it.")
    last_seen = file.knowledge.last_seen
    numbering = SeenNumbering(file, last_seen) if last_seen else Numbering(file)
    source, found = find_symbol(file, renumbered(numbering.of_listing(SELECTORS), symbol))
    try:
        text, removal = source.extract(found)
    except SymbolError as error:
        raise symbol_refusal(file, error) from None
    leaving = FileDraft(file, is_new=False, literal_endings=False)
    leaving.placed = [Placed(splice, "") for splice in removal.splices]
    text = text.replace(b"\r\n", b"\n")
    package = b"" if destination.content else source.package_for(destination.path)
    is_beside = posixpath.dirname(file.path) == posixpath.dirname(destination.path)
    opening = package + b"\n\n" if package and is_beside else b""
    arriving = _arrival(file, destination, found, opening + text)
    # The copy comes first, so that the text is in one file or the other at every moment.
    added, removed = *arriving.steps(), *leaving.steps()
    assert isinstance(added, Rewrite | Create)
    assert isinstance(removed, Rewrite)
    start, _, new = arriving.placed[0].splice
    end = added.after.snapshot.rope.line_of(start + len(new.rstrip())) + 1
    summary = (
        f"{found.kind} {found.qualified_name} from {file.name} "
        f"(was {describe([(found.first_line - 1, found.last_line)])}) to "
        f"{'the new file ' * arriving.is_new}{destination.name} "
        f"({describe([(end - count_lines(text), end)])})"
    )
    notes = [*removal.notes, *leaving.notes(), *arriving.notes(), "Imports were not changed."]
    if package and not is_beside:
        clause = package.decode(errors="replace")
        notes.append(f"{destination.name} needs its own line like `{clause}`.")
    if mentions := _mentions(removed.after.snapshot.rope, found.name):
        notes.append(f"{file.name} still has `{found.name}` at {describe(mentions)}.")
    with suppress(SymbolError):
        twin = Source(destination.path, arriving.file.snapshot).find(found.name)
        if not twin.depth:
            notes.append(
                f"{destination.name} has another `{twin.name}`, at line {twin.first_line}."
            )
    return Plan([added, removed], notes), summary


def _arrival(origin: FileState, file: FileState, found: Declaration, text: bytes) -> FileDraft:
    """The draft that adds the text. A new file has the line endings and the BOM of the old one."""
    is_new = file.content is None
    if is_new:
        file = replace(file, content=Content(Snapshot(b"")))
    draft, rope = FileDraft(file, is_new=is_new, literal_endings=False), file.snapshot.rope
    draft.format = origin.text.format if is_new and origin.text.format.bom else None
    try:
        start, end, new = Source(file.path, file.snapshot).addition(found.kind, text)
    except SymbolError as error:
        raise symbol_refusal(file, error) from None
    model = rope if rope.newlines else origin.snapshot.rope
    new = Endings(model, literal=False).like_line(new, model.newlines)
    draft.placed = [Placed(Splice(start, end, new), "")]
    return draft


def _mentions(rope: Rope, name: str) -> LineSet:
    found = re.finditer(rb"(?<!\w)%b(?!\w)" % re.escape(name.encode(errors="replace")), bytes(rope))
    rows = [rope.line_of(match.start()) for match in islice(found, _MOST_MENTIONS)]
    return LineSet().plus((row, row + 1) for row in rows)
