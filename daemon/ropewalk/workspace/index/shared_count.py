"""Counting a query's matches in many files on several cores."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import batched

from ropewalk.edits.refusal import Refusal
from ropewalk.edits.request import Pattern
from ropewalk.workspace.index.plain_files import BINARY, MOST_FILE_BYTES, plain_text
from ropewalk.workspace.index.search import SECONDS, Query
from ropewalk.workspace.index.workers import (
    MOST_WORKERS,
    Budget,
    InProcess,
    OverBudgetError,
    Workers,
)
from ropewalk_buffers import is_utf8

_CHUNK_FILES = 128
_MOST_CHUNK_BYTES = 8 << 20

# By path, the matches of the files that a worker could count.
Counted = dict[str, int]


def in_chunks(
    workers: Workers, query: Query, paths: Sequence[str], is_ordinary: Callable[[str], bool]
) -> Iterator[tuple[Sequence[str], Counted]]:
    """The paths in order, in chunks, each with what workers have counted of it so far.

    Workers take ordinary files from the end while the caller reads from the start. The caller never
    waits for one, so a worker that is slow to start, or fails, costs nothing.
    """
    chunks = [*batched(paths, _CHUNK_FILES, strict=False)]
    untaken, counted = deque(range(len(chunks))), dict[int, Counted]()
    budget = Budget(query.deadline, SECONDS, MOST_FILE_BYTES)

    def help_out() -> None:
        with suppress(IndexError, OverBudgetError, OSError, ValueError):
            while True:
                own = [*filter(is_ordinary, chunks[index := untaken.pop()])]
                found = workers.run(budget, count_files, query.pattern, query.literal_endings, own)
                counted[index] = {p: n for p, n in zip(own, found, strict=True) if n is not None}

    for _ in range(min(MOST_WORKERS - 1, len(chunks) // 2)):
        threading.Thread(target=help_out, name="counting", daemon=True).start()
    try:
        for index, chunk in enumerate(chunks):
            with suppress(IndexError):
                untaken.popleft()
            yield chunk, counted.get(index, {})
    finally:
        untaken.clear()


def count_files(pattern: Pattern, literal_endings: bool, paths: Sequence[str]) -> list[int | None]:
    """For a worker: each file's matches, or None for one of which an answer may have to speak."""
    counts: list[int | None] = [None] * len(paths)
    with suppress(Refusal, TimeoutError):
        query = Query(InProcess(), pattern, literal_endings=literal_endings)
        texts, room = {}, _MOST_CHUNK_BYTES
        for index, text in enumerate(map(plain_text, paths)):
            if text is not None and text != BINARY and (query.is_ascii or is_utf8(text)):
                texts[index] = text
                if (room := room - len(text)) < 0:
                    break
        for index, count in zip(texts, query.counts([*texts.values()]), strict=True):
            counts[index] = count
    return counts
