"""Resolving and comparing absolute paths."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from unicodedata import normalize


def is_within(path: str, folder: str) -> bool:
    """Whether a real path is a folder or lies under it."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def ancestors(path: str) -> Iterator[str]:
    """The folders that hold a path, from the innermost to the top of the file system."""
    while (folder := os.path.dirname(path)) != path:
        yield (path := folder)


def file_above(path: str) -> str | None:
    """The file that stands where a path needs a folder, if there is one."""
    nearest = next(filter(os.path.lexists, ancestors(path)), "/")
    return None if os.path.isdir(nearest) or os.path.islink(nearest) else nearest


def look_alike(path: str) -> str | None:
    """For a path that does not exist, the same one through a name in another Unicode form."""
    if path.isascii():
        return None
    missing = list(takewhile(lambda each: not os.path.lexists(each), (path, *ancestors(path))))
    folder, name = os.path.split(missing[-1]) if missing else ("", "")
    with suppress(OSError):
        for entry in os.listdir(folder):
            if normalize("NFC", entry) == normalize("NFC", name):
                return os.path.join(folder, entry) + path[len(missing[-1]) :]
    return None


def is_real(path: str) -> bool:
    """Whether a path is normalized and passes through no symlink. Its tail need not exist.

    Raises OSError if some part of the path cannot be examined.
    """
    so_far, parts = "", path.split("/")[1:]
    if path != "/" and not {"", ".", ".."}.isdisjoint(parts):
        return False
    for part in parts:
        so_far += f"/{part}"
        try:
            if stat.S_ISLNK(os.lstat(so_far).st_mode):
                return False
        except FileNotFoundError:
            break
    return True


def real_path(path: str) -> str:
    """The path with every symlink resolved. Raises OSError where the kernel would not follow it.

    `os.path.realpath` alone is unsafe: at a symlink loop, an overlong name or a closed folder it
    stops resolving, and returns a path that may still hold links.
    """
    if is_real(path):
        return path
    with suppress(FileNotFoundError):
        os.stat(path.rstrip("/") or "/")
    with suppress(RecursionError):
        if is_real(resolved := os.path.realpath(path)):
            return resolved
    raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), path)
