"""Compiling and matching regexes and globs. This runs in worker processes, never in the daemon."""

import os
import threading
import time
from collections.abc import Sequence
from functools import lru_cache
from multiprocessing import parent_process
from multiprocessing.connection import Connection

import regex

MOST_COUNTED = 100
# The processor time that a regex gets for each byte, on top of its time for the file.
_BYTE_SECONDS = 0.3 / (1 << 20)


def serve(connection: Connection) -> None:
    """A worker's main loop. It answers each function and arguments with a result or an error."""
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    while True:
        try:
            function, arguments = connection.recv()
            connection.send(function(*arguments))
        except (EOFError, OSError):
            return
        except (ValueError, MemoryError) as error:
            connection.send(error)


def check_regex(pattern: str) -> None:
    """Raises ValueError if the regex is not valid."""
    _compiled(pattern)


def match_regex(
    pattern: str, texts: Sequence[bytes], most: int, seconds: float
) -> list[list[tuple[int, int]]]:
    """For each text, up to `most` matching lines, as the first match's offset and the match count.

    The list stops short at a text on which the regex takes over `seconds` of processor time.
    """
    results = []
    for text in texts:
        try:
            results.append(_matching_lines(_compiled(pattern), text, most, seconds))
        except TimeoutError:
            break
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
def _compiled(pattern: str) -> "regex.Pattern[str]":
    try:
        return regex.compile(pattern, regex.MULTILINE, cache_pattern=False)
    except MemoryError:
        raise
    except Exception as error:  # odd patterns raise more than `regex.error`
        raise ValueError(str(error)) from None


def _matching_lines(
    pattern: "regex.Pattern[str]", data: bytes, most: int, seconds: float
) -> list[tuple[int, int]]:
    text = data.decode(errors="surrogateescape")
    deadline = time.process_time() + seconds + len(data) * _BYTE_SECONDS
    lines: list[tuple[int, int]] = []
    start, line_end, characters, offset = 0, -1, 0, 0
    while start < len(text):
        for found in pattern.finditer(
            text, start, timeout=max(deadline - time.process_time(), 1e-3)
        ):
            if (at := found.start()) >= len(text):
                continue
            if at > line_end:
                if len(lines) == most:
                    return lines
                offset += len(text[characters:at].encode(errors="surrogateescape"))
                characters, line_end = at, text.find("\n", at) % (len(text) + 1)
                lines.append((offset, 1))
            elif found[0] and at >= characters:
                lines[-1] = lines[-1][0], lines[-1][1] + 1
                if lines[-1][1] == MOST_COUNTED:
                    start = line_end + 1
                    break
        else:
            break
    return lines


def _exit_with_parent() -> None:
    if parent := parent_process():
        parent.join()
        os._exit(0)
