"""Files that an agent's host writes itself, under our locks, and that we journal afterwards.

A host can rewind only what it wrote. The lock keeps that write from losing a parallel edit.
"""

import stat
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from functools import partial

from ropewalk.edits.content import Content
from ropewalk.edits.plan import Create, Delete, Plan, Rewrite, Step
from ropewalk.edits.refusal import Refusal
from ropewalk.history.record import record
from ropewalk.workspace.background import run_in_parallel
from ropewalk.workspace.commit.apply import Applier
from ropewalk.workspace.commit.pipeline import (
    Intent,
    Outcome,
    _check_syntax,
    _journal_as_pending,
    _prepare,
)
from ropewalk.workspace.disk import folders
from ropewalk.workspace.disk.cache import DiskFile
from ropewalk.workspace.opening import OpenFile, OutdatedError
from ropewalk.workspace.sessions import Caller
from ropewalk.workspace.tracking.renames import follow_renames_at
from ropewalk.workspace.tracking.tracker import inode_of
from ropewalk.workspace.workspace import Workspace
from ropewalk_buffers import Change, Delta, narrowed

# A host that dies must not hold up other writers for long.
LEASE_SECONDS = 5.0
# Finding the smallest splices for more lines than this would take seconds.
_MOST_SPLIT_LINES = 10_000


class Lease:
    """Some files as they were before the host's write, and their locks until `end` or the lapse."""

    def __init__(self, workspace: Workspace, caller: Caller, intent: Intent) -> None:
        """Locks the files, and makes and guards the plan, which may be empty. It may refuse."""
        self._workspace = workspace
        self.caller = caller
        self._paths = {p for place in intent.places.values() for p in (place.path, place.entry)}
        workspace.recovery.retry_for(self._paths)
        follow_renames_at(workspace.tracker, self._paths)
        with ExitStack() as locks:
            locks.enter_context(workspace.locks.holding(self._paths))
            caller.raise_if_cancelled()
            self.planned = _prepare(workspace, caller, intent, set())
            is_unsaved = any(file.state.unsaved for file in self.planned.files.values())
            steps = [] if is_unsaved else self.planned.plan.steps[:1]
            self._checked_step = steps[0] if steps else None
            self._new_folders = {path: folders.missing_folders(path) for path in self._paths}
            self._locks: ExitStack | None = locks.pop_all()
        # After a lapse, the latest version of each timeline at that moment.
        self._numbers: dict[str, int | None] = {}
        self._ending = threading.Lock()
        self._timer = threading.Timer(LEASE_SECONDS, self.lapse)
        self._timer.daemon = True
        self._timer.start()
        # The host nearly always writes what was planned, so that is checked meanwhile.
        self._checking = run_in_parallel(partial(_check_syntax, self.planned, steps))

    def lapse(self) -> None:
        """Lets other writers in."""
        self._timer.cancel()
        with self._ending:
            if self._locks:
                with self._locks:
                    self._locks, self._numbers = None, self._timeline_numbers()

    def end(self) -> Outcome | None:
        """Journals what the host wrote as one operation; None if it wrote nothing that we can."""
        self._timer.cancel()
        with self._ending:
            held, self._locks = self._locks, None
        with held or self._workspace.locks.holding(self._paths):
            # What was recorded since a lapse is someone else's already, and stays so.
            return self._record() if held or self._numbers == self._timeline_numbers() else None

    def _timeline_numbers(self) -> dict[str, int | None]:
        store = self._workspace.tracker.store
        return {path: file.number if (file := store.at(path)) else None for path in self._paths}

    def _record(self) -> Outcome | None:
        workspace, caller, files = self._workspace, self.caller, self.planned.files
        if not (steps := list(self._steps_taken())):
            return None
        plan = Plan(steps, overwrites=self.planned.plan.overwrites, events=self.planned.plan.events)
        outcome = Outcome(plan, files, [()] * len(steps), preview=False)
        outcome.records = [record(step, self._new_folders[step.path]) for step in steps]
        outcome.operation, additions = _journal_as_pending(
            workspace, caller, outcome, outcome.records
        )
        inodes = [(each.file, inode_of(each.transition.attributes.path)) for each in additions]
        workspace.journal.write.finish(outcome.operation, "done", (), inodes)
        if any(step is self._checked_step for step in steps):
            self._checking.result()
            outcome.syntax = self.planned.syntax
        _check_syntax(outcome, [step for step in steps if step is not self._checked_step])
        for step in steps:
            if isinstance(step, Rewrite | Create):
                workspace.tracker.remember(step.path, step.after.snapshot)
                for buffer in workspace.buffers.of(step.path):
                    buffer.editor.reload(buffer)
            workspace.upkeep.watch(step.path, caller.access.root_of(step.path))
        if workspace.buffers.editors:
            workspace.buffers.announce([step.path for step in steps])
        return outcome

    def _steps_taken(self) -> Iterator[Step]:
        intended = {step.path: step for step in self.planned.plan.steps}
        for path, file in self.planned.files.items():
            if path != file.state.path or file.state.unsaved:
                continue
            with suppress(Refusal):  # the file is binary or secret now, and so has no history
                disk = self._workspace.cache.read(path, file.encoding)
                if disk.content:
                    self.caller.access.rules.check_text(path, path, disk.content.snapshot.rope)
                if step := self._step_to(file, disk, intended.get(path)):
                    yield step

    def _step_to(self, file: OpenFile, disk: DiskFile, intended: Step | None) -> Step | None:
        path, before, found = file.state.path, file.state.content, disk.content
        if not found or not disk.status:
            return Delete(path, before, file.state.mode) if before else None
        if not before:
            return Create(path, found, stat.S_IMODE(disk.status.st_mode))
        if _is_same(before, found):
            return None
        if isinstance(intended, Rewrite):
            if _is_same(intended.after, found):
                self._workspace.cache.written(path, file.encoding, intended.after)
                return intended
            if _loosely(intended.after) == _loosely(found) and self._mend(file, disk, intended):
                return intended
        return _rewrite(path, before, found)

    def _mend(self, file: OpenFile, disk: DiskFile, intended: Rewrite) -> bool:
        """Puts back the line endings, BOM or undecodable bytes that the host's write changed."""
        assert disk.content
        workspace, step = self._workspace, _rewrite(intended.path, disk.content, intended.after)
        files: Mapping[str, OpenFile] = {step.path: OpenFile(file.state, disk, file.encoding)}
        parts = workspace.cache, workspace.buffers, workspace.staging, self.caller.call
        applier = Applier(Plan([step]), files, [()], *parts)
        try:
            applier.stage(self.caller.umask)
            applier.take_steps("")
        except OSError, OutdatedError, Refusal:
            applier.abort()
            return False
        return True


def _is_same(one: Content, other: Content) -> bool:
    return one.format == other.format and one.snapshot.rope == other.snapshot.rope


def _loosely(content: Content) -> str:
    """The text as a program sees it that keeps neither line endings nor undecodable bytes."""
    return bytes(content.snapshot.rope).decode(errors="replace").replace("\r\n", "\n")


def _rewrite(path: str, before: Content, after: Content) -> Rewrite:
    delta = Delta(before.snapshot, after.snapshot)
    if sum(end - first for first, end, _, _ in delta.hunks) > _MOST_SPLIT_LINES:
        change = Change([narrowed(0, bytes(delta.old), bytes(delta.new))])
    else:
        change = delta.minimal_change()
    return Rewrite(path, before, change, after, delta)
