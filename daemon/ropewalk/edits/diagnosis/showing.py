"""Shows the nearest text with enough context that a copy of it matches exactly once."""

import json
from itertools import islice
from typing import NamedTuple

from rapidfuzz.distance import Postfix, Prefix

from ropewalk.edits.diagnosis.folding import as_text, is_stray_byte
from ropewalk.edits.diagnosis.scanning import Span, matches, on_characters
from ropewalk.edits.lines import MOST_LINE_BYTES, describe, rows_of
from ropewalk_buffers import Rope, is_all_crlf

_MOST_ADDED_LINES = 10
# Lines are shown unless they hold this much more than the text that is meant.
_MOST_ADDED_BYTES = 2000
_LONGEST_REPEATED = 2000


class Miss(NamedTuple):
    """Why a quote missed, and the range of lines to show after that explanation."""

    explanation: str
    rows: tuple[int, int] | None = None


def lines_around(rope: Rope, span: Span) -> Span:
    """The whole lines that a span touches."""
    first, end = rows_of(rope, *span)
    return Span(rope.line_start(first), rope.line_start(end))


def is_within_long_line(rope: Rope, span: Span) -> bool:
    """Whether the span's lines hold too much else to be shown."""
    lines = lines_around(rope, span)
    size = lines.end - lines.start
    return size > min(span.end - span.start + _MOST_ADDED_BYTES, MOST_LINE_BYTES)


def show(
    rope: Rope, span: Span, notes: list[str], rivals: tuple[int, ...], *, whole_lines: bool
) -> Miss:
    """The notes, and then the span with as much around it as makes it unique."""
    by_line = not is_within_long_line(rope, span)
    where = describe([rows_of(rope, *span)])
    meant = lines_around(rope, span) if by_line else span
    shown, copies = _made_unique(rope, meant, by_line=by_line, whole_lines=whole_lines)
    others = sorted({*map(rope.line_of, (*rivals, *copies))} - {rope.line_of(span.start)})
    if others:
        notes = [*notes, f"Just as near: {describe((row, row + 1) for row in others)}."]
    is_part = rope.slice(*span).strip() != rope.slice(*meant).strip()
    heading = f"The nearest text is {'in ' * (is_part or not by_line)}{where}"
    if shown is None:
        heading, shown = f"{heading}, and is not unique", meant
    elif shown != meant:
        heading += ", here with enough around it to be unique"
    text = as_text(rope.slice(*shown))
    if not by_line:
        return Miss("\n".join([*notes, f"{heading}. As a JSON string: {_literal(text)}"]))
    if any(map(is_stray_byte, set(text))):
        notes = [*notes, "To quote a `\\xNN` byte, first read the file with its `encoding`."]
    elif is_part and shown == meant and not _copies(rope, span, 1):
        notes = [*notes, *_repeated("The part that you meant", as_text(rope.slice(*span)))]
    elif _hides_characters(text.replace("\r\n", "\n") if is_all_crlf(rope) else text):
        notes = [*notes, *_repeated("These lines", text)]
    return Miss("\n".join([*notes, f"{heading}:"]), rows_of(rope, *shown))


def telling_rows(rope: Rope, offset: int) -> tuple[int, int] | None:
    """The fewest lines around an offset that are unique, if a few are."""
    span = Span(offset, offset + 1)
    if is_within_long_line(rope, span):
        return None
    unique, _ = _made_unique(rope, lines_around(rope, span), by_line=True, whole_lines=False)
    return unique and rows_of(rope, *unique)


def _repeated(name: str, text: str) -> list[str]:
    return [f"{name}, as a JSON string: {_literal(text)}"] * (len(text) <= _LONGEST_REPEATED)


def _hides_characters(text: str) -> bool:
    return not text.replace("\n", "").replace("\t", "").isprintable()


def _literal(text: str) -> str:
    hidden = {ord(c): json.dumps(c)[1:-1] for c in set(text) if not c.isprintable()}
    return json.dumps(text, ensure_ascii=False).translate(hidden)


def _copies(rope: Rope, span: Span, most: int, *, whole_lines: bool = False) -> list[int]:
    """Where else the span's text is. A quote may lack its final newline, a hunk may not."""
    text = rope.slice(*span)
    found = matches(rope, text if whole_lines else text.rstrip(b"\r\n") or text)
    if whole_lines:
        found = (at for at in islice(found, 5000) if rope.slice(at - 1, at) in (b"", b"\n"))
    return list(islice((at for at in found if at != span.start), most))


def _made_unique(
    rope: Rope, span: Span, *, by_line: bool, whole_lines: bool
) -> tuple[Span | None, list[int]]:
    """The smallest unique span around this one, if any is close, and this one's other copies."""
    first, end = rows_of(rope, *span)
    copies = rivals = _copies(rope, span, 50, whole_lines=whole_lines)
    wider, size = span, span.end - span.start
    if not copies:
        return span, []
    if by_line:
        options = [
            Span(rope.line_start(first - above), rope.line_start(end + added - above))
            for added in range(1, _MOST_ADDED_LINES + 1)
            for above in range(added + 1)
        ]
    else:
        options = [on_characters(rope, span.start - 2**n, span.end + 2**n) for n in range(4, 11)]
    before = rope.slice(span.start - _MOST_ADDED_BYTES, span.start)
    after = rope.slice(span.start, span.end + _MOST_ADDED_BYTES)
    options = [each for each in options if each.end - each.start <= size + _MOST_ADDED_BYTES]
    # The known copies rule out most options without a search of the file.
    for _ in range(3):
        for rival in rivals:
            low = Postfix.similarity(before, rope.slice(rival - len(before), rival))
            high = Prefix.similarity(after, rope.slice(rival, rival + len(after)))
            shared = Span(span.start - low, span.start + high + 2 * by_line)
            options = [o for o in options if o.start < shared.start or o.end > shared.end]
        if not options:
            break
        wider = options[0]
        found = _copies(rope, wider, 50, whole_lines=whole_lines)
        if not found:
            return wider, copies
        rivals = [offset + span.start - wider.start for offset in found]
    return None, copies
