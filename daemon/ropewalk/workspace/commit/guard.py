"""The last checks of a plan, against what only the workspace knows of its files."""

from collections.abc import Mapping

from ropewalk.edits.plan import Delete, Move, Plan, Rewrite, SetMode
from ropewalk.edits.refusal import Refusal
from ropewalk.workspace.disk.metadata import is_read_only
from ropewalk.workspace.opening import OpenFile, OutdatedError


def guard(plan: Plan, files: Mapping[str, OpenFile]) -> None:
    """Refuses steps that would harm a file or someone's work."""
    rewritten = [files[step.path] for step in plan.steps if isinstance(step, Rewrite)]
    inodes = {(s.st_dev, s.st_ino) if (s := file.disk.status) else id(file) for file in rewritten}
    if len(inodes) < len(rewritten):
        raise Refusal("overlap", "Two of the paths are hard links to one file. Edit only one.")
    for step in plan.steps:
        paths = [step.path, step.destination] if isinstance(step, Move) else [step.path]
        for file in (files[path] for path in paths):
            name, status = file.state.name, file.disk.status
            if refusal := file.edit_refusal:
                is_passing = refusal.code == "editor_conflict" and file.may_be_saving
                raise OutdatedError(file) if is_passing else refusal
            if status and not isinstance(step, SetMode) and is_read_only(file.state.path, status):
                raise Refusal("read_only", f"{name} is read-only.")
            content = file.state.content
            if content and not content.faithful and isinstance(step, Rewrite | Delete):
                raise Refusal(
                    "encoding",
                    f"{name} would not encode back to its own bytes as {content.format.encoding}, "
                    "so changing it is not safe. Read it again with another `encoding`.",
                )
