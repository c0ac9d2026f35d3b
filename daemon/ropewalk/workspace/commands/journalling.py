"""Adding files' changes to a command's operation."""

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ropewalk.edits.file_state import FileState
from ropewalk.edits.plan import Create, Delete, Move, Plan
from ropewalk.edits.refusal import Refusal
from ropewalk.edits.seen.knowledge import Knowledge
from ropewalk.history.journal import Addition, Author, Entry, Journal, retention
from ropewalk.history.journal.command_store import CommandStore
from ropewalk.history.observing.moves import LEAST_SIMILARITY
from ropewalk.history.record import StepRecord, record
from ropewalk.history.timeline.line_edits import transition_between
from ropewalk.history.timeline.transition import Version
from ropewalk.history.undo import steps_between
from ropewalk.platform.paths import join_path
from ropewalk.workspace.access import Access
from ropewalk.workspace.commands.baseline import TOO_LARGE
from ropewalk.workspace.commands.command import Command
from ropewalk.workspace.disk.cache import content_of
from ropewalk.workspace.disk.paths import ancestors, is_within
from ropewalk.workspace.sessions import Caller, Session
from ropewalk.workspace.tracking.recording import Place, additions_for
from ropewalk.workspace.tracking.tracker import Tracker, encoding_to_read, inode_of
from ropewalk_buffers import UTF8, Delta, similarity

# What a file takes in the journal besides its text. It bounds a command at about 30,000 files.
_FILE_BYTES = 4096
# Beyond so many, the files that are left out are only counted.
MOST_NAMED = 100
_MOST_COMPARED = 8


class Contents(NamedTuple):
    """A file's bytes or a symlink's target, with the whole mode."""

    data: bytes
    mode: int


class FileChange(NamedTuple):
    """What a command did at a path. `inodes` are the old and the new one, where known."""

    path: str
    before: Contents | None
    after: Contents | None
    inodes: tuple[int, int] = (0, 0)
    # Where in git's log of HEAD it stands.
    reflog: int | None = None
    # Why its text is not kept, if it is not.
    left_out: str = ""


def contents_of(version: Version) -> Contents | None:
    """What is on disk for a version."""
    attributes = version.attributes
    if attributes.link is not None:
        return Contents(attributes.link, stat.S_IFLNK | 0o777)
    data = b"".join(version.content.blocks())
    return Contents(data, stat.S_IFREG | attributes.mode) if attributes.exists else None


class CommandJournal:
    """Writes commands' changes to the journal. The caller holds the locks of their paths."""

    def __init__(self, journal: Journal, tracker: Tracker) -> None:
        self.store = CommandStore(journal.database, journal.retention)
        self._writer = journal.write
        self._tracker = tracker

    def reopen(self, command: Command, path: str, latest: Contents | None) -> FileChange | None:
        """Takes back what was journalled of a file so far, if nothing has come after it.

        It is then journalled again with what followed, so that a command has one change a file.
        """
        tracker, operation = self._tracker, command.operation
        file = tracker.store.at(path) if operation else None
        if not (file and operation and (since := self.store.open_since(operation, file.id))):
            return None
        timeline = tracker.timeline(file)
        if contents_of(timeline.version()) != latest:
            return None
        before = contents_of(timeline.version(timeline.flips_to(since)))
        self.store.retract(operation, file.id)
        tracker.forget([file.id])
        self._writer.generation += 1
        command.size -= _FILE_BYTES
        return FileChange(path, before, latest, (file.inode, file.inode))

    def append(self, command: Command, access: Access, changes: Sequence[FileChange]) -> None:
        """Journals changes to different paths."""
        session = Session(command.session, lasting=False)
        caller = Caller(session, access, command.agent, command.tool, command.key)
        entries, additions = list[Entry](), list[Addition]()
        for source, change in _with_moves(changes):
            reason = change.left_out or TOO_LARGE
            if not change.left_out and command.size < retention.MOST_CHANGE_BYTES:
                try:
                    self._add(command, caller, source, change, entries, additions)
                    continue
                except Refusal:
                    pass
            for path in dict.fromkeys([source.path, change.path]):
                command.left_out += 1
                entries += [left_out(path, reason)] if command.left_out <= MOST_NAMED else []
        self.append_entries(command, entries, additions)

    def append_entries(
        self, command: Command, entries: Sequence[Entry], additions: Sequence[Addition] = ()
    ) -> None:
        """Journals steps that are ready."""
        if entries:
            author = Author(command.key, command.session, command.agent, command.tool)
            paths = {each.file: each.transition.attributes.path for each in additions}
            inodes = [(file, inode) for file, path in paths.items() if (inode := inode_of(path))]
            command.operation = self.store.append(
                command.operation, author, command.text, entries, additions, inodes
            )

    def _add(
        self,
        command: Command,
        caller: Caller,
        source: FileChange,
        change: FileChange,
        entries: list[Entry],
        additions: list[Addition],
    ) -> None:
        known = self._tracker.store.at(source.path)
        encoding = (known and encoding_to_read(known.attributes)) or UTF8
        before = _version(source.path, source.before, encoding)
        after = _version(change.path, change.after, encoding)
        if not (steps := steps_between(before, after)):
            return
        states = {change.path: _state(_version(change.path, None)), source.path: _state(before)}
        made, places = additions_for(self._tracker, Plan(steps), states, caller)
        if isinstance(steps[0], Delete) and len(steps) > 1:  # it is or was a symlink
            made, places = _as_one_version(made[0], before, after)
        for each in made:
            provenance = replace(each.source, position=len(entries) + each.source.position)
            if change.reflog is not None:
                provenance = replace(provenance, reflog=change.reflog)
            additions.append(each._replace(source=provenance))
        folders = tuple(each for each in ancestors(change.path) if each in command.new_folders)
        for step, place in zip(steps, places, strict=True):
            step_record = record(step, folders[::-1] if isinstance(step, Create | Move) else ())
            entries.append(Entry(step_record, False, *place))
        # The copy with which a timeline begins is reckoned at a third of the text.
        first_copy = 0 if known else len(before.snapshot.rope) // 3
        command.size += _FILE_BYTES + first_copy + sum(each.size for each in made)


