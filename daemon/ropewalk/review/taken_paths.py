"""Files that an undo cannot put back, because another file or a folder has their place."""

import os
from collections.abc import Callable, Mapping, Sequence

from ropewalk.edits.file_state import FileState
from ropewalk.edits.plan import Create, Delete, Move
from ropewalk.platform.paths import join_path
from ropewalk.review.conflicts import Conflict, plain_conflict
from ropewalk.review.reversal import TAKEN, FileReversal
from ropewalk.workspace.disk.paths import file_above, is_link, link_above


def blocked_paths(
    reversals: Sequence[FileReversal], states: Mapping[str, FileState], name: Callable[[str], str]
) -> dict[int, Conflict]:
    """By file, the conflicts of reversals that would put it where something else is."""
    freed = freed_paths(reversals)
    conflicts, claimed = {}, set()
    for each in reversals:
        for step in each.steps:
            if not isinstance(step, Create | Move):
                continue
            path = step.destination if isinstance(step, Move) else step.path
            is_taken = path not in states or (states[path].exists and path not in freed)
            if is_taken or path in claimed:
                conflicts[each.file.id] = kept_out(each.file.id, path, name)
            claimed.add(path)
    return conflicts


def kept_out(file: int, path: str, name: Callable[[str], str]) -> Conflict:
    """The conflict of a file whose path is taken."""
    cause = "is now a folder." if os.path.isdir(path) else TAKEN
    if above := link_above(path) or file_above(path):
        kind = "symlink" if is_link(above) else "file"
        cause = f"needs the folder {name(above)}, which is now a {kind}."
    return plain_conflict(path, name(path), cause)._replace(kept_out=file)


def freed_paths(reversals: Sequence[FileReversal]) -> set[str]:
    """The paths that reversals take a file away from."""
    return {s.path for each in reversals for s in each.steps if isinstance(s, Delete | Move)}


def is_cleared(path: str, freed: set[str]) -> bool:
    """Whether a folder at a path, or a file in the place of its folder, goes with `freed`."""
    if above := link_above(path) or file_above(path):
        return above in freed
    inside = (
        join_path(folder, name)
        for folder, inner, names in os.walk(path)
        for name in [*names, *(each for each in inner if is_link(join_path(folder, each)))]
    )
    return next(inside, None) in freed and freed.issuperset(inside)
