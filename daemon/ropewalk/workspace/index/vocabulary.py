"""A file's vocabulary: each of its words once, in lower case.

Each word of a literal is part of a word of any text that holds the literal. So a vocabulary, at a
fraction of its text's size, can prove that the text has no match.
"""

import re
import string
from collections.abc import Sequence
from itertools import groupby
from unicodedata import category

from ropewalk.workspace.index.plain_files import BINARY, plain_text
from ropewalk_buffers import is_utf8

# What ends the vocabulary of a text that is not UTF-8, where words beyond ASCII prove nothing.
NOT_UTF8 = b"\1"
_MOST_WORDS = 8
_PIECE_BYTES = 1 << 18
_MOST_BATCH_BYTES = 4 << 20
_WORD = re.compile(rb" ?[^ ]+ ?")
_IN_WORDS = (string.ascii_letters + string.digits + "_").encode() + bytes(range(128, 256))
_FOLDED = bytes(byte if byte in _IN_WORDS else ord(" ") for byte in range(256)).lower()
# The only letters beyond ASCII that match one within it when case is ignored.
_ASCII_TWINS = {"\u017f": b"s", "\u212a": b"k", "\u0130": b"i", "\u0131": b"i"}


def fold(text: bytes) -> bytes:
    """A text with its ASCII in lower case, and with a space for each byte between words."""
    for letter, twin in () if text.isascii() else _ASCII_TWINS.items():
        text = text.replace(letter.encode(), twin)
    return text.translate(_FOLDED)


def words_of(literal: str, *, ignore_case: bool) -> list[bytes]:
    """What a folded text must hold if the text holds a literal, the longest first.

    A word has a space at each end that the literal shows to be an end.
    """
    # Beyond ASCII, only a letter without case is the same in any match.
    parts = groupby(literal, lambda c: not ignore_case or c.isascii() or category(c) == "Lo")
    kept = [fold("".join(letters).encode()) for is_kept, letters in parts if is_kept]
    words = {word for part in kept for word in _WORD.findall(part.replace(b" ", b"  "))}
    return sorted(words, key=lambda word: (-len(word), word))[:_MOST_WORDS]


def vocabulary_of(text: bytes) -> bytes:
    """The words of a text, each with a space before and after it."""
    folded, words, start = fold(text), set[bytes](), 0
    while start < len(folded):  # in pieces, as a list of words is many times their size
        end = folded.find(b" ", start + _PIECE_BYTES) % (len(folded) + 1)
        words.update(folded[start:end].split())
        start = end
    return b" %s " % b" ".join(words) + NOT_UTF8 * (not is_utf8(text))


def read_vocabularies(paths: Sequence[str]) -> list[bytes | None]:
    """For a worker: those of as many of some files as it can read in a moment, but at least one.

    None stands for a file that each search has to look at, such as one that may be secret,
    and `BINARY` for a binary one.
    """
    found: list[bytes | None] = []
    room = _MOST_BATCH_BYTES
    for path in paths:
        text = plain_text(path)
        found.append(text if text is None or text == BINARY else vocabulary_of(text))
        if (room := room - len(text or b"")) < 0:
            break
    return found
