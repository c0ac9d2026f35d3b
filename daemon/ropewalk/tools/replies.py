"""An answer together with what it shows, and the one place where that is recorded."""

from collections.abc import Sequence
from typing import NamedTuple

from ropewalk.edits.plan import Step
from ropewalk.edits.seen.events import FileEvent
from ropewalk.tools.answer import Answer
from ropewalk.tools.context import Context


class Reply(NamedTuple):
    """An answer, what its session will know once it is sent, and the steps that it tells of."""

    answer: Answer
    events: Sequence[FileEvent] = ()
    landed: Sequence[Step] = ()


def deliver(context: Context, reply: Reply) -> Answer:
    """Records what a reply shows, and returns its answer. A preview never reaches the model."""
    if not context.preview:
        context.workspace.sessions.record(context.caller.session, context.arrival, reply.events)
    if context.landed is not None:
        context.landed.extend(reply.landed)
    return reply.answer
