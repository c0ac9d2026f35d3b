"""The plan that moves a declaration to the end of another file, or of the class in it."""

import posixpath
import re
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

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
from ropewalk.edits.resolve.numbering import as_seen
from ropewalk.edits.resolve.targets.symbols import renumbered
from ropewalk.edits.seen.events import SELECTORS
from ropewalk_buffers import LineSet, Rope, Snapshot, Splice, count_lines
from ropewalk_symbols import Declaration, Needs, Source, SymbolError

_MOST_MENTIONS = 10
_MOST_NEEDS = 30
_TYPES = ("class", "struct", "interface", "trait", "enum")


class SymbolMove(NamedTuple):
    """`summary` says what moves from where to where."""

    plan: Plan
    summary: str
    # The name by which other files may now miss it; None if they find it as before.
    sought_as: str | None


def plan_symbol_move(file: FileState, symbol: Symbol, destination: FileState) -> SymbolMove:
    """Plans the move. No text is lost, so none need be seen."""
    if file.path == destination.path:
        raise Refusal("bad_arguments", "`to` must be another file. To reorder a file, edit it.")
    numbering = as_seen(file)
    source, found = find_symbol(file, renumbered(numbering.of_listing(SELECTORS), symbol))
    try:
        text, removal = source.extract(found)
        own_package = source.package_for(destination.path)
    except SymbolError as error:
        raise symbol_refusal(file, error) from None
    leaving = FileDraft(file, is_new=False, literal_endings=False)
    leaving.placed = [Placed(splice, "") for splice in removal.splices]
    text = text.replace(b"\r\n", b"\n")
    package = b"" if destination.content else own_package
    is_beside = posixpath.dirname(file.path) == posixpath.dirname(destination.path)
    opening = package + b"\n\n" if package and is_beside else b""
    owner = _owner(source, found)
    arriving, host = _arrival(file, destination, found, owner, opening + text)
    # The copy comes first, so that the text is in one file or the other at every moment.
    added, removed = *arriving.steps(), *leaving.steps()
    assert isinstance(added, Rewrite | Create)
    assert isinstance(removed, Rewrite)
    start, _, new = arriving.placed[0].splice
    end = added.after.snapshot.rope.line_of(start + len(new.rstrip())) + 1
    summary = (
        f"{found.kind} {found.qualified_name} from {file.name} "
        f"(was {describe([(found.first_line - 1, found.last_line)])}) to "
        f"{f'{host.kind} {host.name} in ' if host else 'the new file ' * arriving.is_new}"
        f"{destination.name} "
        f"({describe([(end - count_lines(text), end)])})"
    )
    notes = [*removal.notes, *leaving.notes(), *arriving.notes()]
    target = Source(destination.path, arriving.file.snapshot)
    if owner and not host:
        notes.append(f"It was inside {owner.kind} {owner.name}, and is now at top level.")
        if _is_member(found, owner) and target.members_need_type:
            notes[-1] += f" Put it in a class: {destination.name} has none, or several."
    if package and not is_beside:
        clause = package.decode(errors="replace")
        notes.append(f"{destination.name} needs its own line like `{clause}`.")
    stays_in_scope = False
    with suppress(SymbolError):
        if own_package and is_beside and not owner:
            stays_in_scope = own_package == (package or target.package_for(file.path))
        needs = source.needs(found, target)
        declared = [] if stays_in_scope else needs.declared
        notes += _needs_notes(needs._replace(declared=declared), file.name, destination.name)
    if not stays_in_scope and (mentions := _mentions(removed.after.snapshot.rope, found.name)):
        notes.append(f"{file.name} still has `{found.name}` at {describe(mentions)}.")
    with suppress(SymbolError):
        twin = target.find(f"{host.qualified_name}.{found.name}" if host else found.name)
        if host or not twin.depth:
            notes.append(
                f"{destination.name} has another `{twin.name}`, at line {twin.first_line}."
            )
    is_missed = not stays_in_scope and found.kind not in ("key", "section", "test", "suite")
    return SymbolMove(Plan([added, removed], notes), summary, found.name if is_missed else None)


def _owner(source: Source, found: Declaration) -> Declaration | None:
    """The innermost declaration around another."""
    outer = (d for d in reversed(source.outline()) if d.start < found.start and found.end <= d.end)
    return next(outer, None) if found.depth else None


def _is_member(found: Declaration, owner: Declaration) -> bool:
    return owner.kind in _TYPES and found.kind not in _TYPES


def _host(target: Source, path: str, found: Declaration, owner: Declaration) -> Declaration | None:
    """The same namespace as before; for a member, the file's namesake or else its only class."""
    if owner.kind == "namespace":
        alike = (d for d in reversed(target.outline()) if d.kind == owner.kind)
        return next((d for d in alike if d.qualified_name == owner.qualified_name), None)
    if not (_is_member(found, owner) and target.members_need_type):
        return None
    types: list[Declaration] = []
    for each in target.outline():
        if each.kind in _TYPES and not (types and each.start < types[-1].end):
            types.append(each)
    stem = posixpath.basename(path).partition(".")[0]
    classes = [each for each in types if each.kind == "class"]
    choices = [each for each in types if each.name == stem], classes
    return next((each[0] for each in choices if len(each) == 1), None)


def _needs_notes(needs: Needs, origin: str, destination: str) -> list[str]:
    def listed(items: list[str], separator: str) -> str:
        more = len(items) - _MOST_NEEDS
        return separator.join(items[:_MOST_NEEDS] + [f"... and {more:,} more"] * (more > 0))

    imports = listed(needs.imports, "\n  ")
    notes = (
        (needs.imports, f"{destination} lacks these imports of {origin}:\n  {imports}"),
        (needs.declared, f"It uses what {origin} declares: {listed(needs.declared, ', ')}."),
        (needs.unused, f"{origin} imports but no longer uses: {listed(needs.unused, ', ')}."),
    )
    return [note for items, note in notes if items]


def _arrival(
    origin: FileState, file: FileState, found: Declaration, owner: Declaration | None, text: bytes
) -> tuple[FileDraft, Declaration | None]:
    """The draft that adds the text, and the type or namespace that takes it in, if one does.

    A new file has the line endings and the BOM of the old one.
    """
    is_new = file.content is None
    if is_new:
        file = replace(file, content=Content(Snapshot(b"")))
    draft, rope = FileDraft(file, is_new=is_new, literal_endings=False), file.snapshot.rope
    draft.format = origin.text.format if is_new and origin.text.format.bom else None
    target = Source(file.path, file.snapshot)
    try:
        host = _host(target, file.path, found, owner) if owner else None
        inside = target.member_addition(host, text) if host else None
        start, end, new = inside or target.addition(found.kind, text)
    except SymbolError as error:
        raise symbol_refusal(file, error) from None
    model = rope if rope.newlines else origin.snapshot.rope
    new = Endings(model, literal=False).like_line(new, model.newlines)
    draft.placed = [Placed(Splice(start, end, new), "")]
    return draft, host if inside else None


def _mentions(rope: Rope, name: str) -> LineSet:
    found = re.finditer(rb"(?<!\w)%b(?!\w)" % re.escape(name.encode(errors="replace")), bytes(rope))
    rows = [rope.line_of(match.start()) for match in islice(found, _MOST_MENTIONS)]
    return LineSet().plus((row, row + 1) for row in rows)
