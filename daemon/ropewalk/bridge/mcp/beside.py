"""The MCP session that offers only the companion tools, beside a host's own."""

from typing import Any

from ropewalk.bridge.client import Client
from ropewalk.dialects import BESIDE_HOSTS


class BesideClient(Client):
    """Offers only the companions. The daemon takes their session and rules from a host's hook."""

    def __init__(self, settings: dict[str, Any], host: str) -> None:
        super().__init__(settings | {"dialect": "exact", "beside": host})

    def tools(self) -> list[dict[str, Any]]:
        return [tool for tool in super().tools() if tool["name"] in BESIDE_HOSTS]

    def instructions(self) -> str:
        return (
            "Use `replace` to change a text in many places or files at once, and `move` and "
            "`delete` for files and folders, in place of sed, mv and rm. Each call lands whole or "
            "not at all, sees the person's unsaved text, and can be undone."
        )
