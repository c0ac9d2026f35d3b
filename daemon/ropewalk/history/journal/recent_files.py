"""The latest versions of the files in use, so that a warm edit need not query for them."""

from collections.abc import Iterable

from ropewalk.history.journal.timeline_rows import Addition, TrackedFile

_MOST_FILES = 512


class RecentFiles:
    """A copy of some rows about files that exist. It changes only under the database's lock.

    An edit's own transactions keep it up to date, and any other empties it.
    """

    def __init__(self) -> None:
        self.by_path: dict[str, TrackedFile] = {}
        self.by_id: dict[int, TrackedFile] = {}

    def clear(self) -> None:
        """Forgets every file."""
        self.by_path, self.by_id = {}, {}

    def keep(self, file: TrackedFile) -> None:
        """Keeps the file that was found at its path."""
        if len(self.by_id) > _MOST_FILES:
            self.clear()
        self.by_path[file.path] = self.by_id[file.id] = file

    def append(self, additions: Iterable[Addition]) -> None:
        """Follows transitions that were stored."""
        for addition in additions:
            known, now = self.by_id.get(addition.file), addition.transition.attributes
            if known and now.exists and now.path == known.path:
                self.keep(addition.result(known.root, known.inode))
            else:  # it may have taken another file's path
                self.clear()

    def set_inodes(self, inodes: Iterable[tuple[int, int]]) -> None:
        """Follows inodes that were stored."""
        for identity, inode in inodes:
            if known := self.by_id.get(identity):
                self.keep(known._replace(inode=inode))
