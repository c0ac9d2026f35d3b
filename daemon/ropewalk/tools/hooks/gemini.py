"""Gemini CLI's events. They have no call id, and the first comes before the permission check."""

import os
from typing import Any

from msgspec import Struct, field, json
from xxhash import xxh64_hexdigest

from ropewalk.platform.paths import join_path
from ropewalk.platform.spelling import resolved_path
from ropewalk.tools.hooks import companions
from ropewalk.tools.hooks.gemini_rules import Rules
from ropewalk.tools.hooks.steps import Agent, Sender
from ropewalk.tools.hooks.transcripts import fate_in_gemini
from ropewalk.tools.native.editing import Replacement
from ropewalk.workspace.disk.paths import ancestors, is_within
from ropewalk.workspace.disk.repositories import repository_of
from ropewalk.workspace.workspace import Workspace

_COMPANION = "mcp_ropewalk_"
_MISSES = ("edit_no_occurrence_found", "edit_expected_occurrence_mismatch")


class _Error(Struct):
    message: str = ""
    type: str = ""


class _Response(Struct):
    error: _Error | None = None


class Event(Struct):
    """The fields that we use."""

    hook_event_name: str
    session_id: str
    cwd: str
    transcript_path: str = ""
    tool_name: str = ""
    tool_input: dict[str, Any] = field(default_factory=dict)
    tool_response: _Response = field(default_factory=_Response)


def answer(workspace: Workspace, event: Event, folder: str, sender: Sender) -> dict[str, Any]:
    """The hook's output. `folder` holds Gemini's user settings."""
    given, rules = event.tool_input, Rules(folder, event.cwd)
    cwd = join_path(event.cwd, str(given.get("dir_path") or ""))
    roots = [event.cwd, *_added_root(event, folder)]
    agent = Agent(workspace, "gemini", event.session_id, roots, cwd, sender, rules.forbids)
    if event.hook_event_name == "BeforeTool":
        agent.end_unreported(fate_in_gemini)
    match event.hook_event_name, event.tool_name:
        case "SessionStart", _:
            agent.begin_session()
        case "AfterAgent" | "SessionEnd", _:  # each tool that ran has had its AfterTool
            agent.drop_edits()
            agent.end_command(None, None, ran=False)
        case "BeforeTool", "run_shell_command":
            command = str(given["command"])
            agent.drop_edits_in_reach(command)  # parallel subagents share the session
            agent.end_command(None, command, ran=False)  # one that no transcript shows as refused
            return _for_person(agent.begin_command(None, command, event.transcript_path))
        case "AfterTool", "run_shell_command":
            return _for_model(agent.end_command(None, str(given["command"])))
        case _, "read_file" | "replace" | "write_file":
            return _answer_file_tool(agent, event)
        case "BeforeTool", tool if tool.startswith(_COMPANION):
            companions.announce(agent, tool.removeprefix(_COMPANION), given)
    return {}


def _added_root(event: Event, own_folder: str) -> list[str]:
    """Events do not list the folders that were added to a session, so a call's path stands in.

    Gemini refuses a path outside all of them before it runs a hook.
    """
    spelled = event.tool_input.get("dir_path") or event.tool_input.get("file_path")
    if not spelled or event.tool_name.startswith(_COMPANION):
        return []
    path = resolved_path(join_path(event.cwd, str(spelled)))
    if any(is_within(path, resolved_path(each)) for each in (event.cwd, own_folder)):
        return []
    folder = next(filter(os.path.isdir, [path, *ancestors(path)]))
    return [repository_of(folder) or folder]


def _answer_file_tool(agent: Agent, event: Event) -> dict[str, Any]:
    given, tool = event.tool_input, event.tool_name
    path, old = str(given["file_path"]), str(given.get("old_string", ""))
    change = Replacement(old, str(given.get("new_string", "")), bool(given.get("allow_multiple")))
    # The person may amend the new text at the prompt, so it is no part of the call's identity.
    edit = agent.edit(
        xxh64_hexdigest(json.encode([tool, ascii(path)])), tool, path=path, edits=[change]
    )
    # Gemini searches the project for a relative path that `replace` does not find.
    paths = [path] if not old or os.path.exists(join_path(event.cwd, path)) else None
    if event.hook_event_name == "BeforeTool":
        if denial := agent.denial(edit, [path]):
            return {"decision": "deny", "reason": denial}
        if tool == "read_file":
            return {}
        agent.drop_edits([path])
        return _for_person(agent.begin_edit(edit, paths))
    if not (error := event.tool_response.error):
        return _for_model(agent.end_edit(edit, paths))
    agent.drop_edits([path])
    if error.type in _MISSES and (miss := agent.diagnose(edit, {"not_found", "ambiguous"})):
        # Gemini drops context that is added to an error, so this takes the error's place.
        return {"decision": "deny", "reason": f"{miss}\nNothing was changed."}
    return {}


def _for_model(text: str) -> dict[str, Any]:
    context = {"hookEventName": "AfterTool", "additionalContext": text}
    return {"hookSpecificOutput": context} if text else {}


def _for_person(text: str) -> dict[str, Any]:
    return {"systemMessage": text} if text else {}