def left_out(path: str, reason: str) -> Entry:
    """A step that only says that a path was changed."""
    return Entry(StepRecord("unrecorded", path, reason=reason), False, 0, 0, 0)


def _as_one_version(
    deletion: Addition, before: Version, after: Version
) -> tuple[list[Addition], list[Place]]:
    """Joins a delete and a create at one path into one version, so they are undone together."""
    transition = transition_between(
        before.attributes, after, Delta(before.snapshot, after.snapshot)
    )
    file, number, source = deletion.file, deletion.number, replace(deletion.source, position=1)
    places = [Place(file, number, 0), Place(file, number, len(transition.edits) + 1)]
    return [Addition.of(file, number, source, transition)], places


def _with_moves(changes: Iterable[FileChange]) -> Iterator[tuple[FileChange, FileChange]]:
    """Each change as where its file was and where it is. The two differ for a rename."""
    gone = {c.path: c for c in changes if c.before and not c.after and not c.left_out}
    # By inode, by bytes, by name, and under None all of them.
    suspects: dict[object, list[str]] = {}
    for path, change in gone.items():
        for clue in (change.inodes[0], change.before, os.path.basename(path), None):
            suspects.setdefault(clue, []).append(path)
    others = [change for change in changes if change.path not in gone]
    for change in others:
        source = change
        if change.after and not change.before and not change.left_out:
            clues = change.inodes[1], change.after, os.path.basename(change.path), None
            paths = (
                p for clue in clues for p in suspects.get(clue, ())[:_MOST_COMPARED] if p in gone
            )
            # No one step moves a file into the place of its own folder, or back.
            apart = (
                p for p in paths if not (is_within(p, change.path) or is_within(change.path, p))
            )
            found = next((p for p in apart if _resembles(gone[p].before, change.after)), None)
            source = gone.pop(found) if found else change
        yield source, change
    yield from ((change, change) for change in gone.values())


def _resembles(old: Contents | None, new: Contents) -> bool:
    if old == new or not old or not stat.S_ISREG(old.mode) or not stat.S_ISREG(new.mode):
        return old == new
    return similarity(old.data, new.data) >= LEAST_SIMILARITY


def _version(path: str, contents: Contents | None, encoding: str = UTF8) -> Version:
    if not contents:
        return Version.of(path, None, 0)
    if stat.S_ISLNK(contents.mode):
        return Version.of(path, None, 0, os.fsdecode(contents.data))
    return Version.of(path, content_of(contents.data, encoding), stat.S_IMODE(contents.mode))


def _state(version: Version) -> FileState:
    path, exists, link = version.attributes.path, version.attributes.exists, version.link
    real = path if link is None else join_path(path, "..", link)
    content = version.content if exists and link is None else None
    return FileState(path, real, path, content, Knowledge(), exists, version.attributes.mode, link)
