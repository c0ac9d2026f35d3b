"""Making an operation that stopped half way all or nothing."""

import errno
import logging
import math
import os
import sqlite3
import time
from collections.abc import Iterable, Sequence, Set
from contextlib import suppress
from functools import partial

from msgspec import Struct

from ropewalk.edits.plan import Rewrite, Step
from ropewalk.edits.refusal import Refusal
from ropewalk.history.journal import Journal, JournalStep, Operation
from ropewalk.history.record import StepRecord, record
from ropewalk.history.rollback import has_landed, plan_rollback
from ropewalk.platform.spelling import exists_as_spelled, is_respelling, resolved_path
from ropewalk.workspace.access import Location
from ropewalk.workspace.commit.apply import Applier, atomic_write_of
from ropewalk.workspace.commit.buffer_edits import UnconfirmedError
from ropewalk.workspace.commit.guard import guard
from ropewalk.workspace.commit.locks import PathLocks
from ropewalk.workspace.disk.atomic_write import AtomicWrite
from ropewalk.workspace.disk.cache import DiskCache
from ropewalk.workspace.disk.folders import remove_empty_folders
from ropewalk.workspace.disk.staging import StagingArea
from ropewalk.workspace.editors.open_buffers import OpenBuffers
from ropewalk.workspace.editors.routing import route_steps
from ropewalk.workspace.opening import Opener, OpenFile, OutdatedError
from ropewalk.workspace.sessions import Session
from ropewalk.workspace.tracking.recording import recorded_step
from ropewalk.workspace.tracking.tracker import Tracker
from ropewalk_buffers import BINARY

FAILURES = (OSError, UnicodeError, sqlite3.Error, Refusal, OutdatedError, UnconfirmedError)
_ATTEMPTS = 20
# Seconds between attempts at an operation that cannot be settled. The delay doubles.
_FIRST_DELAY = 0.5
_LONGEST_DELAY = 300.0

_log = logging.getLogger(__name__)


def _rollback_id(call: str) -> str:
    """The call id from which a rollback's temporary files are named."""
    return f"{call} back"


def _recorded_location(path: str) -> Location:
    real = resolved_path(path)
    return Location(path, path if is_respelling(real, path) else real, path)


def locate_recorded(records: Iterable[StepRecord]) -> dict[str, Location]:
    """The locations of recorded paths. If one is a symlink, its step acted on the link itself."""
    paths = {path for record in records for path in record.paths}
    return {path: _recorded_location(path) for path in paths}


class _Unsettled(Struct):
    """A pending operation whose call has ended. `due` is infinite while it waits for an editor."""

    operation: int
    call: str
    paths: frozenset[str]
    due: float = 0.0
    delay: float = 0.0


