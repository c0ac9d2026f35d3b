"""Deciding whose each change on disk is: a running command's, an editor's, git's or nobody's."""

import stat
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ropewalk.edits.refusal import Refusal
from ropewalk.workspace.commands.baseline import IGNORED, SECRET, UNREADABLE, Baseline
from ropewalk.workspace.commands.command import Command
from ropewalk.workspace.commands.command_text import Reach, withheld
from ropewalk.workspace.commands.copies import Copy, is_same
from ropewalk.workspace.commands.git_changes import GitChanges, GitMark, wait_for_git
from ropewalk.workspace.commands.journalling import CommandJournal, Contents, FileChange
from ropewalk.workspace.disk.paths import status_of
from ropewalk.workspace.disk.repositories import checkouts
from ropewalk.workspace.editors.open_buffers import OpenBuffers
from ropewalk.workspace.tracking.git import Repositories
from ropewalk_buffers import decode

_MOST_TRIES = 3


class Sighting(NamedTuple):
    """One path in one baseline: each change that no editor or tool made, and what is there now."""

    baseline: Baseline
    path: str
    changes: list[tuple[Copy | None, Copy | None]]
    now: Copy | None
    saves: list[int]


def sightings(
    baseline: Baseline, paths: Sequence[str], buffers: OpenBuffers, loaded: Mapping[str, Copy]
) -> Iterator[Sighting]:
    """The locked paths that are not as the baseline has them."""
    copies = {path: baseline.get(path) for path in paths if baseline.covers(path)}
    due = [p for p, old in copies.items() if baseline.may_differ(p, old) or baseline.saves(p)]
    if not due:
        return
    rules = baseline.rules()
    with baseline.current(due):
        found = {path: baseline.look(path, copies[path], rules) for path in due}
    for path, now in found.items():
        old = copies[path]
        for buffer in buffers.of(path):  # it may have written what was just read, and not said so
            buffer.editor.sync(buffer)
        saves, ids = baseline.saves(path), None
        for _ in range(_MOST_TRIES if saves else 0):  # the copy must be later than the last save
            if ids == (ids := [identity for identity, _ in saves]):
                break
            with baseline.current([path]):
                now = baseline.look(path, now, rules)
            saves = baseline.saves(path)
        changes, latest = list[tuple[Copy | None, Copy | None]](), old
        for _, save in saves:
            changes += [(latest, save.loaded)] if save.loaded else []
            latest = save.saved
        if not _is_unsaved_text(now, path, buffers):
            changes.append((latest, now))
        elif path in loaded:
            changes.append((latest, loaded[path]))
        is_hidden = any(copy and copy.left_out == IGNORED for copy in (old, now)) or (
            not old and baseline.was_hidden(path)
        )
        changes = [] if is_hidden else [(_file(a), _file(b)) for a, b in changes]
        changes = [pair for pair in changes if not is_same(*pair)]
        yield Sighting(baseline, path, changes, now, [identity for identity, _ in saves])


def _file(copy: Copy | None) -> Copy | None:
    return None if copy and copy.is_folder else copy


def _is_unsaved_text(copy: Copy | None, path: str, buffers: OpenBuffers) -> bool:
    """Whether an editor has saved the file, and has yet to tell us."""
    mirrors = [buffer.mirror for buffer in buffers.of(path) if buffer.mirror.dirty]
    if not (mirrors and copy and copy.packed):
        return False
    text = decode(copy.data, errors="ignore" if copy.data[:1] in b"\xfe\xff" else "surrogateescape")
    return any(mirror.snapshot.rope.holds(text[0]) for mirror in mirrors)


def suspects(commands: Iterable[Command], path: str) -> list[Command]:
    """Of the commands that ran, the oldest first, those that most likely changed a file."""
    status = status_of(path)
    # A file with hard links can be written by another name.
    least = Reach.MAY if status and stat.S_ISREG(status.st_mode) and status.st_nlink > 1 else 0
    reaches = {command: max(command.reach(path), least) for command in commands}
    best = max(reaches.values(), default=0)
    likely = [command for command, reach in reaches.items() if reach == best and best]
    return likely[-1:] if len({command.session for command in likely}) == 1 else likely


class Attribution:
    """Turns one batch of changes into what each command did, less what git did."""

    def __init__(
        self, journal: CommandJournal, repositories: Repositories, check: Callable[[str], None]
    ) -> None:
        self._journal = journal
        self._repositories = repositories
        self._check = check
        self._git: dict[tuple[Command, str], GitChanges] = {}

    def change(
        self, command: Command, path: str, old: Copy | None, new: Copy | None
    ) -> FileChange | None:
        """What a command has done to a file so far, less what git did; None if that is nothing."""
        git = self._git_changes(command, path)
        if reason := self._reason_to_leave_out(path, old, new):
            if git and git.happened and git.switched(path):
                return None
            if reason == SECRET and command.text:
                command.text = withheld(command.text)
            return FileChange(path, None, None, left_out=reason)
        before, after = _contents(old), _contents(new)
        inodes = old.inode if old else 0, new.inode if new else 0
        if earlier := self._journal.reopen(command, path, before):
            before, inodes = earlier.before, (inodes[0] or earlier.inodes[0], inodes[1])
        if git and git.happened and before != after:
            is_named = command.reach(path) is Reach.NAMES
            before = _start_of_change(git, path, before, after, is_named=is_named)
        reflog = git.reflog if git else None
        return FileChange(path, before, after, inodes, reflog) if before != after else None

    def _reason_to_leave_out(self, path: str, old: Copy | None, new: Copy | None) -> str:
        try:
            self._check(path)
        except Refusal:
            return SECRET
        except OSError:
            return UNREADABLE
        return next((copy.left_out for copy in (new, old) if copy and copy.left_out), "")

    def _git_changes(self, command: Command, path: str) -> GitChanges | None:
        if command.paths or not (repository := self._repositories.of(path)):
            return None
        if (key := (command, repository.top)) not in self._git:
            then = command.git.get(repository.top, GitMark())
            self._git[key] = GitChanges(repository, then, command.began, command.parsed)
        return self._git[key]


def wait_for_checkouts(paths: Sequence[str]) -> None:
    """Lets git finish with the repository of some changed files."""
    if paths and (checkout := next(checkouts(paths[0]), None)):
        wait_for_git(checkout)


def _contents(copy: Copy | None) -> Contents | None:
    return Contents(copy.data, copy.mode) if copy else None


def _start_of_change(
    git: GitChanges, path: str, before: Contents | None, after: Contents | None, *, is_named: bool
) -> Contents | None:
    old, new = before.data if before else None, after.data if after else None
    new_mode = after.mode if before and after and before.mode != after.mode else 0
    if before and old == new and not (before.mode ^ new_mode) & stat.S_IXUSR:
        return before  # git keeps no other permission
    if git.explains(path, old, new, new_mode, is_named=is_named):
        return after
    start = git.base(path, old, new)
    if start == old or start is None:
        return before if start == old else None
    return Contents(start, (before or after or Contents(b"", stat.S_IFREG | 0o644)).mode)
