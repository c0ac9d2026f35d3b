"""The daemon's state, put together."""

import os
import threading

from ropewalk.history.journal import Journal
from ropewalk.workspace.access import Policy
from ropewalk.workspace.commit.locks import PathLocks
from ropewalk.workspace.commit.recovery import Recovery
from ropewalk.workspace.disk.cache import DiskCache
from ropewalk.workspace.disk.staging import StagingArea
from ropewalk.workspace.editors.open_buffers import OpenBuffers
from ropewalk.workspace.index.search import Matches
from ropewalk.workspace.index.workers import Workers
from ropewalk.workspace.opening import Opener
from ropewalk.workspace.review import Review
from ropewalk.workspace.sessions import Sessions
from ropewalk.workspace.settings import SettingsFile
from ropewalk_buffers import Rope


class Workspace:
    """Shared by all connections. Whatever a crash left half done is settled before it is used."""

    def __init__(self, home: str) -> None:
        self.home = os.path.realpath(home)
        self.journal = Journal(os.path.join(home, "journal.sqlite"))
        self.cache = DiskCache()
        self.locks = PathLocks()
        self.sessions = Sessions(self.journal)
        self.buffers = OpenBuffers(self.cache, self.journal, self.sessions)
        self.opener = Opener(self.cache, self.buffers, self.sessions)
        self.settings = SettingsFile(self.home)
        self.policy = Policy(self.home, self.settings, self._buffer_texts)
        self.staging = StagingArea(self.home, self.settings, self.journal.database.sync)
        self.recovery = Recovery(
            self.journal, self.locks, self.opener, self.cache, self.buffers, self.staging
        )
        self.review = Review(self.journal, self.opener)
        self.matches = Matches()
        self.pattern_workers = Workers()
        self.calls_under_way: set[str] = set()
        # Held from choosing what to undo until that is recorded, so that nothing is undone twice.
        self.undoing = threading.Lock()
        self.buffers.reap()
        self.recovery.recover()

    def is_unreadable(self, path: str) -> bool:
        """Whether the file at a real path is a secret or denied one, whose text must not be used.

        A private key under an ordinary name is known only while the file or a buffer holds it.
        """
        return self.policy.is_unreadable(path)

    def _buffer_texts(self, path: str) -> list[Rope]:
        return [buffer.mirror.snapshot.rope for buffer in self.buffers.of(path)]

    def settle_leftovers(self) -> None:
        """Settles what waited for editors that have now exited, or for a disk that was full."""
        if self.buffers.reap():
            self.recovery.recover()
        else:
            self.recovery.retry_due()

    def close(self) -> None:
        """Waits for the commits under way."""
        self.locks.close()
        self.journal.database.close()
