"""Finding the one place that a quoted text means, or saying why there is none."""

from collections.abc import Sequence
from itertools import islice

from ropewalk.edits.diagnosis import explain_miss, telling_rows
from ropewalk.edits.file_state import FileState
from ropewalk.edits.refusal import Refusal
from ropewalk.edits.request import Symbol
from ropewalk.edits.seen.events import SELECTORS, FileEvent, MatchesListed
from ropewalk_buffers import LineSet, occurrences
from ropewalk_symbols import Declaration, Source, SymbolError

MOST_MATCHES = 100_000
_LISTED_IN_FULL = 20
_LISTED = 200
_PREVIEW_BYTES = 100
# Up to this many matches, each is shown with enough lines to make it unique. Each costs a search.
_SET_APART = 6
_SET_APART_BYTES = 32 << 20


def find_all(
    file: FileState, needle: bytes, what: str, new: bytes | None, *, overlap: bool
) -> list[int]:
    """The matches of a text, of which there is at least one. `what` names it in a refusal."""
    if not needle:
        raise Refusal("bad_arguments", f"{what} is empty; quote the text to look for.")
    matches = occurrences(bytes(file.snapshot.rope), needle, overlap=overlap)
    found = list(islice(matches, _LISTED + 1 if overlap else MOST_MATCHES + 1))
    if not found:
        raise not_found(file, needle, what, new)
    if len(found) > MOST_MATCHES:
        raise Refusal(
            "too_large", f"{what} has over {MOST_MATCHES:,} matches, the limit of one call."
        )
    return found


def find_unique(file: FileState, needle: bytes, what: str, new: bytes | None = None) -> int:
    """The only match of a text."""
    found = find_all(file, needle, what, new, overlap=True)
    if len(found) > 1:
        raise ambiguous(file, found, what)
    return found[0]


def find_symbol(file: FileState, symbol: Symbol) -> tuple[Source, Declaration]:
    """The only declaration that a selector names."""
    source = Source(file.path, file.snapshot)
    try:
        return source, source.find(symbol.selector, symbol.kind)
    except SymbolError as error:
        raise symbol_refusal(file, error) from None


def symbol_refusal(file: FileState, error: SymbolError) -> Refusal:
    """What the symbols package could not do, as a refusal."""
    lists_lines = error.code == "ambiguous_symbol"
    events = [file.event(MatchesListed(SELECTORS, file.snapshot))] if lists_lines else []
    return Refusal(error.code, f"{file.name}: {error}", file, events=events)


def not_found(
    file: FileState,
    needle: bytes,
    what: str,
    new: bytes | None,
    *,
    whole_lines: bool = False,
    row: int | None = None,
) -> Refusal:
    """The refusal for a text that has no match, with the nearest text that there is."""
    earlier = None if file.knowledge.seen_text is file.snapshot else file.knowledge.seen_text
    miss = explain_miss(file.snapshot, needle, new, earlier, whole_lines=whole_lines, row=row)
    message = f"String not found: {what} is not in {file.name}.\n{miss.explanation}"
    return Refusal("not_found", message, file, [miss.rows] if miss.rows else [])


def ambiguous(
    file: FileState,
    offsets: list[int],
    what: str,
    how_to_pick: str = "",
    events: Sequence[FileEvent] = (),
) -> Refusal:
    """The refusal for a text that has several matches."""
    total = f"over {_LISTED}" if len(offsets) > _LISTED else len(offsets)
    advice = f"Add lines around it until it is unique{how_to_pick}"
    message = f"Found multiple times: {what} has {total} matches in {file.name}. {advice}:"
    message, rope, rows = f"{message}\n{listing(file, offsets)}", file.snapshot.rope, LineSet()
    if len(offsets) <= _SET_APART and len(rope) <= _SET_APART_BYTES:
        telling = [found for offset in offsets if (found := telling_rows(rope, offset))]
        # Where each match's own line is enough, the listing has shown it.
        rows = rows.plus(telling * any(end - first > 1 for first, end in telling))
    message += "\nLines that tell them apart:" if rows else ""
    return Refusal("ambiguous", message, file, list(rows), events=events)


def listing(file: FileState, offsets: list[int]) -> str:
    """Matches by number, line and enclosing symbol."""
    rope, full = file.snapshot.rope, offsets[:_LISTED_IN_FULL]
    names = Source(file.path, file.snapshot).enclosing(full)
    entries = []
    for number, (offset, name) in enumerate(zip(full, names, strict=True), 1):
        row = rope.line_of(offset)
        start = max(rope.line_start(row), offset - _PREVIEW_BYTES // 2)
        text = rope.slice(start, min(rope.line_start(row + 1), start + _PREVIEW_BYTES))
        inside = f" in {name}" if name else ""
        entries.append(
            f"  {number}. line {row + 1}{inside}: {text.decode(errors='ignore').strip()}"
        )
    if rest := offsets[_LISTED_IN_FULL:_LISTED]:
        lines = ", ".join(str(rope.line_of(offset) + 1) for offset in rest)
        entries.append(f"  {_LISTED_IN_FULL + 1} onwards: lines {lines}")
    return "\n".join(entries)
