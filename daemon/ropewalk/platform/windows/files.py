"""Opening, flushing and renaming files. `posix/files.py` says what each function does."""

import msvcrt
import os
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import ntsecuritycon
import win32file
import winerror

from ropewalk.platform.in_use import FileInUseError
from ropewalk.platform.windows.basic_info import basic_info, unix_nanoseconds
from ropewalk.platform.windows.errors import as_os_error

# Virus scanners and indexers hold each new file for a moment.
_IN_USE_SECONDS = 1.5
_IN_USE = (
    winerror.ERROR_SHARING_VIOLATION,
    winerror.ERROR_LOCK_VIOLATION,
    winerror.ERROR_USER_MAPPED_FILE,
)
_SHARE_ALL = win32file.FILE_SHARE_READ | win32file.FILE_SHARE_WRITE | win32file.FILE_SHARE_DELETE
_OF_ENTRY = win32file.FILE_FLAG_BACKUP_SEMANTICS | win32file.FILE_FLAG_OPEN_REPARSE_POINT


def file_status(path: str) -> os.stat_result:
    return _with_change_time(path, os.stat(path), win32file.FILE_FLAG_BACKUP_SEMANTICS)


def entry_status(path: str) -> os.stat_result:
    return _with_change_time(path, os.lstat(path), _OF_ENTRY)


def open_file(path: str, flags: int = os.O_RDONLY, mode: int = 0o600) -> int:
    # `os.open` would keep other programs from renaming or deleting the file meanwhile.
    access = win32file.GENERIC_WRITE if flags & os.O_WRONLY else win32file.GENERIC_READ
    how = win32file.CREATE_NEW if flags & os.O_EXCL else win32file.OPEN_EXISTING
    attributes = 0 if mode & stat.S_IWRITE else win32file.FILE_ATTRIBUTE_READONLY
    handle = _once_free(partial(_open, path, access, attributes, how), [path])
    return msvcrt.open_osfhandle(handle.Detach(), flags & os.O_APPEND | os.O_NOINHERIT)


def flush(descriptor: int) -> None:
    os.fsync(descriptor)


def sync_folder(folder: str) -> None:
    """NTFS logs renames in order, and a folder cannot be flushed by itself."""


def start_writeback(descriptor: int, offset: int, length: int) -> None:
    """Windows takes no such hint."""


def rename(source: str, target: str) -> None:
    _once_free(partial(os.rename, source, target), [source])


def replace(
    source: str,
    target: str,
    verify: Callable[[], None],
    defer: Callable[[Callable[[], None]], object],
) -> None:
    _once_free(partial(os.replace, source, target), [target, source], verify)


def remove(path: str, verify: Callable[[], None]) -> None:
    _once_free(partial(os.unlink, path), [path], verify)


def can_rename(source: str, target: str) -> bool:
    with suppress(OSError):
        return os.stat(source).st_dev == os.stat(target).st_dev
    return False


def _open(
    path: str,
    access: int,
    flags: int,
    how: int = win32file.OPEN_EXISTING,
    share: int = _SHARE_ALL,
) -> Any:
    with as_os_error(path):
        return win32file.CreateFile(path, access, share, None, how, flags, None)


def _with_change_time(path: str, status: os.stat_result, flags: int) -> os.stat_result:
    """Python gives the time of creation as `st_ctime`, and calls a junction a folder."""
    changed, mode = status.st_mtime_ns, status.st_mode
    with suppress(OSError):  # it is gone again, or lets us see only its entry
        handle = _open(path, ntsecuritycon.FILE_READ_ATTRIBUTES, flags)
        try:
            changed = unix_nanoseconds(basic_info(int(handle)).changed) or changed
        finally:
            handle.Close()
    if status.st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
        mode = stat.S_IFLNK | stat.S_IMODE(mode)
    fields = {name: getattr(status, name) for name in _NAMED_FIELDS}
    times = {"st_ctime": changed / 1e9, "st_ctime_ns": changed}
    return os.stat_result((mode, *status[1:9], changed // 10**9), fields | times)  # type: ignore[call-arg]


_NAMED_FIELDS = ("st_atime", "st_atime_ns", "st_mtime", "st_mtime_ns", "st_file_attributes")


def _once_free[Result](
    act: Callable[[], Result], paths: list[str], verify: Callable[[], None] = lambda: None
) -> Result:
    """Tries again for a moment while another program holds one of some files open."""
    deadline, delay = time.monotonic() + _IN_USE_SECONDS, 0.002
    while True:
        try:
            return act()
        except OSError as error:
            if error.winerror not in (*_IN_USE, winerror.ERROR_ACCESS_DENIED):
                raise
            held = paths[0] if error.winerror in _IN_USE else next(filter(_is_held, paths), None)
            # A denial may come from a program that has let go by now, so it is tried once more.
            if not held and delay > 0.002:
                raise
            if held and time.monotonic() > deadline:
                raise FileInUseError(held) from None
        time.sleep(delay)
        delay = min(delay * 2, 0.1)
        verify()


def _is_held(path: str) -> bool:
    """A rename onto an open file is denied just as a forbidden one is."""
    try:
        _open(path, win32file.GENERIC_READ, _OF_ENTRY, share=0).Close()
    except OSError as error:
        return error.winerror in _IN_USE
    return False
