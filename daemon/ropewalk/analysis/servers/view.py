"""Keeps a server's view of a project exact, and shows it other versions of some files on demand."""

import os
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ropewalk.analysis.servers.client import Client
from ropewalk.analysis.servers.messages import one_line
from ropewalk.analysis.servers.project import Event, Project
from ropewalk_buffers import Snapshot

_MOST_KEPT_OPEN = 48
_MOST_ANSWERS = 1000
_MOST_ERRORS = 2000
# How gopls says that it has not loaded a package. Of one that does not exist it says otherwise.
_SERVERS_OWN_FAULT = "(missing metadata for import of"
_EMPTY = Snapshot(b"")

# Texts in place of those that some files have now. None stands for no file.
Versions = Mapping[str, Snapshot | None]


class OutOfStepError(Exception):
    """It is unknown what has changed, so only a new run of the server can be trusted."""


class Error(NamedTuple):
    """An error that a server found at some bytes of one version of a file.

    Only `shown` may go into an answer. It is the message as `quotations.worded` leaves it.
    `sources` has, for each value in it that its own file lacks, another file that has it.
    """

    path: str
    snapshot: Snapshot
    start: int
    end: int
    code: str
    message: str
    shown: str = ""
    sources: tuple[tuple[str, str], ...] = ()

    @property
    def line(self) -> int:
        """The number of its line, from 1."""
        return self.snapshot.rope.line_of(self.start) + 1


class ServerView:
    """What a server sees. The files in `texts` are open in it; it reads the rest from disk.

    `state` is a hash of the whole project. It comes back when the files' texts do, so the errors
    that were found after one edit serve as the errors before the next.
    """

    def __init__(self, client: Client, project: Project) -> None:
        self.client = client
        self.project = project
        self.texts: dict[str, Snapshot | None] = {}
        self.state = 0
        self._unsaved: set[str] = set()
        self._answers: dict[tuple[int, str], list[Error]] = {}
        # By document, the state of all else when a server that publishes last looked at it.
        self._surroundings: dict[str, int] = {}

    def refresh(self, wanted: Iterable[str] = ()) -> dict[str, Event]:
        """Takes in all changes so far, and has the `wanted` files among `texts`."""
        project, unsaved = self.project, self.project.unsaved()
        wanted = [*wanted, *unsaved]
        # Read first, so that a change from here on is among the events.
        added = {path: project.text(path) for path in wanted if path not in self.texts}
        if (events := project.events()) is None:
            raise OutOfStepError
        if (
            events.keys() - self.texts.keys()
            or unsaved.intersection(added)
            or not all(map(project.is_watched, added))
        ):
            self.state = int.from_bytes(os.urandom(8))
        for path in wanted:  # the least recently wanted come first
            self.texts[path] = self.texts.pop(path) if path in self.texts else added[path]
        due, self._unsaved = {*events, *unsaved, *self._unsaved}, unsaved
        for path, old in self.texts.items():
            if path in due or not project.is_watched(path):
                new = self.texts[path] = project.text(path)
                self.state ^= _hash(path, old) ^ _hash(path, new)
                if new is None:
                    self.client.close(path)
        is_open = self.client.documents.__contains__
        self.client.tell_of({p: e for p, e in events.items() if e != "changed" or not is_open(p)})
        return events

    def show(self, versions: Versions, last: str = "") -> None:
        """Gives the server the project as it is now, but for `versions`."""
        for path in sorted(self.texts, key=last.__eq__):
            now = self.texts[path]
            # A file on disk cannot be hidden, and an empty one is the next best.
            if snapshot := versions.get(path, now) or (now and _EMPTY):
                self.client.show(path, snapshot)
            else:
                self.client.close(path)

    def errors(self, path: str, versions: Versions) -> list[Error]:
        """A file's errors in the project as it is now, but for `versions`."""
        if missing := {path, *versions} - self.texts.keys():
            self.refresh(missing)
        if not (snapshot := versions.get(path, self.texts[path])):
            return []
        state = self.state
        for each, version in versions.items():
            state ^= _hash(each, self.texts[each]) ^ _hash(each, version)
        if (state, path) not in self._answers:
            self._answers[state, path] = self._ask(path, snapshot, versions, state)
            if len(self._answers) > _MOST_ANSWERS:
                del self._answers[next(iter(self._answers))]
        return self._answers[state, path]

    def catch_up(self) -> None:
        """Has the server work through the texts as they are now, if it was last shown others."""
        shown = self.client.documents
        behind = [
            path
            for path, text in self.texts.items()
            if text and path in shown and shown[path].snapshot.fingerprint != text.fingerprint
        ]
        for path in behind[:1]:
            self.show({})
            self.client.diagnostics(path)

    def trim(self) -> None:
        """Closes the documents that were wanted least recently."""
        closed = [p for p in list(self.texts)[:-_MOST_KEPT_OPEN] if p not in self._unsaved]
        for path in closed:
            del self.texts[path]
            self._surroundings.pop(path, None)
            self.client.close(path)
        self.client.tell_of({p: "changed" if os.path.exists(p) else "deleted" for p in closed})

    def _ask(self, path: str, snapshot: Snapshot, versions: Versions, state: int) -> list[Error]:
        client, surroundings = self.client, state ^ _hash(path, snapshot)
        is_outdated = path in client.documents and self._surroundings.get(path) != surroundings
        self.show(versions, last=path)
        self._surroundings[path] = surroundings
        if is_outdated and not client.offers("diagnosticProvider"):
            client.reopen(path)
        found = [
            each
            for each in client.diagnostics(path)
            if each.severity in (1, None) and _SERVERS_OWN_FAULT not in each.message
        ]
        return [
            Error(
                path,
                snapshot,
                *each.range.offsets(client.positions, snapshot.rope),
                one_line(str(each.code or ""), 60),
                one_line(each.message, 1000),
            )
            for each in found[:_MOST_ERRORS]
        ]


def _hash(path: str, snapshot: Snapshot | None) -> int:
    return hash((path, snapshot.fingerprint if snapshot else ""))
