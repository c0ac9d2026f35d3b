"""One spelling for each file, on disks that fold case or Unicode: the one that its folder stores.

Folding belongs to a disk or even to one folder, and not to a system, so each name is tried.
"""

import os
import time
from contextlib import suppress
from functools import lru_cache
from unicodedata import normalize

from ropewalk.platform.files import entry_status, file_status
from ropewalk.platform.paths import expand_user, known_spelling, split_top, without_links
from ropewalk.platform.stamps import is_settled, stamp

# For `str.translate`: the code points that HFS+ ignores in names.
IGNORED_BY_HFS = dict.fromkeys(
    [*range(0x200C, 0x2010), *range(0x202A, 0x202F), *range(0x206A, 0x2070), 0xFEFF]
)


@lru_cache(maxsize=4096)
def folded(path: str) -> str:
    """A path without the differences of case and Unicode form that some disk ignores."""
    if path.isascii():
        return path.lower()
    return normalize("NFC", normalize("NFD", path.translate(IGNORED_BY_HFS)).casefold())


def resolved_path(path: str) -> str:
    """An absolute path with symlinks resolved, as far as they can be, and as the disk spells it."""
    return as_stored(without_links(path))


def user_home() -> str:
    """The user's home folder."""
    return resolved_path(expand_user("~"))


def is_too_wide(folder: str) -> bool:
    """Whether a real path is the home folder or a whole drive, which nobody means to hand over."""
    return folder in ("/", user_home()) or folder[1:] == ":/"


def as_stored(path: str) -> str:
    """A normalized absolute path as the disk spells it. Names that do not exist stay as given."""
    if known := known_spelling(path):
        return known
    so_far, names = split_top(path)
    for depth, name in enumerate(names, 1):
        so_far += "/" + stored_name(so_far, name, may_be_link=depth == len(names))
    return so_far if names else path


def stored_name(folder: str, name: str, *, may_be_link: bool = True) -> str:
    """A name as its folder spells it. The folder's path has no slash at its end."""
    # A short name of Windows, such as `202401~1`, may have no letter.
    for other in _other_spellings(name) or [name] * ("~" in name):
        # `access` is the cheapest test, but follows links.
        place = f"{folder}/{other}"
        if os.access(place, os.F_OK) or (may_be_link and os.path.lexists(place)):
            return _listed_name(folder, name)
    return name


def exists_as_spelled(path: str) -> bool:
    """Whether there is an entry at a path, and not just under another spelling of it."""
    return os.path.lexists(path) and as_stored(path) == path


def is_respelling(path: str, other: str) -> bool:
    """Whether two different spellings lead to one entry, or would once it is made."""
    if path == other or folded(path) != folded(other):
        return False
    first, second = as_stored(path), as_stored(other)
    if first == second or os.path.lexists(first) or os.path.lexists(second):
        return first == second
    folder = first
    while "/" in folder and not os.path.lexists(folder):
        folder = folder.rpartition("/")[0]
    return _folds(folder)


def _folds(folder: str) -> bool:
    """Judged by one of a folder's entries or, if none has a case, by the folder's own name."""
    with suppress(OSError):
        listed = os.listdir(f"{folder}/")
        for name in listed:
            if others := _other_spellings(name):
                return others[0] not in listed and os.path.lexists(f"{folder}/{others[0]}")
    return "/" in folder and _folds(folder.rpartition("/")[0])


@lru_cache(maxsize=4096)
def _other_spellings(name: str) -> tuple[str, ...]:
    """The name with one letter in its other case, and in its other Unicode forms."""
    # Disks disagree about letters such as ß, so a plain one is chosen if there is one.
    letters = sorted(each for each in name if each != each.swapcase() and len(each.swapcase()) == 1)
    swapped = [name.replace(letter, letter.swapcase(), 1) for letter in letters[:1]]
    forms = (normalize(form, name) for form in ("NFC", "NFD"))
    return (*swapped, *(form for form in forms if form != name))


def _listed_name(folder: str, name: str) -> str:
    with suppress(OSError):  # the name does not exist, or the folder may not be listed
        status, now = entry_status(f"{folder}/{name}"), time.time_ns()
        folder_status = file_status(f"{folder}/")
        version = stamp(folder_status) if is_settled(folder_status, now) else None
        listed = _remembered_names(folder, version) if version else _names(folder)
        if name in listed:
            return name
        if len(alike := [each for each in listed if folded(each) == folded(name)]) == 1:
            return alike[0]
        for each in alike or listed:  # a disk may have rules of its own, such as short names
            if os.path.samestat(entry_status(f"{folder}/{each}"), status):
                return each
    return name


def _names(folder: str) -> frozenset[str]:
    return frozenset(os.listdir(f"{folder}/"))


@lru_cache(maxsize=256)
def _remembered_names(folder: str, version: tuple[int, ...]) -> frozenset[str]:
    return _names(folder)
