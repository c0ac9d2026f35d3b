"""The answer that lists a folder's files. In a large tree, folders stand for what they hold."""

import heapq
import os
from collections import defaultdict
from collections.abc import Sequence

from ropewalk.edits.request import Pattern
from ropewalk.platform.paths import own_path
from ropewalk.tools.answer import Answer
from ropewalk.tools.context import Context
from ropewalk.tools.page import Page
from ropewalk.tools.replies import Reply
from ropewalk.tools.searching.scope import Scope
from ropewalk.tools.wording import counted
from ropewalk.workspace.index.search import Query

# Folders are opened while the listing stays this short. A glob asks for the files themselves.
_MOST_ENTRIES = 150
_MOST_GLOB_ENTRIES = 500


def list_files(context: Context, path: str | None, glob: str | None = None) -> Reply:
    """Lists the files that a search of `path` and `glob` would cover."""
    scope, page = Scope(context), Page(context)
    try:
        scope.choose(path, glob, Query(context.workspace.pattern_workers, Pattern("")))
    except TimeoutError:
        raise scope.timeout() from None
    paths = [each for each in scope.paths if each not in (context.hidden or ())]
    entries = _entries(paths, _MOST_GLOB_ENTRIES if glob else _MOST_ENTRIES)
    lines, notes, total = list[str](), context.take_notices(), len(paths)
    for index, (entry, count) in enumerate(entries):
        if not scope.may_list(entry.removesuffix("/")):
            total -= count
            continue
        line = scope.name(entry) + f" ({counted(count, 'file')})" * entry.endswith("/")
        if not page.spend(line):
            notes.append(f"{len(entries) - index:,} more are left out. Narrow `path` or `glob`.")
            break
        lines.append(line)
    notes += scope.notes("Not listed")
    if glob and not total:
        notes.append("`glob` matches no file that can be searched.")
    head = f"{counted(total, 'file')}:" if total else "No files."
    text = "\n".join([head, *lines, *(f"({note})" for note in notes)])
    context.caller.access.consulted.update(e for e, _ in entries if not e.endswith("/"))
    return Reply(Answer(True, text))


def _entries(paths: Sequence[str], most: int) -> list[tuple[str, int]]:
    """Files and closed folders, sorted, with their numbers of files. Shallow folders open first."""
    if len(paths) <= most:
        return [(path, 1) for path in paths]
    entries = _children(own_path(os.path.commonpath(paths)).rstrip("/") + "/", paths)
    closed = [(0, len(files), name) for name, files in entries.items() if name.endswith("/")]
    heapq.heapify(closed)
    while closed:
        depth, _, folder = heapq.heappop(closed)
        inside = _children(folder, entries[folder])
        if len(inside) == 1 or len(entries) + len(inside) - 1 <= most:
            del entries[folder]
            entries |= inside
            for name, files in inside.items():
                if name.endswith("/"):
                    heapq.heappush(closed, (depth + (len(inside) > 1), len(files), name))
    return sorted((name, len(files)) for name, files in entries.items())


def _children(folder: str, paths: Sequence[str]) -> dict[str, list[str]]:
    """The paths by the child of the folder that they are under. Folders end in a slash."""
    children = defaultdict(list)
    for path in paths:
        children[path[: path.find("/", len(folder)) + 1 or None]].append(path)
    return children
