"""What is known of particular MCP hosts, by the name that each gives."""

from collections.abc import Mapping
from typing import NamedTuple


class Host(NamedTuple):
    """A host's habits. `page` is how much of an answer it shows, if that is less than usual."""

    page: Mapping[str, int] = {}
    # Whether its roots can change without `notifications/roots/list_changed`.
    moves_silently: bool = False


# Each key is the start of a name, in lower case.
_HOSTS = {
    # It cuts the middle out of a long error, and does not announce that it has entered a worktree.
    "claude-code": Host({"refusalBytes": 10_000}, moves_silently=True),
    # 10,000 tokens, which it counts as four bytes each.
    "codex": Host({"bytes": 40_000}),
    "gemini-cli": Host({"bytes": 40_000}),
    # VS Code and its other builds put a longer result in a file.
    **dict.fromkeys(
        ("visual studio code", "code - oss", "code-server", "vscodium"), Host({"bytes": 8000})
    ),
}


def host_named(name: str) -> Host:
    """What is known of a host; the defaults if nothing is."""
    return next((host for key, host in _HOSTS.items() if name.lower().startswith(key)), Host())
