"""Explains a quote that was right once: someone changed the text, or the edit already landed."""

from itertools import islice

from ropewalk.edits.diagnosis.folding import as_text, fold
from ropewalk.edits.diagnosis.nearest import Near, nearest
from ropewalk.edits.diagnosis.scanning import Span, matches, on_characters
from ropewalk_buffers import Rope

_CONTEXT_LINES = 4
_CONTEXT_BYTES = 600
# New text that is shorter than this, once folded, may well be in the file by chance.
_DISTINCTIVE_LENGTH = 20
_TELLING_LINE_LENGTH = 10


def former_place(rope: Rope, earlier: Rope, start: int, needle: bytes) -> Span | None:
    """Where a text of `earlier` is now, found by its surroundings, as a diff costs far more."""
    end = start + len(needle)
    first = max(earlier.line_of(start) - _CONTEXT_LINES, 0)
    low = max(earlier.line_start(first), start - _CONTEXT_BYTES)
    high = min(earlier.line_start(earlier.line_of(end) + _CONTEXT_LINES), end + _CONTEXT_BYTES)
    # If the text itself is gone, the lines above and below it are now adjacent.
    low, high = on_characters(earlier, low, high)
    for text in (earlier.slice(low, high), earlier.slice(low, start) + earlier.slice(end, high)):
        if near := nearest(rope, as_text(text), row=first):
            return near.span
    return None


def new_text(rope: Rope, new: bytes, near: Near | None) -> tuple[Span, bool] | None:
    """Where the edit's new text already is, and whether that is sure to explain the miss.

    It may also be there by chance, or because it is a part of the old text.
    """
    size = len(fold(as_text(new[:1000])))
    if not size:
        return None
    is_sure = near is None or (near.likeness < 1 and size >= _DISTINCTIVE_LENGTH)
    if near:
        start, end = near.span
        text = rope.slice(start, end)
        low, high = end - len(text.lstrip()), start + len(text.rstrip())
        close = Span(max(start - len(new), 0), min(end + len(new), len(rope)))
        for span in _copies(rope, new, close):
            if start <= span.start and span.end <= end and span != near.span:
                return (span, False) if near.likeness < 1 else None
            if span.start <= low and high <= span.end:
                return span, True
            if span.start < high and low < span.end:
                return span, is_sure
    found = _copies(rope, new, None)
    return (
        (found[0], is_sure)
        if len(found) == 1 and (is_sure or size >= _DISTINCTIVE_LENGTH)
        else None
    )


def is_still_there(rope: Rope, old: str, new: bytes, place: Span, applied: Span) -> bool:
    """Whether `place` has lines that the edit removes, outside the new text at `applied`."""
    kept, (start, end) = fold(as_text(new)), place
    above = as_text(rope.slice(start, min(end, applied.start))) if start < applied.start else ""
    below = as_text(rope.slice(max(start, applied.end), end)) if applied.end < end else ""
    removed = {line for line in map(fold, old.split("\n")) if line not in kept}
    left = removed.intersection(map(fold, f"{above}\n{below}".split("\n")))
    size = sum(map(len, left))
    if start <= applied.end and applied.start <= end:
        # A short line such as `#endif` may be another block's, unless it is most of what goes.
        return size >= _TELLING_LINE_LENGTH or 2 * size > sum(map(len, removed))
    before, after = _telling_lines(old), _telling_lines(as_text(new))
    # New text with old lines and new ones is not there by chance, so `place` only resembles it.
    return size >= _DISTINCTIVE_LENGTH and not (before & after and after - before)


def _telling_lines(text: str) -> set[str]:
    return {line for line in map(fold, text.split("\n")) if len(line) >= _TELLING_LINE_LENGTH}


def _copies(rope: Rope, text: bytes, within: Span | None) -> list[Span]:
    """The text's matches, except those that start in the middle of a line's indentation."""
    return [
        Span(at, at + len(text))
        for at in islice(matches(rope, text, within), 100)
        if not (at and text[:1] in b" \t" and rope.slice(at - 1, at) in b" \t")
    ]
