"""Undo and revert, as intents for the commit path."""

from collections.abc import Callable, Mapping, Sequence

from ropewalk.edits.file_state import FileState
from ropewalk.edits.plan import Plan
from ropewalk.edits.refusal import Refusal
from ropewalk.history.journal import Operation
from ropewalk.history.undo import Reversal, plan_undo
from ropewalk.workspace.access import Access
from ropewalk.workspace.commit.pipeline import Intent
from ropewalk_buffers import UTF8


def reversals_of(operations: Sequence[Operation]) -> list[Reversal]:
    """What is still in force of operations that run from the newest to the oldest."""
    return [step.reversal() for each in operations for step in each.steps if not step.is_undone]


def undo_intent(
    access: Access,
    reversals: Sequence[Reversal],
    check: Callable[[Mapping[str, FileState]], None] = lambda _: None,
) -> Intent:
    """The intent to take steps back, once `check` has passed the files."""
    records = [reversal.record for reversal in reversals]
    paths = [path for record in records for path in record.paths]
    places = {path: access.locate(path, writing=True) for path in paths}
    for path, place in places.items():
        if place.entry != path:
            raise Refusal("undo_conflict", f"Cannot undo: a folder of {path} is now a symlink.")
    encodings = {record.path: record.encoding for record in records if record.encoding != UTF8}
    for record in reversed(records):
        if record.destination and record.path in encodings:
            encodings.setdefault(record.destination, encodings[record.path])

    def plan(files: Mapping[str, FileState]) -> Plan:
        check(files)
        return plan_undo(reversals, files)

    return Intent(places, plan, encodings=encodings)
