"""Making, removing and flushing the folders that an operation needs."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import takewhile

from ropewalk.workspace.disk.paths import ancestors, is_real


def missing_folders(path: str) -> tuple[str, ...]:
    """The folders that a new file needs, outermost first."""
    return tuple(takewhile(lambda folder: not os.path.lexists(folder), ancestors(path)))[::-1]


def make_folders(folders: Iterable[str], umask: int) -> None:
    """Makes folders, outermost first."""
    for folder in folders:
        with suppress(FileExistsError):
            os.mkdir(folder, 0o777 & ~umask)


def set_folders(modes: Mapping[str, int]) -> None:
    """Makes those of the folders that are missing, and gives all of them their modes."""
    for folder in sorted(modes, reverse=True):  # a mode may close a folder, so innermost first
        with suppress(OSError):  # the files are in place, and something else may have the name
            if is_real(folder):
                os.makedirs(folder, exist_ok=True)
                os.chmod(folder, modes[folder])


def remove_empty_folders(folders: Iterable[str]) -> None:
    """Removes those of the folders that hold nothing."""
    for folder in sorted(folders, key=len, reverse=True):
        with suppress(OSError):
            os.rmdir(folder)
