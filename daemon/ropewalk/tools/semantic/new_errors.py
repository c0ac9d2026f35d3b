"""The lines of an answer that tell what its change broke. Every kind of call gets them here."""

import time
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from typing import Any, Protocol

from ropewalk.analysis.errors.checks import MOST_CHECKED_FILES, Baseline, Check, still_standing
from ropewalk.analysis.errors.dependents import ChangedFile
from ropewalk.analysis.errors.quotations import for_reader
from ropewalk.analysis.servers.messages import one_line
from ropewalk.analysis.servers.project import MOST_BYTES
from ropewalk.analysis.servers.server import Server
from ropewalk.analysis.servers.view import Error
from ropewalk.edits.plan import Create, Delete, Move, Rewrite, Step
from ropewalk.edits.refusal import Refusal
from ropewalk.tools.context import Context
from ropewalk.tools.semantic.serving import server_for
from ropewalk.tools.wording import counted
from ropewalk.workspace.access import Access
from ropewalk.workspace.sessions import Session
from ropewalk.workspace.workspace import Workspace
from ropewalk_buffers import UTF8, Snapshot

# The check of a wider rename would not end in time, and its answer lists what it left anyway.
_MOST_AWAITED_FILES = 20
_MOST_SHOWN = 5
_MOST_LISTED = 100
_MESSAGE_CHARACTERS = 160


class Telling(Protocol):
    """An answer that can tell of errors."""

    text: str
    syntax_errors: list[dict[str, str | int]]
    new_errors: list[dict[str, str | int]]
    lines_about: dict[str, list[str]]


