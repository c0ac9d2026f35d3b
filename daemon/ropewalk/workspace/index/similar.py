"""Suggestions for a path that does not exist."""

import os
import time
from contextlib import suppress
from itertools import islice

from rapidfuzz import fuzz, process

from ropewalk.platform.paths import join_path
from ropewalk.workspace.access import Access
from ropewalk.workspace.index.listing import walk_without_git

_MOST_PATHS_COMPARED = 5000
_WALK_SECONDS = 0.03


def similar_paths(access: Access, name: str) -> tuple[str, ...]:
    """Paths that the session may read, and that are near one that does not exist."""
    root, paths = access.roots[0], list[str]()
    if access.can_read(nearby := os.path.dirname(join_path(root, name))):
        with suppress(OSError):
            entries = os.listdir(nearby)[:_MOST_PATHS_COMPARED]
            paths += [join_path(nearby, entry) for entry in entries]
    walked = walk_without_git(root, time.monotonic() + _WALK_SECONDS)
    paths += islice(filter(os.path.isfile, walked), _MOST_PATHS_COMPARED)
    names = {access.name(path) for path in paths} - {name}
    namesakes = sorted(n for n in names if os.path.basename(n) == os.path.basename(name))
    near = process.extract(name, sorted(names), scorer=fuzz.ratio, score_cutoff=70, limit=3)
    best = dict.fromkeys([*namesakes[:3], *(match[0] for match in near)])
    return tuple(filter(access.can_read, best))[:4]
