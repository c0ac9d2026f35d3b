"""The shell command by which Codex and Gemini CLI run our hook."""

import shlex
from pathlib import Path

import ropewalk
from ropewalk.hosts.install.target import Ropewalk

# The hook gives up on the daemon sooner than this by itself.
HOOK_SECONDS = 60
_SCRIPT = "ropewalk/hosts/hook.py"


def hook_command(us: Ropewalk, host: str) -> str:
    """Runs the script alone: importing the package would take longer than all that it does."""
    script = Path(ropewalk.__file__).parents[1] / _SCRIPT
    words = [us.python, "-I", "-S", str(script), host, us.program, *filter(None, [us.home])]
    # Python exits with 2 if the script has been uninstalled, and 2 tells a host to block the tool.
    return f"{shlex.join(words)} || exit 1"


def is_hook_command(command: str) -> bool:
    """Whether any installation of ours wrote this command."""
    return _SCRIPT in command
