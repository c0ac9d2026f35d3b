"""The request `ropewalk/hook`: a host's event as it is, and the reply that the host expects."""

from typing import Any, Literal

import msgspec

from ropewalk.tools.hooks import codex, gemini
from ropewalk.workspace.workspace import Workspace

# A hook waits longer than this. So when it has given up, and the tool has run, nothing begins.
_FRESH_SECONDS = 8.0


class HookCall(msgspec.Struct):
    """`folder` holds the host's user settings, and `sent` is in seconds since 1970."""

    host: Literal["codex", "gemini"]
    folder: str
    sent: float
    event: dict[str, Any]


def answer_hook(workspace: Workspace, call: HookCall) -> dict[str, Any]:
    """An event that no longer has the form we know is an error, of which the hook tells once."""
    deadline = call.sent + _FRESH_SECONDS
    if call.host == "codex":
        return codex.answer(workspace, msgspec.convert(call.event, codex.Event), deadline)
    return gemini.answer(
        workspace, msgspec.convert(call.event, gemini.Event), call.folder, deadline
    )
