"""The daemon's state, put together."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from ropewalk.analysis.servers.pool import ServerPool
from ropewalk.edits.refusal import Refusal
from ropewalk.history.journal import Journal
from ropewalk.platform.paths import join_path
from ropewalk.platform.spelling import resolved_path
from ropewalk.workspace.access import Policy
from ropewalk.workspace.commands.running import RunningCommands
from ropewalk.workspace.commit.locks import PathLocks
from ropewalk.workspace.commit.recovery import Recovery
from ropewalk.workspace.disk.cache import DiskCache
from ropewalk.workspace.disk.staging import StagingArea
from ropewalk.workspace.editors.open_buffers import OpenBuffers
from ropewalk.workspace.index.search import Matches
from ropewalk.workspace.index.trees import Trees
from ropewalk.workspace.index.workers import Workers
from ropewalk.workspace.lru import Lru
from ropewalk.workspace.opening import Opener
from ropewalk.workspace.served_files import ServedFiles
from ropewalk.workspace.sessions import Sessions
from ropewalk.workspace.settings import SettingsFile
from ropewalk.workspace.tracking.adoption import adopt_old_steps
from ropewalk.workspace.tracking.merging import Merger
from ropewalk.workspace.tracking.tracker import Tracker
from ropewalk.workspace.tracking.unsaved_edits import UnsavedEdits
from ropewalk.workspace.tracking.upkeep import Upkeep
from ropewalk.workspace.tracking.watcher import Subscription, Watcher
from ropewalk_buffers import Rope

_INDEXING_DELAY_SECONDS = 0.2


class Workspace:
    """Shared by all connections. Whatever a crash left half done is settled before it is used."""

    def __init__(self, home: str) -> None:
        self.home = resolved_path(home)
        self.journal = Journal(join_path(home, "journal.sqlite"))
        self.cache = DiskCache()
        self.locks = PathLocks()
        self.sessions = Sessions(self.journal)
        self.buffers = OpenBuffers(self.cache, self.journal, self.is_unreadable)
        self.opener = Opener(self.cache, self.buffers, self.sessions)
        self.settings = SettingsFile(self.home)
        self.policy = Policy(self.home, self.settings, self._buffer_texts)
        self.policy.spelling_of_new = self.buffers.spelling_of_new
        self.staging = StagingArea(self.home, self.settings, self.journal.database.sync)
        parts = self.journal, self.locks, self.opener, self.cache, self.buffers
        self.tracker = Tracker(*parts, self.is_unreadable)
        self.recovery = Recovery(*parts, self.staging, self.tracker)
        self.merger = Merger(self.journal, self.tracker, self.cache, self.buffers, self.sessions)
        self.opener.merge = self.merger.merge
        self._unsaved_edits = UnsavedEdits(
            self.journal, self.tracker, self.buffers, self.sessions, self.merger
        )
        self._watcher = Watcher()
        self.trees = Trees(self._watcher)
        watched = Subscription(self._watcher)
        self.upkeep = Upkeep(self.journal, self.tracker, self.buffers, self._unsaved_edits, watched)
        self.commands = RunningCommands(
            self.journal, self.tracker, self.buffers, self.policy, self.trees, self.upkeep
        )
        self.servers = ServerPool(
            partial(ServedFiles, self.trees, self.opener, self.cache, self.buffers, self.policy)
        )
        # By file, the state in which nothing of it awaited review.
        self.reviewed: Lru[int, object] = Lru(entries=100_000)
        # The operations, with their sessions, of which an undo has said that they are gone.
        self.told_gone: Lru[tuple[str, int], bool] = Lru(entries=10_000)
        self.matches = Matches()
        self.pattern_workers = Workers()
        self.calls_under_way: set[str] = set()
        # Held by session or folder while an undo picks its operation, so that two walk back two.
        self.undoing = PathLocks()
        self.journal.database.on_set_aside += [
            self.tracker.forget,
            self.reviewed.clear,
            self.told_gone.clear,
        ]
        adopt_old_steps(self.journal, self.tracker)
        self.buffers.reap()
        self.recovery.recover()
        self.commands.resume()
        self.upkeep.start()
        self.merger.start()
        self._watcher.start(watched, self._follow_changes)

    def is_unreadable(self, path: str) -> bool:
        """Whether the file at a real path is a secret or denied one, whose text must not be used.

        A private key under an ordinary name is known only while the file or a buffer holds it.
        """
        return self.policy.is_unreadable(path)

    def _buffer_texts(self, path: str) -> list[Rope]:
        return [buffer.mirror.snapshot.rope for buffer in self.buffers.of(path)]

    def _follow_changes(self, paths: set[str]) -> None:
        self.trees.trim()
        self.commands.end_lapsed()
        self.upkeep.changed(paths)

    def index_ahead(self, roots: Sequence[str]) -> None:
        """Has roots indexed in the background, once a session's first answers are out."""

        def prepare() -> None:
            with suppress(Refusal, OSError):  # a search will say what is wrong
                denied = self.policy.settings.read().deny
                for root in roots:
                    self.trees.prepare(root, denied, self.pattern_workers, self.home)

        timer = threading.Timer(_INDEXING_DELAY_SECONDS, prepare)
        timer.daemon = True
        timer.start()

    def prune(self) -> None:
        """Drops the history and the copies that are past their limits."""
        self.upkeep.prune()
        self.commands.prune()

    def settle_leftovers(self) -> None:
        """Settles what waited for editors that have now exited, or for a disk that was full."""
        if self.buffers.reap():
            self.recovery.recover()
        else:
            self.recovery.retry_due()
        self._unsaved_edits.settle()

    def close(self) -> None:
        """Waits for the commits under way."""
        self.servers.close()
        self.merger.close()
        self._watcher.close()
        self.locks.close()
        self.commands.close()
        self.journal.database.close()
