"""Making, removing and flushing the folders that an operation needs."""

import os
from collections.abc import Iterable
from contextlib import suppress
from itertools import takewhile

from ropewalk.workspace.disk.paths import ancestors


def missing_folders(path: str) -> tuple[str, ...]:
    """The folders that a new file needs, outermost first."""
    return tuple(takewhile(lambda folder: not os.path.lexists(folder), ancestors(path)))[::-1]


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
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
