"""The files of a tree that no ignore file excludes. In a repository, git decides which."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import rignore

from ropewalk.workspace.disk.paths import ancestors, is_within
from ropewalk.workspace.disk.repositories import repository_of, run_git
from ropewalk.workspace.disk.staging import PREFIX, TEMPORARY_NAMES
from ropewalk_buffers import is_utf8


class TreeEntry(NamedTuple):
    """A file to search, or a file or folder that is left out for a reason such as "ignored"."""

    path: str
    left_out: str = ""
    is_folder: bool = False


def list_tree(top: str, deadline: float) -> Iterator[TreeEntry]:
    """What is under a folder, in no order. Raises TimeoutError at the monotonic `deadline`."""
    folders = [(top, _wanted_under(top, deadline))]
    while folders:
        if time.monotonic() > deadline:
            raise TimeoutError
        folder, wanted = folders.pop()
        try:
            with os.scandir(folder) as found:
                entries = {entry.name: entry for entry in found}
        except OSError:
            yield TreeEntry(folder, "unreadable", is_folder=True)
            continue
        if entries.pop(".git", None) and folder != top:  # the rules above a repository end here
            wanted = _wanted_under(folder, deadline)
        for name, entry in entries.items():
            path, is_folder = entry.path, entry.is_dir(follow_symlinks=False)
            if name.startswith(PREFIX) and fnmatchcase(name, TEMPORARY_NAMES):
                continue
            if not name.isascii() and not is_utf8(os.fsencode(name)):
                yield TreeEntry(path, "unreadable", is_folder)
            elif path in wanted or normalize("NFC", path) in wanted:  # git on macOS composes names
                if is_folder:
                    folders.append((path, wanted))
                elif entry.is_file(follow_symlinks=False):
                    yield TreeEntry(path)
                elif entry.is_symlink():
                    yield TreeEntry(path, "symlink", os.path.isdir(path))
            elif is_folder and not os.access(path, os.R_OK | os.X_OK):
                yield TreeEntry(path, "unreadable", is_folder)
            elif not is_folder or _holds_files(path):
                yield TreeEntry(path, "ignored", is_folder)


def walk_without_git(
    top: str,
    deadline: float,
    *,
    parents: bool = False,
    git_rules: bool = True,
    within: Callable[[str], bool] | None = None,
) -> Iterator[str]:
    """The files and folders that the ignore files leave, until the deadline.

    `parents` adds the ignore files above `top`. Without `git_rules`, only `.ignore` files count.
    """
    walker = rignore.walk(
        Path(top),
        ignore_hidden=False,
        require_git=False,
        overrides=["!.git", f"!{TEMPORARY_NAMES}"],
        read_parents_ignores=parents,
        read_git_ignore=git_rules,
        read_git_exclude=git_rules,
        read_global_git_ignore=git_rules,
        should_exclude_entry=(lambda path: not within(str(path))) if within else None,
    )
    while time.monotonic() < deadline:
        try:
            if (found := next(walker, None)) is None:
                return
        except (OSError, ValueError):  # gone, unreadable, or named in bytes that are not UTF-8
            continue
        yield str(found)


def _holds_files(top: str) -> bool:
    """Whether there is more than folders under a folder. `os.walk` would recurse, and overflow."""
    folders = [top]
    while folders:
        with suppress(OSError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False):
                    return True
                folders.append(entry.path)
    return False


def _wanted_under(folder: str, deadline: float) -> set[str]:
    """The paths of the files under a folder that are not ignored, and of their folders."""
    if not (repository := repository_of(folder)):
        return set(walk_without_git(folder, deadline, parents=True))
    if (wanted := _ask_git(folder, deadline)) is None:

        def leads_to_folder(path: str) -> bool:
            return is_within(path, folder) or is_within(folder, path)

        wanted = set(walk_without_git(repository, deadline, within=leads_to_folder))
    elif any(path.endswith("/.ignore") for path in wanted) or any(
        os.path.exists(f"{each}/.ignore")
        for each in (folder, *ancestors(folder))
        if is_within(each, repository)
    ):
        by_git = wanted.__contains__
        wanted = set(walk_without_git(repository, deadline, git_rules=False, within=by_git))
    if folder in wanted or folder == repository:
        return wanted
    # The folder is ignored as a whole. It was asked for by name, so only its own rules apply.
    return set(walk_without_git(folder, deadline))


def _ask_git(folder: str, deadline: float) -> set[str] | None:
    """None if git is not installed, or will not work in this folder."""
    seconds = deadline - time.monotonic()
    if (listed := run_git(folder, seconds, "ls-files", "-zco", "--exclude-standard")) is None:
        return None
    wanted: set[str] = set()
    for name in os.fsdecode(listed).split("\0")[:-1]:
        path = f"{folder.rstrip('/')}/{name.rstrip('/')}"
        while path and path not in wanted:
            wanted.add(path)
            path = path.rpartition("/")[0]
    return wanted
