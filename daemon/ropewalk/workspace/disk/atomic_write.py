"""Every write to the user's files: prepared beside the file, then made in one step."""

import os
import stat
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial

from rapidfuzz.distance import Prefix

from ropewalk.workspace.background import beside, soon

if sys.platform == "darwin":
    from xattr import getxattr, listxattr, setxattr
else:
    from os import getxattr, listxattr, setxattr

_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_NOFOLLOW
_PIECE = 1 << 20


class Staging:
    """The temporary files of one step. Their names follow from the journal, so none is lost."""

    def __init__(self, path: str, token: str, position: int) -> None:
        stem = f"{os.path.dirname(path)}/.ropewalk-{token}-{position}"
        self.path = path
        self._new = f"{stem}.new"
        self._old = f"{stem}.old"
        self._in_place = False
        self._replaces = False
        self._flushes: list[Future[object]] = []

    @property
    def is_staged(self) -> bool:
        """Whether new content still waits beside the file, so the step was not taken."""
        return os.path.lexists(self._new)

    def stage_new(self, blocks: Iterable[bytes], mode: int, link: str | None) -> None:
        """Prepares a file or a symlink that does not exist yet."""
        if link is not None:
            os.symlink(link, self._new)
        else:
            self._write(self._new, blocks, mode)

    def stage_over(
        self, blocks: Iterable[bytes], old: Iterable[bytes], status: os.stat_result
    ) -> None:
        """Prepares new content, with the owner, mode and extended attributes of the file."""

        def imitate(descriptor: int) -> None:
            linked = status.st_nlink > 1
            self._in_place = linked or not _copy_metadata(self.path, status, descriptor)

        self._write(self._new, blocks, 0o600, imitate)
        self._replaces = True
        if self._in_place:
            # A rename would split the links or change the owner. The old bytes cover the rewrite.
            self._write(f"{self._old}~", old, 0o600)
            self.wait()
            os.rename(f"{self._old}~", self._old)
            sync_folder(os.path.dirname(self.path))

    def wait(self) -> None:
        """Returns once what was staged is safely on the disk."""
        while self._flushes:
            self._flushes.pop().result()

    def commit(self) -> None:
        """Puts the staged content in the file's place."""
        if self._in_place:
            _overwrite(self.path, _read(self._new))
            os.unlink(self._new)
        elif self._replaces:
            # Whoever lets go of the old file last waits while its blocks are freed.
            old = os.open(self.path, os.O_RDONLY | os.O_NONBLOCK)
            try:
                os.rename(self._new, self.path)
            finally:
                soon(partial(os.close, old))
        else:
            os.rename(self._new, self.path)

    def uncover(self) -> None:
        """Removes the old bytes that covered a rewrite in place, once that is complete."""
        if self._in_place:
            os.unlink(self._old)

    def clear(self) -> None:
        """Mends a rewrite in place that was cut short, and removes what was staged."""
        if os.path.exists(self._old) and os.path.exists(self._new) and os.path.exists(self.path):
            old, new, now = _read(self._old), _read(self._new), _read(self.path)
            written = int(Prefix.similarity(new, now))
            # Anything but new bytes followed by old ones is a later change by someone else.
            if now != old and now[written:] == old[written:]:
                _overwrite(self.path, old)
        for leftover in (f"{self._old}~", self._old, self._new):
            with suppress(FileNotFoundError, NotADirectoryError):
                os.unlink(leftover)

    def _write(
        self,
        path: str,
        blocks: Iterable[bytes],
        mode: int,
        finish: Callable[[int], None] = lambda _: None,
    ) -> None:
        descriptor = os.open(path, _NEW_FILE, mode)
        try:
            _write_all(descriptor, blocks)
            finish(descriptor)
        except BaseException:
            os.close(descriptor)
            raise
        self._flushes.append(beside(partial(_sync_and_close, descriptor)))


def missing_folders(path: str) -> tuple[str, ...]:
    """The folders that a new file needs, outermost first."""
    folder = os.path.dirname(path)
    return () if os.path.lexists(folder) else (*missing_folders(folder), folder)


def make_folders(folders: Iterable[str], umask: int) -> None:
    """Makes folders, outermost first."""
    for folder in folders:
        with suppress(FileExistsError):
            os.mkdir(folder, 0o777 & ~umask)


def remove_empty_folders(folders: Iterable[str]) -> None:
    """Removes those of the folders that hold nothing."""
    for folder in sorted(folders, key=len, reverse=True):
        with suppress(OSError):
            os.rmdir(folder)


def sync_folder(folder: str) -> None:
    """Makes the renames in a folder survive a power cut."""
    _sync_and_close(os.open(folder, os.O_RDONLY))


def is_read_only(path: str, status: os.stat_result) -> bool:
    """Whether the file is not meant to be written. That holds for root too."""
    return not status.st_mode & 0o222 or not os.access(path, os.W_OK)


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def _sync_and_close(descriptor: int) -> None:
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _overwrite(path: str, data: bytes) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_NOFOLLOW)
    try:
        _write_all(descriptor, [data])
        os.ftruncate(descriptor, len(data))
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _write_all(descriptor: int, blocks: Iterable[bytes]) -> None:
    offset = 0
    for block in blocks:
        rest = memoryview(block)
        while rest:
            written = os.write(descriptor, rest[:_PIECE])
            if written == _PIECE and sys.platform == "linux":
                # For pages just written, this starts the disk on them while we write the next.
                os.posix_fadvise(descriptor, offset, written, os.POSIX_FADV_DONTNEED)
            rest, offset = rest[written:], offset + written


def _copy_metadata(path: str, status: os.stat_result, descriptor: int) -> bool:
    """False if this user may not give a new file the owner or attributes of the old one."""
    names = []
    with suppress(OSError):  # the disk has no extended attributes
        names = listxattr(path)
    try:
        made = os.fstat(descriptor)
        if (made.st_uid, made.st_gid) != (status.st_uid, status.st_gid):
            os.fchown(descriptor, status.st_uid, status.st_gid)
        for name in names:
            setxattr(descriptor, name, getxattr(path, name))
    except PermissionError:
        return False
    os.fchmod(descriptor, stat.S_IMODE(status.st_mode))
    return True
