"""Why a quoted text is not in a file, and which text was probably meant.

This only explains. Nothing found here is ever edited: the caller must quote it in a new call.
"""

from rapidfuzz.distance import Prefix

from ropewalk.edits.diagnosis.differences import differences
from ropewalk.edits.diagnosis.folding import as_bytes, as_text, fold
from ropewalk.edits.diagnosis.fragments import abridged, partly_exact
from ropewalk.edits.diagnosis.nearest import Near, nearest
from ropewalk.edits.diagnosis.outdated import former_place, is_still_there, new_text
from ropewalk.edits.diagnosis.readings import Reading, readings, with_escapes
from ropewalk.edits.diagnosis.reindenting import new_text_warning
from ropewalk.edits.diagnosis.scanning import Span, matches, on_characters
from ropewalk.edits.diagnosis.showing import (
    Miss,
    is_within_long_line,
    lines_around,
    show,
    telling_rows,
)
from ropewalk.edits.lines import describe, rows_of
from ropewalk_buffers import Rope, Snapshot, is_all_crlf

__all__ = ["Miss", "explain_miss", "telling_rows"]

# A longer quote would not fit in an answer, so only its first wrong part is explained.
_LONGEST_QUOTE = 44_000
_EXCERPT = 1000
_SHORT_QUOTE = 200
_BEYOND_DOUBT = 0.9
_MOST_READINGS = 3
_MOST_SEARCHED_FOR_ESCAPES = 1 << 20
_CHANGED = "Changed since your view: your text was in the file then."


def explain_miss(
    current: Snapshot,
    needle: bytes,
    replacement: bytes | None,
    earlier: Snapshot | None,
    *,
    whole_lines: bool = False,
    row: int | None = None,
) -> Miss:
    """Explains why `needle` has no match, and finds the text that was probably meant.

    `earlier` is the text that the session last saw, if the file has changed since.
    `row` is where the caller believes the text to start; it only chooses among equals.
    """
    rope = current.rope
    if not len(rope):
        return Miss("The file is empty.")
    was_at = next(matches(earlier.rope, needle), None) if earlier else None
    notes = [] if was_at is None else [_CHANGED]
    place = None
    if len(needle) > _LONGEST_QUOTE:
        if replacement and (at := next(matches(rope, replacement), None)) is not None:
            notes += _hint(rope, Span(at, at + len(replacement))) * (len(replacement) > _EXCERPT)
        notes.append("Your text is too long to show whole. This is its first part that differs.")
        (needle, row), replacement, whole_lines = _first_wrong_part(rope, needle), None, False
    elif earlier and was_at is not None:
        place = former_place(rope, earlier.rope, was_at, needle)
    reading, near = _best_reading(rope, as_text(needle), place, row)
    is_equal = near is not None and near.likeness == 1
    in_part = None if is_equal or was_at is not None else abridged(rope, reading.text)
    if not near and not place:
        in_part = in_part or partly_exact(rope, reading.text)
    if replacement and (applied := new_text(rope, replacement, near)):
        span, explains = applied
        meant = near.span if near else None
        if in_part and in_part.rows:
            meant = Span(*map(rope.line_start, in_part.rows))
        if not (meant and is_still_there(rope, reading.text, replacement, meant, span)):
            if explains:
                return _already_applied(rope, span, near)
            notes += _hint(rope, span) * (not is_equal)
    if in_part:
        return in_part._replace(explanation="\n".join([*notes, in_part.explanation]))
    if near:
        return _explained(rope, reading, near, notes, replacement, whole_lines=whole_lines)
    if replacement == b"" and not notes:
        notes.append("Already applied, perhaps: an earlier call may have deleted it.")
    if place and not is_within_long_line(rope, place):
        return Miss("\n".join([*notes, "That place now reads:"]), rows_of(rope, *place))
    notes.append("Nothing in the file is near it. Check the path, or search for a word of it.")
    if not fold(reading.text):
        notes[-1] = "It is only whitespace. Quote it together with the text beside it."
    return Miss("\n".join(notes))


