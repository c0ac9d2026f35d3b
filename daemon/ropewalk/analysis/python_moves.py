"""Imports of a Python module that moves to another folder, for which ty offers no edits.

It does find them for a new name in the same folder. So it is asked about such a name, and each
import that has it is given the module's real path.
"""

import os
import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from ropewalk_buffers import Rope, Splice

STAND_IN = "ropewalk_moved"
_FROM = re.compile(rb"\bfrom[ \t]+(\.*)\Z")
_LINE_START = re.compile(rb"\s*(?:lazy\s+)?import\b")


def stand_in_for(old: str) -> str | None:
    """The path to ask about, if a Python module or package is at `old`."""
    folder, name = os.path.split(old)
    if name.endswith(".py") and name != "__init__.py":
        return f"{folder}/{STAND_IN}.py"
    return f"{folder}/{STAND_IN}" if os.path.isfile(f"{old}/__init__.py") else None


def redirected(
    path: str, rope: Rope, splices: Sequence[Splice], old: str, new: str
) -> list[Splice]:
    """Those of a file's splices that can be turned to `new`. The rest are left to the agent."""
    source, target, found = PurePosixPath(old), PurePosixPath(new.removesuffix(".py")), []
    for start, end, text in splices:
        before = rope.slice(rope.line_start(rope.line_of(start)), start)
        parts, origin = text.decode().split("."), _FROM.search(before)
        if STAND_IN not in parts or not all(map(str.isidentifier, parts)):
            continue
        depth = parts.index(STAND_IN)
        if origin and origin[1]:
            if PurePosixPath(path).is_relative_to(source):  # it moves along
                continue
            start, name = start - len(origin[1]), _relative(PurePosixPath(path).parent, target)
        elif origin or (_LINE_START.match(before) and rope.slice(end, end + 4) == b" as "):
            top = source.parents[depth]
            name = ".".join(target.relative_to(top).parts) if target.is_relative_to(top) else ""
        else:
            continue
        if name and all(map(str.isidentifier, name.lstrip(".").split("."))):
            found.append(Splice(start, end, ".".join([name, *parts[depth + 1 :]]).encode()))
    return found


def _relative(folder: PurePosixPath, target: PurePosixPath) -> str:
    """A module's name from inside a package; empty if it is outside all of that package."""
    for dots, package in enumerate((folder, *folder.parents), 1):
        if not os.path.isfile(package / "__init__.py"):
            break
        if target.parent.is_relative_to(package):
            return "." * dots + ".".join(target.relative_to(package).parts)
    return ""
