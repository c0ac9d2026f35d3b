"""The one path by which a call changes files."""

import sqlite3
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ropewalk.edits.file_state import FileState
from ropewalk.edits.plan import Create, Move, Plan, Rewrite, Step
from ropewalk.edits.refusal import Refusal
from ropewalk.history.journal import Addition, Author, Entry
from ropewalk.history.record import StepRecord, record
from ropewalk.workspace.access import Access, Location
from ropewalk.workspace.background import run_in_parallel
from ropewalk.workspace.commit.apply import Applier, check_folder_is_real
from ropewalk.workspace.commit.buffer_edits import SaveStatus
from ropewalk.workspace.commit.guard import guard
from ropewalk.workspace.commit.rollback import explained, roll_back_failed
from ropewalk.workspace.editors.routing import Route, route_steps
from ropewalk.workspace.opening import OpenFile, OutdatedError
from ropewalk.workspace.sessions import Caller
from ropewalk.workspace.tracking.recording import additions_for
from ropewalk.workspace.tracking.renames import follow_renames_at
from ropewalk.workspace.tracking.tracker import inode_of
from ropewalk.workspace.workspace import Workspace
from ropewalk_buffers import Change, Snapshot, Splice
from ropewalk_symbols import Source, SyntaxReport

# A call starts again when a file changes meanwhile: for a time, and at least this often.
_LEAST_ATTEMPTS = 3
# From this size, the revision is hashed in a thread while the file is written.
_HASH_BESIDE_BYTES = 1 << 18


class Intent(NamedTuple):
    """What a call wants: its files, keyed as it spelled them, and a function that plans the edit.

    The plan is made under the files' locks, and made again if one of them changes meanwhile.
    """

    places: Mapping[str, Location]
    plan: Callable[[Mapping[str, FileState]], Plan]
    destinations: frozenset[str] = frozenset()
    encodings: Mapping[str, str] = {}
    preview: bool = False
    validate_syntax: bool = False


class Outcome(Struct):
    """What a call did, or in a preview would do.

    `files` is keyed by real path, and also by the path of each symlink that the call named.
    """

    plan: Plan
    files: Mapping[str, OpenFile]
    routes: Sequence[Sequence[Route]]
    preview: bool
    records: list[StepRecord] = []
    syntax: dict[str, SyntaxReport] = {}
    operation: int | None = None
    save_status: dict[str, SaveStatus] = {}
    # By position, the editor's own snapshot of the result of a step that went to a buffer.
    landed: dict[int, Snapshot] = {}


def commit[Answer](
    workspace: Workspace, caller: Caller, intent: Intent, answer: Callable[[Outcome], Answer]
) -> Answer:
    """Lock, refresh, resolve, guard, journal, check syntax, write, and answer under the lock."""
    paths = {path for place in intent.places.values() for path in (place.path, place.entry)}
    workspace.recovery.retry_for(paths)
    if not intent.preview:
        follow_renames_at(workspace.tracker, paths)
    intent = intent._replace(plan=_Replanner(intent.plan))
    with workspace.locks.holding(paths):
        began, attempts, disk_only = time.monotonic(), 0, set[str]()
        completed = began
        while True:
            try:
                outcome = _attempt(workspace, caller, intent, disk_only)
            except OutdatedError as outdated:
                state, attempts = outdated.file.state, attempts + 1
                disk_only |= {state.path} if outdated.needs_disk else set()
                # The wait for a completion leaves the time for other retries whole.
                now = time.monotonic()
                completed = now if outdated.completing else completed
                spent = now - (began if outdated.completing else completed)
                if attempts >= _LEAST_ATTEMPTS and not outdated.is_worth_retrying(spent):
                    raise outdated.refusal() from None
                time.sleep(min(attempts - 1, 20) / 1000)
            else:
                return answer(outcome)


