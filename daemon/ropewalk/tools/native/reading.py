"""A host's read: the unsaved text if there is any, and a note of what the model was shown."""

import time
from typing import Annotated

from msgspec import Meta, Struct

from ropewalk.edits.refusal import Refusal
from ropewalk.edits.seen.events import Viewed
from ropewalk.tools.answer import Answer
from ropewalk.tools.native.calls import DeniedError, HostCall, context_for, locate, raise_if_denied
from ropewalk.tools.semantic.new_errors import with_new_errors
from ropewalk.tools.semantic.serving import warm_up
from ropewalk.workspace.workspace import Workspace
from ropewalk_buffers import BEYOND

# The least that the hosts show in one read.
_PAGE_LINES = 2000
_PAGE_BYTES = 50 << 10


class ReadCall(HostCall, kw_only=True):
    """`offset` is the first line, from 1. With `preview`, `lines` is left empty."""

    path: str
    offset: Annotated[int, Meta(ge=0)] | None = None
    limit: Annotated[int, Meta(ge=0)] | None = None
    preview: bool = False


class ReadAnswer(Struct, rename="camel", omit_defaults=True):
    """With no `lines`, the host's own read is right. `text` is a note for the model.

    The `lines` have no endings, and are the page from the file's line `first`, counted from 0.
    """

    ok: bool
    text: str = ""
    lines: list[str] | None = None
    first: int | None = None
    line_count: int | None = None
    lines_about: dict[str, list[str]] = {}


def read_file(workspace: Workspace, call: ReadCall) -> ReadAnswer:
    """Gives the page if the text is unsaved, or was at the session's last read."""
    workspace.settle_leftovers()
    context, read_at = context_for(workspace, call, [call.path]), time.monotonic()
    session = context.caller.session
    try:
        raise_if_denied(workspace, call, [call.path])
        opened = workspace.opener.open(session, locate(context, call, call.path, writing=False))
        file, rope = opened.state, opened.state.snapshot.rope
    except DeniedError as denied:
        return ReadAnswer(False, str(denied))
    except Refusal as refusal:
        return ReadAnswer(True, str(refusal) if refusal.code.startswith("editor_") else "")
    except OSError:
        return ReadAnswer(True)
    # A host may answer a second read with "unchanged", as it knows only the disk.
    if file.unsaved:
        session.read_unsaved.add(file.path)
    is_ours = file.content is not None and file.path in session.read_unsaved
    if is_ours and call.preview:
        return ReadAnswer(True, lines=[])
    first = min(max((call.offset or 1) - 1, 0), rope.line_count)
    end = min(first + (call.limit or _PAGE_LINES), rope.line_count)
    if (limit := rope.line_start(first) + _PAGE_BYTES) < rope.line_start(end):
        end = max(rope.line_of(limit), first + 1)
    past_end = [(end, BEYOND)] if end == rope.line_count else []
    viewed = Viewed(file.snapshot, [(first, end)], past_end, read_at)
    workspace.sessions.record(session, context.arrival, [file.event(viewed)])
    warm_up(workspace, context.caller.access, file.path)
    late = with_new_errors(context, Answer(True, ""))
    if not is_ours:
        return ReadAnswer(True, late.text, lines_about=late.lines_about)
    if not file.unsaved:
        session.read_unsaved.discard(file.path)
    page = rope.lines(first, end).decode(errors="replace").replace("\r\n", "\n")
    lines = page.split("\n")[: end - first]
    notes = "\n".join(filter(None, [late.text, " ".join(opened.notes)]))
    return ReadAnswer(True, notes, lines, first, rope.line_count, late.lines_about)
