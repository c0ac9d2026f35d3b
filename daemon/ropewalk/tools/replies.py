"""An answer together with what it shows, and the one place where that is recorded."""

from collections.abc import Sequence
from typing import NamedTuple

from ropewalk.edits.seen.events import FileEvent
from ropewalk.tools.answer import Answer
from ropewalk.tools.context import Context


class Reply(NamedTuple):
    """An answer, and what its session will know of files once it has been sent."""

    answer: Answer
    events: Sequence[FileEvent] = ()


def deliver(context: Context, reply: Reply) -> Answer:
    """Records what a reply shows, and returns its answer. A preview never reaches the model."""
    if not context.preview:
        context.workspace.sessions.record(context.caller.session, context.arrival, reply.events)
    return reply.answer
