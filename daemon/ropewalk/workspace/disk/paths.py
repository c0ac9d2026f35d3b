"""Resolving and comparing absolute paths."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from unicodedata import normalize

from ropewalk.platform.files import entry_status, file_status
from ropewalk.platform.paths import join_path, known_spelling, split_top
from ropewalk.platform.spelling import as_stored, resolved_path


def is_within(path: str, folder: str) -> bool:
    """Whether a real path is a folder or lies under it. All lie under `/`, on any drive."""
    return folder in (path, "/") or path.startswith(folder.rstrip("/") + "/")


def ancestors(path: str) -> Iterator[str]:
    """The folders that hold a path, from the innermost to the top of the file system."""
    while (folder := os.path.dirname(path)) != path:
        yield (path := folder)


def file_above(path: str) -> str | None:
    """The file that stands where a path needs a folder, if there is one."""
    nearest = next(filter(os.path.lexists, ancestors(path)), "/")
    return None if os.path.isdir(nearest) or os.path.islink(nearest) else nearest


def link_above(path: str) -> str | None:
    """The outermost symlink that stands where a path needs a folder, if there is one."""
    return next(filter(is_link, reversed([*ancestors(path)])), None)


def look_alike(path: str) -> str | None:
    """For a path that does not exist, the same one through a name in another Unicode form."""
    if path.isascii():
        return None
    missing = list(takewhile(lambda each: not os.path.lexists(each), (path, *ancestors(path))))
    folder, name = os.path.split(missing[-1]) if missing else ("", "")
    with suppress(OSError):
        for entry in os.listdir(folder):
            if normalize("NFC", entry) == normalize("NFC", name):
                return join_path(folder, entry) + path[len(missing[-1]) :]
    return None


def status_of(path: str, *, follow: bool = False) -> os.stat_result | None:
    """The status of a directory entry, or with `follow` of what it leads to, if there is one."""
    try:
        return file_status(path) if follow else entry_status(path)
    except OSError:
        return None


def is_link(path: str) -> bool:
    """Whether an entry is a symlink, or on Windows a junction."""
    status = status_of(path)
    return status is not None and stat.S_ISLNK(status.st_mode)


def is_real(path: str) -> bool:
    """Whether a path is normalized and passes through no symlink. Its tail need not exist.

    Raises OSError if some part of the path cannot be examined.
    """
    so_far, parts = split_top(path)
    if not {"", ".", ".."}.isdisjoint(parts):
        return False
    for part in () if known_spelling(path) else parts:
        so_far += f"/{part}"
        try:
            if stat.S_ISLNK(entry_status(so_far).st_mode):
                return False
        except FileNotFoundError:
            break
    return True


def real_path(path: str) -> str:
    """The path with every symlink resolved, spelled as the disk spells it.

    Raises OSError where the kernel would not follow it. `resolved_path` alone is unsafe: at a
    symlink loop, an overlong name or a closed folder it stops, and may leave links in the path.
    """
    if is_real(path):
        return as_stored(path)
    with suppress(FileNotFoundError):
        file_status(path.rstrip("/") or "/")
    if is_real(resolved := resolved_path(path)):
        return resolved
    raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), path)
