"""Codex: hooks, the record that they are trusted, and the MCP server of the companion tools.

Codex skips a hook, silently outside its terminal UI, until `config.toml` holds a hash of it under
a key that names its file and its position there. It warns if hooks stand both in `hooks.json` and
in `config.toml`, so ours go where the person keeps theirs.
"""

import hashlib
import json
import os
import re
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from ropewalk.hosts.install import jsonc, toml_tables
from ropewalk.hosts.install.hook_command import (
    HOOK_SECONDS,
    companion_server,
    hook_command,
    is_hook_command,
)
from ropewalk.hosts.install.target import Memo, Ropewalk, Target
from ropewalk.hosts.literals import toml_string
from ropewalk.platform.folders import configured_folder

# Not `ropewalk`, since Codex would merge ours with a project's server from `ropewalk setup`.
_SERVER = "ropewalk_refactor"
_MATCHERS = {
    "SessionStart": None,
    "PreToolUse": f"^(apply_patch|Bash|mcp__{_SERVER}__.*)$",
    "PostToolUse": "^(apply_patch|Bash)$",
    "Stop": None,
    "SubagentStop": None,
    "Interrupt": None,
}
# Codex allows no more for this event, and would hash the time that it allows.
_SECONDS = {"Interrupt": 3}

# By event, one or many groups: a `matcher` with its `hooks`.
_Ours = dict[str, dict[str, Any]]
_Groups = dict[str, list[Any]]


def targets(us: Ropewalk) -> list[Target]:
    """What goes into Codex's folder."""
    folder = configured_folder("CODEX_HOME", "~/.codex")
    hook = {"type": "command", "command": hook_command(us, "codex", folder)}
    ours = {
        event: ({"matcher": matcher} if matcher else {})
        | {"hooks": [hook | {"timeout": _SECONDS.get(event, HOOK_SECONDS)}]}
        for event, matcher in _MATCHERS.items()
    }
    in_json = _groups(jsonc.lookup(folder / "hooks.json", "hooks"))
    uses_json = any(not _is_ours(group) for groups in in_json.values() for group in groups)
    # In its keys Codex resolves the links of CODEX_HOME, but not those of the default folder.
    spelled = folder.resolve() if os.environ.get("CODEX_HOME") else folder
    config = _Config(spelled, ours, in_json, uses_json, companion_server(us, "codex"))
    settings = _HooksFile(ours if uses_json else {}), config
    return [Target(folder, settings=settings, obstacles=lambda: _obstacles(folder / "config.toml"))]


class _HooksFile(NamedTuple):
    ours: _Ours
    file: str = "hooks.json"

    def is_in(self, text: str) -> bool:
        return _only_ours(jsonc.parse(text).get("hooks")) == _listed(self.ours)

    def add(self, text: str) -> tuple[str, Memo]:
        memo = {}
        for event, group in self.ours.items():
            if event not in (hooks := jsonc.parse(text)["hooks"]):
                text, memo[event] = jsonc.append(text, ("hooks",), [group], event), "created"
            elif isinstance(hooks[event], list):
                text = jsonc.append(text, ("hooks", event), group)
            else:
                raise ValueError(f"{event} is not a list")
        return text, memo

    def remove(self, text: str, memo: Memo) -> str:
        for event, groups in _groups(jsonc.parse(text).get("hooks")).items():
            places = _places(groups)
            if event in memo and len(places) == len(groups):
                text = jsonc.delete(text, ("hooks", event))
                continue
            for place in reversed(places):
                text = jsonc.delete(text, ("hooks", event, place))
        return text


