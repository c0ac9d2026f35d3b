"""The companions beside a host's own tools, served over MCP.

An MCP call tells neither the session nor what the host permits. The hook that precedes it tells
both, so a call runs only if a hook has announced it, and under that host's rules.
"""

import json
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from ropewalk.dialects import BESIDE_HOSTS
from ropewalk.platform.spelling import resolved_path
from ropewalk.tools.answer import Answer
from ropewalk.tools.calls import Call, run_call
from ropewalk.tools.hooks.steps import Agent
from ropewalk.tools.native.calls import DIALECT, for_model
from ropewalk.workspace.lru import Lru
from ropewalk.workspace.workspace import Workspace

_ANNOUNCED: Lru[str, Agent] = Lru(entries=64)
_UNANNOUNCED = (
    "Ropewalk's hook did not see this call, so it cannot tell what the host permits. Use the "
    "host's own tools. The person can run `ropewalk doctor`.\nNothing was changed."
)


def announce(agent: Agent, tool: str, arguments: dict[str, Any]) -> None:
    """Notes a call that the host is about to make, if its person agrees."""
    _ANNOUNCED.put(_key(agent.name, agent.roots[0], tool, arguments), agent)


def only_reads(name: str) -> bool:
    """Whether a companion can change nothing."""
    return bool((tool := DIALECT.tool_named(name)) and tool.read_only)


def run_announced(
    workspace: Workspace, call: Call, raise_if_cancelled: Callable[[], None]
) -> Answer:
    """Runs a call from the MCP server that the host `call.beside` started in the project."""
    if not call.roots:  # which has a refusal of its own
        return run_call(workspace, call, raise_if_cancelled)
    key = _key(call.beside or "", call.roots[0], call.tool, call.arguments)
    agent = _ANNOUNCED.get(key)
    _ANNOUNCED.discard(key)
    if not agent or call.tool not in BESIDE_HOSTS:
        if call.retry:
            earlier = run_call(workspace, replace(call, settle_only=True), raise_if_cancelled)
            if earlier.code != "crashed":
                return earlier
        return Answer(False, _UNANNOUNCED, "protected_path")
    call = replace(call, session=agent.session, agent=agent.name, roots=agent.project)
    answer = run_call(workspace, call, raise_if_cancelled, agent.rule)
    return replace(answer, text=for_model(answer.text))


def _key(host: str, project: str, tool: str, arguments: object) -> str:
    return json.dumps([host, resolved_path(project), tool, arguments or {}], sort_keys=True)
