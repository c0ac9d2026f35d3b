"""The request `ropewalk/hook`: a host's event as it is, and the reply that the host expects."""

from contextlib import suppress
from typing import Annotated, Any, Literal

import msgspec
import psutil

from ropewalk.tools.hooks import codex, gemini
from ropewalk.tools.hooks.steps import Sender
from ropewalk.workspace.workspace import Workspace

# A hook waits longer than this. So when it has given up, and the tool has run, nothing begins.
_FRESH_SECONDS = 8.0


class HookCall(msgspec.Struct):
    """One event. `folder` holds the host's user settings; `sent` is in seconds since 1970.

    `shell` is the process in which the host runs the hook.
    """

    host: Literal["codex", "gemini"]
    folder: str
    sent: float
    event: dict[str, Any]
    shell: Annotated[int, msgspec.Meta(ge=0, lt=2**31)] = 0


def answer_hook(workspace: Workspace, call: HookCall) -> dict[str, Any]:
    """The hook's output. An event of an unknown form raises, and the hook tells of that once."""
    sender = Sender(call.sent + _FRESH_SECONDS, _parent_of(call.shell))
    if call.host == "codex":
        return codex.answer(workspace, msgspec.convert(call.event, codex.Event), sender)
    return gemini.answer(workspace, msgspec.convert(call.event, gemini.Event), call.folder, sender)


def _parent_of(pid: int) -> int | None:
    with suppress(psutil.Error):
        return psutil.Process(pid).ppid() or None
    return None
