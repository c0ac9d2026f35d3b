"""Making an operation that stopped half way all or nothing."""

import logging
import os
import sqlite3
from collections.abc import Iterable, Sequence

from ropewalk.edits.refusal import Refusal
from ropewalk.history.journal import Journal, Operation
from ropewalk.history.record import StepRecord
from ropewalk.history.tracing import Tracer
from ropewalk.history.undo import Reversal, plan_undo
from ropewalk.workspace.access import Location
from ropewalk.workspace.commit.apply import Applier, staging_token
from ropewalk.workspace.commit.buffer_edits import UnconfirmedError
from ropewalk.workspace.commit.guard import guard
from ropewalk.workspace.commit.locks import PathLocks
from ropewalk.workspace.disk import atomic_write
from ropewalk.workspace.disk.cache import DiskCache
from ropewalk.workspace.editors.open_buffers import OpenBuffers
from ropewalk.workspace.opening import Opener, OpenFile, OutdatedError
from ropewalk.workspace.sessions import Session

FAILURES = (OSError, UnicodeError, sqlite3.Error, Refusal, OutdatedError, UnconfirmedError)
_ATTEMPTS = 20

_log = logging.getLogger(__name__)


def locate_recorded(records: Iterable[StepRecord]) -> dict[str, Location]:
    """The places that records name. A symlink among them is one that a step acted on."""
    paths = {path for record in records for path in record.paths}
    return {path: Location(path, os.path.realpath(path), path) for path in paths}


class Recovery:
    """Rolls back under the failed operation's own record, so it needs no room in the journal."""

    def __init__(
        self,
        journal: Journal,
        locks: PathLocks,
        opener: Opener,
        cache: DiskCache,
        buffers: OpenBuffers,
    ) -> None:
        self._journal = journal
        self._locks = locks
        self._opener = opener
        self._cache = cache
        self._buffers = buffers
        self._session = Session("", lasting=False)
        # Whether a rollback failed, say on a full disk, and should be tried again.
        self.is_due = False

    def recover(self) -> None:
        """Settles every operation that a crash left pending, as far as its editors are there."""
        self.is_due = False
        for found in self._journal.find.operations(self._journal.find.pending()):
            places = locate_recorded(step.record for step in found.steps).values()
            try:
                with self._locks.holding(path for place in places for path in place[1:]):
                    for operation in self._journal.find.operations([found.id]):
                        if (operation.state, operation.author) == ("pending", found.author):
                            self._settle(operation)
            except FAILURES as error:
                self.is_due = True
                _log.error("Operation %d stays pending: %s", found.id, type(error).__name__)

    def roll_back(self, call: str, reversals: Sequence[Reversal]) -> list[str]:
        """Takes steps back one by one, and gives the paths where later work is in the way."""
        stuck = []
        for reversal in reversals:
            try:
                self._take_back(call, reversal)
            except Refusal as refusal:
                if refusal.code != "undo_conflict":
                    raise
                stuck.append(reversal.record.path)
        return stuck

    def _take_back(self, call: str, reversal: Reversal) -> None:
        for attempts_left in reversed(range(_ATTEMPTS)):
            files = {
                path: self._open(place, reversal.record)
                for path, place in locate_recorded([reversal.record]).items()
            }
            plan = plan_undo([reversal], {path: file.state for path, file in files.items()})
            files |= {file.state.path: file for file in files.values()}
            guard(plan, files)
            applier = Applier(plan, files, self._cache, self._buffers, f"{call} back")
            try:
                applier.stage(0o022)
                applier.take_steps("Ropewalk: roll back")
            except FAILURES as error:
                applier.clear()
                if not attempts_left or not isinstance(error, OutdatedError):
                    raise
            else:
                applier.wind_up()
                return

    def _open(self, place: Location, record: StepRecord) -> OpenFile:
        return self._opener.open(self._session, place, editing=True, encoding=record.encoding)

    def _settle(self, operation: Operation) -> None:
        call, token = operation.author.call, staging_token(operation.author.call)
        taken, unknown, away, moved = [], False, False, dict[str, str]()
        for step in operation.steps:
            record = step.record
            staging = atomic_write.Staging(record.path, token, step.position)
            was_staged = staging.is_staged
            staging.clear()
            atomic_write.Staging(record.path, staging_token(f"{call} back"), 0).clear()
            if step.unsaved and self._buffers.orphan_of(record.path):
                away = True
                continue
            landed = not was_staged and self._landed(record, step.serial, moved.get(record.path))
            unknown = unknown or landed is None
            if landed:
                taken.append(step.reversal())
                moved |= {record.path: record.destination} if record.destination else {}
        if len(taken) == len(operation.steps):
            self._journal.write.finish(operation.id, "done", operation.reverses)
            return
        stuck = self.roll_back(call, taken)
        atomic_write.remove_empty_folders(
            f for step in operation.steps for f in step.record.folders
        )
        if away:
            return
        if stuck or unknown:
            _log.warning(
                "Operation %d was cut short, and its files have changed since", operation.id
            )
            self._journal.write.finish(operation.id, "uncertain")
        else:
            self._journal.write.forget(operation.id)

    def _landed(self, record: StepRecord, serial: int, moved_to: str | None) -> bool | None:
        """Whether a step was taken; None if a later change hides the answer."""
        path = moved_to or record.path
        if record.kind == "move":
            return not os.path.lexists(path) and os.path.lexists(record.destination or "")
        if record.kind == "delete":
            return not os.path.lexists(path)
        if record.link is not None:
            return os.path.islink(path)
        try:
            file = self._open(Location(path, os.path.realpath(path), path), record).state
        except Refusal:
            return None
        if file.content is None:
            return False if record.kind == "create" else None
        if record.kind == "mode":
            return file.mode == record.modes[1]
        found = (file.snapshot.fingerprint, file.text.format.bom)
        if found in ((record.after, record.boms[1]), (record.before, record.boms[0])):
            return found == (record.after, record.boms[1])
        tracer = Tracer(record, serial, file.snapshot)
        traces = [tracer.trace(hunk) for hunk in record.hunks]
        return (
            record.kind == "rewrite" and all(trace and trace.intact for trace in traces)
        ) or None
