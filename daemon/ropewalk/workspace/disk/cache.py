"""Files as they are on disk, read once and checked on every use."""

import codecs
import io
import os
import stat
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from ropewalk.edits.content import MOST_FILE_BYTES, Content
from ropewalk.edits.refusal import Refusal
from ropewalk.platform.files import file_status, open_file
from ropewalk.platform.stamps import is_settled, stamp
from ropewalk.workspace.background import run_later
from ropewalk.workspace.lru import Lru
from ropewalk_buffers import BINARY, UTF8, FileFormat, Snapshot, decode

_PIECE = 1 << 18
_BINARY_PROBE = 8000
_CONTROL_BYTES = bytes(set(range(32)) - set(b"\t\n\f\r\x1b"))


class DiskFile(NamedTuple):
    """A file's content and status; neither if it is missing.

    It is `settled` if it was read at least one clock tick after its last write. Any later write
    must then change the status, so the content need not be compared again.
    """

    content: Content | None = None
    status: os.stat_result | None = None
    settled: bool = False


MISSING = DiskFile()


def _looks_binary(text: bytes) -> bool:
    """Whether there is a NUL near the start, as git tests it, other than a stray one in text."""
    if text.find(b"\0", 0, _BINARY_PROBE) < 0:
        return False
    probe = text[:_BINARY_PROBE]
    try:
        codecs.utf_8_decode(probe, "strict", len(text) < _BINARY_PROBE)
    except UnicodeDecodeError:
        return True
    # UTF-16 without a BOM, and many binary formats, are valid UTF-8 but full of control bytes.
    controls = len(probe) - len(probe.translate(None, _CONTROL_BYTES))
    return controls > max(len(probe) // 8, b"\n" in probe)


def is_unchanged(path: str, known: DiskFile) -> bool:
    """Whether the file still has the content and status that are known."""
    status = _status(path)
    if not status or not known.status or not known.content:
        return not status and not known.status
    if stamp(status) != stamp(known.status):
        return False
    return known.settled or _has_content(path, known.content.blocks())


def read_for_search(
    path: str, check_start: Callable[[bytes], None], most_bytes: int = MOST_FILE_BYTES
) -> bytes:
    """A file's text, which is not cached. A binary file is refused before much of it is read.

    `check_start` is given the file's first bytes, and may refuse it too.
    """
    descriptor = open_file(path)
    try:
        status = os.fstat(descriptor)
        size = min(status.st_size or _PIECE, _PIECE)
        data = os.read(descriptor, size) if stat.S_ISREG(status.st_mode) else b""
        check_start(data)
        _check_kind(path, status, most_bytes)
        start = data[:_BINARY_PROBE]
        if b"\0" in start and _looks_binary(decode(start, errors="ignore")[0]):
            raise Refusal("binary_file", f"{path} is binary.")
        if status.st_size > len(data):  # reading the start again is quicker than joining two parts
            os.lseek(descriptor, 0, os.SEEK_SET)
            check_start(data := io.FileIO(descriptor, closefd=False).readall())
        return decode(data)[0]
    finally:
        os.close(descriptor)


class DiskCache:
    """The recently used files, by real path and by the encoding that they were read with."""

    def __init__(self) -> None:
        self._files: Lru[tuple[str, str], DiskFile] = Lru(entries=512, size=128 << 20)
        # Keeps a background check from replacing an entry that a call has just stored.
        self._replacing = threading.RLock()

    def __len__(self) -> int:
        return len(self._files)

    def read(self, path: str, encoding: str = UTF8, name: str = "") -> DiskFile:
        """The file as it is now. Equal content gives the same snapshot, whatever its times say.

        With the encoding BINARY, a file that is no text is taken as bytes, and not refused.
        """
        known, now, status = self._files.get((path, encoding)), time.time_ns(), _status(path)
        if not status:
            self._files.discard((path, encoding))
            return MISSING
        _check_kind(name or path, status)
        if known and known.content and known.content.format.encoding == BINARY != encoding:
            known = None
        if known and known.status and known.content and known.content.faithful:
            if known.settled and stamp(known.status) == stamp(status):
                return known
            if status.st_size == known.status.st_size and _has_content(
                path, known.content.blocks()
            ):
                return self._store(path, encoding, known.content, status, now)
        content = _decode(name or path, _read(path), encoding, known and known.content)
        return self._store(path, encoding, content, status, now)

    def written(self, path: str, encoding: str, content: Content) -> None:
        """Caches our own write. A large file is verified in the background, off the next call."""
        self.adopt(path, encoding, DiskFile(content, file_status(path)))
        if len(content.snapshot.rope) > _PIECE:
            run_later(partial(self._settle, path, encoding))

    def _settle(self, path: str, encoding: str) -> None:
        known, now, status = self._files.get((path, encoding)), time.time_ns(), file_status(path)
        if known and known.content and not known.settled and is_unchanged(path, known):
            with self._replacing:
                if self._files.get((path, encoding)) is known:
                    self._store(path, encoding, known.content, status, now)

    def adopt(self, path: str, encoding: str, file: DiskFile) -> None:
        """Caches `file` as what is on disk, so that later changes are diffed from its snapshot."""
        size = len(file.content.snapshot.rope) if file.content else 0
        with self._replacing:
            self._files.put((path, encoding), file, size)

    def _store(
        self, path: str, encoding: str, content: Content, status: os.stat_result, checked: int
    ) -> DiskFile:
        file = DiskFile(content, status, settled=is_settled(status, checked))
        self.adopt(path, encoding, file)
        return file


def _status(path: str) -> os.stat_result | None:
    try:
        return file_status(path)
    except FileNotFoundError:
        return None


def _check_kind(name: str, status: os.stat_result, most_bytes: int = MOST_FILE_BYTES) -> None:
    if stat.S_ISDIR(status.st_mode):
        raise Refusal("not_a_file", f"{name} is a folder, not a file.")
    if not stat.S_ISREG(status.st_mode):
        raise Refusal("not_a_file", f"{name} is a device, pipe or socket, not a file.")
    if status.st_size > most_bytes:
        size = f"{status.st_size:,} bytes; the limit is {most_bytes >> 20} MiB"
        raise Refusal("too_large", f"{name} has {size}.")


def _read(path: str) -> bytes:
    with open(open_file(path), "rb", buffering=0) as file:
        return file.readall()


def _has_content(path: str, blocks: Iterable[bytes]) -> bool:
    descriptor = open_file(path)
    try:
        for block in blocks:
            offset = 0
            while offset < len(block):
                piece = os.read(descriptor, min(len(block) - offset, _PIECE))
                if not piece or not block.startswith(piece, offset):
                    return False
                offset += len(piece)
        return not os.read(descriptor, 1)
    finally:
        os.close(descriptor)


def content_of(data: bytes, encoding: str = UTF8) -> Content:
    """Any file's bytes: as text if that gives the same bytes back, and otherwise as they are."""
    with suppress(Refusal):
        if (text := _decode("", data, UTF8 if encoding == BINARY else encoding, None)).faithful:
            return text
    return Content(Snapshot(data), FileFormat(BINARY))


def _decode(name: str, data: bytes, encoding: str, earlier: Content | None) -> Content:
    if encoding == BINARY:
        return content_of(data)
    try:
        text, file_format = decode(data, encoding)
    except UnicodeError as error:
        used = getattr(error, "encoding", encoding)
        raise Refusal(
            "encoding", f"{name} is not valid {used}, so it cannot be read as that."
        ) from None
    if _looks_binary(text):
        raise Refusal(
            "binary_file",
            f"{name} is binary: it has NUL bytes. If it is UTF-16 without a BOM, read it with "
            "`encoding` utf-16-le or utf-16-be.",
        )
    try:
        faithful = text is data or file_format.encode(text) == data
    except UnicodeError:
        faithful = False
    snapshot = earlier.snapshot.rewritten(text) if earlier else Snapshot(text)
    return Content(snapshot, file_format, faithful=faithful)