def _best_reading(
    rope: Rope, text: str, within: Span | None, row: int | None
) -> tuple[Reading, Near | None]:
    """The reading of the quote that is nearest to the file, and the place that it is near."""
    best, found = Reading(text), None
    evidence, tried = "", set[str]()
    for _ in range(2):
        plain, *others = readings(text, evidence)
        others.sort(key=lambda reading: -len(reading.causes))
        for reading in [*others[:_MOST_READINGS], plain]:
            is_settled = found and found.likeness == 1 and len(text) > _SHORT_QUOTE
            if reading.text in tried or is_settled:
                continue
            tried.add(reading.text)
            hint = row if reading.row is None else reading.row
            near = nearest(rope, reading.text, within=within, row=hint)
            if near and (not found or near.likeness >= found.likeness):
                best, found = reading, near
                if near.likeness >= _BEYOND_DOUBT and len(text) > _SHORT_QUOTE:
                    within = on_characters(rope, near.span.start - 300, near.span.end + 300)
        if not found or not best.causes or "\\" not in text:
            break
        # Now that the place is known, it tells which backslashes are the file's own.
        evidence = as_text(rope.slice(found.span.start - 200, found.span.end + 200))
    if not (found and found.likeness == 1) and (escaped := _with_escapes(rope, text, found)):
        near = nearest(rope, escaped.text, row=row)
        if near and (not found or near.likeness > found.likeness):
            return escaped, near
    return best, found


def _with_escapes(rope: Rope, text: str, near: Near | None) -> Reading | None:
    """The reading in which line breaks were escapes. In a large file, only `near` can tell."""
    within = Span(0, len(rope))
    if len(rope) > _MOST_SEARCHED_FOR_ESCAPES:
        if not near:
            return None
        within = Span(max(near.span.start - len(text), 0), near.span.end + len(text))
    there = rope.slice(*within)
    return with_escapes(text, lambda part: as_bytes(part) in there) if b"\\" in there else None


def _explained(
    rope: Rope,
    reading: Reading,
    near: Near,
    notes: list[str],
    new: bytes | None,
    *,
    whole_lines: bool,
) -> Miss:
    span, text = near.span, reading.text
    if whole_lines and is_within_long_line(rope, span):
        notes = [*notes, "A hunk must quote whole lines, and yours has part of a very long one."]
    elif whole_lines:
        span = lines_around(rope, span)
    elif text.endswith("\n") and not is_within_long_line(rope, span):
        span = Span(span.start, lines_around(rope, span).end)
    found = as_text(rope.slice(*span))
    if reading.causes and is_all_crlf(rope):  # escaped line breaks were not made CRLF
        text = text.replace("\r\n", "\n").replace("\n", "\r\n")
    if span.end == len(rope) and whole_lines and rope.unterminated:
        text = text.removesuffix("\n").removesuffix("\r")
    named = differences(text, found, rope.line_of(span.start), whole_lines=whole_lines)
    if new and not reading.causes:
        named += new_text_warning(
            text, found, as_text(new[:_LONGEST_QUOTE]), whole_lines=whole_lines
        )
    return show(rope, span, [*notes, *reading.causes, *named], near.rivals, whole_lines=whole_lines)


def _already_applied(rope: Rope, span: Span, near: Near | None) -> Miss:
    first, end = rows_of(rope, *span)
    text = f"Already applied, it seems: the new text is at {describe([(first, end)])}"
    if near and not (span.start < near.span.end and near.span.start < span.end):
        text += f" (the nearest to your old text is at {describe([rows_of(rope, *near.span)])})"
    if is_within_long_line(rope, span):
        return Miss(f"{text}.")
    return Miss(f"{text}:", (first, min(end, first + 40)))


def _hint(rope: Rope, span: Span) -> list[str]:
    return [f"Already applied, perhaps: the new text is at {describe([rows_of(rope, *span)])}."]


def _first_wrong_part(rope: Rope, needle: bytes) -> tuple[bytes, int | None]:
    """Some lines from just before the first byte that differs, and their row in the file."""
    start, same = next(matches(rope, needle[:_EXCERPT]), None), 0
    while start is not None and same < len(needle):
        block = needle[same : same + (1 << 16)]
        there = rope.slice(start + same, start + same + len(block))
        same += len(block) if block == there else Prefix.similarity(block, there)
        if block != there:
            break
    low = max(same - _EXCERPT // 3, 0)
    low = low and (needle.find(b"\n", low, same) + 1 or low)
    high = needle.find(b"\n", low + _EXCERPT, low + 2 * _EXCERPT) + 1 or low + _EXCERPT
    part = needle[low:high].decode(errors="ignore").encode()
    return part, None if start is None else rope.line_of(start + low)
