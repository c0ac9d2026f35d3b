"""The tools that are offered beside a host's own, for what those cannot do in one call."""

from collections.abc import Callable
from typing import Annotated, Any

from msgspec import Meta
from msgspec.structs import replace

from ropewalk.dialects import BESIDE_HOSTS
from ropewalk.dialects.registry import find_tool
from ropewalk.edits.refusal import Refusal
from ropewalk.platform.paths import ABSOLUTE_PATTERN
from ropewalk.platform.spelling import resolved_path
from ropewalk.tools.answer import Answer
from ropewalk.tools.calls import Call, run_call
from ropewalk.tools.context import PageSize
from ropewalk.tools.native.calls import (
    DIALECT,
    HostAnswer,
    HostCall,
    for_model,
    project_roots,
    roots_for,
)
from ropewalk.tools.native.changes import changes_in
from ropewalk.workspace.disk.paths import is_within
from ropewalk.workspace.disk.repositories import repository_of
from ropewalk.workspace.workspace import Workspace

# To offer another of the dialect's tools through the adapters alone, name it here.
OFFERED = ("search", *BESIDE_HOSTS)
# Claude Code shows no more of a refusal.
_PAGE = PageSize(refusal_bytes=10_000)
_UNAPPROVED = "The call would now reach files that were not approved. Repeat it."


class ToolCall(HostCall, kw_only=True):
    """`hidden` are files that the host's rules keep from the model.

    `approved` are the paths of a preview that they let it read, and `writes` change.
    """

    arguments: Any = None
    # A subagent's folder. If that is in a worktree of its own, the call works there.
    cwd: Annotated[str, Meta(pattern=ABSOLUTE_PATTERN)] | None = None
    preview: bool = False
    hidden: frozenset[str] = frozenset()
    approved: frozenset[str] = frozenset()
    writes: frozenset[str] = frozenset()


def list_tools(workspace: Workspace, params: object) -> list[dict[str, Any]]:
    """Each tool's name, description and schema, and whether it only reads."""
    return [
        {
            "name": tool.name,
            "description": tool.description,
            "inputSchema": tool.schema(),
            "readOnly": tool.read_only,
        }
        for tool in DIALECT.tools
        if tool.name in OFFERED
    ]


def call_tool(workspace: Workspace, call: ToolCall) -> HostAnswer:
    """Previews a call, or runs it. It may change and show only the approved paths."""
    if call.tool not in OFFERED:
        return HostAnswer(False, f"Ropewalk offers no tool {call.tool[:80]}.", "unknown_tool")
    roots = _roots(workspace, call)

    def run(before_commit: Callable[[], None] = _refuse_unapproved, **options: bool) -> HostAnswer:
        asked = Call(call.call, call.tool, roots, call.arguments, call.session, DIALECT.name)
        asked = replace(asked, agent=call.agent, umask=call.umask, hidden=call.hidden, **options)
        answer = _for_host(run_call(workspace, replace(asked, page=_PAGE), before_commit), roots)
        if not answer.ok or _only_reads(call):
            answer.writes = []
        if call.hidden.isdisjoint(answer.paths):
            return answer
        return HostAnswer(False, "A rule of the host denies one of its files.", "protected_path")

    def is_approved(answer: HostAnswer) -> bool:
        return call.approved.issuperset(answer.paths) and call.writes.issuperset(answer.writes)

    if call.preview:
        return run(preview=True)
    if call.retry and (earlier := run(retry=True, settle_only=True)).code != "crashed":
        return earlier
    may_commit = call.writes and is_approved(run(preview=True))
    answer = run(call.raise_if_expired) if may_commit else run()
    if answer.operation or is_approved(answer):
        return answer
    return HostAnswer(False, _UNAPPROVED, "busy")


def _roots(workspace: Workspace, call: ToolCall) -> list[str]:
    top = repository_of(resolved_path(call.cwd)) if call.cwd else None
    if top and not any(is_within(root, top) for root in project_roots(call)):
        call = replace(call, roots=[top])
    given = call.arguments if isinstance(call.arguments, dict) else {}
    named = [path for name in ("path", "to") if isinstance(path := given.get(name), str)]
    return roots_for(workspace, call, named)


def _only_reads(call: ToolCall) -> bool:
    tool = find_tool(DIALECT, call.tool)
    return tool.read_only or bool(getattr(tool.action(call.arguments), "dry_run", False))


def _refuse_unapproved() -> None:
    raise Refusal("busy", _UNAPPROVED)


def _for_host(answer: Answer, roots: list[str]) -> HostAnswer:
    changes = changes_in(answer.diff, roots[0]) if answer.diff else []
    files = [file.path for file in answer.files]
    files += [path for change in changes for path in (change.path, change.destination) if path]
    paths, writes = ([*dict.fromkeys(each)] for each in (files + answer.paths, files))
    text = for_model(answer.text)
    told = HostAnswer(answer.ok, text, answer.code, answer.operation, changes, paths, writes)
    return replace(told, lines_about=answer.lines_about)
