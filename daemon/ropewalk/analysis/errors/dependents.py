"""The files that a change may have broken: those that mention what it changed for others."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ropewalk.analysis.servers.project import Project
from ropewalk_buffers import Delta, Rope, Snapshot
from ropewalk_symbols import Declaration, Source, SymbolError

_MOST_NAMES = 60
# A name in more files than this is taken for a common word, in files that do not name the module.
_COMMON_FILES = 40
_MOST_HEADER_LINES = 100
_FUNCTIONS = {"function", "method", "constructor", "getter", "setter"}
_FOLDER_MODULES = {"__init__", "index", "mod"}
_WORD = re.compile(rb"[A-Za-z_$\x80-\xff][\w$\x80-\xff]*")
_ATTRIBUTE = re.compile(rb"\b(?:self|this)\.(\w+)\s*(?::[^=\n]+)?=(?!=)")
_RETURN = re.compile(rb"\b(?:return|yield)\b")
_OPENS_BODY = re.compile(rb"(?:[{:]|=>)\s*(?:(?:#|//).*)?\s*\Z")


class ChangedFile(NamedTuple):
    """A file that was edited, created, deleted, or moved from `old_path`."""

    old_path: str
    path: str
    before: Snapshot | None
    after: Snapshot | None


def dependents(
    project: Project, changes: Sequence[ChangedFile], *, infers_returns: bool
) -> Iterator[list[str]]:
    """Finds the files that may depend on some changes, the likeliest first.

    They are the last list that it yields. The empty ones before let more urgent work go first.
    """
    scores = Counter[str]()
    budget, unsaved = _MOST_NAMES, project.unsaved()
    for change in changes:
        if not change.before or budget <= 0:
            continue
        declared, others = _names(change, change.before, infers_returns=infers_returns)
        if not declared and not others:
            continue
        folder, stem = os.path.split(os.path.splitext(change.old_path)[0])
        # Go imports a folder, and the files in one see each other.
        is_folder = stem in _FOLDER_MODULES or change.old_path.endswith(".go")
        importers = project.mentioning(os.fsencode(os.path.basename(folder) if is_folder else stem))
        if not change.after or change.path != change.old_path:
            scores.update(dict.fromkeys(importers, 1))
        for name in [*declared, *others][:budget]:
            budget -= 1
            paths = project.mentioning(name)
            for path in paths:
                if path in importers or (is_folder and os.path.dirname(path) == folder):
                    scores[path] += 1 + 1000 // len(paths)
                elif name in declared and len(paths) <= _COMMON_FILES:
                    scores[path] += 1 + 200 // len(paths)
        scores.update(dict.fromkeys(unsaved, 1000))
        yield []
    changed = {path for change in changes for path in change[:2]}
    yield sorted(scores.keys() - changed, key=lambda path: (-scores[path], path))


def _names(
    change: ChangedFile, before: Snapshot, *, infers_returns: bool
) -> tuple[list[bytes], list[bytes]]:
    """The declarations whose use may have changed, and other words that are gone."""
    try:
        outline = Source(change.old_path, before).outline()
    except SymbolError:
        outline = []
    if not change.after or change.path != change.old_path:
        return [each.name.encode() for each in outline if not each.depth], []
    declared, others, delta = list[bytes](), list[bytes](), Delta(before, change.after)
    for first, end, new_first, new_end in delta.hunks:
        old, new = delta.old.lines(first, end), delta.new.lines(new_first, new_end)
        # An insertion at the edge of a declaration changes it only if it is a decorator.
        reach = end + (first == end and new.lstrip().startswith(b"@"))
        touched = [
            d for d in outline if d.lead < delta.old.line_start(reach) and first < d.last_line
        ]
        function = next((d for d in touched if _is_in_body(delta.old, d, first, end)), None)
        if not function:
            declared += [each.name.encode() for each in reversed(touched)]
            if not touched and change.path.endswith(".go"):  # no other file sees its imports
                continue
            others += sorted(set(_WORD.findall(old)).difference(_WORD.findall(new)))
            continue
        declared += _ATTRIBUTE.findall(old)
        if infers_returns and _RETURN.search(old + new):
            declared.append(function.name.encode())
    declared = [name for name in declared if name and not name.startswith(b"__")]
    return [*dict.fromkeys(declared)], [*dict.fromkeys(w for w in others if w not in declared)]


def _is_in_body(rope: Rope, declaration: Declaration, first: int, end: int) -> bool:
    """Whether some lines lie in a function, below the line on which its body opens."""
    if declaration.kind not in _FUNCTIONS or end > declaration.last_line:
        return False
    top, depth = rope.line_of(declaration.name_start), 0
    for row in range(top, min(first, top + _MOST_HEADER_LINES)):
        line = rope.lines(row, row + 1)
        depth += line.count(b"(") - line.count(b")")
        if depth <= 0 and _OPENS_BODY.search(line[-300:]):
            return True
    return False
