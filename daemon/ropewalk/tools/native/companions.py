"""The tools that are offered beside a host's own, for what those cannot do in one call."""

from typing import Any

from msgspec import field

from ropewalk.tools.answer import Answer
from ropewalk.tools.calls import Call, run_call
from ropewalk.tools.native.calls import DIALECT, HostAnswer, HostCall, for_model, project_roots
from ropewalk.tools.native.changes import changes_in
from ropewalk.workspace.workspace import Workspace

# To offer another of the dialect's tools in every host, name it here.
OFFERED = ("replace", "move", "delete")


class ToolCall(HostCall, kw_only=True):
    """`approved` are the paths of a preview, which the host's rules have let through."""

    arguments: Any = None
    preview: bool = False
    approved: list[str] = field(default_factory=list)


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
    """Previews a call, or runs it if it still touches only the approved paths."""
    if call.tool not in OFFERED:
        return HostAnswer(False, f"Ropewalk offers no tool {call.tool}.", "unknown_tool")
    roots = project_roots(call)

    def run(*, preview: bool, retry: bool = False) -> HostAnswer:
        asked = Call(call.call, call.tool, roots, call.arguments, call.session, DIALECT.name)
        asked.agent, asked.umask, asked.preview = call.agent, call.umask, preview
        asked.retry = asked.settle_only = retry
        return _for_host(run_call(workspace, asked, call.raise_if_expired), roots)

    if call.retry and (earlier := run(preview=False, retry=True)).code != "crashed":
        return earlier
    planned = run(preview=True)
    if call.preview:
        return planned
    if not set(planned.paths) <= set(call.approved):
        text = "The call would now touch other files than those that were approved. Repeat it."
        return HostAnswer(False, f"{text}\nNothing was changed.", "busy")
    return run(preview=False)


def _for_host(answer: Answer, roots: list[str]) -> HostAnswer:
    changes = changes_in(answer.diff, roots[0]) if answer.diff else []
    paths = [file.path for file in answer.files]
    paths += [path for change in changes for path in (change.path, change.destination) if path]
    text = for_model(answer.text)
    return HostAnswer(
        answer.ok, text, answer.code, answer.operation, changes, [*dict.fromkeys(paths)]
    )
