"""The agents' changes that a person has neither kept nor undone, file by file."""

import os
import sys
from typing import NamedTuple

from msgspec.structs import replace

from ropewalk.edits.content import Content
from ropewalk.edits.refusal import Refusal
from ropewalk.history.journal import Journal, JournalStep
from ropewalk.history.marks import Marks, find_marks
from ropewalk.history.record import StepRecord
from ropewalk.history.undo import Reversal
from ropewalk.workspace.access import Location
from ropewalk.workspace.lru import Lru
from ropewalk.workspace.opening import Opener
from ropewalk.workspace.sessions import Session
from ropewalk_buffers import UTF8, Snapshot


class FileReview(NamedTuple):
    """`steps` run from the newest back. A deleted file has no `content`."""

    path: str
    steps: list[JournalStep]
    content: Content | None
    marks: Marks

    @property
    def moved_from(self) -> str | None:
        """Where the file was before the moves that await review."""
        return next((step.path for step in reversed(self.steps) if step.kind == "move"), None)

    @property
    def kind(self) -> str:
        """`created`, `deleted`, `moved` or `changed`."""
        if self.content is None:
            return "deleted"
        if self.steps[-1].kind == "create":
            return "created"
        return "moved" if self.moved_from else "changed"

    def reversals(self) -> list[Reversal]:
        """All of it, with each step at the path that the file has once later ones are reverted."""
        reversals, path = [], self.path
        for step in self.steps:
            reversal = step.reversal(unreviewed=True)
            if step.kind == "move":
                record, path = replace(reversal.record, destination=path), step.path
            else:
                record = replace(reversal.record, path=path)
            reversals.append(reversal._replace(record=record))
        return reversals


class _Known(NamedTuple):
    generation: int
    last_operation: int
    review: FileReview


class Review:
    """Marks are worked out from the journal once, and then follow edits and typing."""

    def __init__(self, journal: Journal, opener: Opener) -> None:
        self._journal = journal
        self._opener = opener
        self._session = Session("", lasting=False)
        self._known: Lru[str, _Known] = Lru(entries=512, size=64 << 20)

    def awaiting(self, path: str, after: int = 0) -> list[JournalStep]:
        """A file's steps that await review, newest first, followed back through its moves."""
        steps, before = list[JournalStep](), sys.maxsize
        arrived_by: JournalStep | None = None
        while True:
            for step in self._journal.find.review_steps(path, after, before):
                if arrived_by and (step.operation, step.position) >= (before, arrived_by.position):
                    continue
                if step.kind == "move" and step.path == path:
                    return steps  # what came before belongs to the file that was moved away
                steps += [step] if step.reversal(unreviewed=True).parts else []
                if step.kind == "move":
                    arrived_by, path, before = step, step.path, step.operation
                    break
            else:
                return steps

    def displaced(self, review: FileReview) -> list[StepRecord]:
        """The deletion that awaits review of a file that was at the path before this one came."""
        arrivals = [step.operation for step in review.steps if step.destination == review.path]
        earlier = (
            self._journal.find.review_steps(review.path, 0, arrivals[0] - 1) if arrivals else []
        )
        return [step.record for step in earlier[:1] if step.kind == "delete"]

    def of_file(self, path: str, session: str | None = None) -> FileReview | None:
        """What awaits review in a file, of all agents or of one; None if there is nothing."""
        generation, known = self._journal.write.generation, self._known.get(path)
        if session or (known and known.generation != generation):
            known = None
        new = self.awaiting(path, known.last_operation if known else 0)
        if known and any(step.kind != "rewrite" for step in new):
            known, new = None, self.awaiting(path)
        new = [step for step in new if session in (None, step.session)]
        steps = new + (known.review.steps if known else [])
        if not steps:
            return None
        if os.path.islink(path):  # only its move can await review
            nothing = Snapshot(b"")
            moves = [step for step in steps if step.kind == "move"]
            return FileReview(path, moves, Content(nothing), Marks(nothing, [])) if moves else None
        try:
            encoding = steps[0].record.encoding
            file = self._opener.open(
                self._session,
                Location(path, path, path),
                encoding=None if encoding == UTF8 else encoding,
                syncing=False,
            )
        except (Refusal, OSError):
            return None
        content = file.state.content
        if content is None and (steps[0].kind != "delete" or steps[-1].kind == "create"):
            return None
        current = content.snapshot if content else Snapshot(b"")
        if known and not new and known.review.marks.snapshot is current:
            marks = known.review.marks
        else:
            pending = [step.reversal(unreviewed=True) for step in new]
            marks = find_marks(current, pending, known.review.marks if known else None)
        review = FileReview(path, steps, content, marks)
        if not session:
            self._known.put(path, _Known(generation, steps[0].operation, review), len(current.rope))
        changes_file = any(step.kind != "rewrite" for step in steps)
        return review if changes_file or marks.visible() else None
