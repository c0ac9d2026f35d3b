"""A host's read: the unsaved text if there is any, and a note of what the model was shown."""

import time
from typing import Annotated

from msgspec import Meta, Struct

from ropewalk.edits.refusal import Refusal
from ropewalk.edits.seen.events import Viewed
from ropewalk.tools.native.calls import DeniedError, HostCall, context_for, locate
from ropewalk.workspace.workspace import Workspace
from ropewalk_buffers import BEYOND

# The least that the hosts show in one read.
_PAGE_LINES = 2000
_PAGE_BYTES = 50 << 10


class ReadCall(HostCall, kw_only=True):
    """`offset` is the first line, from 1."""

    path: str
    offset: Annotated[int, Meta(ge=0)] | None = None
    limit: Annotated[int, Meta(ge=0)] | None = None


class ReadAnswer(Struct, rename="camel", omit_defaults=True):
    """With no `content`, the host's own read is right. Otherwise `text` is a note for the model.

    The lines from `first` to `end`, counted from 0, are the page that was asked for.
    """

    ok: bool
    text: str = ""
    content: str | None = None
    first: int | None = None
    end: int | None = None
    line_count: int | None = None


def read_file(workspace: Workspace, call: ReadCall) -> ReadAnswer:
    """Gives the whole text if it is unsaved, or if the session's last read was of unsaved text."""
    workspace.settle_leftovers()
    context, read_at = context_for(workspace, call, [call.path]), time.monotonic()
    session = context.caller.session
    try:
        opened = workspace.opener.open(session, locate(context, call, call.path, writing=False))
        file, rope = opened.state, opened.state.snapshot.rope
    except DeniedError as denied:
        return ReadAnswer(False, str(denied))
    except Refusal as refusal:
        return ReadAnswer(True, str(refusal) if refusal.code.startswith("editor_") else "")
    except OSError:
        return ReadAnswer(True)
    first = min(max((call.offset or 1) - 1, 0), rope.line_count)
    end = min(first + (call.limit or _PAGE_LINES), rope.line_count)
    if (limit := rope.line_start(first) + _PAGE_BYTES) < rope.line_start(end):
        end = max(rope.line_of(limit), first + 1)
    past_end = [(end, BEYOND)] if end == rope.line_count else []
    viewed = Viewed(file.snapshot, [(first, end)], past_end, read_at)
    workspace.sessions.record(session, context.arrival, [file.event(viewed)])
    # A host may answer a second read with "unchanged", as it knows only the disk.
    if file.unsaved:
        session.read_unsaved.add(file.path)
    elif file.path in session.read_unsaved:
        session.read_unsaved.discard(file.path)
    else:
        return ReadAnswer(True)
    content = bytes(rope).decode(errors="replace").replace("\r\n", "\n")
    return ReadAnswer(True, " ".join(opened.notes), content, first, end, rope.line_count)
