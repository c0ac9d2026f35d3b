"""A host's edit, write or patch: made by the daemon, or by the host under a lease."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial

from msgspec import Struct, field
from msgspec.structs import replace

from ropewalk.dialects.registry import find_dialect
from ropewalk.edits.file_state import FileState
from ropewalk.edits.plan import Plan, Rewrite
from ropewalk.edits.refusal import Refusal
from ropewalk.edits.request import Edit, Request, Section, Text, Whole
from ropewalk.edits.resolve.read_checks import numbering_for
from ropewalk.edits.resolve.resolution import resolve
from ropewalk.edits.seen.events import RevisionQuoted
from ropewalk.edits.seen.since_read import SinceWholeRead
from ropewalk.history.diff_text import diff_text
from ropewalk.platform.paths import join_path
from ropewalk.tools.calls import Call, run_call
from ropewalk.tools.context import Context
from ropewalk.tools.native.calls import (
    HostAnswer,
    HostCall,
    context_for,
    for_model,
    is_not_covered,
    locate,
    raise_if_denied,
)
from ropewalk.tools.native.changes import changes_in, stand_in
from ropewalk.tools.outcomes import render_outcome
from ropewalk.tools.refusals import answer_refusal
from ropewalk.tools.replies import deliver
from ropewalk.tools.semantic.new_errors import with_new_errors
from ropewalk.workspace.commit.leases import Lease
from ropewalk.workspace.commit.pipeline import Intent, Outcome, commit
from ropewalk.workspace.lru import Lru
from ropewalk.workspace.opening import OutdatedError
from ropewalk.workspace.workspace import Workspace

# By call. One that its host never releases has lapsed long before it is dropped.
_LEASES: Lru[str, Lease] = Lru(entries=256)


class Replacement(Struct):
    """An exact text, which must be unique unless `all` its matches are meant."""

    old: str
    new: str
    all: bool = False


class EditCall(HostCall, kw_only=True):
    """`edits` or the whole `content` for a `path`, or a `patch` in Codex's form.

    With `lease`, the host would rather write a saved file itself.
    """

    path: str = ""
    edits: list[Replacement] = field(default_factory=list)
    content: str | None = None
    patch: str | None = None
    preview: bool = False
    lease: bool = False


class LeaseCall(HostCall, kw_only=True):
    """The host is about to change `paths` in a way that it cannot describe."""

    paths: list[str]


def edit_file(workspace: Workspace, call: EditCall) -> HostAnswer:
    """Previews a change, makes it, or checks it and leases its file to the host."""
    workspace.settle_leftovers()
    if call.retry and not call.preview and (earlier := _earlier_answer(workspace, call)):
        return earlier
    context = context_for(workspace, call)
    try:
        request = request_of(call)
    except Refusal as refusal:
        return _refused(context, refusal)
    sources = [section.path for section in request.sections]
    destinations = [section.move_to for section in request.sections if section.move_to]
    context = context_for(workspace, call, sources + destinations)

    def run() -> HostAnswer:
        raise_if_denied(workspace, call, sources + destinations)
        intent = Intent(
            {path: locate(context, call, path, writing=True) for path in sources + destinations},
            partial(_plan, replace(request, insist=context.caller.session.last_slip)),
            frozenset(destinations).difference(sources),
            preview=call.preview,
        )
        if call.lease and not call.preview and _leased(context, intent):
            return HostAnswer(True, leased=True)
        return commit(workspace, context.caller, intent, partial(_answer, context))

    answer = _or_refused(context, run)
    answer.paths = [join_path(call.roots[0], path) for path in sources + destinations]
    return answer if call.preview or answer.leased else _with_errors(context, answer)


def lease(workspace: Workspace, call: LeaseCall) -> HostAnswer:
    """Locks files until `release`."""
    context = context_for(workspace, call, call.paths)

    def run() -> HostAnswer:
        raise_if_denied(workspace, call, call.paths)
        places = {path: locate(context, call, path, writing=True) for path in call.paths}
        held = Lease(workspace, context.caller, Intent(places, lambda _: Plan([])))
        _LEASES.put(call.call, held)
        return HostAnswer(True, leased=True)

    return _or_refused(context, run)


def release(workspace: Workspace, call: HostCall) -> HostAnswer:
    """Ends a lease, and journals what the host wrote. The text is empty if that was nothing."""
    context = context_for(workspace, call)
    held = _LEASES.get(call.call)
    _LEASES.discard(call.call)
    if not held:
        return HostAnswer(True)
    try:
        outcome = held.end()
    except Refusal as refusal:
        return HostAnswer(True, f"The change was made, but Ropewalk cannot undo it. {refusal}")
    context = context._replace(caller=held.caller)
    return _with_errors(context, _answer(context, outcome)) if outcome else HostAnswer(True)


def request_of(call: EditCall) -> Request:
    """The change that a call asks for; a refusal if it is malformed."""
    if call.patch is not None:
        request = find_dialect("apply_patch").edit.action({"patch": call.patch})
        assert isinstance(request, Request)
        return replace(request, needs_view=False)
    if not call.path or (call.content is None) == (not call.edits):
        raise Refusal("bad_arguments", "The call needs a path, and either edits or content.")
    try:
        "".join([call.content or "", *(each.old + each.new for each in call.edits)]).encode()
    except UnicodeEncodeError:
        raise Refusal("bad_arguments", "The text holds half of a surrogate pair.") from None
    if call.content is not None:
        return Request((Section(call.path, (Edit(Whole(), call.content),), "either"),))
    if len(call.edits) == 1 and not call.edits[0].old:  # how hosts' edit tools create a file
        return Request((Section(call.path, (Edit(Whole(), call.edits[0].new),), "new"),))
    if not all(each.old for each in call.edits):
        raise Refusal("bad_arguments", "The text to replace is empty.")
    edits = [
        Edit(Text(each.old, every=each.all), each.new, f"edits[{index}]" * (len(call.edits) > 1))
        for index, each in enumerate(call.edits)
    ]
    return Request((Section(call.path, tuple(edits)),))


def _plan(request: Request, latest: Mapping[str, FileState]) -> Plan:
    """Plans a host's edit. A write may lose no unsaved work, nor a change since its last read.

    Whether a file must be read at all before it is overwritten is left to the host.
    """
    files, sections = dict(latest), list(request.sections)
    for index, section in enumerate(sections):
        file = files[section.path]
        if not file.content or not any(isinstance(e.target, Whole) for e in section.edits):
            continue
        if section.file == "new" and len(file.snapshot.rope):
            continue
        # A session here is one agent, so no write of its own is stale.
        known = replace(file.knowledge, since_whole_read=SinceWholeRead())
        if known.was_offered(file.snapshot):  # a retry, which has no revision to prove that with
            known = known.after([file.event(RevisionQuoted(file.snapshot))])
        files[section.path] = file = replace(file, knowledge=known)
        numbering_for(section, file, needs_view=False).guard_file()
        revision = None if file.unsaved else file.snapshot.digest
        sections[index] = replace(section, file="either", revision=revision)
    return resolve(replace(request, sections=tuple(sections)), files, {})


def _leased(context: Context, intent: Intent) -> bool:
    """Whether the host now holds the files. It cannot write to an editor's buffer."""
    with suppress(OutdatedError):
        held = Lease(context.workspace, context.caller, intent)
        planned = held.planned
        if planned.plan.steps and not any(file.state.unsaved for file in planned.files.values()):
            _LEASES.put(context.caller.call, held)
            return True
        held.lapse()
    return False


