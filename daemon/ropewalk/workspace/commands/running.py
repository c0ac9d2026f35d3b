"""The commands that are running, and keeping their operations in step with the disk.

A command's changes to a path are journalled whenever anyone takes that path's lock, so a timeline
has them before whatever the lock's holder finds or does. A begin or an end takes the locks of all
that has changed.
"""

import logging
import os
import sqlite3
import threading
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from itertools import zip_longest

from msgspec import msgpack

from ropewalk.edits.refusal import Refusal
from ropewalk.history.journal import Journal
from ropewalk.platform.paths import join_path
from ropewalk.workspace.access import Access, Policy
from ropewalk.workspace.commands import attribution
from ropewalk.workspace.commands.attribution import Attribution, Sighting
from ropewalk.workspace.commands.baseline import Baseline, Save
from ropewalk.workspace.commands.command import UNSURE, Command
from ropewalk.workspace.commands.copies import Copies, Copy
from ropewalk.workspace.commands.git_changes import mark_of
from ropewalk.workspace.commands.journalling import (
    MOST_NAMED,
    CommandJournal,
    FileChange,
    contents_of,
    left_out,
)
from ropewalk.workspace.disk.paths import is_within
from ropewalk.workspace.editors.open_buffers import OpenBuffers
from ropewalk.workspace.index.trees import Trees
from ropewalk.workspace.tracking.git import Repositories
from ropewalk.workspace.tracking.tracker import Tracker
from ropewalk.workspace.tracking.upkeep import Upkeep

# A command, a path, and the copies before and after the command changed it.
_Owned = tuple[Command, str, Copy | None, Copy | None]
_FAILURES = (OSError, sqlite3.Error, Refusal)

_log = logging.getLogger(__name__)


