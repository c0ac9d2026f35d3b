"""One tool call, from its arguments to its answer."""

import os
import time
from collections.abc import Callable
from itertools import filterfalse
from typing import Annotated, Any

from msgspec import Meta, Struct, json

from ropewalk.dialects import DEFAULT_DIALECT
from ropewalk.dialects.registry import find_dialect, find_tool
from ropewalk.edits.refusal import Refusal
from ropewalk.edits.request import (
    Action,
    Outline,
    Preflight,
    References,
    Relocate,
    Remove,
    Rename,
    Replace,
    Request,
    Search,
    Undo,
    View,
)
from ropewalk.edits.seen.order import Arrival, Sent
from ropewalk.platform.in_use import FileInUseError
from ropewalk.platform.paths import ABSOLUTE_PATTERN, own_path
from ropewalk.tools.answer import Answer, FileAnswer
from ropewalk.tools.context import Context, PageSize
from ropewalk.tools.editing import edit
from ropewalk.tools.refactors.deleting import delete
from ropewalk.tools.refactors.moving import move
from ropewalk.tools.refactors.renaming import rename
from ropewalk.tools.refactors.replacing import replace
from ropewalk.tools.refusals import answer_refusal
from ropewalk.tools.replies import deliver
from ropewalk.tools.searching.hits import search
from ropewalk.tools.semantic.new_errors import with_new_errors
from ropewalk.tools.semantic.references import references
from ropewalk.tools.undoing import undo
from ropewalk.tools.views import outline, view
from ropewalk.workspace.access import Access, HostRule
from ropewalk.workspace.sessions import Caller, Session
from ropewalk.workspace.workspace import Workspace

# How long a retry waits for an editor to come back and show whether it has the edit.
_SETTLING_SECONDS = 4.0
_MOST_NAME_CHARACTERS = 80

_Id = Annotated[str, Meta(min_length=1, max_length=200)]


class Call(Struct, rename="camel"):
    """A `retry` after a lost connection has the same `id`. Without `session` it stands alone."""

    id: _Id
    tool: str
    roots: list[Annotated[str, Meta(pattern=ABSOLUTE_PATTERN)]]
    arguments: Any = None
    session: _Id | None = None
    dialect: str = DEFAULT_DIALECT
    agent: str = "agent"
    umask: Annotated[int, Meta(ge=0, le=0o777)] = 0o022
    literal_line_endings: bool = False
    validate_syntax: bool = False
    preview: bool = False
    details: bool = True
    retry: bool = False
    # With `retry`: say what became of the call, but do not run it again.
    settle_only: bool = False
    sent: Sent | None = None
    page: PageSize = PageSize()
    # The host whose hook must have announced the call.
    beside: str | None = None
    hidden: frozenset[str] | None = None

    def __post_init__(self) -> None:
        self.roots = [own_path(root) for root in self.roots]


def run_call(
    workspace: Workspace,
    call: Call,
    raise_if_cancelled: Callable[[], None],
    host_rule: HostRule | None = None,
) -> Answer:
    """The answer, which is a refusal for anything that is wrong with the call or its files."""
    workspace.settle_leftovers()
    if call.retry and (settled := _settled(workspace, call)):
        return settled
    if call.settle_only:
        text = "The daemon died twice during this call, which may be the cause. Do not repeat it."
        return Answer(False, f"{text}\nNothing was changed.", "crashed")
    try:
        context = _context(workspace, call, raise_if_cancelled, host_rule)
    except Refusal as refusal:
        return Answer(False, str(refusal), refusal.code)
    mutation = False
    workspace.calls_under_way.add(call.id)
    try:
        tool = find_tool(context.dialect, call.tool)
        mutation = not tool.read_only
        answer = _run(context, tool.action(call.arguments))
    except Refusal as refusal:
        answer = answer_refusal(context, refusal, mutation=mutation)
    except OSError as error:
        path = os.fsdecode(error.filename or "The file")
        code = "busy" if isinstance(error, FileInUseError) else "io_error"
        refused = Refusal(code, f"{context.caller.access.name(path)[:300]}: {error.strerror}.")
        answer = answer_refusal(context, refused, mutation=mutation)
    finally:
        workspace.calls_under_way.discard(call.id)
    if call.hidden is not None:
        answer.paths = sorted(filterfalse(os.path.isdir, context.caller.access.consulted))
    return with_new_errors(context, answer)


