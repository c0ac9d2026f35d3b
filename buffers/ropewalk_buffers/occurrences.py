"""Exact search."""

import re
from collections.abc import Iterator
from itertools import islice

from stringzilla import find

_WORD_BYTE = re.compile(rb"[\w\x80-\xff]")


def occurrences(
    text: bytes, needle: bytes, *, overlap: bool = True, start: int = 0
) -> Iterator[int]:
    """Each offset at which a non-empty needle starts, left to right."""
    if not needle:
        raise ValueError("the needle is empty")
    step = 1 if overlap else len(needle)
    while start < len(text) and (start := find(text, needle, start)) >= 0:
        yield start
        start += step


def word_offsets(text: bytes, word: bytes) -> list[int]:
    """Each offset at which a non-empty word stands, and not as a part of a longer one."""
    return [
        start
        for start in occurrences(text, word, overlap=False)
        if not _WORD_BYTE.match(text, start + len(word))
        and not (start and _WORD_BYTE.match(text, start - 1))
    ]


def find_lines(text: bytes, lines: bytes, limit: int | None = None) -> list[int]:
    """The offsets at which `lines` stand as whole lines. Without a final LF they end the text."""
    if not lines.endswith(b"\n"):
        start = len(text) - len(lines)
        whole = text.endswith(lines) and (start == 0 or text[start - 1] == 10)
        return [start] if whole else []
    found = [0] if text.startswith(lines) else []
    found += (offset + 1 for offset in islice(occurrences(text, b"\n" + lines), limit))
    return found[:limit]
