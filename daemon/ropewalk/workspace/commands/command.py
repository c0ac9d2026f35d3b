"""A command that has begun and not ended."""

import threading
import time
from contextlib import suppress
from functools import cached_property

import psutil
from msgspec import Struct

from ropewalk.workspace.commands.command_text import CommandText, Reach
from ropewalk.workspace.commands.git_changes import GitMark
from ropewalk.workspace.disk.paths import is_within

# The session of changes that cannot be put in one agent's run with certainty.
UNSURE = "unsure"


class Command(Struct, dict=True, eq=False):
    """A running command. It is stored, so that it outlives the daemon.

    `text` is what may be kept of it, and `name` pairs its end with its begin. With `paths`, it
    stands for a host's own `tool`, which changes only those.
    """

    key: str
    name: str
    session: str
    agent: str
    text: str
    folder: str
    roots: list[str]
    paths: list[str] = []
    tool: str = "shell"
    began: float = 0.0
    deadline: float | None = None
    # A process whose exit ends it: its id, and when it started.
    process: tuple[int, float] | None = None
    # By top folder, each repository as it was when the command began.
    git: dict[str, GitMark] = {}
    # The baselines that are ready for it.
    joined: list[str] = []
    operation: int | None = None
    # About how many bytes of the journal it has taken, and how many files it had to leave out.
    size: int = 0
    left_out: int = 0
    new_folders: set[str] = set()
    # Whether nobody was watching when it ended, so that only the files that it names count.
    is_stale: bool = False

    @cached_property
    def parsed(self) -> CommandText:
        """Its text, analysed. It may be set to that of the whole text, which is not stored."""
        return CommandText(self.text, self.folder)

    @property
    def lock(self) -> threading.Lock:
        """Held while its operation grows. A cached property could give two threads one each."""
        lock: threading.Lock = vars(self).setdefault("_lock", threading.Lock())
        return lock

    @property
    def baselines(self) -> list[str]:
        """The names of the baselines that it is compared with."""
        return [self.key] if self.paths else self.roots

    def reach(self, path: str) -> Reach:
        """Whether it can have changed a file that one of its baselines covers."""
        root = next((root for root in self.roots if is_within(path, root)), "/")
        reach = Reach.NAMES if self.paths else self.parsed.reach(path, root)
        return Reach.CANNOT if self.is_stale and reach < Reach.NAMES else reach

    @property
    def has_lapsed(self) -> bool:
        """Whether no end can be expected any more."""
        is_orphan = self.process and process_identity(self.process[0]) != self.process
        return bool(is_orphan or (self.deadline and time.time() > self.deadline))


def process_identity(pid: int) -> tuple[int, float] | None:
    """A running process's id and start, which together are never used again."""
    with suppress(psutil.Error):
        if (process := psutil.Process(pid)).status() != psutil.STATUS_ZOMBIE:
            return pid, process.create_time()
    return None
