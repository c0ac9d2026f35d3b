"""Sending a step to an editor, and getting it saved."""

from typing import NamedTuple

from ropewalk.edits.content import Content
from ropewalk.edits.plan import Rewrite
from ropewalk.edits.refusal import Refusal
from ropewalk.workspace.disk.cache import MISSING, DiskCache, is_unchanged
from ropewalk.workspace.editors.edit_shapes import change_for_editor
from ropewalk.workspace.editors.editor import Buffer, EditReply, Mirror
from ropewalk.workspace.editors.routing import Route
from ropewalk.workspace.opening import OpenFile, OutdatedError
from ropewalk_buffers import Delta, Snapshot

# How long we wait for a `didChange`, which editors may hold back while the person types.
_CHANGE_SECONDS = 1.0
# How long we leave an editor alone that said "not now", unless its buffer changes first.
_WAITS = {EditReply.NOT_NOW: 0.25, EditReply.COMPLETING: 0.25, EditReply.DECLINED: _CHANGE_SECONDS}


class UnconfirmedError(Exception):
    """An editor was sent an edit and never showed that it has it."""

    def __init__(self, file: OpenFile, step: Rewrite, buffer: Buffer) -> None:
        self.file = file
        self.step = step
        self.buffer = buffer


class SaveStatus(NamedTuple):
    """Whether the disk has an edit, and what the answer should say about the editors."""

    on_disk: bool = True
    # Why it does not, for anyone; and what an agent can do about that.
    cause: str = ""
    advice: str = ""

    @property
    def note(self) -> str:
        """For an agent's answer."""
        return f"{self.cause} {self.advice}".strip()


def deliver(
    buffer: Buffer, base: Mirror, result: Snapshot, delta: Delta, label: str
) -> tuple[EditReply, Mirror | None]:
    """Offers a change once. Gives the reply, and the version that has the result if one came."""
    with buffer.watching(result.rope) as watch:
        reply = buffer.editor.apply(buffer, base, change_for_editor(delta), label)
        if reply in _WAITS and buffer.mirror is base:
            watch.changed.wait(_WAITS[reply])
        may_follow = reply in (EditReply.APPLIED, EditReply.FAILED)
        return reply, watch.arrival(_CHANGE_SECONDS if may_follow else 0)


def send(step: Rewrite, file: OpenFile, route: Route, label: str) -> Mirror:
    """Sends a step to a buffer, and returns the version that has exactly the step's result."""
    (buffer, base), name, unsaved = route, file.state.name, file.state.unsaved
    if not unsaved and not is_unchanged(step.path, file.disk):
        raise OutdatedError(file)
    reply, mirror = deliver(buffer, base, step.after.snapshot, step.delta, label)
    if mirror and reply is not EditReply.READ_ONLY:
        return mirror
    match reply:
        case EditReply.DECLINED if buffer.mirror is base:
            raise Refusal(
                "busy",
                f"{buffer.editor.name} declined the edit to {name}. If it does so again, the "
                "person must save and close the file there.",
            )
        case EditReply.NOT_NOW | EditReply.DECLINED | EditReply.COMPLETING:
            raise OutdatedError(file, completing=reply is EditReply.COMPLETING)
        case EditReply.UNREPRESENTABLE if not unsaved:
            raise OutdatedError(file, needs_disk=True)
        case EditReply.UNREPRESENTABLE:
            raise Refusal(
                "unsaved_buffer",
                f"{buffer.editor.name} cannot hold exactly that text in its unsaved buffer of "
                f"{name}, such as a line ending unlike the others. The person must save it first.",
            )
        case EditReply.READ_ONLY:
            raise Refusal("read_only", f"{name} is read-only in {buffer.editor.name}.")
    raise UnconfirmedError(file, step, buffer)


def save(file: OpenFile, mirror: Mirror, cache: DiskCache) -> SaveStatus:
    """Asks the editor to save a buffer that was saved before the edit, and checks that it did."""
    buffer = file.shown_in[0].buffer
    editor, path = buffer.editor, file.state.path
    if file.state.unsaved and not file.disk.content and buffer.base.fingerprint:
        cause = "its file was moved or deleted, and a save would create it again"
    elif file.state.unsaved:
        cause = "it has unsaved work, so it was not saved"
    elif not editor.has_plugin:
        cause = "that editor cannot be asked to save"
    else:
        editor.save(buffer, mirror.version)
        try:
            saved = cache.read(path, file.encoding)
        except OSError, Refusal:
            saved = MISSING
        if saved.content and saved.content.snapshot.rope == mirror.snapshot.rope:
            content = Content(mirror.snapshot, saved.content.format)
            cache.adopt(path, file.encoding, saved._replace(content=content))
            return SaveStatus()
        cause = "it was not saved, as the person was typing or the editor declined"
    note = f"The edit is only in the buffer of {editor.name}: {cause}. The disk is behind."
    if not editor.has_plugin:
        return SaveStatus(False, note)
    editor.offer_save(buffer)
    return SaveStatus(False, note, "The person was offered a one-key save; tests need it first.")