class NewErrors:
    """Gathers the errors for one answer. Its caller must hold no lock.

    With `patience`, it waits that many seconds, even for a slow server.
    """

    def __init__(
        self, workspace: Workspace, session: Session, access: Access, *, patience: float = 0
    ) -> None:
        self._workspace = workspace
        self._session = session
        self._access = access
        self._patience = patience
        self._checks: list[Check] = []
        self._awaited: dict[Future[Any], float] = {}
        # Whether the change itself was found in time to bring in an error.
        self.has_broken = False
        self._began = time.monotonic()

    @property
    def is_complete(self) -> bool:
        """Whether all the files that the change may have broken were checked in time."""
        return bool(self._checks) and all(check.is_complete for check in self._checks)

    def serves(self, path: str) -> bool:
        """Whether a change to a file would be checked."""
        return server_for(self._workspace, self._access, path) is not None

    def check(
        self,
        steps: Iterable[Step],
        *,
        renaming: bool = False,
        baselines: Mapping[Server, Baseline] = {},
    ) -> None:
        """Has the servers begin on a change that has landed."""
        by_server: dict[Server, list[Step]] = {}
        for step in steps:
            if server := server_for(self._workspace, self._access, step.path):
                by_server.setdefault(server, []).append(step)
        for server, own in by_server.items():
            if len({step.path for step in own}) <= MOST_CHECKED_FILES and (
                changes := self._changes(own)
            ):
                untold = self._session.untold_errors
                check = Check(changes, untold, renaming=renaming, baseline=baselines.get(server))
                self._checks.append(check)
                future = server.submit(partial(check.run, traits=server.traits))
                if self._patience or not renaming or len(changes) <= _MOST_AWAITED_FILES:
                    self._await(server, future)

    def lines(self, answer: Telling) -> list[str]:
        """Waits for what the servers find in time, and lists it in `answer.new_errors` too."""
        earlier = self._confirm_earlier()
        if not self._checks and not earlier:
            return []
        for future, seconds in self._awaited.items():
            wait([future], max(self._began + seconds - time.monotonic(), 0))
        now = [error for check in self._checks for error in check.take()]
        self.has_broken = bool(now)
        late = [error for asked, future in earlier for error in self._confirmed(asked, future)]
        told = {(each["path"], each["line"]) for each in answer.syntax_errors}
        unique = {(e.path, e.start, e.message): (e, e in late) for e in [*late, *now]}
        readable = set(filter(self._access.can_read, {path for path, _, _ in unique}))
        errors = [
            (for_reader(error, self._access.can_read), is_late)
            for error, is_late in sorted(unique.values(), key=lambda each: each[1])
            if error.path in readable and (error.path, error.line) not in told
        ]
        answer.new_errors += [_fields(error) for error, _ in errors[:_MOST_LISTED]]
        return self._worded(errors, answer)

    def _await(self, server: Server, future: Future[Any]) -> None:
        if self._patience or not server.is_slow:
            self._awaited[future] = max(self._patience, server.row.wait_seconds)

    def _confirm_earlier(self) -> list[tuple[list[Error], Future[list[Error]]]]:
        """Asks whether what came too late for earlier answers is still true."""
        by_server: dict[Server, list[Error]] = {}
        for error in list(self._session.untold_errors):
            if server := server_for(self._workspace, self._access, error.path):
                by_server.setdefault(server, []).append(error)
        asked = []
        for server, errors in by_server.items():
            if not server.is_slow:
                future = server.ask(partial(still_standing, traits=server.traits, errors=errors))
                asked.append((errors, future))
                self._await(server, future)
        return asked

    def _confirmed(self, asked: list[Error], future: Future[list[Error]]) -> list[Error]:
        if not future.done() or future.exception():
            return []
        taken = 0
        for error in asked:
            with suppress(ValueError):  # a parallel call has told of it
                self._session.untold_errors.remove(error)
                taken += 1
        return future.result() if taken else []

    def _changes(self, steps: Sequence[Step]) -> list[ChangedFile]:
        changes: dict[str, ChangedFile] = {}
        for step in steps:
            path = step.path
            known = changes.pop(path, None)
            match step:
                case Rewrite():
                    change = ChangedFile(path, path, step.before.snapshot, step.after.snapshot)
                case Create(link=None):
                    change = ChangedFile(path, path, None, step.after.snapshot)
                case Delete(link=None):
                    change = ChangedFile(path, path, step.before.snapshot, None)
                case Move():
                    text = known.after if known else self._saved_text(step.destination)
                    is_served = self.serves(step.destination)
                    to, after = (step.destination, text) if is_served else (path, None)
                    change = ChangedFile(path, to, text, after)
                case _:
                    changes |= {path: known} if known else {}
                    continue
            if known:
                change = change._replace(old_path=known.old_path, before=known.before)
            changes[change.path] = change
        return [
            change
            for change in changes.values()
            if all(len(text.rope) <= MOST_BYTES for text in change[2:] if text)
        ]

    def _saved_text(self, path: str) -> Snapshot | None:
        with suppress(Refusal, OSError):
            if content := self._workspace.cache.read(path, UTF8).content:
                return content.snapshot
        return None

    def _worded(self, errors: Sequence[tuple[Error, bool]], answer: Telling) -> list[str]:
        def name(error: Error) -> str:
            return one_line(self._access.name(error.path), 100)

        # The first of each file before the second of any, so that broken callers are not cut off.
        firsts = {error.path: index for index, (error, _) in reversed(list(enumerate(errors)))}
        order = [*sorted(firsts.values()), *range(len(errors))]
        shown = sorted(list(dict.fromkeys(order))[:_MOST_SHOWN])
        lines = [
            f"{'An earlier change left an' if is_late else 'New'} error in {name(error)}, "
            f"line {error.line}: {one_line(error.shown, _MESSAGE_CHARACTERS)}"
            for error, is_late in map(errors.__getitem__, shown)
        ]
        for index, line in zip(shown, lines, strict=True):
            error = errors[index][0]
            for path in {error.path, *(path for _, path in error.sources)}:
                answer.lines_about.setdefault(path, []).append(line)
        rest = [error.path for index, (error, _) in enumerate(errors) if index not in shown]
        more = f"... and {counted(len(rest), 'more error')} in {counted(len(set(rest)), 'file')}."
        return lines + [more] * bool(rest)


def with_new_errors[Answer: Telling](context: Context, answer: Answer) -> Answer:
    """The answer to a call, opening with what it broke, and what earlier calls were found to."""
    session = context.caller.session
    if (context.landed or session.untold_errors) and not context.preview:
        found = NewErrors(context.workspace, session, context.caller.access)
        steps, tool = context.take_landed(), context.caller.tool
        # A declaration that moves takes its errors to another file, which renaming never does.
        moves_files = tool == "move" and any(isinstance(step, Move) for step in steps)
        found.check(steps, renaming=tool == "rename" or moves_files)
        answer.text = "\n".join([*found.lines(answer), *[answer.text] * bool(answer.text)])
    return answer


def _fields(error: Error) -> dict[str, str | int]:
    return {"path": error.path, "line": error.line, "code": error.code, "message": error.shown}
