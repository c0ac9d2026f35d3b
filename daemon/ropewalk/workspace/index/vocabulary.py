"""A file's vocabulary: each of its words once, in lower case.

Each word of a literal is part of a word of any text that holds the literal. So a vocabulary, at a
fraction of its text's size, can prove that the text has no match.
"""

import re
import string
from collections.abc import Sequence
from functools import partial
from itertools import groupby
from unicodedata import category

from ropewalk.edits.refusal import Refusal
from ropewalk.platform.files import entry_status
from ropewalk.workspace.access import sensitive
from ropewalk.workspace.disk.cache import read_for_search
from ropewalk_buffers import is_utf8

# What stands for a binary file. No word has this byte.
BINARY = b"\0"
# What ends the vocabulary of a text that is not UTF-8, where words beyond ASCII prove nothing.
NOT_UTF8 = b"\1"
MOST_FILE_BYTES = 32 << 20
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

    None stands for a file that each search has to look at, such as one that may be secret.
    """
    found: list[bytes | None] = []
    room = _MOST_BATCH_BYTES
    for path in paths:
        try:
            if entry_status(path).st_size > MOST_FILE_BYTES:
                raise Refusal("too_large", path)
            text = read_for_search(path, partial(_refuse_secret, sensitive.fold(path)))
        except (Refusal, OSError, UnicodeError) as error:
            is_binary = isinstance(error, Refusal) and error.code == "binary_file"
            found.append(BINARY if is_binary else None)
            continue
        found.append(vocabulary_of(text))
        if (room := room - len(text)) < 0:
            break
    return found


def _refuse_secret(folded_path: str, data: bytes) -> None:
    start = data[: sensitive.bytes_to_inspect(folded_path)]
    if sensitive.has_secret_name(folded_path) or sensitive.has_secret_text(folded_path, start):
        raise Refusal("protected_path", folded_path)
