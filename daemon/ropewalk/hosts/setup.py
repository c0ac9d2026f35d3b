"""What each agent host and editor needs in order to use Ropewalk in place of its own tools.

No set-up may weaken its host. A host's rules for paths do not bind MCP tools, so nothing here
approves a tool in advance, and a host that would run one unasked is told to ask.
"""

import json
import os
import shlex
from collections.abc import Callable
from typing import NamedTuple

import click

from ropewalk.hosts.editor_plugins import add_to_runtimepath, editor_folder
from ropewalk.hosts.literals import json_text, lua_string, toml_string
from ropewalk.platform.paths import join_path
from ropewalk.platform.processes.shell import command_line


class Installation(NamedTuple):
    """The absolute paths of the command and the project; no project if run in ~ or /."""

    program: str
    project: str | None
    # Hosts drop most variables, so a server that is not told this would start a second daemon.
    home: str = ""

    def environment(self, key: str) -> dict[str, object]:
        """The variables that the command needs, if any, under a configuration's `key`."""
        return {key: {"ROPEWALK_HOME": self.home}} if self.home else {}

    def with_environment(self) -> list[str]:
        """The command, for a place that takes no variables."""
        return ["env", f"ROPEWALK_HOME={self.home}", self.program] if self.home else [self.program]

    def server(self, dialect: str, *more: str) -> list[str]:
        """The command that serves MCP."""
        return [self.program, "mcp", "--dialect", dialect, *more]

    def stdio(self, dialect: str, *more: str) -> dict[str, object]:
        """That command as an entry of an `mcp.json`."""
        entry = {"type": "stdio", "command": self.program, "args": self.server(dialect, *more)[1:]}
        return entry | self.environment("env")


class Step(NamedTuple):
    """Text to run or to put in a file, under a line that says which."""

    heading: str
    text: str


def _instruction(edit: str) -> str:
    """The line that tells the model to use our tools."""
    return (
        f"Change files only with `{edit}` and the other tools of the `ropewalk` MCP server, never "
        "with built-in editing tools or the shell. Read with them too: they see unsaved text."
    )


def _claude(installation: Installation) -> list[Step]:
    # Without `alwaysLoad`, the model would have to search for the tools before it could edit.
    server = json.dumps(installation.stdio("edit_file") | {"alwaysLoad": True})
    add = ["claude", "mcp", "add-json", "ropewalk", server]
    return [
        Step("Run in the project:", command_line(add)),
        Step(
            "Merge into .claude/settings.local.json, to take away Claude Code's own editing tools:",
            # Without `ask`, auto mode could approve a read of a file that a `Read` rule denies.
            json_text({"permissions": {"deny": ["Edit", "Write"], "ask": ["mcp__ropewalk"]}}),
        ),
        Step("Add to CLAUDE.local.md:", _instruction("edit_file")),
    ]


def _codex(installation: Installation) -> list[Step]:
    if installation.project is None:
        raise click.UsageError("Codex's configuration names the project. Run this in its folder.")
    # Codex documents no variable for the project, nor the folder in which it starts a server.
    program, *arguments = installation.server("apply_patch", "--root", installation.project)
    table = [
        "[mcp_servers.ropewalk]",
        f"command = {toml_string(program)}",
        f"args = [{', '.join(map(toml_string, arguments))}]",
        "required = true",  # otherwise a session may begin before the tools are there
        'default_tools_approval_mode = "prompt"',  # otherwise reading tools run unasked
    ]
    if installation.home:
        table.append(f"env = {{ ROPEWALK_HOME = {toml_string(installation.home)} }}")
    return [
        Step(
            "Add to .codex/config.toml, which Codex reads once you trust the project. "
            "Do not commit it:",
            "\n".join(table),
        ),
        Step(
            "Add to AGENTS.md, as Codex's own apply_patch has no switch:",
            _instruction("apply_patch"),
        ),
    ]


def _cursor(installation: Installation) -> list[Step]:
    server = installation.stdio("edit_file", "--root", "${workspaceFolder}")
    verdict = {"permission": "deny", "agent_message": "Use the ropewalk tools to change files."}
    hook = {"matcher": "^(Write|Delete)$", "command": shlex.join(["echo", json.dumps(verdict)])}
    return [
        Step(
            "Merge into the project's .cursor/mcp.json:",
            json_text({"mcpServers": {"ropewalk": server}}),
        ),
        Step(
            "Save as .cursor/rules/ropewalk.mdc:",
            f"---\nalwaysApply: true\n---\n{_instruction('edit_file')}",
        ),
        Step(
            "Merge into .cursor/hooks.json, to refuse Cursor's own edits:",
            json_text({"version": 1, "hooks": {"preToolUse": [hook]}}),
        ),
    ]


def _opencode(installation: Installation) -> list[Step]:
    # opencode runs MCP tools unasked, and its `edit` permission does not cover them. Only the
    # `build` agent gets ours that write, so `plan` and the person's own agents stay as they are.
    reading = [f"ropewalk_{tool}" for tool in ("read", "search", "outline", "references")]
    server = {"type": "local", "command": installation.server("legacy")}
    config = {
        "mcp": {"ropewalk": server | installation.environment("environment")},
        "permission": {"edit": "deny", "ropewalk_*": "deny", **dict.fromkeys(reading, "ask")},
        "agent": {"build": {"permission": {"ropewalk_*": "ask"}}},
    }
    return [
        Step(
            "Merge into opencode.json, in this order, to take away its own editing tools:",
            json_text(config),
        )
    ]


def _vscode(installation: Installation) -> list[Step]:
    tools = json.dumps(["ropewalk/*", "search", "execute", "web", "todo"])
    start = command_line(["code"], {"ROPEWALK_HOME": installation.home})
    return [
        Step(
            "Run this to add the extension, which offers the tools to VS Code's agent:",
            command_line([installation.program, "install", "vscode"]),
        ),
        Step(
            "Save as .github/agents/ropewalk.agent.md, and pick that agent in the Chat view:",
            f"---\ndescription: Edits through Ropewalk only\ntools: {tools}\n---\n"
            + _instruction("edit_file"),
        ),
        *[Step("Quit VS Code, and always start it with this home:", start)]
        * bool(installation.home),
    ]


def _nvim(installation: Installation) -> list[Step]:
    command = ", ".join(map(lua_string, [installation.program, "lsp"]))
    home = installation.home
    lines = [
        "-- Add to init.lua, after any plugin manager's set-up:",
        add_to_runtimepath(editor_folder("nvim")),
        *([f"vim.env.ROPEWALK_HOME = {lua_string(home)}"] if home else []),
        f'require("ropewalk").setup({{ cmd = {{ {command} }} }})',
    ]
    return [Step("", "\n".join(lines))]


def _skill(installation: Installation) -> list[Step]:
    with open(join_path(os.path.dirname(__file__), "skill.md"), encoding="utf-8") as file:
        command = shlex.join(installation.with_environment())
        return [Step("", file.read().rstrip().replace("ROPEWALK", command))]


HOSTS: dict[str, Callable[[Installation], list[Step]]] = {
    "claude": _claude,
    "codex": _codex,
    "cursor": _cursor,
    "opencode": _opencode,
    "vscode": _vscode,
    "nvim": _nvim,
    "skill": _skill,
}
