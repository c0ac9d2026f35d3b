"""Refuses new text that a file cannot store."""

from ropewalk.edits.content import MOST_FILE_BYTES, Content
from ropewalk.edits.refusal import Refusal
from ropewalk_buffers import UTF8, Change, is_utf8


def check_storable(name: str, content: Content, change: Change, *, encoding_known: bool) -> None:
    """Refuses a change that would damage the file's bytes or that its encoding cannot hold."""
    rope, encoding = content.snapshot.rope, content.format.encoding
    if len(rope) + sum(len(text) - end + start for start, end, text in change) > MOST_FILE_BYTES:
        raise Refusal("too_large", f"{name} would grow past the limit of 256 MiB.")
    for start, end, text in change:
        if b"\0" in text and text.count(0) > rope.slice(start, end).count(0):  # old ones may stay
            raise Refusal("binary_file", f"The new text holds NUL, which would make {name} binary.")
        if not text.isascii():
            _check_encodable(name, text, encoding)
        if encoding_known:
            continue
        if not text.isascii() and not content.decodable:
            raise _needs_encoding(name, "the new text is not ASCII")
        if not (preceding := rope.slice(start - 4, start))[-1:].isascii() and _ends_broken(
            preceding
        ):
            raise _needs_encoding(name, "the edit starts in what may be the middle of a character")
        if b"\\x" in text and any(shown in text for shown in _escapes(rope.slice(start, end))):
            raise _needs_encoding(name, "the new text has \\xNN in place of such a byte")


def _check_encodable(name: str, text: bytes, encoding: str) -> None:
    if not is_utf8(text):
        raise _needs_encoding("The text that was cut", "pasting it would spread them")
    if encoding == UTF8:
        return
    for character in dict.fromkeys(text.decode()):
        if character.encode(encoding, "ignore").decode(encoding, "ignore") != character:
            raise Refusal(
                "encoding",
                f"{name} is {encoding}, which cannot hold {character!r} (U+{ord(character):04X}).",
            )


def _ends_broken(text: bytes) -> bool:
    return "\udc80" <= text.decode(errors="surrogateescape")[-1] <= "\udcff"


def _escapes(text: bytes) -> set[bytes]:
    characters = set(text.decode(errors="surrogateescape"))
    return {b"\\x%02x" % (ord(c) - 0xDC00) for c in characters if "\udc80" <= c <= "\udcff"}


def _needs_encoding(name: str, danger: str) -> Refusal:
    return Refusal(
        "encoding",
        f"{name} has bytes that are not UTF-8, and {danger}. Read the file with its `encoding` "
        "(such as cp1252, latin-1 or cp932), then edit it.",
    )
