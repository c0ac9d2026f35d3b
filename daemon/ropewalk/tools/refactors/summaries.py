"""The answer to a refactor: a summary, in place of each file's lines or of a preview's diff."""

import time
from collections.abc import Iterator

from msgspec.structs import replace

from ropewalk.edits.plan import Create, Delete, Move, Plan, Rewrite, Step
from ropewalk.edits.seen.events import Edited, FileEvent, Replaced
from ropewalk.edits.seen.last_seen import LastSeen
from ropewalk.tools.answer import FileAnswer, short_revision
from ropewalk.tools.context import Context
from ropewalk.tools.outcomes import render_outcome
from ropewalk.tools.page import Page
from ropewalk.tools.replies import Reply
from ropewalk.workspace.commit.pipeline import Outcome
from ropewalk_buffers import BINARY

_MOST_NOTES = 10


def render_summary(context: Context, outcome: Outcome, summary: str) -> Reply:
    """The reply. It shows no line whole, so the session learns only of its own changes."""
    # What opens any answer: syntax errors and notices. Without steps, nothing else is rendered.
    faulty = {path: outcome.files[path] for path in outcome.syntax}
    answer = render_outcome(context, replace(outcome, plan=Plan([]), files=faulty), summary).answer
    opening = answer.text[: answer.text.rindex(summary)]
    answer.files = [entry for s in outcome.plan.steps for entry in _entries(context, outcome, s)]
    notes, events = list(outcome.plan.notes), list(outcome.plan.events)
    if not outcome.preview:
        for position, step in enumerate(outcome.plan.steps):
            events += list(_events(context, outcome, position, step, notes, events))
    more = len(notes) - _MOST_NOTES
    notes = notes[:_MOST_NOTES] + [f"... and {more:,} more notes."] * (more > 0)
    notes += ["Preview only: nothing was written."] * outcome.preview
    page = Page(context)
    page.spend("\n".join([opening, *notes]))
    head, *rest = summary.split("\n")
    answer.text = opening + "\n".join([head, *filter(page.spend, rest), *notes])
    return Reply(answer, events, () if outcome.preview else outcome.plan.steps)


def _entries(context: Context, outcome: Outcome, step: Step) -> Iterator[FileAnswer]:
    status = outcome.save_status.get(step.path)
    entry = FileAnswer(step.path, on_disk=not outcome.preview and (not status or status.on_disk))
    if isinstance(step, Rewrite):
        entry.ranges = [(hunk.new_start + 1, hunk.new_end) for hunk in step.delta.hunks]
    if isinstance(step, Rewrite | Create) and context.details:
        entry.revision = short_revision(step.after.snapshot.digest)
    yield entry
    if isinstance(step, Move):
        yield FileAnswer(step.destination, on_disk=entry.on_disk)


def _events(
    context: Context,
    outcome: Outcome,
    position: int,
    step: Step,
    notes: list[str],
    earlier: list[FileEvent],
) -> Iterator[FileEvent]:
    """What the session knows after a step. What it must be told is added to `notes`."""
    file, session = outcome.files[step.path].state, context.caller.session
    if step.path != file.path:  # a symlink went, and its target is as it was
        return
    match step:
        case Rewrite() | Create() if step.after.format.encoding == BINARY:
            yield file.event(Replaced())
        case Rewrite():
            after = outcome.landed.get(position, step.after.snapshot)
            edit = Edited(step.before.snapshot, step.delta, after, (), (), time.monotonic(), False)
            known = file.knowledge.after(e for e in outcome.plan.events if e.path == file.path)
            if (status := outcome.save_status.get(step.path)) and status.note:
                notes.append(f"{file.name}: {status.note}")
            if elsewhere := known.untold_changes(edit, file.on_disk):
                notes.append(f"{file.name}: Someone else changed {elsewhere} since you saw it.")
            yield file.event(edit)
        case Create():
            yield file.event(Replaced(LastSeen(step.after.snapshot)))
        case Move():
            target, known = outcome.files[step.destination].state, file.knowledge
            if known.last_seen:  # its imports may have been rewritten first
                known = known.after(event for event in earlier if event.path == file.path)
            if encoding := session.encodings.get(file.path):
                context.workspace.sessions.keep_encoding(session, target.path, encoding)
            yield target.event(Replaced(known.last_seen, known.since_whole_read, known.lost))
            yield file.event(Replaced())
        case Delete():
            yield file.event(Replaced())
