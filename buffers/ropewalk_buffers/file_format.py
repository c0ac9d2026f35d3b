"""How a file's bytes stand for its text. Text is always held as UTF-8, without a BOM."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass

import webencodings

from ropewalk_buffers.rope import Rope

UTF8 = "utf-8"
# In place of an encoding, for a file that is no text: its bytes are held as they are.
BINARY = "binary"

_BOMS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def canonical_encoding(name: str) -> str:
    """Python's name for a text encoding; LookupError if there is none."""
    b"\0\0\0\0".decode(name, "ignore")  # refuses codecs that are not text encodings
    known = codecs.lookup(name).name
    # These would write a BOM of their own, whether or not the file has one.
    return {"utf-8-sig": UTF8, "utf-16": "utf-16-le", "utf-32": "utf-32-le"}.get(known, known)


@dataclass(frozen=True, slots=True)
class FileFormat:
    """An encoding and the BOM, if any, that stands before the text."""

    encoding: str = UTF8
    bom: bytes = b""

    def encode(self, text: bytes) -> bytes:
        """The file's bytes; UnicodeError if the encoding cannot hold the text."""
        if self.encoding not in (UTF8, BINARY):
            text = text.decode(errors="surrogateescape").encode(self.encoding, "surrogateescape")
        return self.bom + text if self.bom else text

    def blocks(self, rope: Rope) -> Iterator[bytes]:
        """The file's bytes, in pieces."""
        if self.encoding not in (UTF8, BINARY):
            yield self.encode(bytes(rope))
            return
        if self.bom:
            yield self.bom
        yield from rope.blocks()


_PLAIN = FileFormat()


def decode(
    data: bytes, encoding: str = UTF8, errors: str = "surrogateescape"
) -> tuple[bytes, FileFormat]:
    """A file's text and format. A BOM decides, else `encoding`; undecodable bytes are kept."""
    if encoding == UTF8 and not data.startswith(_BOMS):
        return data, _PLAIN
    bom = next((mark for mark in _BOMS if data.startswith(mark)), b"")
    fallback = webencodings.Encoding(encoding, codecs.lookup(encoding))
    text, used = webencodings.decode(data, fallback, errors)
    return text.encode(errors="surrogateescape"), FileFormat(used.codec_info.name, bom)


def is_utf8(text: bytes) -> bool:
    """Whether every byte is part of a character."""
    if text.isascii():
        return True
    decoder = codecs.getincrementaldecoder(UTF8)()
    try:
        for start in range(0, len(text), 1 << 16):  # in pieces, which stay in the CPU's cache
            decoder.decode(text[start : start + (1 << 16)])
        decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        return False
    return True


def is_all_crlf(rope: Rope) -> bool:
    """Whether the text has line endings and every one is CRLF."""
    return 0 < rope.crlfs == rope.newlines
