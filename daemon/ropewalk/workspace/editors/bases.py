"""Which version of its file a buffer started from, judged by comparing the two."""

import os
import time
from collections.abc import Iterable

from ropewalk.edits.content import Content
from ropewalk.edits.refusal import Refusal
from ropewalk.history.observing.moves import LEAST_SIMILARITY
from ropewalk.platform.files import file_status
from ropewalk.workspace.disk.cache import DiskCache
from ropewalk.workspace.editors.editor import Mirror
from ropewalk.workspace.editors.unsaved_work import Base, Certainty
from ropewalk_buffers import UTF8, Rope, Snapshot, similarity

# After a save that the file no longer shows. It matches no file, and gives nothing to merge from.
_LOST = Base("lost")
_FRESH_SECONDS = 1.0
# The fingerprint of any file that is there, but binary, too large or closed to us.
UNREADABLE = "unreadable"
_NOT_UTF8 = "not UTF-8"


class Bases:
    """A file that is missing, or cannot be read as text, gives a base without one."""

    def __init__(self, cache: DiskCache) -> None:
        self._cache = cache

    def on_disk(self, path: str, mirror: Mirror, certainty: Certainty = Certainty.SURE) -> Base:
        """The file as it is now, in the buffer's encoding."""
        encoding = mirror.encoding or UTF8
        as_utf8 = self._read(path, UTF8)
        version = _version(path, as_utf8)._replace(encoding=encoding, certainty=certainty)
        content = as_utf8 if encoding == UTF8 else self._read(path, encoding)
        if not as_utf8 or not content:
            return version
        # The buffer's own snapshot lets its descendants say exactly what was typed since.
        text = (
            mirror.snapshot if mirror.snapshot.rope == content.snapshot.rope else content.snapshot
        )
        return version._replace(text=text)

    def version(self, path: str) -> Base:
        """Which version the file is now, without its text."""
        return _version(path, self._read(path, UTF8))

    def fingerprint(self, path: str) -> str:
        """That of the file as it is now; empty if there is none."""
        return self.version(path).fingerprint

    def is_fresh(self, path: str) -> bool:
        """Whether the file may have changed since an editor last looked at it."""
        try:
            return time.time() - file_status(path).st_ctime < _FRESH_SECONDS
        except OSError:
            return False

    def of_clean(self, path: str, mirror: Mirror, earlier: Base) -> Base:
        """The base of a buffer that its plugin says has no unsaved work."""
        disk, text = self.on_disk(path, mirror), mirror.snapshot
        if agrees(mirror, disk):
            has_bom = disk.signature not in ("", _NOT_UTF8)
            is_behind = earlier.is_converted_in(disk) and mirror.state.bom not in (None, has_bom)
            return earlier if is_behind else disk
        if earlier.is_merged and not agrees(mirror, earlier):  # the person has undone the merge
            return base_from_text(text, mirror)
        if disk.fingerprint == UNREADABLE and not agrees(mirror, earlier):
            return disk
        if earlier.certainty is not Certainty.UNCHECKED and (
            earlier.fingerprint == disk.fingerprint or agrees(mirror, earlier)
        ):
            return earlier
        # The file has moved on, unless the editor converts it, as one that decrypts files does.
        if disk.text and similarity(bytes(text.rope), bytes(disk.text.rope)) < LEAST_SIMILARITY:
            return disk._replace(certainty=Certainty.UNCHECKED)
        return base_from_text(text, mirror)

    def of_saved(self, path: str, mirror: Mirror, recent: Iterable[Snapshot]) -> Base:
        """The base of a buffer that was saved, as it is or as it was a few keys ago."""
        disk = self.on_disk(path, mirror)
        was_written = disk.text and any(text.rope == disk.text.rope for text in recent)
        is_unknowable = disk.fingerprint and not disk.text
        return disk if was_written or is_unknowable or agrees(mirror, disk) else _LOST

    def _read(self, path: str, encoding: str) -> Content | None:
        try:
            return self._cache.read(path, encoding).content
        except Refusal, OSError:
            return None


def version_of(as_utf8: Content) -> Base:
    """The version that a file is, without its text."""
    signature = as_utf8.format.bom.hex() or ("" if as_utf8.decodable else _NOT_UTF8)
    return Base(as_utf8.snapshot.fingerprint, signature=signature)


def _version(path: str, as_utf8: Content | None) -> Base:
    return version_of(as_utf8) if as_utf8 else Base(UNREADABLE if os.path.exists(path) else "")


def base_from_text(text: Snapshot, mirror: Mirror) -> Base:
    """A base that the disk no longer has."""
    return Base(text.fingerprint, text, mirror.encoding or UTF8)


def agrees(mirror: Mirror, base: Base) -> bool:
    """Whether the buffer's text is what an editor may make of that version when it loads it."""
    if base.text is None:
        return not base.fingerprint and not len(mirror.snapshot.rope)
    return is_as_loaded(mirror.snapshot.rope, base.text.rope, breaking_at_cr=True)


def is_as_loaded(buffer: Rope, text: Rope, *, breaking_at_cr: bool) -> bool:
    """Whether two texts differ only as editors change a file on loading: BOM, decoding, endings."""

    def loaded(rope: Rope) -> str:
        decoded = bytes(rope).decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
        return decoded.replace("\r", "\n") if breaking_at_cr else decoded

    comparable = buffer.newlines == text.newlines or (breaking_at_cr and text.lone_crs > 0)
    return buffer == text or (comparable and loaded(buffer) == loaded(text))
