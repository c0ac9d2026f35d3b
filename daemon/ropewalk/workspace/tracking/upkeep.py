"""The work on history that no call waits for: following outside changes, and pruning."""

import os
import sqlite3
import threading
from collections.abc import Iterable
from contextlib import suppress

from ropewalk.edits.refusal import Refusal
from ropewalk.history.journal import Journal, TrackedFile
from ropewalk.platform.paths import join_path
from ropewalk.workspace.disk.paths import ancestors, is_within
from ropewalk.workspace.disk.repositories import checkouts
from ropewalk.workspace.editors.open_buffers import OpenBuffers
from ropewalk.workspace.tracking.renames import follow_renames
from ropewalk.workspace.tracking.tracker import Tracker
from ropewalk.workspace.tracking.unsaved_edits import UnsavedEdits
from ropewalk.workspace.tracking.watcher import Subscription

# A file that others keep changing is, after so many versions, recorded only when it is asked for.
_MOST_OBSERVED_VERSIONS = 50


class Upkeep:
    """Only makes review prompt and diffs small: every request looks at its files itself."""

    def __init__(
        self,
        journal: Journal,
        tracker: Tracker,
        buffers: OpenBuffers,
        unsaved: UnsavedEdits,
        watched: Subscription,
    ) -> None:
        self._journal = journal
        self._tracker = tracker
        self._buffers = buffers
        self._unsaved = unsaved
        self._watched = watched
        # The top folder of each repository, by the log that git writes whenever HEAD moves.
        self._tops: dict[str, str] = {}
        self._pruning = threading.Lock()
        tracker.on_renamed = self._renamed

    def start(self) -> None:
        """Watches the files that awaited review when the daemon last ran."""
        for file in self._tracker.store.awaiting("/"):
            self.watch(file.path, file.root)

    def watch(self, path: str, root: str) -> None:
        """Watches a file, the folders above it in its project, and its repository's HEAD."""
        folder = os.path.dirname(path)
        if folder in self._watched:
            return
        self._watched.extend([folder, *(each for each in ancestors(path) if is_within(each, root))])
        self._watch_head(path)

    def _watch_head(self, path: str) -> None:
        if checkout := next(checkouts(path), None):
            logs = os.path.dirname(checkout.reflog)
            self._tops |= dict.fromkeys([checkout.reflog, logs], checkout.top)
            self._watched.extend([logs, checkout.git_folder])

    def prune(self) -> None:
        """Drops history that is too old, or that is past its project's size."""
        retention = self._journal.retention
        with self._pruning, suppress(sqlite3.Error):
            retention.drop_operations()
            self._tracker.forget()
            for identity in retention.files_to_shorten():
                file = self._tracker.store.by_id(identity)
                with suppress(Refusal), self._tracker.locks.holding([file.path] if file else []):
                    if file == self._tracker.store.by_id(identity):
                        retention.shorten(identity)
                        self._tracker.forget([identity])
            retention.release_space()

    def changed(self, paths: set[str]) -> None:
        """Takes the paths that the watcher reports, which are none after a quiet spell."""
        self._unsaved.settle()
        if not paths:
            self._journal.database.fold_long_log()
        if self._journal.retention.is_due:
            self.prune()
        for path in paths:
            if os.path.basename(path) == ".git" or path in self._watched:
                self._watch_head(join_path(path.removesuffix("/.git"), "file"))  # it may be new
        store = self._tracker.store
        files = list({file.id: file for path in paths for file in store.under(path)}.values())
        changed = list(self._catch_up(files)) if files else []
        if self._buffers.editors:
            tops = {self._tops[path] for path in paths if path in self._tops}
            changed += [file.path for top in tops for file in store.awaiting(top)]
            if changed:
                self._buffers.announce(sorted(set(changed)))

    def _catch_up(self, files: list[TrackedFile]) -> Iterable[str]:
        """Records what others have done to files, and gives the paths of those that changed."""
        tracker = self._tracker
        for known, file in zip(files, follow_renames(tracker, files), strict=True):
            if file.path == known.path and (
                file.number != known.number
                or tracker.store.versions_since_edit(file) >= _MOST_OBSERVED_VERSIONS
                or self._was_changed(file)
            ):
                yield file.path

    def _renamed(self, old_path: str, file: TrackedFile) -> None:
        self.watch(file.path, file.root)
        self._buffers.announce([old_path, file.path])

    def _was_changed(self, file: TrackedFile) -> bool:
        try:
            with self._tracker.locks.holding([file.path]):
                return self._tracker.catch_up(file.path)
        except Refusal, OSError:
            return True
