"""Recording every version of an edited file that the daemon makes or meets."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import NamedTuple

from ropewalk.edits.file_state import FileState
from ropewalk.edits.refusal import Refusal
from ropewalk.edits.seen.knowledge import Knowledge
from ropewalk.history.journal import Addition, Journal, TrackedFile, retention
from ropewalk.history.observing.catching_up import transitions_to
from ropewalk.history.timeline.line_edits import transition_between
from ropewalk.history.timeline.timeline import Timeline
from ropewalk.history.timeline.transition import Attributes, Provenance, Transition, Version
from ropewalk.platform.files import entry_status
from ropewalk.workspace.access import Location
from ropewalk.workspace.commit.locks import PathLocks
from ropewalk.workspace.disk.cache import DiskCache
from ropewalk.workspace.disk.paths import file_above, is_link, is_real, link_above
from ropewalk.workspace.editors.open_buffers import OpenBuffers
from ropewalk.workspace.lru import Lru
from ropewalk.workspace.opening import Opener
from ropewalk.workspace.sessions import Session
from ropewalk.workspace.tracking.git import reflog_position
from ropewalk_buffers import BINARY, UTF8, ByteRegion, Delta, Rope, Snapshot

OUTSIDER = "someone outside Ropewalk"
_TYPING_SECONDS = 0.05


class FileHistory(NamedTuple):
    """A file, whose timeline ends with `version`. It may be used only under the file's lock."""

    file: TrackedFile
    version: Version
    timeline: Timeline


class LastRewrite(NamedTuple):
    """The edit that made a `version`, by number and fingerprint, changed `regions` of `before`."""

    version: tuple[int, str]
    before: Rope
    regions: list[ByteRegion]


def version_at(path: str, state: FileState) -> Version:
    """The version at a real path, or at the path of the symlink by which the file was reached."""
    return Version.of(path, state.content, state.mode, state.link if path != state.path else None)


def encoding_to_read(attributes: Attributes) -> str | None:
    """The encoding that a file must be read with in order to continue its timeline."""
    if attributes.link is not None:  # it may lead to any kind of file
        return BINARY
    return None if attributes.bom or attributes.encoding == UTF8 else attributes.encoding