class _Replanner:
    """Makes a call's plan anew for each attempt, unless only keys on other lines came between.

    Then the last plan is moved past them, as if it had landed just before they were typed.
    Otherwise an edit that takes longer to resolve than a key to follow another would never land.
    """

    def __init__(self, make: Callable[[Mapping[str, FileState]], Plan]) -> None:
        self._make = make
        self._last: Plan | None = None

    def __call__(self, states: Mapping[str, FileState]) -> Plan:
        last = self._last
        if last and len(states) == len(last.steps) == 1 and not last.reverses:
            (file,), (step,) = states.values(), last.steps
            if (
                file.unsaved
                and isinstance(step, Rewrite)
                and (carried := step.carried_to(file.text))
            ):
                self._last = replace(last, steps=[carried])
                return self._last
        self._last = self._make(states)
        return self._last


def _attempt(workspace: Workspace, caller: Caller, intent: Intent, disk_only: set[str]) -> Outcome:
    outcome = _prepare(workspace, caller, intent, disk_only)
    lands = bool(outcome.plan.steps or outcome.plan.reverses) and not intent.preview
    if checked := intent.validate_syntax or not lands:
        _check_syntax(outcome, outcome.plan.steps)
    if intent.validate_syntax:
        _refuse_syntax_errors(outcome)
    if lands:
        caller.raise_if_cancelled()
        _land(workspace, caller, outcome, checked=checked)
    else:
        outcome.records = [record(step) for step in outcome.plan.steps]
    return outcome


def _prepare(workspace: Workspace, caller: Caller, intent: Intent, disk_only: set[str]) -> Outcome:
    files: dict[str, OpenFile] = {}
    states: dict[str, FileState] = {}
    for spelled, place in intent.places.items():
        check_folder_is_real(place.path)
        if twin := files.get(place.path):  # so that every spelling of a path has one snapshot
            file = (
                twin if twin.state.entry == place.entry else workspace.opener.respell(twin, place)
            )
        elif spelled in intent.destinations:
            file = workspace.opener.respell(workspace.opener.probe(caller.session, place), place)
        else:
            encoding = intent.encodings.get(spelled)
            file = workspace.opener.open(caller.session, place, editing=True, encoding=encoding)
        files.setdefault(place.path, file)
        files.setdefault(place.entry, file)
        states[spelled] = file.state
    plan = intent.plan(states)
    plan.steps[:] = [
        step for step in plan.steps if not (isinstance(step, Rewrite) and step.is_idle)
    ]
    guard(plan, files)
    _check_access(caller.access, plan)
    return Outcome(plan, files, route_steps(plan, files, disk_only), intent.preview)


def _check_access(access: Access, plan: Plan) -> None:
    """The checks that need the plan, or whose answer may have changed while the call waited."""
    for step in plan.steps:
        if isinstance(step, Create | Move):  # it would make the root again
            made = step.destination if isinstance(step, Move) else step.path
            access.check_in_roots(access.name(made), made)
        if isinstance(step, Rewrite | Create):  # the journal would keep the text
            access.rules.check_text(step.path, access.name(step.path), step.after.snapshot.rope)


def _check_syntax(outcome: Outcome, steps: Sequence[Step]) -> None:
    for step in steps:
        _keep_report(outcome, step, begin_syntax_check(step))


def _begin_checks(outcome: Outcome, steps: Sequence[Step]) -> Callable[[], object]:
    """Starts the steps' checks. The returned function waits for them, and must be called.

    They take one worker at a time, as a call that held several could wait for itself.
    """
    if len(steps) == 1:  # it needs no thread
        return partial(_keep_report, outcome, steps[0], begin_syntax_check(steps[0]))
    return run_in_parallel(partial(_check_syntax, outcome, steps)).result


def _keep_report(outcome: Outcome, step: Step, pending: Callable[[], SyntaxReport]) -> None:
    if (report := pending()).problems or report.skipped:
        outcome.syntax[step.path] = report


def _refuse_syntax_errors(outcome: Outcome) -> None:
    lines = [
        f"{outcome.files[path].state.name} line {problem.line}: {problem.message}: {problem.text}"
        for path, report in outcome.syntax.items()
        for problem in report.problems
    ]
    if lines:
        raise Refusal("syntax_error", "\n".join(["The edit would add syntax errors:", *lines[:20]]))


