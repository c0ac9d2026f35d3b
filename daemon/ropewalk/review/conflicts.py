"""Saying why an undo cannot be made: who changed what, and how it reads."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ropewalk.edits.file_state import FileState
from ropewalk.edits.lines import describe
from ropewalk.edits.refusal import Problem, Refusal
from ropewalk.history.timeline.transition import Provenance
from ropewalk.history.timeline.weave import TrackedEdit
from ropewalk.workspace.tracking.tracker import FileHistory
from ropewalk_buffers import LineSet

_MOST_SHOWN_BYTES = 4000
_MOST_SHOWN_LINES = 30
_MOST_SHOWN_FILES = 5
_FILE_CHANGES = {"path": "moved", "mode": "given another mode", "encoding": "encoded anew"}


class Conflict(NamedTuple):
    """Why one file cannot be undone. `first` are the later operations to undo in order to."""

    path: str
    problem: Problem
    can_force: bool = False
    first: Sequence[int] = ()
    # The file that cannot return to the path, if that is the conflict.
    kept_out: int | None = None


class ConflictRefusal(Refusal):
    """An undo that was refused as a whole. With `has_rest`, its other files could be undone."""

    def __init__(self, conflicts: Sequence[Conflict], *, has_rest: bool) -> None:
        super().__init__("undo_conflict", conflicts[0].problem.message)
        self.conflicts = conflicts
        self.has_rest = has_rest
        self.problems = [conflict.problem for conflict in conflicts[:_MOST_SHOWN_FILES]]
        if more := [conflict.path for conflict in conflicts[_MOST_SHOWN_FILES:]]:
            self.problems.append(Problem("undo_conflict", f"Also in conflict: {', '.join(more)}"))

    @property
    def can_force(self) -> bool:
        """Whether the earlier text could be restored over the later changes, in every file."""
        return all(conflict.can_force for conflict in self.conflicts)


def plain_conflict(path: str, name: str, cause: str) -> Conflict:
    """A conflict that has no lines to show, and that cannot be forced."""
    return Conflict(path, Problem("undo_conflict", f"Cannot undo: {name} {cause}"))


def overlap(
    history: FileHistory,
    file: FileState,
    in_the_way: dict[TrackedEdit, set[TrackedEdit]],
    *,
    can_force: bool,
) -> Conflict:
    """The conflict of edits with later changes."""
    blocked = sorted(in_the_way, key=lambda edit: edit.id)
    others = sorted({other for edit in blocked for other in in_the_way[edit]}, key=lambda e: e.id)
    weave, who = history.timeline.weave, authors(edit.source for edit in others)
    first = sorted({e.source.operation or 0 for e in others if e.source.is_agent}, reverse=True)
    rows = LineSet().plus(
        (low, max(high, low + 1)) for low, high in (weave.rows_of(e) for e in others if e.first)
    )
    ids = sorted({str(e.source.operation) for e in blocked if e.applied and e.source.is_agent})
    name, undo = file.name, f"Cannot undo change {ids[0]}" if len(ids) == 1 else "Cannot undo"
    whole_file = next((edit for edit in reversed(others) if edit.sets), None)
    if whole_file and not history.version.attributes.exists:
        lines = [f"{undo}: {name} was deleted since by {who}."]
    elif whole_file and not whole_file.first:
        what = _FILE_CHANGES.get(whole_file.attribute or "", "replaced")
        lines = [f"{undo}: {name} was {what} since by {who}."]
    else:
        place = describe(rows) if rows else "its text"
        lines = [f"{undo}: in {name}, {place} changed since, by {who}."]
        if any(other in edit.followers and edit.added for edit in blocked for other in others):
            lines.append("There is a copy of those lines now, and either could be the original.")
    if not can_force:
        lines.append("The text there came from git, and is never overwritten.")
    lines += _earlier_text(blocked[0])
    shown = [file.around(a, min(b, a + _MOST_SHOWN_LINES), 1) for a, b in rows if file.content]
    if not shown or not history.version.attributes.exists:
        problem = Problem("undo_conflict", "\n".join(lines))
    else:
        message = "\n".join([*lines, "It now reads:"])
        problem = Problem("undo_conflict", message, file, list(LineSet().plus(shown[:5])))
    return Conflict(history.file.path, problem, can_force, first)


def authors(sources: Iterable[Provenance]) -> str:
    """Those who made some transitions, each named once, with the ids of their changes."""
    changes: dict[str, dict[int, None]] = {}
    for source in sources:
        changes.setdefault(source.agent, {}).update(
            {source.operation: None} if source.operation else {}
        )
    return " and ".join(
        f"{agent} (change {', '.join(map(str, [*ids][-3:]))})" if ids else agent
        for agent, ids in changes.items()
    )


def _earlier_text(edit: TrackedEdit) -> list[str]:
    if edit.sets:
        return []
    restored = set(edit.removed if edit.applied else edit.added)
    text = b"".join(bytes(run.text) for run in edit.extent() if run in restored)
    if not text:
        return ["The edit added those lines."] if edit.applied else []
    shown = text[:_MOST_SHOWN_BYTES].decode(errors="backslashreplace").replace("\r\n", "\n")
    cut = ["..."] * (len(text) > _MOST_SHOWN_BYTES)
    return [
        f"Before the {'edit' if edit.applied else 'undo'}, the text there was:",
        shown.rstrip("\n"),
        *cut,
    ]
