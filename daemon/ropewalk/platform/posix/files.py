"""Opening, flushing and renaming files."""

import errno
import fcntl
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial

# From Apple's <sys/fcntl.h>; Python does not name it.
_F_BARRIERFSYNC = 85
_ABSENT = f".ropewalk-probe-{os.urandom(8).hex()}"

# A file's status, and that of a directory entry, which may be a link. `st_ctime` is the time of
# the last change of any kind, and no program can set it.
file_status = os.stat
entry_status = os.lstat


def open_file(path: str, flags: int = os.O_RDONLY, mode: int = 0o600) -> int:
    """Opens a real path for bytes. It follows no final symlink, and does not wait at a FIFO."""
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK, mode)


def flush(descriptor: int) -> None:
    """Has a file's bytes reach the disk before anything that is written later, a rename too."""
    if sys.platform == "darwin":  # where fsync lets the drive write in any order
        for command in (_F_BARRIERFSYNC, fcntl.F_FULLFSYNC):
            with suppress(OSError):  # network file systems have neither
                fcntl.fcntl(descriptor, command)
                return
    os.fsync(descriptor)


def sync_folder(folder: str) -> None:
    """As `flush`, for the renames in a folder."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        flush(descriptor)
    finally:
        os.close(descriptor)


def start_writeback(descriptor: int, offset: int, length: int) -> None:
    """Has the system begin to write a part of a file, so that `flush` has less to wait for."""
    if sys.platform == "linux":
        os.posix_fadvise(descriptor, offset, length, os.POSIX_FADV_DONTNEED)


def rename(source: str, target: str) -> None:
    """Renames onto a path that is free."""
    os.rename(source, target)


def replace(
    source: str,
    target: str,
    verify: Callable[[], None],
    defer: Callable[[Callable[[], None]], object],
) -> None:
    """Renames onto a file. `verify` runs again after any wait, and `defer` takes slow work."""
    # Closing the last reference to a file waits while its blocks are freed. Keeping the old
    # file open moves that wait out of the rename.
    old = open_file(target)
    try:
        os.rename(source, target)
    finally:
        defer(partial(os.close, old))


def remove(path: str, verify: Callable[[], None]) -> None:
    """Deletes a file or a link. `verify` runs again after any wait."""
    os.unlink(path)


def can_rename(source: str, target: str) -> bool:
    """Whether this user can make a file in one folder and rename it into another."""
    try:
        if os.stat(source).st_dev == os.stat(target).st_dev and os.access(source, os.W_OK):
            # Bind mounts share a device. Linux compares mounts before it looks for the file, so
            # renaming a file that does not exist tells them apart and changes nothing.
            os.replace(f"{source}/{_ABSENT}", f"{target}/{_ABSENT}")
    except OSError as error:
        return error.errno == errno.ENOENT and error.filename2 is not None
    return False
