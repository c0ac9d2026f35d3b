"""Beginning and ending commands. Each of the two takes the locks of all that has changed."""

from ropewalk.history.journal import Journal
from ropewalk.platform.paths import join_path
from ropewalk.workspace.access import Policy
from ropewalk.workspace.commands.baseline import Baseline
from ropewalk.workspace.commands.command import UNSURE, Command
from ropewalk.workspace.commands.git_changes import mark_of
from ropewalk.workspace.commands.journalling import (
    MOST_NAMED,
    CommandJournal,
    left_out,
)
from ropewalk.workspace.commands.registry import Registry
from ropewalk.workspace.commands.settling import Settler
from ropewalk.workspace.editors.open_buffers import OpenBuffers
from ropewalk.workspace.index.trees import Trees
from ropewalk.workspace.tracking.renames import follow_renames_at, follow_renames_under
from ropewalk.workspace.tracking.tracker import Tracker
from ropewalk.workspace.tracking.upkeep import Upkeep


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
        # The roots that were searched for renames from before the watcher started.
        self._searched: set[str] = set()
        self._registry = Registry(policy, trees)
        self._settler = Settler(self._registry, self._journal, tracker, buffers, policy, upkeep)

    def resume(self) -> None:
        """Takes up the commands that were running when the daemon last ended."""
        self._registry.resume()

    def prepare(self, root: str) -> None:
        """Copies a root's files ahead of its first command."""
        with self._registry.surviving():
            baseline = self._registry.baseline(root)
            with baseline.turn:
                if not self._registry.commands_in(baseline):
                    baseline.catch_up()

    def begin(self, command: Command) -> None:
        """Accounts for all that has changed so far. If this fails, the command must be ended."""
        for root in set(command.roots) - self._searched:
            follow_renames_under(self._tracker, root)
            self._searched.add(root)
        follow_renames_at(self._tracker, command.paths)
        with self._registry.while_beginning(command):
            own = self._registry.baselines_of(command)
            for other in self._registry.overlapping(command):
                with other.turn:
                    self._settler.settle_all(other)
            for baseline in own:
                with baseline.turn:
                    self._join(command, baseline)

    def of_session(self, session: str) -> list[Command]:
        """A session's running commands, the oldest first."""
        return [command for command in self._registry.running if command.session == session]

    def end(self, command: Command, *, is_sure: bool = True, ran: bool = True) -> list[Command]:
        """Journals the rest of a command's changes.

        Returns the joint commands, which hold the changes that it or another may have made.
        """
        try:
            for baseline in self._registry.baselines_of(command) if ran else ():
                with baseline.turn:
                    if command in self._registry.running:
                        self._settler.settle_all(baseline, command)
        finally:
            is_ours, shared = self._registry.remove(command)
            if is_ours:
                self._close(command, shared, is_sure=is_sure, ran=ran)
        return [each for each in shared if each.operation]

    def end_lapsed(self) -> None:
        """Ends the commands whose end can no longer be expected."""
        for command in self._registry.running:
            if command.has_lapsed:
                with self._registry.surviving():
                    # Only the command's own process has no time limit, and so shows that it ran.
                    self.end(command, is_sure=command.deadline is None and not command.is_stale)

    def prune(self) -> None:
        """Drops the copies that are no longer needed."""
        self._registry.prune()

    def close(self) -> None:
        """Closes the copies. Running commands go on with the next daemon."""
        self._registry.copies.close()

    def _join(self, command: Command, baseline: Baseline) -> None:
        if any(each is not command for each in self._registry.commands_in(baseline)):
            self._settler.settle_all(baseline)
        else:
            self._settler.start_afresh(baseline)
        if baseline.tree:
            with baseline.current(only=()):
                command.git |= {top: mark_of(top) for top in baseline.tree.repositories()}
        self._registry.add(command, baseline)

    def _close(self, command: Command, shared: list[Command], *, is_sure: bool, ran: bool) -> None:
        with self._registry.lock:
            self._registry.forget(command)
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
