"""Where each step of a plan goes: into editors' buffers, or to the disk."""

from codecs import BOM_UTF8
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ropewalk.edits.content import Content
from ropewalk.edits.plan import Move, Plan, Rewrite
from ropewalk.edits.refusal import Refusal
from ropewalk.workspace.editors.editor import Buffer, Mirror

if TYPE_CHECKING:
    from ropewalk.workspace.opening import OpenFile


class Route(NamedTuple):
    """A buffer, and the version of it that a call has seen and would edit."""

    buffer: Buffer
    base: Mirror


def route_steps(
    plan: Plan, files: Mapping[str, OpenFile], disk_only: Collection[str] = ()
) -> list[Sequence[Route]]:
    """For each step, the buffers that get it. A step with none goes to the disk.

    Buffers get only changes of text. If the plan does anything else to a file, all of its steps go
    to the disk, as do those of the saved files in `disk_only`.
    """
    on_disk = {path for path in disk_only if path in files and not files[path].state.unsaved}
    for step in plan.steps:
        if isinstance(step, Rewrite) and step.before.format == step.after.format:
            continue
        for path in (step.path, step.destination) if isinstance(step, Move) else (step.path,):
            file = files[path]
            if file.state.unsaved:
                raise Refusal(
                    "unsaved_buffer",
                    f"{file.state.name} has unsaved work in {file.shown_in[0].buffer.editor.name}, "
                    "so it can only be edited as text. The person must save or discard that first.",
                )
            on_disk.add(path)
    return [
        _route_text(step, files[step.path])
        if isinstance(step, Rewrite) and step.path not in on_disk
        else ()
        for step in plan.steps
    ]


def best_saved_buffer(buffers: Sequence[Route], on_disk: Content) -> Route | None:
    """The one saved buffer that would get an edit to the file. The others reload afterwards."""
    able = [
        route
        for route in buffers
        if route.base.snapshot.rope == on_disk.snapshot.rope and _takes_saved_edit(route, on_disk)
    ]
    return min(able, key=lambda route: not route.buffer.editor.has_plugin, default=None)


def _takes_saved_edit(route: Route, on_disk: Content) -> bool:
    editor, state = route.buffer.editor, route.base.state
    if not editor.has_plugin:
        return editor.advertises_edits
    stored = on_disk.format
    same_format = route.base.encoding == stored.encoding and state.bom in (None, bool(stored.bom))
    return editor.takes_edits and state.can_save and not state.lossy and same_format


def _route_text(step: Rewrite, file: OpenFile) -> Sequence[Route]:
    # Some clients send a file's BOM as a part of its text.
    if file.shown_in and step.delta.old.slice(0, 3) == BOM_UTF8 != step.delta.new.slice(0, 3):
        raise Refusal(
            "unsaved_buffer",
            f"The buffer of {file.state.name} starts with a BOM, which must stay first. "
            "Quote the text after it.",
        )
    return file.shown_in