class Recovery:
    """Completes or rolls back operations that a crash or a failed rollback left pending.

    A rollback adds no operation to the journal, so it also works when the disk is full.
    """

    def __init__(
        self,
        journal: Journal,
        locks: PathLocks,
        opener: Opener,
        cache: DiskCache,
        buffers: OpenBuffers,
        area: StagingArea,
        tracker: Tracker,
    ) -> None:
        self._tracker = tracker
        self._journal = journal
        self._locks = locks
        self._opener = opener
        self._cache = cache
        self._buffers = buffers
        self._area = area
        self._session = Session("", lasting=False)
        # By operation id. An entry is changed only under the locks of its paths.
        self._unsettled: dict[int, _Unsettled] = {}
        for found in journal.find.operations(journal.find.pending()):
            self.retry_later(found.id, found.author.call, [step.record for step in found.steps])
        if not self._unsettled:
            area.sweep()

    def retry_later(self, operation: int, call: str, records: Iterable[StepRecord]) -> None:
        """Takes over an operation that its call had to leave pending."""
        places = locate_recorded(records).values()
        paths = frozenset(path for place in places for path in (place.path, place.entry))
        self._unsettled[operation] = _Unsettled(operation, call, paths)

    def recover(self) -> None:
        """Tries every unsettled operation: at the start, and when an editor returns or exits."""
        for each in self._newest_first():
            self._try(each, wait=True)

    def retry_due(self) -> None:
        """Tries the operations whose delay has passed. It never waits for another call's locks."""
        for each in self._newest_first():
            if each.due <= time.monotonic():
                self._try(each, wait=False)

    def retry_for(self, paths: Set[str]) -> None:
        """Tries, whatever their delay, the operations on files that a call is about to change."""
        for each in self._newest_first():
            if each.due < math.inf and not each.paths.isdisjoint(paths):
                self._try(each, wait=True)

    def _newest_first(self) -> list[_Unsettled]:
        return sorted(self._unsettled.copy().values(), key=lambda each: -each.operation)

    def _try(self, unsettled: _Unsettled, *, wait: bool) -> None:
        locked = self._locks.holding if wait else partial(self._locks.holding, patience=0)
        with suppress(Refusal), locked(unsettled.paths):  # if they are busy, it stays due
            if self._unsettled.get(unsettled.operation) is not unsettled:
                return
            try:
                found = self._journal.find.operations([unsettled.operation])
                # Ids are used again, for instance after a damaged journal was set aside.
                ours = found and (found[0].state, found[0].author.call) == (
                    "pending",
                    unsettled.call,
                )
                if not ours or self._settle(found[0]):
                    del self._unsettled[unsettled.operation]
                else:
                    unsettled.due = math.inf
            except Exception as error:  # one bad operation must not fail every later call
                unsettled.delay = min(unsettled.delay * 2 or _FIRST_DELAY, _LONGEST_DELAY)
                unsettled.due = time.monotonic() + unsettled.delay
                _log.error(
                    "Operation %d stays pending: %s", unsettled.operation, type(error).__name__
                )

    def forget(self, operation: int) -> None:
        """Drops an operation that left no trace. The caller holds the locks of its files."""
        found = self._journal.find.operations([operation], records=False)
        files = {step.file for each in found for step in each.steps}
        self._journal.write.forget(operation, files)
        self._tracker.forget_operation(operation, files)

    def roll_back(self, call: str, steps: Sequence[Step]) -> list[str]:
        """Takes steps back one by one, and gives the paths where later work is in the way."""
        stuck = []
        for step in steps:
            try:
                self._take_back(call, step)
            except Refusal as refusal:
                if refusal.code != "undo_conflict":
                    raise
                stuck.append(step.path)
        return stuck

    def _take_back(self, call: str, step: Step) -> None:
        taken = record(step)
        for attempts_left in reversed(range(_ATTEMPTS)):
            files = {path: self._open(at, taken) for path, at in locate_recorded([taken]).items()}
            plan = plan_rollback(step, {path: file.state for path, file in files.items()})
            files |= {file.state.path: file for file in files.values()}
            guard(plan, files)
            routes = route_steps(plan, files)
            applier = Applier(
                plan, files, routes, self._cache, self._buffers, self._area, _rollback_id(call)
            )
            try:
                applier.stage(0o022)
                applier.take_steps("Ropewalk: roll back")
            except FAILURES as error:
                applier.abort()
                if not attempts_left or not isinstance(error, OutdatedError):
                    raise
            else:
                applier.update_editors()
                return

    def _open(self, place: Location, record: StepRecord) -> OpenFile:
        if place.entry != place.path and os.path.isdir(place.path):
            return self._opener.respell(self._opener.probe(self._session, place), place)
        encoding = BINARY if record.kind == "move" or record.link else record.encoding
        return self._opener.open(self._session, place, editing=True, encoding=encoding)

    def _settle(self, operation: Operation) -> bool:
        """Returns False if the operation must wait for an editor that holds some of its text."""
        call = operation.author.call
        taken, unknown, editor_away, moved = [], False, False, dict[str, str]()
        for step in operation.steps:
            record = step.record
            write = atomic_write_of(self._area, call, step.position, record)
            was_staged = write.is_staged
            write.abort()
            # An earlier rollback of this step may have been cut short too.
            AtomicWrite(self._area, _rollback_id(call), 0, record.path, record.destination).abort()
            if step.unsaved and self._buffers.orphan_of(record.path):
                editor_away = True
                continue
            landed = not was_staged and self._landed(step, moved.get(record.path))
            unknown = unknown or landed is None
            if landed:
                taken.append(step)
                moved |= {record.path: record.destination} if record.destination else {}
        if len(taken) == len(operation.steps):
            self._journal.write.finish(operation.id, "done", operation.reverses)
            return True
        texts = [recorded_step(self._tracker.store, step) for step in taken]
        stuck = self.roll_back(call, [step for step in texts if step]) or None in texts
        remove_empty_folders(f for step in operation.steps for f in step.record.folders)
        if editor_away:
            return False
        if stuck or unknown:
            _log.warning(
                "Operation %d was cut short, and its files have changed since", operation.id
            )
            self._journal.write.finish(operation.id, "uncertain")
        else:
            self.forget(operation.id)
        return True

    def _landed(self, step: JournalStep, moved_to: str | None) -> bool | None:
        """Whether a step was taken; None if a later change hides the answer."""
        record = step.record
        path = moved_to or record.path
        if record.kind == "move":
            return not exists_as_spelled(path) and exists_as_spelled(record.destination or "")
        if record.kind == "delete":
            return not os.path.lexists(path)
        if record.link is not None:
            return os.path.islink(path)
        try:
            file = self._open(_recorded_location(path), record).state
        except Refusal:
            return None
        except OSError as error:
            if error.errno not in (errno.ENAMETOOLONG, errno.ENOTDIR, errno.ELOOP):
                raise
            return False if record.kind == "create" else None  # no file can be at this path
        if file.content is None:
            return False if record.kind == "create" else None
        if record.kind == "mode":
            return file.mode == record.modes[1]
        found = (file.snapshot.fingerprint, file.text.format.bom)
        if found in ((record.after, record.boms[1]), (record.before, record.boms[0])):
            return found == (record.after, record.boms[1])
        taken = recorded_step(self._tracker.store, step)
        return has_landed(taken, file.snapshot) if isinstance(taken, Rewrite) else None