class RunningCommands:
    """Begins and ends commands. Its methods may raise OSError, sqlite3.Error or a Refusal."""

    def __init__(
        self,
        journal: Journal,
        tracker: Tracker,
        buffers: OpenBuffers,
        policy: Policy,
        trees: Trees,
        upkeep: Upkeep,
    ) -> None:
        self._journal = CommandJournal(journal, tracker)
        self._store = self._journal.store
        self._tracker = tracker
        self._buffers = buffers
        self._policy = policy
        self._trees = trees
        self._upkeep = upkeep
        self._copies = Copies(join_path(policy.home, "copies.sqlite"))
        self._baselines: dict[str, Baseline] = {}
        # Oldest first. These two are replaced and never changed, so they are read without a lock.
        self._running: tuple[Command, ...] = ()
        self._beginning: tuple[Command, ...] = ()
        # By the commands that may have made some changes, the joint command that is credited.
        self._shared: dict[tuple[Command, ...], Command] = {}
        # By path, what an editor has loaded since the path was last accounted for.
        self._loaded: dict[str, Copy] = {}
        # By path, the command that is ending, whose changes there are to be judged as a whole.
        self._reopening: dict[str, Command] = {}
        # Guards the fields above, and a command's operation. It is taken after path locks.
        self._lock = threading.RLock()
        self._this_thread = threading.local()
        tracker.locks.around = self._around
        buffers.on_loaded, buffers.on_saved = self._on_loaded, self._on_saved

    def resume(self) -> None:
        """Takes up the commands that were running when the daemon last ended."""
        with self._surviving():
            if not self._copies.exists:
                return
            with self._copies.transaction() as database:
                rows = database.execute("SELECT command FROM running").fetchall()
            commands = [msgpack.decode(row[0], type=Command) for row in rows]
            for command in commands:
                command.is_stale = command.has_lapsed
            # Without its copies, all files would seem to be the command's new ones.
            commands = [c for c in commands if all(b.is_intact for b in self._baselines_of(c))]
            self._running = tuple(sorted(commands, key=lambda command: command.began))
            with self._copies.transaction() as database:
                database.execute("DELETE FROM running")
                for command in commands:
                    self._save(command)

    def prepare(self, root: str) -> None:
        """Copies a root's files ahead of its first command."""
        with self._surviving():
            baseline = self._baseline(root)
            with baseline.turn:
                if not self._commands_in(baseline):
                    baseline.catch_up()

    def begin(self, command: Command) -> None:
        """Accounts for all that has changed so far. If this fails, the command must be ended."""
        with self._lock:
            self._beginning += (command,)
        try:
            own = self._baselines_of(command)
            for other in self._overlapping(command):
                with other.turn:
                    self._settle_all(other)
            for baseline in own:
                with baseline.turn:
                    self._join(command, baseline)
        except sqlite3.Error as error:
            self._recover_from(error)
            raise
        finally:
            with self._lock:
                self._beginning = tuple(each for each in self._beginning if each is not command)

    def of_session(self, session: str) -> list[Command]:
        """A session's running commands, the oldest first."""
        return [command for command in self._running if command.session == session]

    def end(self, command: Command, *, is_sure: bool = True, ran: bool = True) -> list[Command]:
        """Journals the rest of a command's changes.

        Returns the joint commands, which hold the changes that it or another may have made.
        """
        try:
            for baseline in self._baselines_of(command) if ran else ():
                with baseline.turn:
                    if command in self._running:
                        self._settle_all(baseline, command)
        finally:
            with self._lock:
                is_ours = command in self._running or not command.joined
                self._running = tuple(each for each in self._running if each is not command)
                keys = [members for members in self._shared if command in members]
                shared = [self._shared.pop(members) for members in keys]
            if is_ours:
                self._close(command, shared, is_sure=is_sure, ran=ran)
        return [each for each in shared if each.operation]

    def end_lapsed(self) -> None:
        """Ends the commands whose end can no longer be expected."""
        for command in self._running:
            if command.has_lapsed:
                with self._surviving():
                    # Only the command's own process has no time limit, and so shows that it ran.
                    self.end(command, is_sure=command.deadline is None and not command.is_stale)

    def prune(self) -> None:
        """Drops the copies that are no longer needed."""
        with self._surviving(), self._lock:
            if self._copies.exists:
                self._copies.prune(b.owner for b in self._in_use(self._running + self._beginning))

    def close(self) -> None:
        """Closes the copies. Running commands go on with the next daemon."""
        self._copies.close()

    def _join(self, command: Command, baseline: Baseline) -> None:
        if any(each is not command for each in self._commands_in(baseline)):
            self._settle_all(baseline)
        else:
            baseline.drop_saves()
            self._loaded = {p: c for p, c in self._loaded.copy().items() if not baseline.covers(p)}
            baseline.catch_up()
        if baseline.tree:
            with baseline.current(only=()):
                command.git |= {top: mark_of(top) for top in baseline.tree.repositories()}
        with self._lock:
            command.joined.append(baseline.name)
            if command not in self._running:
                command.began = time.time()
                self._running += (command,)
            self._save(command)

    def _close(self, command: Command, shared: list[Command], *, is_sure: bool, ran: bool) -> None:
        with self._lock:
            with self._copies.transaction() as database:
                database.execute("DELETE FROM running WHERE key = ?", (command.key,))
            if own := self._baselines.pop(command.key, None):
                self._copies.drop([own.owner])
            for each in (command, *shared):
                if (more := each.left_out - MOST_NAMED) > 0:
                    summary = left_out(join_path(each.roots[0], "*"), f"{more:,} more files")
                    self._journal.append_entries(each, [summary])
                session = each.session if is_sure else UNSURE
                if each.operation and not ran and each is command:
                    self._store.disown(each.operation)
                    self._tracker.forget()
                if each.operation and not self._store.close(each.operation, session, each.text):
                    each.operation = None
                if each.operation and session != each.session:
                    self._tracker.forget()

    def _save(self, command: Command) -> None:
        if command in self._running:
            with self._copies.transaction() as database:
                row = command.key, msgpack.encode(command)
                database.execute("INSERT OR REPLACE INTO running VALUES (?, ?)", row)

    def _baseline(self, name: str, paths: Sequence[str] = ()) -> Baseline:
        tree = None if paths else self._trees.of(name)
        with self._lock:
            if name not in self._baselines:
                self._baselines[name] = Baseline(self._copies, self._policy, name, tree, paths)
            return self._baselines[name]

    def _baselines_of(self, command: Command) -> list[Baseline]:
        return [self._baseline(name, command.paths) for name in command.baselines]

    def _commands_in(self, baseline: Baseline) -> list[Command]:
        return [command for command in self._running if baseline.name in command.joined]

    def _in_use(self, commands: Sequence[Command]) -> list[Baseline]:
        names = dict.fromkeys(name for command in commands for name in command.baselines)
        return [baseline for name in names if (baseline := self._baselines.get(name))]

    def _overlapping(self, command: Command) -> list[Baseline]:
        """The other baselines in which running commands may have changed this one's files."""
        places = command.paths or command.roots
        others = [
            other
            for other in self._running
            if any(
                is_within(a, b) or is_within(b, a)
                for a in places
                for b in other.paths or other.roots
            )
        ]
        return [each for each in self._in_use(others) if each.name not in command.baselines]

    def _settle_all(self, baseline: Baseline, ending: Command | None = None) -> None:
        if not self._commands_in(baseline):
            return
        # What was journalled in passing may have been half of a rename, or of a checkout.
        again = self._store.paths(ending.operation) if ending and ending.operation else []
        reopening = {path: ending for path in again if ending and baseline.covers(path)}
        self._reopening = self._reopening | reopening
        try:
            for batch in baseline.batches(again):
                self._this_thread.is_settling = True  # so that a failure is not passed over
                with self._tracker.locks.holding(batch):
                    pass
        finally:
            self._this_thread.is_settling = False
            self._reopening = {p: c for p, c in self._reopening.items() if p not in reopening}

    @contextmanager
    def _around(self, paths: Collection[str]) -> Iterator[None]:
        if self._running:
            with (
                nullcontext() if getattr(self._this_thread, "is_settling", 0) else self._surviving()
            ):
                self._settle(list(paths))
        held_since = time.time()
        try:
            yield
        finally:
            if self._running or self._beginning:
                with self._surviving():
                    for path in paths:
                        self._note_edit(path, held_since)

    def _settle(self, paths: list[str]) -> None:
        """Journals what running commands have done to some locked paths."""
        seen: dict[str, list[Sighting]] = {}
        for baseline in self._in_use(self._running):
            if self._commands_in(baseline):
                for each in attribution.sightings(baseline, paths, self._buffers, self._loaded):
                    seen.setdefault(each.path, []).append(each)
        owned = [self._owned_changes(path, seen.get(path, [])) for path in paths]
        changed = [path for path, changes in zip(paths, owned, strict=True) if changes]
        attribution.wait_for_checkouts(changed)
        for changes in zip_longest(*owned):
            self._record([each for each in changes if each])
        with self._copies.transaction():
            for baseline, path, _, now, saves in (s for each in seen.values() for s in each):
                baseline.put({path: now})
                baseline.drop_saves(saves)
                self._loaded.pop(path, None)
        if seen and self._buffers.editors:
            self._buffers.announce(list(seen))

    def _owned_changes(self, path: str, seen: list[Sighting]) -> list[_Owned]:
        changed = [each for each in seen if each.changes]
        if not changed and (ending := self._reopening.get(path)):
            copies = [each.get(path) for each in self._in_use([ending]) if each.covers(path)]
            copy = next((each for each in copies if each and not each.is_folder), None)
            return [] if copy and copy.left_out else [(ending, path, copy, copy)]
        names = {each.baseline.name for each in changed}
        ran = [command for command in self._running if not names.isdisjoint(command.joined)]
        if not (ran and (likely := attribution.suspects(ran, path))):
            return []
        owner = likely[0] if len(likely) == 1 else self._jointly(tuple(likely))
        for baseline, *_ in changed:
            owner.new_folders.update(baseline.new_folders(path))
        return [(owner, path, old, new) for old, new in changed[0].changes]

    def _jointly(self, commands: tuple[Command, ...]) -> Command:
        first = commands[0]
        agents = " or ".join(dict.fromkeys(command.agent for command in commands))
        text = " <or> ".join(command.text or command.tool for command in commands)
        roots = list(dict.fromkeys(root for command in commands for root in command.roots))
        joint = Command(os.urandom(8).hex(), "", UNSURE, agents, text, first.folder, roots)
        joint.began, joint.git = first.began, first.git
        with self._lock:
            return self._shared.setdefault(commands, joint)

    def _record(self, owned: list[_Owned]) -> None:
        for command in dict.fromkeys(each[0] for each in owned):
            access = Access(command.roots, self._policy)
            with Repositories() as repositories:
                judge = Attribution(self._journal, repositories, access.rules.check)
                found = [judge.change(*each) for each in owned if each[0] is command]
            changes: list[FileChange] = [change for change in found if change]
            with command.lock:
                self._journal.append(command, access, changes)
                self._save(command)
            for change in changes:
                self._upkeep.watch(change.path, access.root_of(change.path))

    def _note_edit(self, path: str, since: float) -> None:
        """Accounts for what an edit has just written, while its lock is still held."""
        for baseline in self._in_use(self._running + self._beginning):
            if not baseline.covers(path) or not baseline.may_differ(path, baseline.get(path)):
                continue
            if not self._store.was_edited(path, since):
                return
            copy = baseline.look_now(path)
            if not any(buffer.mirror.dirty for buffer in self._buffers.of(path)):
                # A command may have written again already. The timeline has the edit's own result.
                file = self._tracker.store.at(path)
                written = file and contents_of(self._tracker.timeline(file).version())
                copy = baseline.as_written(path, copy, *written) if written else None
            self._loaded.pop(path, None)
            baseline.add_save(path, Save(None, copy))

    def _on_loaded(self, path: str) -> None:
        with self._surviving():
            for baseline in self._in_use(self._running):
                if baseline.covers(path) and (copy := baseline.look_now(path)):
                    self._loaded[path] = copy

    def _on_saved(self, path: str) -> None:
        loaded = self._loaded.pop(path, None)
        with self._surviving():
            for baseline in self._in_use(self._running + self._beginning):
                if baseline.covers(path):
                    baseline.add_save(path, Save(loaded, baseline.look_now(path)))

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        """For work that nobody asked for, and that must not fail the edit or the editor."""
        try:
            yield
        except _FAILURES as error:
            _log.error("%s while recording a command", type(error).__name__)
            self._recover_from(error)

    def _recover_from(self, error: Exception) -> None:
        if type(error) is sqlite3.DatabaseError:  # damage, as all else has a subclass
            with self._lock, suppress(*_FAILURES):
                self._running, self._baselines = (), {}
                self._copies.close(deleting=True)
