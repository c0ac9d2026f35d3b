"""Renames that change only the case or the Unicode form of a name, on a disk that folds those."""

import os
from collections.abc import Iterator

from ropewalk.platform.files import rename
from ropewalk.platform.spelling import as_stored, folded


def respell(source: str, target: str, temporary: str) -> None:
    """Gives each name in which two paths differ the target's spelling, unless it has that already.

    Linux takes a rename of a file onto itself as done. There it goes by way of the name
    `temporary`, from which `restore_spelling` brings it back after a crash.
    """
    for _, new in _differences(source, target):
        if (stored := as_stored(new)) != new:
            rename(stored, new)
        if (stored := as_stored(new)) != new:
            rename(stored, aside := f"{os.path.dirname(new)}/{temporary}")
            rename(aside, new)


def restore_spelling(source: str, target: str, temporary: str) -> None:
    """Takes back a `respell` that stopped half way."""
    for old, _ in _differences(source, target) if folded(source) == folded(target) else ():
        aside = f"{os.path.dirname(old)}/{temporary}"
        if os.path.lexists(aside) and not os.path.lexists(old):
            rename(aside, old)


def _differences(source: str, target: str) -> Iterator[tuple[str, str]]:
    """The leading parts of two paths that end in different names, outermost first."""
    old, new = source.split("/"), target.split("/")
    for depth, (ours, theirs) in enumerate(zip(old, new, strict=True), 1):
        if ours != theirs:
            yield "/".join(old[:depth]), "/".join(new[:depth])
