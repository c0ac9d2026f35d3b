"""Finding the lines that match a text or a pattern, and remembering them."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import repeat
from typing import NamedTuple

from stringzilla import count
from xxhash import xxh3_128_digest, xxh32_hexdigest

from ropewalk.edits.refusal import Refusal
from ropewalk.edits.request import Pattern
from ropewalk.workspace.index import patterns
from ropewalk.workspace.index.literals import literals_of
from ropewalk.workspace.index.shapes import Shape, shape_of
from ropewalk.workspace.index.sieve import Sieve
from ropewalk.workspace.index.workers import Budget, InProcess, OverBudgetError, Workers
from ropewalk.workspace.lru import Lru
from ropewalk_buffers import Rope, Splice, find_lines

SECONDS = 5.0
MOST_HITS = 200
_LISTING_SECONDS = 30.0
_SECONDS_PER_FILE = 200e-6
_COMPILE_SECONDS = 1.0
_GLOB_SECONDS_PER_FILE = 50e-6
# A regex's processor time for one file, by how many files it has already been too slow on.
_FILE_SECONDS = (1.0, 0.1, 0.1, 0.1, 0.1)
# A literal text up to this length is cheap to compile and match, so it needs no worker.
_SHORT_LITERAL = 200
# A shorter literal is in so many lines that a regex is better looked for by its shape.
_SHORTEST_WORD = 3


class Hit(NamedTuple):
    """A line with `matches` matches, of which the first starts `column` bytes into it."""

    row: int
    column: int
    line: bytes
    matches: int = 1


class Query:
    """One query. It raises TimeoutError once the search has used up its time."""

    def __init__(
        self,
        workers: Workers | InProcess,
        pattern: Pattern,
        *,
        seconds: float = SECONDS,
        literal_endings: bool = False,
    ) -> None:
        self.deadline = time.monotonic() + seconds
        self.is_ascii = pattern.text.isascii()
        self._workers = workers
        self.pattern = pattern
        self.literal_endings = literal_endings
        self._needle = pattern.text.encode()
        self._is_plain = not (pattern.regex or pattern.word or pattern.ignore_case)
        self._sees_crs = literal_endings or "\r" in pattern.text
        self._slow_files = 0
        # By a text's digest, its matching lines; for the first texts, which a search shows.
        self._lines: dict[bytes, list[tuple[int, int]]] = {}
        self._lines_due = MOST_HITS + 1
        self._shape: Shape | None = None
        if pattern.regex:
            budget = Budget(self.deadline, _COMPILE_SECONDS)
            try:
                workers.run(budget, patterns.check_regex, pattern)
                if min(map(len, literals_of(pattern).anchors), default=0) < _SHORTEST_WORD:
                    self._shape = workers.run(budget, shape_of, pattern)
            except OverBudgetError:
                raise Refusal(
                    "too_large",
                    "The regex takes too much memory or time to compile. Shorten it, or use "
                    "smaller counted repeats.",
                ) from None
            except ValueError as error:
                raise Refusal("bad_arguments", f"That is not a valid regex: {error}.") from None
        self.literals = literals_of(pattern)

    @contextmanager
    def listing(self) -> Iterator[float]:
        """A block in which a folder is listed, by a deadline of its own."""
        start = time.monotonic()
        yield start + _LISTING_SECONDS
        self.deadline += time.monotonic() - start

    def allow_for(self, files: int) -> None:
        """Adds the time that it takes to read some files."""
        self.deadline += files * _SECONDS_PER_FILE

    def check_time(self) -> None:
        """Raises TimeoutError if the time is up."""
        if time.monotonic() > self.deadline:
            raise TimeoutError

    def match_glob(self, glob: str, files: Sequence[Sequence[str]]) -> list[bool]:
        """For each file, whether the glob matches one of its spellings."""
        seconds = _COMPILE_SECONDS + len(files) * _GLOB_SECONDS_PER_FILE
        budget = Budget(self.deadline, seconds, sum(len(n) for names in files for n in names))
        try:
            return self._workers.run(budget, patterns.match_glob, glob, files)
        except OverBudgetError:
            raise Refusal(
                "too_large", "`glob` takes too much time or memory. Simplify it."
            ) from None
        except ValueError as error:
            raise Refusal("bad_arguments", f"`glob` is not valid: {error}.") from None

    def counts(self, texts: Sequence[bytes]) -> Iterator[int | None]:
        """The number of matches in each text. None stands for one that the regex is too slow on."""
        viewed = [self._as_viewed(text) for text in texts]
        sieve, counts, done = Sieve(self.literals, viewed), dict[int, int | None](), 0
        if self._is_plain:
            counts = {index: count(viewed[index], self._needle) for index in sieve.texts()}
        excerpts = {} if self._is_plain else sieve.excerpts(self._shape)
        due = [*excerpts]
        while due:
            batch = [excerpts[index].text for index in due]
            found = self._run(patterns.find_matches, sum(map(len, batch)), batch, self._lines_due)
            for index, (matches, lines) in zip(due, found, strict=False):
                counts[index] = matches
                self._lines_due -= len(lines)
                if lines and self._lines_due:  # so that `hits` need not ask the worker again
                    whole = [(excerpts[index].origin(offset), n) for offset, n in lines]
                    self._lines.setdefault(xxh3_128_digest(viewed[index]), whole)
            if due := due[len(found) :]:
                self._slow_files += 1
                counts[due[0]], due = None, due[1:]
            if due:  # the time may run out before the rest is counted
                yield from map(counts.get, range(done, done := due[0]), repeat(0))
        yield from map(counts.get, range(done, len(texts)), repeat(0))

    def hits(self, text: bytes) -> list[Hit]:
        """The matching lines of a text: at most one more than a search shows."""
        text = self._as_viewed(text)
        if self._is_plain:
            return _hits(text, self._literal_matches(text))
        if lines := self._lines.get(xxh3_128_digest(text)):
            return _hits(text, lines)
        if not (found := self._run(patterns.find_matches, len(text), [text], MOST_HITS + 1)):
            raise TimeoutError
        return _hits(text, found[0].lines)

    def replacements(self, texts: Sequence[bytes], new: str) -> list[list[Splice]]:
        """For each text, the splices that put `new` in place of every match."""
        viewed = [self._as_viewed(text) for text in texts]
        found = self._run(patterns.replacements, sum(map(len, viewed)), viewed, new)
        return [
            [Splice(*each) for each in own] if len(view) == len(text) else _with_crs(view, own)
            for text, view, own in zip(texts, viewed, found, strict=True)
        ]

    def _run[Result](
        self, function: Callable[..., Result], size: int, *arguments: object
    ) -> Result:
        """Calls a function of `patterns` on `size` bytes, with the pattern and its time limit."""
        pattern = self.pattern
        if self._slow_files == len(_FILE_SECONDS):
            raise TimeoutError
        budget, seconds = Budget(self.deadline, SECONDS, size), _FILE_SECONDS[self._slow_files]
        try:
            if not pattern.regex and len(pattern.text) <= _SHORT_LITERAL:
                return function(pattern, *arguments, SECONDS)
            return self._workers.run(budget, function, pattern, *arguments, seconds)
        except OverBudgetError, MemoryError:
            message = "That takes too much memory. Simplify the regex, or narrow `path` or `glob`."
            raise Refusal("too_large", message) from None
        except ValueError as error:
            raise Refusal("bad_arguments", f"The regex cannot be used: {error}.") from None

    def _as_viewed(self, text: bytes) -> bytes:
        """Views hide the CRs of a file whose line endings are all CRLF, so queries have none."""
        is_crlf = b"\r" in text and 0 < text.count(b"\r\n") == text.count(b"\n")
        return text.replace(b"\r\n", b"\n") if is_crlf and not self._sees_crs else text

    def _literal_matches(self, text: bytes) -> list[tuple[int, int]]:
        lines: list[tuple[int, int]] = []
        start, needle = 0, self._needle
        offset = text.find(needle)
        while 0 <= offset < len(text) and len(lines) <= MOST_HITS:
            start = text.find(b"\n", offset) + 1 or len(text)
            lines.append((offset, max(text.count(needle, offset, start), 1)))
            offset = text.find(needle, max(start, offset + len(needle)))
        return lines


def _with_crs(view: bytes, splices: Sequence[tuple[int, int, bytes]]) -> list[Splice]:
    """Splices of a text whose CRs were hidden, as splices of the text itself."""
    moved, crs, counted = [], 0, 0
    for start, end, text in splices:
        before = crs + view.count(b"\n", counted, start)
        crs, counted = before + view.count(b"\n", start, end), end
        moved.append(Splice(start + before, end + crs, text))
    return moved


def _hits(text: bytes, lines: Sequence[tuple[int, int]]) -> list[Hit]:
    hits, row, counted = [], 0, 0
    for offset, matches in lines:
        start, end = text.rfind(b"\n", 0, offset) + 1, text.find(b"\n", offset)
        row, counted = row + text.count(b"\n", counted, start), start
        hits.append(Hit(row, offset - start, text[start : end if end >= 0 else None], matches))
    return hits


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
