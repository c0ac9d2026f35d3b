"""Rolling back a commit that failed after it was journalled, and wording the failure."""

import logging
import os
import sqlite3

from msgspec.structs import replace

from ropewalk.edits.content import Content
from ropewalk.edits.plan import Plan
from ropewalk.edits.refusal import Refusal
from ropewalk.platform.in_use import FileInUseError
from ropewalk.workspace.commit.apply import Applier
from ropewalk.workspace.commit.buffer_edits import UnconfirmedError
from ropewalk.workspace.commit.recovery import FAILURES
from ropewalk.workspace.disk.folders import remove_empty_folders
from ropewalk.workspace.opening import OutdatedError
from ropewalk.workspace.sessions import Caller
from ropewalk.workspace.workspace import Workspace

_log = logging.getLogger(__name__)


def roll_back_failed(
    workspace: Workspace,
    caller: Caller,
    operation: int,
    plan: Plan,
    applier: Applier,
    cause: Exception,
) -> Exception:
    """Takes back the steps that were taken, and gives the exception that the call ends with."""
    taken, records = [plan.steps[position] for position in reversed(applier.taken)], applier.records
    try:
        applier.abort()
        stuck = workspace.recovery.roll_back(caller.call, taken)
        applier.save_restored()
    except FAILURES as error:
        workspace.recovery.retry_later(operation, caller.call, records)
        _log.error("Operation %d could not be rolled back: %s", operation, type(error).__name__)
        return Refusal(
            "uncertain",
            f"{explained(cause)} Taking back what had been written failed too; the daemon will "
            "try again. Read the files before you go on.",
        )
    remove_empty_folders(folder for record in records for folder in record.folders)
    try:
        if stuck or isinstance(cause, UnconfirmedError):
            workspace.journal.write.finish(operation, "uncertain")
        else:
            workspace.recovery.forget(operation)
    except sqlite3.Error:  # it stays pending, and will be found to have left no trace
        workspace.recovery.retry_later(operation, caller.call, records)
    if stuck:
        return Refusal(
            "uncertain",
            f"The call failed half way, and someone else changed {', '.join(stuck)} before it "
            "could be taken back there. Read that before you go on.",
        )
    return cause if isinstance(cause, OutdatedError) else explained(cause)


def explained(error: Exception) -> Refusal:
    """A failure as the refusal that the agent gets."""
    if isinstance(error, Refusal):
        return error
    if isinstance(error, UnconfirmedError):
        state = error.file.state
        now = replace(state, content=Content(error.buffer.mirror.snapshot, state.text.format))
        return Refusal(
            "uncertain",
            f"{error.buffer.editor.name} did not confirm the edit to {state.name}, so it may or "
            "may not be in the buffer. Read the file before you retry. The text last reported:",
            now,
            [now.around(*hunk[2:]) for hunk in error.step.delta.hunks[:10]],
        )
    if isinstance(error, UnicodeError):
        return Refusal("encoding", "The file's encoding cannot hold the text.")
    if isinstance(error, OutdatedError):
        return Refusal("busy", f"{error.file.state.name} changed during the call.")
    if isinstance(error, FileInUseError):
        return Refusal("busy", f"{error.filename[:300]}: {error.strerror}.")
    if isinstance(error, sqlite3.Error):
        return Refusal("write_failed", f"The journal could not be written: {error}.")
    cause = error.strerror if isinstance(error, OSError) else f"{type(error).__name__}: {error}"
    path = getattr(error, "filename2", None) or getattr(error, "filename", None)
    where = f" in the folder {os.path.dirname(path)[:300]}" if isinstance(path, str) else ""
    return Refusal("write_failed", f"The write failed{where}: {cause}.")