class _Config(NamedTuple):
    """Our part of `config.toml`. `in_json` is what `hooks.json` held before we changed it."""

    folder: Path
    ours: _Ours
    in_json: _Groups
    uses_json: bool
    server: dict[str, object]
    file: str = "config.toml"

    def is_in(self, text: str) -> bool:
        hooks, servers = _hooks_table(text), tomllib.loads(text).get("mcp_servers")
        server = servers.get(_SERVER) if isinstance(servers, dict) else None
        if not isinstance(server, dict) or server | self.server != server:
            return False
        if _only_ours(hooks) != ({} if self.uses_json else _listed(self.ours)):
            return False
        groups = self.in_json if self.uses_json else _groups(hooks)
        return all(
            hooks.get("state", {}).get(self._own_key(event, place), {}).get("trusted_hash")
            == _trust_hash(event, group)
            for event, group in self.ours.items()
            for place in _places(groups.get(event, [])) or [-1]
        )

    def add(self, text: str) -> tuple[str, Memo]:
        groups = self.in_json if self.uses_json else _groups(_hooks_table(text))
        # Like apply_patch, the tools run unasked where the sandbox allows, and nowhere else.
        rest: dict[str, object] = {
            "env_vars": ["ROPEWALK_HOME"],
            "default_tools_approval_mode": "approve",
        }
        rest["startup_timeout_sec"] = HOOK_SECONDS  # the default is too short on a busy machine
        tables, trusted = [_table(f"[mcp_servers.{_SERVER}]", self.server | rest)], set()
        for event, group in self.ours.items():
            if not self.uses_json:
                tables.append(_table(f"[[hooks.{event}]]", group))
            key = self._own_key(event, sum(not _is_ours(each) for each in groups.get(event, [])))
            trusted.add(key)
            trust = {"trusted_hash": _trust_hash(event, group)}
            tables.append(_table(f"[hooks.state.{toml_string(key)}]", trust))
        # A hook that the person once had at our position may have left its record behind.
        text = toml_tables.rewrite(
            text, lambda table: None if _state_key(table) in trusted else table.body, tables
        )
        try:
            tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            raise ValueError(f"an inline table or array cannot be added to: {error}") from None
        return text, {}

    def remove(self, text: str, memo: Memo) -> str:
        # Where our groups stand, by the start of their keys. Those after them move up.
        gaps = {
            self._prefix(file, event): _places(each)
            for file, groups in (
                ("hooks.json", self.in_json),
                (self.file, _groups(_hooks_table(text))),
            )
            for event, each in groups.items()
        }

        def change(table: toml_tables.Table) -> str | None:
            if re.match(rf'\s*\[\s*mcp_servers\s*\.\s*"?{_SERVER}\b', table.body):
                return None
            if table.body.lstrip().startswith("[[") and _only_ours(table.data.get("hooks")):
                return None
            key = re.fullmatch(r"(?s)(.*):(\d+):(\d+)", _state_key(table) or "")
            if not key or not (places := gaps.get(key[1])):
                return table.body
            if (place := int(key[2])) in places:
                return None
            moved = place - sum(each < place for each in places)
            return table.body.replace(f":{place}:{key[3]}", f":{moved}:{key[3]}", 1)

        return toml_tables.rewrite(text, change, [])

    def _own_key(self, event: str, place: int) -> str:
        return f"{self._prefix('hooks.json' if self.uses_json else self.file, event)}:{place}:0"

    def _prefix(self, file: str, event: str) -> str:
        return f"{self.folder / file}:{_snake_case(event)}"


def _hooks_table(text: str) -> dict[str, Any]:
    hooks = tomllib.loads(text).get("hooks", {})
    state = hooks.get("state", {}) if isinstance(hooks, dict) else None
    if not isinstance(state, dict) or not all(isinstance(each, dict) for each in state.values()):
        raise ValueError("`hooks` and `hooks.state` must hold tables")
    return dict(hooks)


def _groups(hooks: object) -> _Groups:
    found = hooks.items() if isinstance(hooks, dict) else ()
    return {event: groups for event, groups in found if isinstance(groups, list)}


def _is_ours(group: object) -> bool:
    match group:
        case {"hooks": [{"command": str(command)}]}:
            return is_hook_command(command)
    return False


def _places(groups: list[Any]) -> list[int]:
    return [place for place, group in enumerate(groups) if _is_ours(group)]


def _only_ours(hooks: object) -> _Groups:
    found = {event: list(filter(_is_ours, each)) for event, each in _groups(hooks).items()}
    return {event: groups for event, groups in found.items() if groups}


def _listed(ours: _Ours) -> _Groups:
    return {event: [group] for event, group in ours.items()}


def _state_key(table: toml_tables.Table) -> str | None:
    match table.data:
        case {"hooks": {"state": dict(state)}} if len(state) == 1 == len(table.data):
            return str(*state)
    return None


def _trust_hash(event: str, group: dict[str, Any]) -> str:
    hooks = [hook | {"async": False} for hook in group["hooks"]]
    identity = group | {"event_name": _snake_case(event), "hooks": hooks}
    canonical = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(canonical.encode()).hexdigest()}"


def _snake_case(event: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", event).lower()


def _table(header: str, keys: dict[str, Any]) -> str:
    return "\n".join([header, *(f"{key} = {_toml(value)}" for key, value in keys.items())])


def _toml(value: object) -> str:
    match value:
        case dict():
            return f"{{ {', '.join(f'{key} = {_toml(each)}' for key, each in value.items())} }}"
        case list():
            return f"[{', '.join(map(_toml, value))}]"
    return toml_string(value) if isinstance(value, str) else json.dumps(value)


def _obstacles(file: Path) -> list[str]:
    text = file.read_text(encoding="utf-8-sig", errors="replace")
    match tomllib.loads(text):
        case {"features": {"hooks": False} | {"codex_hooks": False}}:
            return ["Its hooks are switched off. Run `codex features enable hooks`."]
    hooks = _hooks_table(text)
    in_json = jsonc.lookup(file.with_name("hooks.json"), "hooks")
    hashes = {
        _trust_hash(event, group)
        for event, groups in (_only_ours(hooks) | _only_ours(in_json)).items()
        for group in groups
    }
    for state in hooks.get("state", {}).values():
        if state.get("trusted_hash") in hashes and state.get("enabled") is False:
            return ["A hook of ours is switched off. Switch it on under /hooks in Codex."]
    return []
