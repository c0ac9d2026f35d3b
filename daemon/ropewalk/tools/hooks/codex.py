"""Codex's events. It reports no end of a patch that fails, so a miss is diagnosed beforehand."""

import re
from typing import Any

from msgspec import Struct, field

from ropewalk.tools.hooks import companions
from ropewalk.tools.hooks.codex_rules import rules_of_turn
from ropewalk.tools.hooks.steps import Agent, Sender
from ropewalk.tools.hooks.transcripts import fate_in_codex
from ropewalk.workspace.workspace import Workspace

_COMPANION = "mcp__ropewalk_refactor__"
# Found without our parser, which is stricter than Codex's.
_PATCHED = re.compile(r"(?m)^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.*\S)")
_MISS = (
    "Ropewalk: this patch does not match exactly. If apply_patch fails, correct it from what "
    "follows. If it succeeds, it matched loosely, so check the result.\n"
)


class Event(Struct):
    """The fields that we use. A command's `cwd` is its own working folder."""

    hook_event_name: str
    session_id: str
    cwd: str
    transcript_path: str | None = None
    turn_id: str | None = None
    agent_id: str | None = None
    permission_mode: str = "default"
    tool_name: str = ""
    tool_use_id: str = "call"
    tool_input: dict[str, Any] = field(default_factory=dict)
    # The shell command in which Codex found this patch, and which it does not run.
    parent_tool_use_id: str | None = None
    review_only: bool = False
    tool_target_is_remote: bool = False


def answer(workspace: Workspace, event: Event, sender: Sender) -> dict[str, Any]:
    """The hook's output."""
    if event.review_only or event.tool_target_is_remote:
        return {}
    session = event.agent_id or event.session_id
    rules = rules_of_turn(session, event.turn_id, event.transcript_path, event.cwd)
    agent = Agent(workspace, "codex", session, rules.roots, event.cwd, sender, rules.forbids)
    text = str(event.tool_input.get("command", ""))
    patch, paths = agent.edit(event.tool_use_id, "apply_patch", patch=text), _PATCHED.findall(text)
    if event.hook_event_name == "PreToolUse":
        agent.drop_edits()  # a patch runs alone, so one that is still open has failed
    late = "" if event.hook_event_name == "PostToolUse" else agent.end_unreported(fate_in_codex)
    match event.hook_event_name, event.tool_name:
        case "SessionStart", _:
            agent.begin_session()
        case "Stop" | "SubagentStop" | "Interrupt", _:
            agent.drop_edits()
            agent.end_command(None, None)
        case "PreToolUse", "Bash":
            transcript = event.transcript_path or ""
            return _reply(event, late, agent.begin_command(event.tool_use_id, text, transcript))
        case "PostToolUse", "Bash":
            return _reply(event, agent.end_command(event.tool_use_id, text))
        case "PreToolUse", "apply_patch":
            if event.parent_tool_use_id:
                agent.end_command(event.parent_tool_use_id, None, ran=False)
            if denial := agent.denial(patch, paths):
                return _denial(denial)
            miss = agent.diagnose(patch, {"not_found"})
            notes = "\n".join(filter(None, [late, miss and _MISS + miss]))
            return _reply(event, notes, agent.begin_edit(patch, paths))
        case "PostToolUse", "apply_patch":
            return _reply(event, agent.end_edit(patch, paths))
        case "PreToolUse", tool if tool.startswith(_COMPANION):
            name, reason = tool.removeprefix(_COMPANION), rules.why_no_edits(event.permission_mode)
            if reason and not companions.only_reads(name):
                return _denial(reason)
            companions.announce(agent, name, event.tool_input)
    return {}


def _reply(event: Event, model: str = "", person: str = "") -> dict[str, Any]:
    context = {"hookEventName": event.hook_event_name, "additionalContext": model}
    return ({"hookSpecificOutput": context} if model else {}) | (
        {"systemMessage": person} if person else {}
    )


def _denial(reason: str) -> dict[str, Any]:
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}
