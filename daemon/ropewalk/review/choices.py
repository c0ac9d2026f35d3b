"""Which edits of one file an undo or a revert takes back."""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from ropewalk.edits.plan import HunkId
from ropewalk.edits.refusal import Refusal
from ropewalk.history.commits.standing import Commits, Standing
from ropewalk.history.journal import Operation
from ropewalk.history.timeline.marks import NONE_SPARED, Spared
from ropewalk.history.timeline.transition import EditId
from ropewalk.history.timeline.weave import TrackedEdit
from ropewalk.review.pending import FileReview, Scope, is_same_hunk, pending_edits, review_of
from ropewalk.workspace.tracking.tracker import FileHistory


class Remark(Enum):
    """What an undo has to say of a file's edits, besides that it took them back."""

    GONE = auto()
    FROM_GIT = auto()
    WAS_COMMITTED = auto()
    SPARED = auto()


class Choice(NamedTuple):
    """Edits to flip, and lines of theirs to leave. `redoes` are the parts of undos taken back."""

    flips: set[TrackedEdit]
    spared: Spared = NONE_SPARED
    remarks: frozenset[Remark] = frozenset()
    redoes: Sequence[HunkId] = ()
    # The last operation that the person was shown, after which none is overwritten by force.
    through: int | None = None


Chooser = Callable[[FileHistory, Commits], Choice]


def of_operations(operations: Sequence[Operation], *, spare_committed: bool = False) -> Chooser:
    """Chooses all that is in force of some operations, reviewed or not."""
    steps_by_file: dict[int, dict[int, list[HunkId]]] = {}
    for operation in operations:
        for step in operation.steps:
            parts = [part for part in step.hunk_ids() if part[2] not in step.undone]
            steps_by_file.setdefault(step.file, {}).setdefault(operation.id, []).extend(parts)
    undos = {operation.id for operation in operations if operation.reverses}

    def choose(history: FileHistory, commits: Commits) -> Choice:
        timeline, flips, remarks = history.timeline, set[TrackedEdit](), set[Remark]()
        redoes: list[HunkId] = []
        for operation, parts in steps_by_file[history.file.id].items():
            if operation in undos:
                again = timeline.flips_before(operation)
                flips |= again
                redoes += parts if again else []
                remarks |= set() if again else {Remark.GONE}
                continue
            edits = timeline.edits_of(operation)
            remarks |= {Remark.GONE} if set(parts) - {edit.part for edit in edits} else set()
            for edit in edits:
                remark = _REMARKS[commits.standing(edit)]
                if remark is Remark.WAS_COMMITTED and spare_committed:
                    remark = Remark.SPARED
                flips |= {edit} if remark in (None, Remark.WAS_COMMITTED) else set()
                remarks |= {remark} if remark else set()
        spared = commits.committed_lines(e for e in flips if e.applied and e in commits.uncommitted)
        remarks |= {Remark.SPARED if spare_committed else Remark.WAS_COMMITTED} if spared else set()
        return Choice(flips, spared if spare_committed else NONE_SPARED, frozenset(remarks), redoes)

    return choose


def awaiting_review(
    kept: Callable[[int], set[EditId]], scope: Scope, hunk: str | None = None
) -> Chooser:
    """Chooses what review lists; with `hunk`, only that."""

    def choose(history: FileHistory, commits: Commits) -> Choice:
        # A hunk was listed with every session's edits, also where only one's part is meant.
        listed = scope._replace(session=None) if hunk else scope
        pending = pending_edits(history, commits, kept(history.file.id), listed)
        if not (review := review_of(history, commits, pending)):
            return Choice(set())
        edits = review.edits if hunk is None else edits_of_hunk(review, hunk)
        part = {edit for edit in edits if scope.session in (None, edit.source.session)}
        return Choice(part, review.spared, through=scope.through)

    return choose


def edits_of_hunk(review: FileReview, listed: str) -> list[TrackedEdit]:
    """The edits of a hunk, with any pieces of them elsewhere, if it is still as it was listed."""
    for hunk in review.hunks:
        if is_same_hunk(hunk, listed):
            origins = {edit.origin for edit in hunk.edits}
            return [edit for edit in review.edits if edit.origin in origins]
    raise Refusal("stale_review", "That change is no longer as it was listed. Look at it again.")


_REMARKS = {
    Standing.UNCOMMITTED: None,
    Standing.COMMITTED: Remark.WAS_COMMITTED,
    Standing.FROM_GIT: Remark.FROM_GIT,
    Standing.GONE: Remark.GONE,
}
