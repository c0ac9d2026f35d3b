"""Finding a file's other names, so that a link cannot disguise a protected file.

No file system lists the links to a file, so this looks where they are likely to be.
"""

import os
import time
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from ropewalk.platform.files import entry_status, file_status
from ropewalk.platform.paths import expand_user, own_path
from ropewalk.platform.spelling import resolved_path
from ropewalk.platform.stamps import is_settled, stamp
from ropewalk.workspace.access import sensitive
from ropewalk.workspace.disk.paths import is_within
from ropewalk.workspace.lru import Lru

# Every edit changes its folder. One with many entries is listed again only after a while.
_MANY_ENTRIES = 200
_LARGE_LISTING_NS = 2_000_000_000
_SETTINGS_DEPTH = 3  # as in .config/opencode/plugins
_MOST_INDEXED_FILES = 30_000
_NOT_INDEXED = {".git", "node_modules"}


class _Listing(NamedTuple):
    """The entries of a folder that have sensitive names."""

    symlinks: list[str]
    files: list[str]
    folders: list[str]
    # The folder's status when it was listed; None if it could have changed unnoticed since.
    stamp: tuple[int, ...] | None
    trusted_until: int


class _InodeIndex(NamedTuple):
    paths: dict[int, list[str]]
    started: int


class AliasCache:
    """Folder listings and inode indexes, shared by all calls."""

    def __init__(self) -> None:
        self.listings: Lru[str, _Listing] = Lru(entries=4096)
        self.indexes: Lru[str, _InodeIndex] = Lru(entries=4)
        self.user_home = expand_user("~")


class Aliases:
    """The links around some roots, as one call finds them."""

    def __init__(self, cache: AliasCache, roots: Sequence[str]) -> None:
        self._cache = cache
        self._roots = [root for root in roots if root != "/"]
        self._started = time.time_ns()
        self._nearby: dict[str, tuple[list[tuple[str, str]], list[str]]] = {}
        self._listings: dict[str, list[_Listing]] = {}

    def of(self, path: str, status: os.stat_result | None) -> set[str]:
        """Other names of the file at a real path."""
        symlinks, files = self._near(path)
        names = {link + path[len(target) :] for link, target in symlinks if is_within(path, target)}
        if status and status.st_nlink > 1:
            names.update(file for file in files if _is_same_file(file, status))
            for root in self._roots:
                names.update(self._hard_links(root, status))
        return names

    def targets(self, paths: Iterable[str]) -> set[str]:
        """Where the sensitive symlinks around some paths lead."""
        return {target for path in paths for _, target in self._near(path)[0]}

    def _near(self, path: str) -> tuple[list[tuple[str, str]], list[str]]:
        if (folder := path.rpartition("/")[0]) not in self._nearby:
            self._nearby[folder] = self._look_around(path)
        return self._nearby[folder]

    def _look_around(self, path: str) -> tuple[list[tuple[str, str]], list[str]]:
        """Sensitive symlinks, with their targets, and files: above a path, and in ~."""
        folders, listings = {*self._roots, self._cache.user_home}, []
        for root in self._roots:
            folder = path
            while (folder := folder.rpartition("/")[0]) != root and is_within(folder, root):
                folders.add(folder)
        for folder in folders:
            if folder not in self._listings:
                self._listings[folder] = self._listings_under(folder)
            listings += self._listings[folder]
        symlinks = [(link, resolved_path(link)) for each in listings for link in each.symlinks]
        return symlinks, [file for each in listings for file in each.files]

    def _listings_under(self, folder: str, depth: int = _SETTINGS_DEPTH) -> list[_Listing]:
        """The listing of a folder, and those of the settings folders in it."""
        try:
            now, status = time.time_ns(), file_status(folder)
            listing = self._cache.listings.get(folder)
            if not listing or (listing.stamp != stamp(status) and now > listing.trusted_until):
                listing = _list(folder, status, now)
                self._cache.listings.put(folder, listing)
        except OSError:
            return []
        found = [listing]
        for inner in listing.folders if depth else ():
            found += self._listings_under(inner, depth - 1)
        return found

    def _hard_links(self, root: str, status: os.stat_result) -> list[str]:
        if index := self._cache.indexes.get(root):
            listed = index.paths.get(status.st_ino, [])
            found = [path for path in listed if _is_same_file(path, status)]
            # Making or renaming a link changes the file's ctime.
            unchanged = len(found) == len(listed) and is_settled(status, index.started)
            if unchanged or len(found) == status.st_nlink or index.started >= self._started:
                return found
        index = _index(root)
        self._cache.indexes.put(root, index)
        return [path for path in index.paths.get(status.st_ino, []) if _is_same_file(path, status)]


def _list(folder: str, status: os.stat_result, now: int) -> _Listing:
    symlinks, files, folders = [], [], []
    with os.scandir(folder) as found:
        entries = list(found)
    # Outside a settings folder, only a hidden name or a symlink is worth the cost of a match.
    in_settings_folder = sensitive.holds_sensitive_files(sensitive.fold(folder))
    for entry in entries:
        if not (in_settings_folder or entry.name.startswith(".") or entry.is_symlink()):
            continue
        name = sensitive.fold(own_path(entry.path))
        is_settings_folder = sensitive.holds_sensitive_files(name)
        is_sensitive = sensitive.has_secret_name(name) or sensitive.is_host_setting(name)
        if entry.is_symlink():
            if is_sensitive or is_settings_folder or name.endswith("/.git"):
                symlinks.append(own_path(entry.path))
        elif is_sensitive and entry.is_file():
            files.append(own_path(entry.path))
        if is_settings_folder:
            folders.append(own_path(entry.path))
    return _Listing(
        symlinks,
        files,
        folders,
        stamp(status) if is_settled(status, now) else None,
        now + _LARGE_LISTING_NS if len(entries) > _MANY_ENTRIES else 0,
    )


def _index(root: str) -> _InodeIndex:
    """The files under a root by inode, shallowest first, up to a limit."""
    index, folders = _InodeIndex({}, time.time_ns()), deque([root])
    seen = 0
    while folders and seen < _MOST_INDEXED_FILES:
        with suppress(OSError), os.scandir(folders.popleft()) as entries:
            for entry in entries:
                seen += 1
                if not entry.is_dir(follow_symlinks=False):
                    index.paths.setdefault(entry.inode(), []).append(own_path(entry.path))
                elif entry.name not in _NOT_INDEXED:
                    folders.append(own_path(entry.path))
    return index


def _is_same_file(path: str, status: os.stat_result) -> bool:
    try:
        return os.path.samestat(entry_status(path), status)
    except OSError:
        return False
