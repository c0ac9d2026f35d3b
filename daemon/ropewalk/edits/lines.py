"""Ranges of lines. In code a `row` is a 0-based line number, and a range is half-open."""

from collections.abc import Iterable

from ropewalk_buffers import Rope

# No view shows a longer line whole, so it can never count as seen.
MOST_LINE_BYTES = 48_000


def rows_of(rope: Rope, start: int, end: int) -> tuple[int, int]:
    """The rows that hold a range of bytes."""
    return rope.line_of(start), rope.line_of(max(start, end - 1)) + 1


def describe(ranges: Iterable[tuple[int, int]], most: int = 6) -> str:
    """Ranges as a person reads them, such as "lines 3-5, 9". An empty one is the line before it."""
    names = [f"{first + 1}-{end}" if end - first > 1 else str(max(end, 1)) for first, end in ranges]
    more = f" and {len(names) - most} more places" if len(names) > most else ""
    noun = "line" if len(names) == 1 and "-" not in names[0] else "lines"
    return f"{noun} {', '.join(names[:most])}{more}"
