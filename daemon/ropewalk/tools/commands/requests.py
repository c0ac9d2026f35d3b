"""The requests with which a harness has a shell command's changes recorded."""

import os
import sqlite3
import threading
import time
from concurrent.futures import Future
from typing import Annotated

from msgspec import Meta, Struct
from xxhash import xxh3_128_hexdigest

from ropewalk.edits.refusal import Refusal
from ropewalk.platform.paths import ABSOLUTE_PATTERN, join_path
from ropewalk.platform.spelling import is_too_wide, resolved_path
from ropewalk.review.diffs import brief
from ropewalk.tools.answer import Answer
from ropewalk.tools.commands.report import Report
from ropewalk.workspace.access import HostRule, is_within
from ropewalk.workspace.commands.command import Command, process_identity
from ropewalk.workspace.commands.command_text import CommandText, without_secrets
from ropewalk.workspace.disk.folders import missing_folders
from ropewalk.workspace.disk.repositories import checkouts
from ropewalk.workspace.workspace import Workspace

_DEFAULT_SECONDS = 600.0
_MOST_RUNNING = 100
_MOST_KEPT_CHARACTERS = 20_000
_MOST_NAME_CHARACTERS = 80

_Id = Annotated[str, Meta(min_length=1, max_length=200)]
_Path = Annotated[str, Meta(pattern=ABSOLUTE_PATTERN, max_length=4096)]


class Roots(Struct):
    """`ropewalk/watch`. Without `commands`, the session will record none."""

    roots: list[_Path]
    commands: bool = True


class CommandCall(Struct):
    """`ropewalk/beginCommand` and `ropewalk/endCommand`, which docs/commands.md describes."""

    session: _Id
    roots: list[_Path] = []
    command: str | None = None
    agent: str = "agent"
    id: _Id | None = None
    cwd: _Path | None = None
    pid: Annotated[int, Meta(ge=1, lt=2**31)] | None = None
    timeout: Annotated[float, Meta(ge=0, le=1e7)] = _DEFAULT_SECONDS
    wait: Annotated[float, Meta(ge=0, le=3600)] = 10.0
    ran: bool = True
    paths: list[_Path] | None = None
    tool: _Id = "shell"

    @property
    def name(self) -> str:
        """What the begin and the end of one command have in common."""
        known_by = self.id or (self.command, self.tool, self.paths)
        return xxh3_128_hexdigest(ascii(known_by).encode())


def watch(workspace: Workspace, params: Roots) -> None:
    """Has roots indexed and copied in the background, ahead of their first search and command."""
    workspace.index_ahead(roots := _usable(params.roots))
    for root in roots if params.commands else ():
        threading.Thread(target=workspace.commands.prepare, args=[root], daemon=True).start()


def begin(workspace: Workspace, call: CommandCall) -> Answer:
    """Once this has answered `ok`, the command may run."""
    commands = workspace.commands
    if not call.timeout and not call.pid:
        return Answer(False, "A command without a `timeout` needs a `pid`.", "bad_arguments")
    if not (command := _command(workspace, call)):
        return Answer(True, "")
    running = commands.of_session(call.session)
    if call.id and any(each.name == call.name for each in running):
        return Answer(True, "")
    if len(running) >= _MOST_RUNNING:
        return Answer(False, f"{_MOST_RUNNING} commands of this session have not ended.", "busy")
    begun: Future[None] = Future()

    def run() -> None:
        try:
            commands.begin(command)
            begun.set_result(None)
        except Exception as error:  # also if the caller has stopped waiting
            commands.end(command, ran=False)
            if not begun.cancelled():
                begun.set_exception(error)

    threading.Thread(target=run, name="command", daemon=True).start()
    try:
        try:
            begun.result(call.wait)
        except TimeoutError:
            if begun.cancel():
                text = "Ropewalk is still copying this project, so it cannot undo this command."
                return Answer(False, text, "not_ready")
            begun.result()
    except (OSError, sqlite3.Error, Refusal) as error:
        return _failure(error)
    return Answer(True, "")


def end(workspace: Workspace, call: CommandCall, host_rule: HostRule | None = None) -> Answer:
    """Journals what a command changed. The text says only what its agent needs to know."""
    running = workspace.commands.of_session(call.session)
    if call.id or call.command is not None or call.paths:
        running = [command for command in running if command.name == call.name][:1]
    report = Report(workspace, host_rule)
    for command in running:
        if call.command and not command.paths:
            command.parsed = CommandText(call.command, command.folder)
        try:
            shared = workspace.commands.end(command, ran=call.ran)
        except (OSError, sqlite3.Error, Refusal) as error:
            return _failure(error)
        report.add(command, shared)
    return report.finish(call.session)


def _command(workspace: Workspace, call: CommandCall) -> Command | None:
    """None if there is nowhere to record it."""
    roots = _usable(call.roots)
    folder = resolved_path(call.cwd or (roots or ["/"])[0])
    roots += _usable(_own_checkout(folder, roots))
    paths = [resolved_path(path) for path in call.paths or ()]
    paths = [path for path in paths if any(is_within(path, root) for root in roots)]
    if not roots or (call.paths is not None and not paths):
        return None
    text = "" if paths else (call.command or "")[:_MOST_KEPT_CHARACTERS]
    text = without_secrets(text.encode(errors="backslashreplace").decode(), folder)
    agent = brief(call.agent)[:_MOST_NAME_CHARACTERS]
    key = os.urandom(8).hex()
    command = Command(key, call.name, call.session, agent, text, folder, roots, paths, call.tool)
    command.deadline = time.time() + call.timeout if call.timeout else None
    command.process = process_identity(call.pid) if call.pid else None
    if not command.process and not command.deadline:  # its pid is of another namespace
        command.deadline = time.time() + _DEFAULT_SECONDS
    command.parsed = CommandText(call.command or "", folder)
    command.new_folders = {each for path in paths for each in missing_folders(path)}
    return command


def _own_checkout(folder: str, roots: list[str]) -> list[str]:
    """The work tree of a folder, if the roots may not cover it and yet it belongs to one."""
    checkout = next(checkouts(join_path(folder, "file")), None)
    if not checkout or any(is_within(root, checkout.top) for root in roots):
        return []
    return [checkout.top] * any(is_within(place, root) for place in checkout for root in roots)


def _usable(roots: list[str]) -> list[str]:
    """Some hosts start in / or the home folder, which nobody means to have copied."""
    real = dict.fromkeys(map(resolved_path, roots))
    return [
        root for root in real if not is_too_wide(root) and os.path.isdir(root) and _is_text(root)
    ]


def _is_text(path: str) -> bool:
    return not any("\ud800" <= letter <= "\udfff" for letter in path)


def _failure(error: Exception) -> Answer:
    cause = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
    return Answer(
        False, f"Ropewalk could not record this command: {cause or 'timeout'}", "io_error"
    )
