"""What we do before and after a host's own tool, whichever host it is."""

import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from msgspec.structs import replace

from ropewalk.edits.file_state import FileState
from ropewalk.edits.refusal import Refusal
from ropewalk.edits.resolve.resolution import resolve
from ropewalk.platform.paths import join_path
from ropewalk.tools.commands import requests as commands
from ropewalk.tools.hooks.transcripts import Fate, Mark
from ropewalk.tools.native.calls import (
    DeniedError,
    context_for,
    for_model,
    locate,
    project_roots,
    raise_if_denied,
)
from ropewalk.tools.native.editing import EditCall, request_of
from ropewalk.tools.refusals import answer_refusal
from ropewalk.workspace.access import HostRule
from ropewalk.workspace.commands.command_text import CommandText
from ropewalk.workspace.lru import Lru
from ropewalk.workspace.workspace import Workspace

# Both hooks may stand on either side of a permission prompt, which waits for the person.
_MOST_CALL_SECONDS = 3600.0
# By session and call, the edits that have begun. A host reports no end of one that it refused.
_OPEN_EDITS: Lru[str, dict[str, commands.CommandCall]] = Lru(entries=256)
# Likewise for commands, by session and then by id or, where there is none, by text.
_OPEN_COMMANDS: Lru[str, dict[str, tuple[commands.CommandCall, Mark]]] = Lru(entries=256)
# Parallel calls' hooks come at once.
_OPENING = threading.Lock()


class Sender(NamedTuple):
    """The hook that sent an event."""

    # When it stops waiting for us, in seconds since 1970.
    deadline: float
    # The host's process, whose exit ends its commands.
    host_pid: int | None