def begin_syntax_check(step: Step) -> Callable[[], SyntaxReport]:
    """Starts one step's check. The returned function waits for it, and must be called."""
    if isinstance(step, Rewrite):
        before, change = step.before.snapshot, step.change
    elif isinstance(step, Create) and not step.link:
        before, change = Snapshot(b""), Change([Splice(0, 0, bytes(step.after.snapshot.rope))])
    else:
        return partial(SyntaxReport, [])
    return Source(step.path, before).begin_check(step.after.snapshot, change)


def _land(workspace: Workspace, caller: Caller, outcome: Outcome, *, checked: bool) -> None:
    plan, journal = outcome.plan, workspace.journal
    applier = Applier(
        plan,
        outcome.files,
        outcome.routes,
        workspace.cache,
        workspace.buffers,
        workspace.staging,
        caller.call,
    )
    results = [step.after.snapshot for step in plan.steps if isinstance(step, Rewrite | Create)]
    hashing = [
        run_in_parallel(partial(getattr, result, "digest"))
        for result in results
        if len(result.rope) > _HASH_BESIDE_BYTES and caller.shows_revisions
    ]
    # A check that cannot refuse the edit runs in its worker while the journal and the disk are
    # busy. An editor declines an edit if a key is pressed before it arrives, so that check comes
    # after, beside the save.
    unchecked = [] if checked or any(outcome.routes) else plan.steps
    with ExitStack() as checking:
        if unchecked:
            checking.callback(_begin_checks(outcome, unchecked))
        operation, additions = _journal_as_pending(workspace, caller, outcome, applier.records)
        checks = checking.pop_all()
    try:
        with checks:
            applier.stage(caller.umask)
            if len(unchecked) == 1:  # its worker is reserved, and a step may wait for a lock
                checks.close()
            applier.take_steps(f"Ropewalk: {caller.agent}")
        beside_saving = (
            []
            if checked or unchecked
            else [run_in_parallel(partial(_check_syntax, outcome, plan.steps))]
        )
        inodes = [(each.file, inode_of(each.transition.attributes.path)) for each in additions]
        journal.write.finish(operation, "done", plan.reverses, inodes, durable=len(plan.steps) > 1)
    except Exception as error:
        raise roll_back_failed(workspace, caller, operation, plan, applier, error) from None
    outcome.operation, outcome.records = operation, applier.records
    outcome.landed = {position: mirror.snapshot for position, mirror in applier.mirrors.items()}
    outcome.save_status = applier.update_editors()
    for position, step in enumerate(plan.steps):
        if isinstance(step, Rewrite | Create):
            workspace.tracker.remember(step.path, outcome.landed.get(position, step.after.snapshot))
    paths = [each.transition.attributes.path for each in additions]
    for path in paths:
        workspace.upkeep.watch(path, caller.access.root_of(path))
    if workspace.buffers.editors:
        workspace.buffers.announce(list(dict.fromkeys([*(s.path for s in plan.steps), *paths])))
    for each in (*hashing, *beside_saving):
        each.result()


def _journal_as_pending(
    workspace: Workspace, caller: Caller, outcome: Outcome, records: Sequence[StepRecord]
) -> tuple[int, list[Addition]]:
    """Records the operation before any file changes. Gives its id and its transitions."""
    author = Author(caller.call, caller.session.id, caller.agent, caller.tool)
    plan, states = outcome.plan, {path: file.state for path, file in outcome.files.items()}
    try:
        additions, places = additions_for(workspace.tracker, plan, states, caller)
        entries = [
            Entry(each, bool(routes), *place)
            for each, routes, place in zip(records, outcome.routes, places, strict=True)
        ]
        return workspace.journal.write.begin(author, entries, additions, plan.reverses), additions
    except sqlite3.Error as error:
        raise explained(error) from None
