"""The diff of one operation, or of all that awaits review."""

from collections.abc import Iterator

from msgspec.structs import replace

from ropewalk.history.journal import Operation
from ropewalk.history.record import StepRecord, record
from ropewalk.history.undo import steps_between
from ropewalk.review.conflicts import authors
from ropewalk.review.pending import FileReview
from ropewalk.workspace.tracking.recording import recorded_step
from ropewalk.workspace.workspace import Workspace
from ropewalk_buffers import count_lines

_MOST_COMMAND_CHARACTERS = 200


def brief(command: str) -> str:
    """A command as one line of limited length, in which every character is printable."""
    cut = command[:_MOST_COMMAND_CHARACTERS] + "..." * (len(command) > _MOST_COMMAND_CHARACTERS)
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in cut)


def operation_records(workspace: Workspace, operation: Operation) -> Iterator[StepRecord]:
    """An operation's steps, with their hunks."""
    for step in reversed(operation.steps):
        taken = recorded_step(workspace.tracker.store, step) if step.file else None
        yield record(taken) if taken else step.record


def review_records(review: FileReview) -> Iterator[StepRecord]:
    """A file's changes that await review, as if they had been made at once."""
    original, current = review.original, review.current
    return map(record, steps_between(original, current))


def hunk_headings(review: FileReview, step: StepRecord) -> StepRecord:
    """The record, with each hunk headed by who made it and who has changed it since."""
    headings, marks = {}, iter(review.hunks)
    mark = next(marks, None)
    for hunk in step.hunks:
        while mark and mark.end < hunk.row:
            mark = next(marks, None)
        if mark and mark.first <= hunk.row + count_lines(hunk.new):
            heading = mark.agents
            heading += "".join(f" $ {brief(each)}" for each in review.commands_of(mark.edits))
            heading += f", changed since by {authors(mark.changed)}" if mark.changed else ""
            headings[hunk.row] = heading
    return replace(step, headings=headings)
