"""A quick walk of a folder that obeys ignore files, and needs neither git nor an index."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path

import rignore

from ropewalk.platform.paths import own_path
from ropewalk.workspace.disk.staging import TEMPORARY_NAMES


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
        should_exclude_entry=(lambda path: not within(own_path(str(path)))) if within else None,
    )
    while time.monotonic() < deadline:
        try:
            if (found := next(walker, None)) is None:
                return
        except OSError, ValueError:  # gone, unreadable, or named in bytes that are not UTF-8
            continue
        yield own_path(str(found))
