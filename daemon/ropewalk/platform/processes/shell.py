"""Writing commands for a shell."""

import re
import shlex
import sys
from collections.abc import Mapping, Sequence


def command_line(words: Sequence[str], variables: Mapping[str, str] | None = None) -> str:
    """A command as a person types it: in a POSIX shell, or in PowerShell."""
    pairs = (variables or {}).items()
    if sys.platform != "win32":
        return shlex.join([*["env"] * bool(pairs), *(f"{k}={v}" for k, v in pairs), *words])
    line = " ".join(w if re.fullmatch(r"[\w./:\\=-]+", w) else _literal(w) for w in words)
    settings = "".join(f"$env:{name}={_literal(value)}; " for name, value in pairs)
    return settings + "& " * line.startswith("'") + line


def hook_line(python: str, script: str, module: str, arguments: Sequence[str]) -> str:
    """What a host's shell runs for a hook: the lone script if it can, or else the module.

    It never exits with 2 once we are uninstalled, which would tell a host to block its tool.
    Raises ValueError for a word that cannot be quoted.
    """
    if sys.platform != "win32":
        return f"{shlex.join([python, '-I', '-S', script, *arguments])} || exit 1"
    # This means the same to cmd and to PowerShell, and a host may use either.
    for word in (python, *arguments):
        if found := re.search(r'["%$`^&|<>\u201c-\u201e]', word):
            raise ValueError(f"{word} holds a {found[0]}, which Windows' shells read differently")
    quoted = " ".join(f'"{word}"' for word in arguments)
    return f'cmd /d /c call "{python}" -I -m {module} {quoted}'


def _literal(text: str) -> str:
    """PowerShell takes curly quotes for straight ones."""
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", text) + "'"
