"""The requests that adapters make, by name: each one's params, and the function that answers it."""

from collections.abc import Callable
from typing import Any

from ropewalk.tools.commands import requests as commands
from ropewalk.tools.native import companions, editing, reading
from ropewalk.tools.native.calls import HostCall
from ropewalk.workspace.workspace import Workspace

REQUESTS: dict[str, tuple[type[Any], Callable[[Workspace, Any], object]]] = {
    "ropewalk/readFile": (reading.ReadCall, reading.read_file),
    "ropewalk/editFile": (editing.EditCall, editing.edit_file),
    "ropewalk/lease": (editing.LeaseCall, editing.lease),
    "ropewalk/release": (HostCall, editing.release),
    "ropewalk/listTools": (dict, companions.list_tools),
    "ropewalk/callTool": (companions.ToolCall, companions.call_tool),
    "ropewalk/watch": (commands.Roots, commands.watch),
    "ropewalk/beginCommand": (commands.CommandCall, commands.begin),
    "ropewalk/endCommand": (commands.CommandCall, commands.end),
}