def _answer(context: Context, outcome: Outcome) -> HostAnswer:
    access = context.caller.access
    diff = diff_text(outcome.records, access.name).decode(errors="backslashreplace")
    answer = HostAnswer(True, operation=outcome.operation)
    answer.changes = changes_in(diff, access.roots[0])
    if not outcome.preview:
        told = deliver(context, render_outcome(context, outcome))
        answer.text, answer.syntax_errors = for_model(told.text), told.syntax_errors
        return answer
    for step in outcome.plan.steps[:1]:
        on_disk = outcome.files[step.path].state.on_disk
        if on_disk is not None and isinstance(step, Rewrite) and step.delta:
            answer.stand_in = stand_in(on_disk, step)
    return answer


def _with_errors(context: Context, answer: HostAnswer) -> HostAnswer:
    """The text of an answer with the code `not_covered` does not reach the model."""
    return answer if answer.code == "not_covered" else with_new_errors(context, answer)


def _or_refused(context: Context, run: Callable[[], HostAnswer]) -> HostAnswer:
    try:
        return run()
    except Refusal as refusal:
        return _refused(context, refusal)
    except OSError as error:
        path = os.fsdecode(error.filename or "The file")
        return _refused(context, Refusal("io_error", f"{path[:300]}: {error.strerror}."))


def _refused(context: Context, refusal: Refusal) -> HostAnswer:
    if is_not_covered(refusal):
        return HostAnswer(False, str(refusal), "not_covered")
    # A host's tools have no `insist`, so the same call again stands for it.
    if token := next((problem.insist for problem in refusal.problems if problem.insist), None):
        context.caller.session.last_slip = token
    answer = answer_refusal(context, refusal, mutation=True)
    return HostAnswer(False, for_model(answer.text), answer.code)


def _earlier_answer(workspace: Workspace, call: HostCall) -> HostAnswer | None:
    """What became of a call whose answer was lost; None if it left no trace."""
    asked = Call(call.call, call.tool, [], retry=True, settle_only=True)
    answer = run_call(workspace, asked, lambda: None)
    if answer.code == "crashed":
        return None
    return HostAnswer(answer.ok, answer.text, answer.code, answer.operation)