class Agent(NamedTuple):
    """The session that an event belongs to. Relative paths start at `cwd`.

    The model is shown nothing of a file that its host's `rule` keeps it from reading.
    """

    workspace: Workspace
    name: str
    session: str
    roots: list[str]
    cwd: str
    sender: Sender
    rule: HostRule

    def edit(self, identity: str, tool: str, **what: Any) -> EditCall:
        """One of the host's edits, as our own requests describe it."""
        roots = [self.cwd, *self.roots]
        return EditCall(
            session=self.session, agent=self.name, roots=roots, id=identity, tool=tool, **what
        )

    def begin_session(self) -> None:
        """Has the project indexed, so that the first command need not wait for that."""
        commands.watch(self.workspace, commands.Roots(self.project))

    def begin_command(self, identity: str | None, command: str, transcript: str) -> str:
        """Starts recording. Gives what the person should know, if it cannot."""
        if not self.project:
            return ""
        call = self._command(identity, command)
        self._opened(_OPEN_COMMANDS)[identity or command] = call, Mark.at_end(transcript)
        return self._begin(call)

    def end_command(self, identity: str | None, command: str | None, *, ran: bool = True) -> str:
        """Journals what a command changed; with no command, what all that are open did."""
        opened = self._opened(_OPEN_COMMANDS)
        if identity is None and command is None:
            opened.clear()
        opened.pop(identity or command or "", None)
        return self._end(self._command(identity, command), ran=ran)

    def end_unreported(self, fate_of: Callable[[bytes, str], Fate]) -> str:
        """Ends the open commands that the transcript shows to be over."""
        notes = [
            self.end_command(call.id, call.command, ran=fate == "ran")
            for key, (call, mark) in self._opened(_OPEN_COMMANDS).copy().items()
            if (fate := fate_of(mark.rest(), key))
        ]
        return "\n".join(filter(None, notes))

    def denial(self, edit: EditCall, paths: list[str]) -> str:
        """Why the person's `deny` setting forbids a path, or nothing."""
        try:
            raise_if_denied(self.workspace, edit, paths)
        except DeniedError as denied:
            return str(denied)
        return ""

    def begin_edit(self, edit: EditCall, paths: list[str] | None) -> str:
        """Starts recording some files or, if we cannot tell which are meant, the project."""
        call = self._edit_command(edit, paths)
        self._opened(_OPEN_EDITS)[edit.id] = call
        return self._begin(call) if call.roots else ""

    def end_edit(self, edit: EditCall, paths: list[str] | None) -> str:
        """Journals an edit, and gives the model's note about new syntax errors."""
        call = self._opened(_OPEN_EDITS).pop(edit.id, None)
        return self._end(call or self._edit_command(edit, paths), ran=True)

    def drop_edits(self, touching: list[str] | None = None) -> None:
        """Forgets the edits that never ran, or they would claim whatever happens to their files."""
        edits = self._opened(_OPEN_EDITS)
        paths = touching and set(self._absolute(touching))
        for identity, call in list(edits.items()):
            if not paths or not paths.isdisjoint(call.paths or paths):
                edits.pop(identity, None)
                self._end(call, ran=False)

    def drop_edits_in_reach(self, command: str) -> None:
        """Leaves to a command the files that it can change. Other edits may be under way."""
        text = CommandText(command, self.cwd)
        for call in list(self._opened(_OPEN_EDITS).values()):
            if not call.paths or any(text.reach(path, self.roots[0]) for path in call.paths):
                self.drop_edits(call.paths)

    def diagnose(self, edit: EditCall, codes: set[str]) -> str:
        """Why an edit does not fit the disk, which is the text that these hosts edit.

        It is empty unless the refusal has one of `codes`, and the model may read the files.
        """
        try:
            request = request_of(edit)
            paths = [
                path for each in request.sections for path in (each.path, each.move_to) if path
            ]
            context = context_for(self.workspace, edit, paths, self.rule)
        except Refusal:
            return ""
        try:
            opener, session = self.workspace.opener, context.caller.session
            places = {path: locate(context, edit, path, writing=False) for path in paths}
            opened = {p: opener.open(session, at, syncing=False) for p, at in places.items()}
            files: dict[str, FileState] = {
                path: replace(file.state, content=file.disk.content, unsaved=False, on_disk=None)
                for path, file in opened.items()
            }
            resolve(request, files, {})
        except Refusal as refusal:
            if refusal.code in codes:
                return for_model(answer_refusal(context, refusal, mutation=False).text)
        except OSError:
            pass  # the host will say so itself
        return ""

    @property
    def project(self) -> list[str]:
        """The roots as real paths, without any that are no projects."""
        return project_roots(replace(self.edit("call", "edit"), roots=self.roots))

    def _opened[Entry](self, table: Lru[str, dict[str, Entry]]) -> dict[str, Entry]:
        with _OPENING:
            if (own := table.get(self.session)) is None:
                table.put(self.session, own := {})
            return own

    def _command(self, identity: str | None, command: str | None) -> commands.CommandCall:
        return commands.CommandCall(
            session=self.session,
            agent=self.name,
            roots=self.project,
            command=command,
            id=identity,
            cwd=self.cwd,
            pid=self.sender.host_pid,
            timeout=_MOST_CALL_SECONDS,
        )

    def _edit_command(self, edit: EditCall, paths: list[str] | None) -> commands.CommandCall:
        call = replace(self._command(edit.id, None), tool=edit.tool)
        if paths is None:
            return call
        covered = context_for(self.workspace, edit, paths).caller.access.roots
        roots = [*dict.fromkeys([*call.roots, *covered])]
        return replace(call, roots=roots, paths=self._absolute(paths))

    def _absolute(self, paths: list[str]) -> list[str]:
        return [join_path(self.cwd, path) for path in paths]

    def _begin(self, call: commands.CommandCall) -> str:
        if (wait := self.sender.deadline - time.time()) <= 0:
            return ""
        answer = commands.begin(self.workspace, replace(call, wait=wait))
        return "" if answer.ok else answer.text

    def _end(self, call: commands.CommandCall, *, ran: bool) -> str:
        # Once the hook has given up, what has changed since may be anyone's.
        ran = ran and time.time() < self.sender.deadline
        return commands.end(self.workspace, replace(call, ran=ran), self.rule).text
