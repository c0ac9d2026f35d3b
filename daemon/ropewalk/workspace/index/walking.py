"""The files of a tree, as a person who keeps ignore files would list them."""

import os
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import rignore
from rapidfuzz import fuzz, process
from wcmatch import glob

from ropewalk.edits.refusal import Refusal
from ropewalk.workspace.access import Access

_MOST_PATHS_COMPARED = 5000


def walk_files(folder: str, seconds: float) -> Iterator[str]:
    """Paths of files that no ignore file excludes, until the time is up. Links are not followed."""
    deadline = time.monotonic() + seconds
    ours = ["!.git", "!.ropewalk-*"]
    walker = rignore.walk(Path(folder), ignore_hidden=False, require_git=False, overrides=ours)
    while time.monotonic() < deadline:
        try:
            if (found := next(walker, None)) is None:
                return
            path = str(found)
            mode = os.lstat(path).st_mode
        except (OSError, ValueError):  # gone, unreadable, or named in bytes that are not UTF-8
            continue
        if stat.S_ISREG(mode):
            yield path


def glob_filter(pattern: str) -> Callable[[str, str], bool]:
    """A test of a path, spelled from two folders. A pattern without a slash is for its name."""
    negated = pattern.startswith("!")
    flags = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.MATCHBASE
    try:
        matcher = glob.compile(pattern.removeprefix("!").removeprefix("./"), flags=flags)
    except Exception as error:  # the library's errors have no public base class
        raise Refusal("bad_arguments", f"`glob` is not valid: {error}.") from None
    return lambda first, second: (matcher.match(first) or matcher.match(second)) != negated


def similar_paths(access: Access, name: str) -> tuple[str, ...]:
    """Paths that the session may read, and that are near one that does not exist."""
    root, paths = access.roots[0], list[str]()
    if access.can_read(nearby := os.path.dirname(os.path.join(root, name))):
        with suppress(OSError):
            entries = os.listdir(nearby)[:_MOST_PATHS_COMPARED]
            paths += [os.path.join(nearby, entry) for entry in entries]
    paths += islice(walk_files(root, seconds=0.03), _MOST_PATHS_COMPARED)
    names = {access.name(path) for path in paths} - {name}
    namesakes = sorted(n for n in names if os.path.basename(n) == os.path.basename(name))
    near = process.extract(name, sorted(names), scorer=fuzz.ratio, score_cutoff=70, limit=3)
    best = dict.fromkeys([*namesakes[:3], *(match[0] for match in near)])
    return tuple(filter(access.can_read, best))[:4]