class Tracker:
    """The journal is the truth, and what is kept here only saves reading it.

    A timeline is read and extended only under the lock of its file's path.
    """

    def __init__(
        self,
        journal: Journal,
        locks: PathLocks,
        opener: Opener,
        cache: DiskCache,
        buffers: OpenBuffers,
        is_secret: Callable[[str], bool],
    ) -> None:
        self.store = journal.timelines
        self.locks = locks
        self.is_secret = is_secret
        # The files that were recorded as gone and not yet looked for, as they were last seen.
        self.vanished: Lru[int, TrackedFile] = Lru(entries=10_000)
        # By file, so that an undo right after an edit need not play the timeline.
        self.last_rewrites: Lru[int, LastRewrite] = Lru(entries=256, size=32 << 20)
        # Told a file's old path and the file, once anyone has found that it was renamed.
        self.on_renamed: Callable[[str, TrackedFile], None] = lambda *_: None
        self._journal = journal
        self._opener = opener
        self._cache = cache
        self._buffers = buffers
        self._session = Session("", lasting=False)
        self._timelines: Lru[int, Timeline] = Lru(entries=512, size=64 << 20)
        # By path, the latest text. A buffer's text remembers exactly how it came from this one.
        self._snapshots: Lru[str, Snapshot] = Lru(entries=256, size=64 << 20)

    def timeline(self, file: TrackedFile) -> Timeline:
        """A file's timeline, whole."""
        timeline = self._timelines.get(file.id)
        self._timelines.discard(file.id)  # one that fails half way must not be used again
        if not timeline or timeline.number != file.number:
            timeline = self.store.load(file.id, timeline or Timeline())
        self._timelines.put(file.id, timeline, timeline.weave.size)
        return timeline

    def forget(self, files: Iterable[int] | None = None) -> None:
        """Drops what is kept of timelines that were changed in the journal; by default of all."""
        if files is None:
            self._timelines.clear()
            self.last_rewrites.clear()
        for file in files or ():
            self._timelines.discard(file)

    def forget_operation(self, operation: int, files: Iterable[int]) -> None:
        """Drops the timelines that have played an operation which the journal no longer has."""
        for file in files:
            if (timeline := self._timelines.get(file)) and timeline.versions_of(operation):
                self._timelines.discard(file)

    def is_recent(self, path: str) -> bool:
        """Whether the file at a path was met lately."""
        return self._snapshots.get(path) is not None

    def remember(self, path: str, snapshot: Snapshot) -> None:
        """Takes a snapshot for a file's latest text."""
        self._snapshots.put(path, snapshot, len(snapshot.rope))

    def read(self, path: str, like: Attributes) -> FileState:
        """The file at a path as it is now, unsaved text included; a Refusal if it has no text."""
        if self.is_secret(path):
            raise Refusal("protected_path", f"{path} is secret, so it has no history.")
        folder = os.path.dirname(path)
        if file_above(path) or (not like.exists and link_above(path)):
            return FileState(path, path, path, None, Knowledge(), exists=False)
        if not is_real(folder):
            raise Refusal("not_a_file", f"A folder of {path} is now a symlink.")
        if is_link(path):
            link = Location.of_link(path, path)
            return self._opener.respell(self._opener.probe(self._session, link), link).state
        if os.path.isdir(path):  # then the file is gone
            return self._opener.probe(self._session, Location(path, path, path)).state
        where, encoding = Location(path, path, path), encoding_to_read(like)
        return self._opener.open(self._session, where, encoding=encoding, syncing=False).state

    @contextmanager
    def holding(self, file: TrackedFile, **patience: float) -> Iterator[FileHistory]:
        """Locks a file, and brings its timeline up to date. Raises a Refusal if it cannot."""
        while True:
            with self.locks.holding([file.path], **patience):
                if not (latest := self.store.by_id(file.id)):
                    raise Refusal("file_not_found", f"The history of {file.path} has expired.")
                if latest.path == file.path:
                    yield self.history(latest, {file.path: self.read(file.path, latest.attributes)})
                    return
            file = latest

    def history(self, file: TrackedFile, states: Mapping[str, FileState]) -> FileHistory:
        """Brings up to date the timeline of a file whose path the caller has locked and read."""
        occupant = self.store.at(file.path)
        if occupant and occupant.id == file.id:
            version = version_at(file.path, states[file.path])
            file = self.observe(occupant, version, states[file.path])
        else:  # it was deleted, and another file was moved to its path
            version = Version.of(file.path, None, 0)
        return FileHistory(file, version, self.timeline(file))

    def catch_up(self, path: str) -> bool:
        """Records what others did to the file at a locked path, and tells whether they did."""
        if not (file := self.store.at(path)):
            return False
        state = self.read(path, file.attributes)
        latest = self.observe(file, version_at(path, state), state)
        self.note_inode(latest)
        self.forget([] if latest.attributes.exists else [file.id])
        return latest.number != file.number

    def begin(self, found: Version, state: FileState, root: str) -> TrackedFile:
        """Starts a file's timeline, from the text on disk."""
        path = found.attributes.path
        first = self._saved_version(found, state) or found
        source = Provenance(OUTSIDER, time.time(), reflog=reflog_position(path))
        addition = Addition.of(0, 1, source, transition_between(Attributes(path), first))
        check_size(state.name, [addition])
        file = self._journal.write.begin_timeline(root, addition, inode_of(path))
        self.remember(path, first.snapshot)
        return file if first is found else self.observe(file, found, state)

    def observe(
        self, file: TrackedFile, found: Version, state: FileState, before: int | None = None
    ) -> TrackedFile:
        """Records the version that a file was found at, unless it is the latest already."""
        same = (file.attributes, file.fingerprint) == (found.attributes, found.snapshot.fingerprint)
        if not same or before:
            saved = self._saved_version(found, state)
            if saved and self.timeline(file).known(saved.snapshot.fingerprint) is None:
                # If the unsaved text is discarded, the file returns to this version.
                file = self.record(file, saved, OUTSIDER)
            file = self.record(file, found, self._author(state), before)
        self.remember(file.path, found.snapshot)
        return file

    def observe_before_edit(
        self, file: TrackedFile, found: Version, state: FileState
    ) -> TrackedFile:
        """As `observe`. Keys typed a moment ago are only appended, with no look at older edits.

        An edit is declined if a key is pressed while it is prepared, so its retry must be quick.
        """
        latest = self._snapshots.get(file.path)
        is_typing = state.unsaved and time.time() - file.time < _TYPING_SECONDS
        if not (is_typing and latest and file.attributes == found.attributes):
            return self.observe(file, found, state)
        if latest.fingerprint != file.fingerprint or not found.snapshot.regions_since(latest):
            return self.observe(file, found, state)
        source = Provenance(self._author(state), time.time(), reflog=file.reflog)
        transition = transition_between(file.attributes, found, Delta(latest, found.snapshot))
        self._journal.write.observed(
            [Addition.of(file.id, file.number + 1, source, transition)], ()
        )
        self.remember(file.path, found.snapshot)
        return file._replace(
            number=file.number + 1, fingerprint=transition.fingerprint, time=source.time
        )

    def _author(self, state: FileState) -> str:
        found = state.content and state.content.snapshot
        for buffer in self._buffers.of(state.path):
            saved = buffer.last_saved and buffer.last_saved.text
            if state.unsaved or (found and saved and found.rope == saved.rope):
                return f"the person in {buffer.editor.name}"
        return OUTSIDER

    def _saved_version(self, found: Version, state: FileState) -> Version | None:
        """For a file with unsaved text, what is on disk."""
        with suppress(Refusal, OSError):
            if state.unsaved and found.link is None:
                content = self._cache.read(state.path, found.attributes.encoding).content
                return Version.of(state.path, content, state.mode) if content else None
        return None

    def record(
        self,
        file: TrackedFile,
        found: Version,
        author: str,
        before: int | None = None,
        way: Iterable[Transition] | None = None,
    ) -> TrackedFile:
        """Records a version that no call made. Without `way`, the way to it is worked out."""
        timeline, current = self.timeline(file), self._snapshots.get(file.path)
        if not current or current.fingerprint != file.fingerprint:
            current = timeline.version().snapshot
        source = Provenance(author, time.time(), reflog=reflog_position(found.attributes.path))
        additions = []
        self._timelines.discard(file.id)  # until the journal has what is appended here
        for transition in way or transitions_to(timeline, current, found, before):
            timeline.append(timeline.number + 1, source, transition)
            additions.append(Addition.of(file.id, timeline.number, source, transition))
        check_size(file.path, additions)
        touched = [e for a in additions for e in timeline.moments[a.number].touched]
        redone = [edit.part for edit in touched if edit.applied and edit.source.is_agent]
        if file.attributes.exists and not found.attributes.exists:
            self.vanished.put(file.id, file)
        self._journal.write.observed(additions, redone)
        self._timelines.put(file.id, timeline, timeline.weave.size)
        self.remember(found.attributes.path, found.snapshot)
        return file._replace(
            number=timeline.number,
            attributes=found.attributes,
            fingerprint=found.snapshot.fingerprint,
            time=source.time,
            reflog=source.reflog,
        )

    def note_inode(self, file: TrackedFile) -> None:
        """Keeps up with a program that saves by replacing the file."""
        with suppress(sqlite3.Error):
            if (inode := inode_of(file.path)) not in (0, file.inode):
                self.store.note_inode(file.id, inode)


def check_size(name: str, additions: Iterable[Addition]) -> None:
    """Refuses what would take too much of a project's history."""
    if sum(addition.size for addition in additions) > retention.MOST_CHANGE_BYTES:
        raise Refusal(
            "too_large",
            f"The change to {name} is too large to keep for undo: it takes over "
            f"{retention.MOST_CHANGE_BYTES >> 20} MiB compressed.",
        )


def inode_of(path: str) -> int:
    """A file's inode number; 0 if it is missing."""
    try:
        return entry_status(path).st_ino
    except OSError:
        return 0
