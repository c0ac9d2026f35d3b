"""The last checks of a plan, against what only the workspace knows of its files."""

import os
from collections.abc import Mapping

from ropewalk.edits.plan import Create, Delete, Move, Plan, Rewrite, SetMode
from ropewalk.edits.refusal import Refusal
from ropewalk.platform.spelling import as_stored, folded, is_respelling
from ropewalk.workspace.opening import OpenFile, OutdatedError


def guard(plan: Plan, files: Mapping[str, OpenFile]) -> None:
    """Refuses steps that would harm a file or someone's work."""
    rewritten = [files[step.path] for step in plan.steps if isinstance(step, Rewrite)]
    inodes = {(s.st_dev, s.st_ino) if (s := file.disk.status) else id(file) for file in rewritten}
    if len(inodes) < len(rewritten):
        raise Refusal("overlap", "Two of the paths are hard links to one file. Edit only one.")
    _check_spellings(plan, files)
    for step in plan.steps:
        paths = [step.path, step.destination] if isinstance(step, Move) else [step.path]
        for file in (files[path] for path in paths):
            name, status = file.state.name, file.disk.status
            if refusal := file.edit_refusal:
                is_passing = refusal.code == "editor_conflict" and file.may_be_saving
                raise OutdatedError(file) if is_passing else refusal
            if status and not isinstance(step, SetMode) and _is_read_only(file.state.path, status):
                raise Refusal("read_only", f"{name} is read-only.")
            content = file.state.content
            if content and not content.faithful and isinstance(step, Rewrite | Delete):
                raise Refusal(
                    "encoding",
                    f"{name} would not encode back to its own bytes as {content.format.encoding}, "
                    "so changing it is not safe. Read it again with another `encoding`.",
                )


def _check_spellings(plan: Plan, files: Mapping[str, OpenFile]) -> None:
    """On a disk that folds names, a path that looks free can be another file's."""
    made: dict[str, str] = {}
    leaving = {step.path for step in plan.steps if isinstance(step, Move | Delete)}
    for step in plan.steps:
        if isinstance(step, Create | Move):
            path = step.destination if isinstance(step, Move) else step.path
            name, stored = files[path].state.name, as_stored(path)
            if is_respelling(path, other := made.setdefault(folded(path), path)):
                same = f"{files[other].state.name} and {name}"
                raise Refusal("overlap", f"{same} are one file on this disk. Make only one.")
            if stored != path and stored not in leaving and os.path.lexists(stored):
                same = f"{name} and {os.path.basename(stored)}"
                raise Refusal("file_exists", f"{same} are one file on this disk, and it exists.")


def _is_read_only(path: str, status: os.stat_result) -> bool:
    """Whether the file is not meant to be written. Its mode binds root too."""
    return not status.st_mode & 0o222 or not os.access(path, os.W_OK)
