"""What each agent host and editor needs in order to use Ropewalk in place of its own tools."""

import json
import os
import re
import shlex
from collections.abc import Callable
from typing import NamedTuple

import click

import ropewalk


class Installation(NamedTuple):
    """Absolute paths. There is no `project` in the home folder or in `/`."""

    program: str
    project: str | None

    def server(self, dialect: str, *more: str) -> list[str]:
        """The command that serves MCP."""
        return [self.program, "mcp", "--dialect", dialect, *more]

    def stdio(self, dialect: str, *more: str) -> dict[str, object]:
        """That command as an entry of an `mcp.json`."""
        return {"type": "stdio", "command": self.program, "args": self.server(dialect, *more)[1:]}


class Step(NamedTuple):
    """Text to run or to put in a file, under a line that says which."""

    heading: str
    text: str


def _json(data: object) -> str:
    return json.dumps(data, indent=2, ensure_ascii=False)


def _rule(edit: str) -> str:
    return (
        f"Change files only with `{edit}` and the other tools of the `ropewalk` MCP server, never "
        "with built-in editing tools or the shell. Read with them too: they see unsaved text."
    )


def _claude(here: Installation) -> list[Step]:
    # Without `alwaysLoad`, the model would have to search for the tools before it could edit.
    server = json.dumps(here.stdio("edit_file") | {"alwaysLoad": True})
    add = ["claude", "mcp", "add-json", "ropewalk", server]
    reading = [f"mcp__ropewalk__{tool}" for tool in ("read_file", "search", "outline")]
    return [
        Step("Run in the project:", shlex.join(add)),
        Step(
            "Merge into .claude/settings.local.json, to take away Claude Code's own editing tools:",
            _json({"permissions": {"deny": ["Edit", "Write"], "allow": reading}}),
        ),
        Step("Add to CLAUDE.local.md:", _rule("edit_file")),
    ]


def _codex(here: Installation) -> list[Step]:
    if here.project is None:
        raise click.UsageError("Codex's configuration names the project. Run this in its folder.")
    # Codex documents no variable for the project, nor the folder in which it starts a server.
    program, *arguments = here.server("apply_patch", "--root", here.project)
    table = [
        "[mcp_servers.ropewalk]",
        f"command = {_toml(program)}",
        f"args = [{', '.join(map(_toml, arguments))}]",
        "required = true",  # or a session may begin before the tools are there
    ]
    return [
        Step(
            "Add to .codex/config.toml, which Codex reads once you trust the project. "
            "Do not commit it:",
            "\n".join(table),
        ),
        Step("Add to AGENTS.md, as Codex's own apply_patch has no switch:", _rule("apply_patch")),
    ]


def _cursor(here: Installation) -> list[Step]:
    server = here.stdio("edit_file", "--root", "${workspaceFolder}")
    verdict = {"permission": "deny", "agent_message": "Use the ropewalk tools to change files."}
    hook = {"matcher": "^Write$", "command": shlex.join(["echo", json.dumps(verdict)])}
    return [
        Step(
            "Merge into the project's .cursor/mcp.json:",
            _json({"mcpServers": {"ropewalk": server}}),
        ),
        Step(
            "Save as .cursor/rules/ropewalk.mdc:",
            f"---\nalwaysApply: true\n---\n{_rule('edit_file')}",
        ),
        Step(
            "Merge into .cursor/hooks.json, to refuse Cursor's own edits:",
            _json({"version": 1, "hooks": {"preToolUse": [hook]}}),
        ),
    ]


def _opencode(here: Installation) -> list[Step]:
    config = {
        "mcp": {"ropewalk": {"type": "local", "command": here.server("legacy")}},
        "permission": {"edit": "deny"},
    }
    return [
        Step(
            "Merge into opencode.json. The permission takes away opencode's own editing tools:",
            _json(config),
        )
    ]


def _vscode(here: Installation) -> list[Step]:
    tools = json.dumps(["ropewalk/*", "search", "execute", "web", "todo"])
    return [
        Step(
            "Run in a checkout of Ropewalk. The extension offers the tools to VS Code's agent:",
            "make vsix && code --install-extension dist/ropewalk.vsix",
        ),
        Step("Merge into your user settings.json:", _json({"ropewalk.path": here.program})),
        Step(
            "Save as .github/agents/ropewalk.agent.md, and pick that agent in the Chat view:",
            f"---\ndescription: Edits through Ropewalk only\ntools: {tools}\n---\n"
            + _rule("edit_file"),
        ),
    ]


def _nvim(here: Installation) -> list[Step]:
    package = os.path.dirname(os.path.abspath(ropewalk.__file__))
    plugin = os.path.join(package, "nvim")
    if not os.path.isdir(plugin):
        plugin = os.path.normpath(os.path.join(package, "../../editors/nvim"))
    # 'runtimepath' is a list with commas between its items.
    item = plugin.replace(",", "\\,")
    lines = [
        "-- Add to init.lua, after any plugin manager's set-up:",
        f"vim.opt.runtimepath:prepend({_lua(item)})",
        f'require("ropewalk").setup({{ cmd = {{ {_lua(here.program)}, "lsp" }} }})',
    ]
    return [Step("", "\n".join(lines))]


def _skill(here: Installation) -> list[Step]:
    with open(os.path.join(os.path.dirname(__file__), "skill.md"), encoding="utf-8") as file:
        return [Step("", file.read().rstrip().replace("ROPEWALK", shlex.quote(here.program)))]


def _toml(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def _lua(text: str) -> str:
    return '"' + re.sub(r'["\\\x00-\x1f]', lambda found: f"\\{ord(found[0]):03}", text) + '"'


HOSTS: dict[str, Callable[[Installation], list[Step]]] = {
    "claude": _claude,
    "codex": _codex,
    "cursor": _cursor,
    "opencode": _opencode,
    "vscode": _vscode,
    "nvim": _nvim,
    "skill": _skill,
}
