"""The hosts that `ropewalk install` knows. Most load a plugin from a folder, with no setting."""

import json
import re
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ropewalk import wire
from ropewalk.hosts.editor_plugins import add_to_runtimepath, editor_folder
from ropewalk.hosts.install import codex, jsonc, vscode
from ropewalk.hosts.install.hook_command import HOOK_SECONDS, companion_server, hook_command
from ropewalk.hosts.install.target import Ropewalk, Target
from ropewalk.hosts.literals import json_text, lua_string
from ropewalk.platform.folders import configured_folder, neovim_data

_ABOUT = {
    "name": "ropewalk",
    "version": wire.VERSION,
    "description": "Journals the agent's changes to files, and keeps yours safe from them",
}


class Host(NamedTuple):
    """A host or editor. `targets` raises InstallError if it cannot tell where that is."""

    title: str
    targets: Callable[[Ropewalk], list[Target]]
    # What the person does next.
    then: str = "It takes effect in the next session."


def is_found(name: str) -> bool:
    """Whether the host's command is on this machine."""
    if name == "vscode":
        return any(map(vscode.find_command, vscode.EDITIONS))
    return bool(shutil.which(name))


def _claude(us: Ropewalk) -> list[Target]:
    folder = configured_folder("CLAUDE_CONFIG_DIR", "~/.claude")
    files = {
        ".claude-plugin/plugin.json": _json(_ABOUT),
        "hooks/hooks.json": _json({"modules": ["./claude.mjs"]}),
        **_under("hooks", _adapter(us, "claude.mjs")),
    }

    def obstacles() -> list[str]:
        settings, plugin = folder / "settings.json", "ropewalk@skills-dir"
        if jsonc.lookup(settings, "enabledPlugins", plugin) is False:
            return [f"The plugin is switched off. Run `claude plugin enable {plugin}`."]
        if jsonc.lookup(settings, "disableAllHooks"):
            return [f"All hooks are switched off. Take `disableAllHooks` out of {settings}."]
        return []

    return [Target(folder, _under("skills/ropewalk", files), obstacles=obstacles)]


def _opencode(us: Ropewalk) -> list[Target]:
    default = configured_folder("XDG_CONFIG_HOME", "~/.config") / "opencode"
    # opencode takes each script directly in `plugins` for a plugin, so the modules lie deeper.
    files = {
        "plugins/ropewalk.js": 'export { Ropewalk } from "./ropewalk/opencode.mjs";\n',
        **_under("plugins/ropewalk", _adapter(us, "opencode.mjs")),
    }
    return [Target(configured_folder("OPENCODE_CONFIG_DIR", str(default)), files)]


def _pi(us: Ropewalk) -> list[Target]:
    files = _adapter(us, "pi.mjs")
    files["index.js"] = files.pop("pi.mjs")
    folder = configured_folder("PI_CODING_AGENT_DIR", "~/.pi/agent")
    return [Target(folder, _under("extensions/ropewalk", files))]


def _gemini(us: Ropewalk) -> list[Target]:
    folder = configured_folder("GEMINI_CLI_HOME", "~") / ".gemini"
    hook = {
        "name": "ropewalk",
        "type": "command",
        "command": hook_command(us, "gemini", folder),
        "timeout": HOOK_SECONDS * 1000,
    }
    tools = "replace|write_file|run_shell_command"
    events = {
        "SessionStart": [{"hooks": [hook]}],
        "BeforeTool": [{"matcher": f"^({tools}|read_file|mcp_ropewalk_.*)$", "hooks": [hook]}],
        "AfterTool": [{"matcher": f"^({tools})$", "hooks": [hook]}],
        "AfterAgent": [{"hooks": [hook]}],
        "SessionEnd": [{"hooks": [hook]}],
    }
    about = _ABOUT | {"mcpServers": {"ropewalk": companion_server(us, "gemini")}}
    files = {"gemini-extension.json": _json(about), "hooks/hooks.json": _json({"hooks": events})}

    def obstacles() -> list[str]:
        settings = folder / "settings.json"
        if jsonc.lookup(settings, "hooksConfig", "enabled") is False:
            return [f"All hooks are switched off. Take `hooksConfig.enabled` out of {settings}."]
        if "ropewalk" in (jsonc.lookup(settings, "hooksConfig", "disabled") or ()):
            return ["Our hooks are switched off. Type `/hooks enable ropewalk` in Gemini CLI."]
        enablement = folder / "extensions/extension-enablement.json"
        if f"!{folder.parent}/*" in (jsonc.lookup(enablement, "ropewalk", "overrides") or ()):
            return ["The extension is switched off. Run `gemini extensions enable ropewalk`."]
        return []

    return [Target(folder, _under("extensions/ropewalk", files), obstacles=obstacles)]


def _nvim(us: Ropewalk) -> list[Target]:
    command = ", ".join(map(lua_string, [us.program, "lsp"]))
    home = f"vim.env.ROPEWALK_HOME = vim.env.ROPEWALK_HOME or {lua_string(us.home)}\n"
    plugin = editor_folder("nvim")
    loader = f"""\
-- Made by `ropewalk install nvim`, which overwrites it. `ropewalk uninstall nvim` removes it.
if package.loaded["ropewalk"] then
  return -- your own configuration has set it up
end
if vim.fn.isdirectory({lua_string(plugin)}) == 0 then
  return vim.notify("Ropewalk has moved. Run `ropewalk install nvim` again.", vim.log.levels.WARN)
end
{home if us.home else ""}{add_to_runtimepath(plugin)}
require("ropewalk").setup({{ cmd = {{ {command} }} }})
"""
    # A package under `pack` would be lost to plugin managers that reset 'packpath'.
    return [Target(neovim_data(), {"site/plugin/ropewalk.lua": loader})]


def _adapter(us: Ropewalk, module: str) -> dict[str, str]:
    """Copies of a module and of those that it imports, so a host starts even if we are gone."""
    source = (Path(__file__).parents[1] / "adapters" / module).read_text(encoding="utf-8")
    values = {"PROGRAM": us.program, "HOME": us.home}
    filled = re.sub(
        r'"@ROPEWALK_(PROGRAM|HOME)@"', lambda name: json.dumps(values[name[1]]), source
    )
    files = {module: filled}
    for imported in re.findall(r'from "\./([\w-]+\.mjs)"', source):
        files |= _adapter(us, imported)
    return files


def _under(folder: str, files: dict[str, str]) -> dict[str, str]:
    return {f"{folder}/{name}": text for name, text in files.items()}


def _json(data: object) -> str:
    return json_text(data) + "\n"


HOSTS = {
    "claude": Host("Claude Code", _claude),
    "opencode": Host("opencode", _opencode),
    "pi": Host("pi", _pi),
    "codex": Host(
        "Codex",
        codex.targets,
        "It takes effect in the next session. Our hooks are marked as trusted; /hooks lists them.",
    ),
    "gemini": Host("Gemini CLI", _gemini),
    "nvim": Host("Neovim", _nvim, "Restart it; `:checkhealth ropewalk` shows the connection."),
    "vscode": Host("VS Code", vscode.targets, "Reload its windows; the status bar shows Ropewalk."),
}
