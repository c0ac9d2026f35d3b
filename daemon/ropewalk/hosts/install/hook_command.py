"""The commands by which Codex and Gemini CLI run our hook and our companion tools."""

import shlex
from pathlib import Path

import ropewalk
from ropewalk.hosts.install.target import Ropewalk

# The hook gives up on the daemon sooner than this by itself.
HOOK_SECONDS = 60
_SCRIPT = "ropewalk/hosts/hook.py"


def hook_command(us: Ropewalk, host: str, folder: Path) -> str:
    """Runs the script alone: importing the package would take longer than all that it does."""
    script = Path(ropewalk.__file__).parents[1] / _SCRIPT
    words = [us.python, "-I", "-S", str(script), host, str(folder), us.program]
    words += [us.home] if us.home else []
    # Python exits with 2 if the script has been uninstalled, and 2 tells a host to block the tool.
    return f"{shlex.join(words)} || exit 1"


def companion_server(us: Ropewalk, host: str) -> dict[str, object]:
    """The MCP server of `replace`, `move` and `delete`, in the keys that both hosts use."""
    home = ["--default-home", us.home] if us.home else []
    return {"command": us.program, "args": ["mcp", "--beside", host, *home]}


def is_hook_command(command: str) -> bool:
    """Whether any installation of ours wrote this command."""
    return _SCRIPT in command