def _context(
    workspace: Workspace,
    call: Call,
    raise_if_cancelled: Callable[[], None],
    host_rule: HostRule | None,
) -> Context:
    dialect = find_dialect(call.dialect)
    session = (
        workspace.sessions.get(call.session) if call.session else Session(call.id, lasting=False)
    )
    session.dialect = session.dialect or dialect.name
    if session.dialect != dialect.name:
        raise Refusal(
            "wrong_dialect",
            f"This session speaks {session.dialect}, not {dialect.name}. Pass that dialect, or "
            "begin another session.",
        )
    if (damaged := workspace.journal.database.set_aside) != session.told_of_damage:
        session.told_of_damage = damaged
        session.notices.append(
            f"The journal was damaged and set aside as {damaged}; older edits cannot be undone."
        )
    agent = call.agent[:_MOST_NAME_CHARACTERS]
    if not agent.isprintable():
        agent = "".join(letter if letter.isprintable() else "?" for letter in agent)
    workspace.servers.distrust(call.roots)
    access = Access(call.roots, workspace.policy, host_rule=host_rule or _hiding(call.hidden))
    shows_revisions = call.details or dialect.proof != "tag"
    caller = Caller(
        session, access, agent, call.tool, call.id, call.umask, shows_revisions, raise_if_cancelled
    )
    return Context(
        workspace,
        caller,
        dialect,
        call.literal_line_endings,
        call.validate_syntax,
        call.preview,
        call.details,
        Arrival.now(call.sent),
        call.page,
        call.hidden,
        landed=[],
    )


def _hiding(paths: frozenset[str] | None) -> HostRule | None:
    """The rule of a host that keeps these files from its model."""
    if not paths:
        return None
    return lambda path, _: "is denied by a rule of the host" if path in paths else ""


def _run(context: Context, action: Action) -> Answer:
    match action:
        case Request():
            return edit(context, action)
        case Replace():
            return replace(context, action)
        case Rename():
            return rename(context, action)
        case References():
            return references(context, action)
        case Relocate():
            return move(context, action)
        case Remove():
            return delete(context, action)
        case View():
            return deliver(context, view(context, action))
        case Search():
            return deliver(context, search(context, action))
        case Outline():
            return deliver(context, outline(context, action))
        case Undo():
            return undo(context, action)
        case Preflight():
            text = json.encode(action).decode()
            return Answer(True, text, paths=action.paths, operations=action.operations)


def _settled(workspace: Workspace, call: Call) -> Answer | None:
    """The answer to a call that was made before; None if it left no trace and is safe to make."""
    deadline = time.monotonic() + _SETTLING_SECONDS
    while True:
        under_way = call.id in workspace.calls_under_way
        operation = workspace.journal.find.of_call(call.id)
        if not under_way and not operation:
            return None
        if (operation and operation.state != "pending") or time.monotonic() > deadline:
            break
        time.sleep(0.05)
    if not operation or operation.state != "done":
        text = "This call was cut short, and may or may not have landed. Read the file first."
        return Answer(False, text, "uncertain")
    steps = operation.steps[::-1]
    lines = [
        "This call landed, once, just before the daemon restarted. Read before you edit again."
    ]
    lines += [
        f"{step.kind} {step.path}" + " (unsaved: the disk is behind)" * step.unsaved
        for step in steps
    ]
    files = [FileAnswer(step.destination or step.path, on_disk=not step.unsaved) for step in steps]
    return Answer(True, "\n".join(lines), operation=operation.id, files=files)
