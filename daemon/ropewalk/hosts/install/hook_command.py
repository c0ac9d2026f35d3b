"""The commands by which Codex and Gemini CLI run our hook and our companion tools."""

from pathlib import Path

import ropewalk
from ropewalk.hosts.install.target import InstallError, Ropewalk
from ropewalk.platform.processes.shell import hook_line

# The hook gives up on the daemon sooner than this by itself.
HOOK_SECONDS = 60
_SCRIPT = "ropewalk/hosts/hook.py"
_MODULE = "ropewalk.hosts.hook_module"


def hook_command(us: Ropewalk, host: str, folder: Path) -> str:
    """Runs the script alone: importing the package would take longer than all that it does."""
    script = Path(ropewalk.__file__).parents[1] / _SCRIPT
    arguments = [host, str(folder), us.program, *([us.home] if us.home else [])]
    try:
        return hook_line(us.python, str(script), _MODULE, arguments)
    except ValueError as error:
        raise InstallError(f"The hook's command cannot be written: {error}.") from None


def companion_server(us: Ropewalk, host: str) -> dict[str, object]:
    """The MCP server of `replace`, `move` and `delete`, in the keys that both hosts use."""
    home = ["--default-home", us.home] if us.home else []
    return {"command": us.program, "args": ["mcp", "--beside", host, *home]}


def is_hook_command(command: str) -> bool:
    """Whether any installation of ours wrote this command."""
    return _SCRIPT in command or _MODULE in command
