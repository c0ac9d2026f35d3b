"""The paths that Gemini CLI keeps from its own tools, which do not bind ours unless we look."""

import json
import re
import tomllib
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from wcmatch import glob

from ropewalk.platform.paths import relative_path
from ropewalk.platform.spelling import resolved_path
from ropewalk.workspace.disk.paths import is_within

_SYSTEM_FOLDERS = ("/etc/gemini-cli", "/Library/Application Support/GeminiCli")
_TOOLS = {False: ("read_file",), True: ("read_file", "replace", "write_file")}
_FLAGS = glob.GLOBSTAR | glob.DOTGLOB


class Rules:
    """`.geminiignore` and the policy files, read when they are first needed.

    A policy that denies a path holds here whatever its priority and mode, since we know neither the
    mode nor all the rules that outrank it. Plan mode needs no rule: Gemini refuses our tools in it.
    """

    def __init__(self, folder: str, project: str) -> None:
        self._folder = Path(folder)
        self._project = resolved_path(project)
        self._loaded: tuple[list[str], list[dict[str, Any]]] | None = None

    def forbids(self, path: str, writing: bool) -> str:
        """Why the agent is kept from a path, or nothing."""
        try:
            ignores, denials = self._loaded = self._loaded or (self._ignores(), [*self._denials()])
            relative = relative_path(path, self._project)
            if is_within(path, self._project) and _is_ignored(relative, ignores):
                return "is listed in .geminiignore"
            if any(_denies(rule, name, writing) for rule in denials for name in (path, relative)):
                return "is denied by a policy of Gemini CLI"
        except OSError, ValueError, TypeError, re.error:
            return "may be denied by a rule of Gemini CLI that Ropewalk cannot read"
        return ""

    def _ignores(self) -> list[str]:
        file = Path(self._project, ".geminiignore")
        text = file.read_text("utf-8-sig", "replace") if file.exists() else ""
        return [line for line in map(str.strip, text.splitlines()) if line and line[0] != "#"]

    def _denials(self) -> Iterator[dict[str, Any]]:
        folders = [self._folder, *self._folder.glob("extensions/*"), *map(Path, _SYSTEM_FOLDERS)]
        folders.append(Path(self._project, ".gemini"))
        for file in (file for folder in folders for file in folder.glob("policies/*.toml")):
            for rule in tomllib.loads(file.read_text("utf-8-sig")).get("rule", []):
                is_ours = "mcpName" not in rule and rule.get("modes") != ["plan"]
                if rule.get("decision") == "deny" and is_ours:
                    yield rule


def _denies(rule: dict[str, Any], name: str, writing: bool) -> bool:
    tools = rule.get("toolName", "*")
    tools = [tools] if isinstance(tools, str) else tools
    if not any(fnmatchcase(own, tool) for own in _TOOLS[writing] for tool in tools):
        return False
    if "commandPrefix" in rule or "commandRegex" in rule:
        return False
    # A pattern is tried on a call's arguments as JSON, with a NUL on each side of a member.
    arguments = f'{{\0"file_path":{json.dumps(name, ensure_ascii=False)}\0}}'
    return bool(re.search(rule.get("argsPattern", ""), arguments))


def _is_ignored(relative: str, lines: list[str]) -> bool:
    """As git would decide: the last line that matches a path, or a folder above it."""
    parts = relative.split("/")
    for depth in range(1, len(parts) + 1):
        ignored = False
        for line in lines:
            pattern = line.removeprefix("!")
            if pattern.endswith("/") and depth == len(parts):
                continue
            pattern = pattern.rstrip("/")
            pattern = pattern.lstrip("/") if "/" in pattern else f"**/{pattern}"
            if glob.globmatch("/".join(parts[:depth]), pattern, flags=_FLAGS):
                ignored = not line.startswith("!")
        if ignored:
            return True
    return False
