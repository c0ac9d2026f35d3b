"""Finding the lines that match a text or a pattern, and remembering them."""

import os
import time
from collections.abc import Iterator
from math import prod
from typing import NamedTuple

import regex
from xxhash import xxh32_hexdigest

from ropewalk.edits.refusal import Refusal
from ropewalk.workspace.lru import Lru
from ropewalk_buffers import Rope, find_lines, occurrences

SECONDS = 5.0
_MOST_PATTERN_CHARACTERS = 10_000
_MOST_REPEATS = 100_000


class Hit(NamedTuple):
    """A line with a match that starts `column` bytes into it."""

    row: int
    column: int
    line: bytes


class Query:
    """One query. It raises TimeoutError once the search has used up its time."""

    def __init__(self, query: str, *, is_regex: bool) -> None:
        self._deadline = time.monotonic() + SECONDS
        self._needle = query.encode()
        self._pattern = _compiled(query) if is_regex else None

    @property
    def seconds_left(self) -> float:
        """How long the search may still take."""
        return self._deadline - time.monotonic()

    def check_time(self) -> None:
        """Raises TimeoutError if the time is up."""
        if self.seconds_left < 0:
            raise TimeoutError

    def hits(self, text: bytes) -> Iterator[Hit]:
        """The first match of each line that has one."""
        if (
            b"\r" in text
            and 0 < text.count(b"\r\n") == text.count(b"\n")
            and b"\r" not in self._needle
        ):
            text = text.replace(b"\r\n", b"\n")
        row, counted, line_end = 0, 0, -1
        for offset in self._offsets(text):
            if offset <= line_end or offset >= len(text):
                continue
            start = text.rfind(b"\n", 0, offset) + 1
            row, counted = row + text.count(b"\n", counted, start), start
            if (line_end := text.find(b"\n", offset)) < 0:
                line_end = len(text)
            yield Hit(row, offset - start, text[start:line_end])

    def _offsets(self, text: bytes) -> Iterator[int]:
        if self._pattern is None:
            yield from occurrences(text, self._needle, overlap=False)
            return
        decoded, characters, offset = text.decode(errors="surrogateescape"), 0, 0
        for found in self._pattern.finditer(
            decoded, timeout=max(self.seconds_left, 0.001), concurrent=True
        ):
            offset += len(decoded[characters : found.start()].encode(errors="surrogateescape"))
            characters = found.start()
            yield offset


def _compiled(query: str) -> regex.Pattern[str]:
    # Compiling unrolls counted repeats, and has no timeout.
    counts = regex.findall(r"(.)\{([0-9]{1,12})", query[:_MOST_PATTERN_CHARACTERS])
    nested = prod(max(int(count), 1) for before, count in counts if before in ")}")
    repeats = nested * max([1, *(int(count) for before, count in counts if before not in ")}")])
    if len(query) > _MOST_PATTERN_CHARACTERS or repeats > _MOST_REPEATS:
        raise Refusal("too_large", "The regex is too long, or its counted repeats are too large.")
    try:
        return regex.compile(query, regex.MULTILINE)
    except (regex.error, RecursionError, ValueError) as error:
        raise Refusal("bad_arguments", f"`query` is not a valid regex: {error}.") from None


class Matches:
    """The hits of recent searches by id, so that a read can show what is around one."""

    def __init__(self) -> None:
        self._hits: Lru[str, tuple[str, Hit]] = Lru(entries=20_000, size=16 << 20)

    def remember(self, path: str, hit: Hit) -> str:
        """The id of a hit."""
        identity = "m" + xxh32_hexdigest(b"%s %d %s" % (os.fsencode(path), hit.row, hit.line))
        self._hits.put(identity, (path, hit), len(hit.line))
        return identity

    def recall(self, identity: str) -> tuple[str, Hit]:
        """The file and the hit that an id stands for."""
        if found := self._hits.get(identity.strip("[] ")):
            return found
        raise Refusal("unknown_match", f"No recent search gave the match_id {identity[:20]!r}.")


def row_now(rope: Rope, hit: Hit) -> int:
    """The row at which a hit's line is, if the file has changed since."""
    line = hit.line.removesuffix(b"\r")
    if rope.lines(hit.row, hit.row + 1).rstrip(b"\r\n") == line:
        return hit.row
    text = bytes(rope)
    found = [at for ending in (b"\n", b"\r\n", b"") for at in find_lines(text, line + ending, 2)]
    if len(found) != 1:
        raise Refusal("unknown_match", "That hit's line has changed since. Search again.")
    return rope.line_of(found[0])
