"""A file's text together with the way it is stored."""

import codecs
from collections.abc import Iterator

from ropewalk_buffers import UTF8, Change, FileFormat, Snapshot, Splice, is_utf8

MOST_FILE_BYTES = 256 << 20
_PLAIN = FileFormat()


class Content:
    """A snapshot of a file's text, with the encoding and BOM that it is stored in.

    `faithful` is false if encoding the text would not give back the bytes that were read.
    """

    __slots__ = ("_decodable", "faithful", "format", "snapshot")

    def __init__(
        self, snapshot: Snapshot, file_format: FileFormat = _PLAIN, *, faithful: bool = True
    ) -> None:
        self.snapshot = snapshot
        self.format = file_format
        self.faithful = faithful
        self._decodable: bool | None = None

    @property
    def decodable(self) -> bool:
        """Whether every byte of the file is part of a character."""
        if self._decodable is None:
            self._decodable = is_utf8(bytes(self.snapshot.rope))
        return self._decodable

    def blocks(self) -> Iterator[bytes]:
        """The file's bytes, in pieces."""
        return self.format.blocks(self.snapshot.rope)

    def changed(self, change: Change, file_format: FileFormat | None = None) -> Content:
        """The content after a change whose new text is known to be decodable."""
        snapshot, file_format = self.snapshot.apply(change), file_format or self.format
        first = change.splices[0] if change else None
        opens_with_bom = first and not first.start and first.text.startswith(codecs.BOM_UTF8)
        if first and opens_with_bom and file_format.encoding == UTF8:
            # U+FEFF at the very start is the file's BOM, which is no part of its text.
            bare = Splice(0, first.end, first.text[3:])
            snapshot = self.snapshot.apply(Change([bare, *change.splices[1:]]))
            file_format = FileFormat(UTF8, codecs.BOM_UTF8)
        after = Content(snapshot, file_format)
        after._decodable = self._decodable or None
        return after
