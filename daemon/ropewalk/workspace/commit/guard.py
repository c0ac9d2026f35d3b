"""The last checks of a plan, against what only the workspace knows of its files."""

from codecs import BOM_UTF8
from collections.abc import Mapping

from ropewalk.edits.plan import Delete, Move, Plan, Rewrite
from ropewalk.edits.refusal import Refusal
from ropewalk.workspace.disk.metadata import is_read_only
from ropewalk.workspace.opening import OpenFile, OutdatedError


def guard(plan: Plan, files: Mapping[str, OpenFile]) -> None:
    """Refuses steps that would harm a file or someone's work, and routes the others."""
    rewritten = [files[step.path] for step in plan.steps if isinstance(step, Rewrite)]
    inodes = {(s.st_dev, s.st_ino) if (s := file.disk.status) else id(file) for file in rewritten}
    if len(inodes) < len(rewritten):
        raise Refusal("overlap", "Two of the paths are hard links to one file. Edit only one.")
    for step in plan.steps:
        paths = [step.path, step.destination] if isinstance(step, Move) else [step.path]
        for file in (files[path] for path in paths):
            name, status = file.state.name, file.disk.status
            if file.barrier and file.barrier.code == "editor_conflict" and file.may_be_saving:
                raise OutdatedError(file)
            if file.barrier:
                raise file.barrier
            if status and is_read_only(file.state.path, status):
                raise Refusal("read_only", f"{name} is read-only.")
            reformats = isinstance(step, Rewrite) and step.before.format != step.after.format
            if reformats or not isinstance(step, Rewrite):
                if file.state.unsaved:
                    raise Refusal(
                        "unsaved_buffer",
                        f"{name} has unsaved work in {file.routes[0].buffer.editor.name}, so it "
                        "can only be edited as text. The person must save or discard that first.",
                    )
                file.routes = []
            content = file.state.content
            if isinstance(step, Rewrite) and file.routes and _displaces_bom(step):
                message = f"The buffer of {name} starts with a BOM, which must stay first."
                raise Refusal("unsaved_buffer", f"{message} Quote the text after it.")
            if content and not content.faithful and isinstance(step, Rewrite | Delete):
                raise Refusal(
                    "encoding",
                    f"{name} would not encode back to its own bytes as {content.format.encoding}, "
                    "so changing it is not safe. Read it again with another `encoding`.",
                )


def _displaces_bom(step: Rewrite) -> bool:
    """Some clients send a file's BOM as a part of its text."""
    return step.delta.old.slice(0, 3) == BOM_UTF8 != step.delta.new.slice(0, 3)
