"""Which commands are running, and the baselines that they are compared with."""

import logging
import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from msgspec import msgpack

from ropewalk.edits.refusal import Refusal
from ropewalk.platform.paths import join_path
from ropewalk.workspace.access import Policy
from ropewalk.workspace.commands.baseline import Baseline
from ropewalk.workspace.commands.command import UNSURE, Command
from ropewalk.workspace.commands.copies import Copies
from ropewalk.workspace.disk.paths import is_within
from ropewalk.workspace.index.trees import Trees

_FAILURES = (OSError, sqlite3.Error, Refusal)

_log = logging.getLogger(__name__)


class Registry:
    """The state of all commands. It is stored beside the copies, and outlives the daemon."""

    def __init__(self, policy: Policy, trees: Trees) -> None:
        self.copies = Copies(join_path(policy.home, "copies.sqlite"))
        self._baselines: dict[str, Baseline] = {}
        # Oldest first. These two are replaced and never changed, so they are read without a lock.
        self.running: tuple[Command, ...] = ()
        self.beginning: tuple[Command, ...] = ()
        # By the commands that may have made some changes, the joint command that is credited.
        self._shared: dict[tuple[Command, ...], Command] = {}
        # Guards the fields above, and a command's operation. It is taken after path locks.
        self.lock = threading.RLock()
        self._policy = policy
        self._trees = trees

    def resume(self) -> None:
        """Loads the commands that the last daemon stored."""
        with self.surviving():
            if not self.copies.exists:
                return
            with self.copies.transaction() as database:
                rows = database.execute("SELECT command FROM running").fetchall()
            commands = [msgpack.decode(row[0], type=Command) for row in rows]
            for command in commands:
                command.is_stale = command.has_lapsed
            # Without its copies, all files would seem to be the command's new ones.
            commands = [c for c in commands if all(b.is_intact for b in self.baselines_of(c))]
            self.running = tuple(sorted(commands, key=lambda command: command.began))
            with self.copies.transaction() as database:
                database.execute("DELETE FROM running")
                for command in commands:
                    self.save(command)

    @contextmanager
    def while_beginning(self, command: Command) -> Iterator[None]:
        """The block in which a command's baselines are made ready for it."""
        with self.lock:
            self.beginning += (command,)
        try:
            yield
        except sqlite3.Error as error:
            self._recover_from(error)
            raise
        finally:
            with self.lock:
                self.beginning = tuple(each for each in self.beginning if each is not command)

    def add(self, command: Command, baseline: Baseline) -> None:
        """Notes that a baseline is ready for a command, which counts as running from the first."""
        with self.lock:
            command.joined.append(baseline.name)
            if command not in self.running:
                command.began = time.time()
                self.running += (command,)
            self.save(command)

    def remove(self, command: Command) -> tuple[bool, list[Command]]:
        """Takes a command out. Gives whether nobody else has done so, and its joint commands."""
        with self.lock:
            is_first = command in self.running or not command.joined
            self.running = tuple(each for each in self.running if each is not command)
            keys = [members for members in self._shared if command in members]
            return is_first, [self._shared.pop(members) for members in keys]

    def forget(self, command: Command) -> None:
        """Deletes what was stored for a command that has ended."""
        with self.lock:
            with self.copies.transaction() as database:
                database.execute("DELETE FROM running WHERE key = ?", (command.key,))
            if own := self._baselines.pop(command.key, None):
                self.copies.drop([own.owner])

    def prune(self) -> None:
        """Drops the copies of roots that are no longer in use."""
        with self.surviving(), self.lock:
            if self.copies.exists:
                self.copies.prune(b.owner for b in self.in_use(self.running + self.beginning))

    def save(self, command: Command) -> None:
        """Stores a running command, so that the next daemon can take it up."""
        if command in self.running:
            with self.copies.transaction() as database:
                row = command.key, msgpack.encode(command)
                database.execute("INSERT OR REPLACE INTO running VALUES (?, ?)", row)

    def baseline(self, name: str, paths: Sequence[str] = ()) -> Baseline:
        """The baseline of a root or, with `paths`, of a command that is confined to those."""
        tree = None if paths else self._trees.of(name)
        with self.lock:
            if name not in self._baselines:
                self._baselines[name] = Baseline(self.copies, self._policy, name, tree, paths)
            return self._baselines[name]

    def baselines_of(self, command: Command) -> list[Baseline]:
        """The baselines that a command is compared with."""
        return [self.baseline(name, command.paths) for name in command.baselines]

    def commands_in(self, baseline: Baseline) -> list[Command]:
        """The running commands for which a baseline is ready."""
        return [command for command in self.running if baseline.name in command.joined]

    def in_use(self, commands: Sequence[Command]) -> list[Baseline]:
        """The baselines of some commands, as far as they exist yet."""
        names = dict.fromkeys(name for command in commands for name in command.baselines)
        return [baseline for name in names if (baseline := self._baselines.get(name))]

    def overlapping(self, command: Command) -> list[Baseline]:
        """The other baselines in which running commands may have changed this one's files."""
        places = command.paths or command.roots
        others = [
            other
            for other in self.running
            if any(
                is_within(a, b) or is_within(b, a)
                for a in places
                for b in other.paths or other.roots
            )
        ]
        return [each for each in self.in_use(others) if each.name not in command.baselines]

    def jointly(self, commands: tuple[Command, ...]) -> Command:
        """The command that is credited with what any of several may have done."""
        first = commands[0]
        agents = " or ".join(dict.fromkeys(command.agent for command in commands))
        text = " <or> ".join(command.text or command.tool for command in commands)
        roots = list(dict.fromkeys(root for command in commands for root in command.roots))
        joint = Command(os.urandom(8).hex(), "", UNSURE, agents, text, first.folder, roots)
        joint.began, joint.git = first.began, first.git
        with self.lock:
            return self._shared.setdefault(commands, joint)

    @contextmanager
    def surviving(self) -> Iterator[None]:
        """For work that nobody asked for, and that must not fail the edit or the editor."""
        try:
            yield
        except _FAILURES as error:
            _log.error("%s while recording a command", type(error).__name__)
            self._recover_from(error)

    def _recover_from(self, error: Exception) -> None:
        """Starts afresh if an error shows that the copies are damaged."""
        if type(error) is sqlite3.DatabaseError:  # damage, as all else has a subclass
            with self.lock, suppress(*_FAILURES):
                self.running, self._baselines = (), {}
                self.copies.close(deleting=True)
