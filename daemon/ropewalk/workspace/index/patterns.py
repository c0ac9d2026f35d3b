"""Compiling and matching regexes and globs.

A caller's regex or glob runs in a worker process, never in the daemon. Only a short literal text,
whose cost is known, is matched in the daemon itself.
"""

import os
import threading
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from multiprocessing import parent_process
from multiprocessing.connection import Connection
from typing import NamedTuple

import regex

from ropewalk.edits.request import Pattern

MOST_MATCHES = 500_000
# The processor time that a regex gets for each byte, on top of its time for the file.
_BYTE_SECONDS = 0.3 / (1 << 20)
_MOST_NEW_BYTES = 64 << 20
_DOLLAR_GROUP = regex.compile(r"(?<!\\)\$\{?([1-9])\}?")
_ESCAPE = regex.compile(r"\\.")
_NOT_INSIDE_A_WORD = r"(?<!\w(?=\w))"


def serve(connection: Connection) -> None:
    """A worker's main loop. It answers each function and arguments with a result or an error."""
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    while True:
        try:
            function, arguments = connection.recv()
            connection.send(function(*arguments))
        except EOFError, OSError:
            return
        except (ValueError, MemoryError) as error:
            connection.send(error)


def check_regex(pattern: Pattern) -> None:
    """Raises ValueError if the regex is not valid."""
    _compiled(pattern._replace(word=False))  # so that an error's position is in the caller's text
    _compiled(pattern)


class Found(NamedTuple):
    """A text's matches, counted up to one more than `MOST_MATCHES`.

    Each of its first matching `lines` is the first match's offset and the number of matches.
    """

    matches: int
    lines: list[tuple[int, int]]


def find_matches(
    pattern: Pattern, texts: Sequence[bytes], most_lines: int, seconds: float
) -> list[Found]:
    """The matches in each text, with up to `most_lines` lines for all texts together.

    The list stops short at a text on which the regex takes over `seconds` of processor time.
    """
    found = []
    for text in texts:
        matches = islice(_matches(pattern, text, seconds), MOST_MATCHES + 1)
        count, lines, line_end = 0, list[tuple[int, int]](), -1
        try:
            for offset, _ in _located(matches) if most_lines else ():
                count += 1
                if offset <= line_end:
                    lines[-1] = lines[-1][0], lines[-1][1] + 1
                elif len(lines) == most_lines:
                    break
                else:
                    line_end = text.find(b"\n", offset) % (len(text) + 1)
                    lines.append((offset, 1))
            found.append(Found(count + sum(1 for _ in matches), lines))
        except TimeoutError:
            break
        most_lines -= len(lines)
    return found


def replacements(
    pattern: Pattern, texts: Sequence[bytes], new: str, seconds: float
) -> list[list[tuple[int, int, bytes]]]:
    """For each text, every match's range and its new text. For a regex, `new` is a template."""
    if pattern.regex and _compiled(pattern).groups and (found := _DOLLAR_GROUP.search(new)):
        raise ValueError(
            f"`new` has {found[0]}. Write \\{found[1]} for that group, or \\$ for a dollar sign"
        )
    template, plain = _ESCAPE.sub(lambda e: "$" if e[0] == "\\$" else e[0], new), _encoded(new)
    expands = pattern.regex and "\\" in new
    results, room = [], _MOST_NEW_BYTES
    try:
        for text in texts:
            results.append(splices := list[tuple[int, int, bytes]]())
            for start, match in _located(_matches(pattern, text, seconds)):
                own = _encoded(match.expand(template)) if expands else plain
                splices.append((start, start + len(_encoded(match[0])), own))
                if (room := room - len(own)) < 0:
                    raise MemoryError
    except (regex.error, IndexError) as error:
        raise ValueError(f"`new` is not a valid template: {error}") from None
    return results


def match_glob(pattern: str, files: Sequence[Sequence[str]]) -> list[bool]:
    """For each file, whether a spelling of it matches. A glob without a slash is for its name."""
    from wcmatch import glob  # slow to import, and most workers see only regexes

    flags = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.MATCHBASE
    try:
        matcher = glob.compile(pattern.removeprefix("!").removeprefix("./"), flags=flags)
    except MemoryError:
        raise
    except Exception as error:  # the library's errors have no public base class
        raise ValueError(str(error)) from None
    negated = pattern.startswith("!")
    return [any(map(matcher.match, spellings)) != negated for spellings in files]


@lru_cache(maxsize=4)
def _compiled(pattern: Pattern) -> regex.Pattern[str]:
    source = pattern.text if pattern.regex else regex.escape(pattern.text)
    if pattern.word:
        source = f"{_NOT_INSIDE_A_WORD}(?:{source}){_NOT_INSIDE_A_WORD}"
    flags = regex.MULTILINE | (regex.IGNORECASE if pattern.ignore_case else 0)
    try:
        return regex.compile(source, flags, cache_pattern=False)
    except MemoryError:
        raise
    except Exception as error:  # odd patterns raise more than `regex.error`
        raise ValueError(str(error)) from None


def _matches(pattern: Pattern, data: bytes, seconds: float) -> Iterator[regex.Match[str]]:
    """As in sed, no empty match follows another match directly, or the last line's ending."""
    text, previous_end = data.decode(errors="surrogateescape"), -1
    past_last_line = len(text) if text[-1:] in ("", "\n") else -1
    timeout = seconds + len(data) * _BYTE_SECONDS
    for found in _compiled(pattern).finditer(text, timeout=timeout):
        start, end = found.span()
        if start < previous_end:
            raise ValueError("its matches must run forwards and not overlap")
        if start < end or start not in (previous_end, past_last_line):
            previous_end = end
            yield found


def _located(matches: Iterator[regex.Match[str]]) -> Iterator[tuple[int, regex.Match[str]]]:
    """Each match with its offset in bytes."""
    characters = offset = 0
    for found in matches:
        offset += len(_encoded(found.string[characters : found.start()]))
        characters = found.start()
        yield offset, found


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _exit_with_parent() -> None:
    if parent := parent_process():
        parent.join()
        os._exit(0)
