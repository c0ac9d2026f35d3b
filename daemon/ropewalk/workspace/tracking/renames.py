"""Following files that were renamed by something other than the daemon."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from ropewalk.edits.refusal import Refusal
from ropewalk.history.journal import TrackedFile
from ropewalk.history.observing.moves import LEAST_SIMILARITY
from ropewalk.history.timeline.timeline import Timeline
from ropewalk.history.timeline.transition import Provenance, Version
from ropewalk.platform.files import entry_status
from ropewalk.platform.spelling import exists_as_spelled
from ropewalk.workspace.index.listing import walk_without_git
from ropewalk.workspace.tracking.git import Repositories
from ropewalk.workspace.tracking.tracker import Tracker, inode_of, version_at
from ropewalk_buffers import similarity

_WALK_SECONDS = 10.0
# File times come from a clock that may lag this far behind ours.
_CLOCK_SECONDS = 0.05
# A version is recorded at most this long before it is written.
_WRITE_SECONDS = 1.0


def follow_renames(tracker: Tracker, files: Iterable[TrackedFile]) -> list[TrackedFile]:
    """The files, each at its new path if it has left its old one. The caller holds no lock."""
    with Repositories() as repositories:
        search = _Search(tracker, repositories)
        return [search.follow(file) if _may_have_moved(tracker, file) else file for file in files]


def follow_renames_at(tracker: Tracker, paths: Iterable[str]) -> None:
    """Before an edit, finds out whether files with a history have left these paths or come here."""
    suspects: list[TrackedFile] = []
    for path in paths:
        if tracker.is_recent(path):
            continue
        if (file := tracker.store.at(path)) and _last_seen(tracker, file).attributes.exists:
            suspects.append(file)
            continue
        with suppress(OSError):
            # A write sets both of these times, and a rename only the first.
            if (status := entry_status(path)).st_ctime_ns != status.st_mtime_ns:
                suspects += tracker.store.with_inode(status.st_ino)
    if any(map(_is_missing, suspects)):
        follow_renames(tracker, suspects)


def follow_renames_under(tracker: Tracker, root: str) -> None:
    """Finds the files that may await review in a project, and that have left their paths."""
    follow_renames(tracker, filter(_is_missing, tracker.store.awaiting(root)))


def _is_missing(file: TrackedFile) -> bool:
    return not exists_as_spelled(file.path)


def _has_older_file_in_place(tracker: Tracker, file: TrackedFile) -> bool:
    """Whether what is at a file's path was another file before, as when two swap their names."""
    status = entry_status(file.path)
    if status.st_ctime_ns > status.st_mtime_ns and status.st_mtime < file.time - _CLOCK_SECONDS:
        return True
    return any(other.id != file.id for other in tracker.store.with_inode(status.st_ino))


def _last_seen(tracker: Tracker, file: TrackedFile) -> TrackedFile:
    """A rename just after a search is recorded as a deletion, so the next search looks past it."""
    seen = None if file.attributes.exists else tracker.vanished.get(file.id)
    return seen if seen and (seen.number + 1, seen.path) == (file.number, file.path) else file


def _may_have_moved(tracker: Tracker, file: TrackedFile) -> bool:
    if _last_seen(tracker, file).attributes.exists:
        return inode_of(file.path) != file.inode or _is_missing(file)
    # A file that git took away may come back under another of its names.
    return _is_missing(file) and any(map(exists_as_spelled, tracker.store.moved_between(file.id)))


def _resembles(timeline: Timeline, text: bytes, found: Version) -> bool:
    is_known = timeline.known(found.snapshot.fingerprint) is not None
    return is_known or similarity(text, bytes(found.snapshot.rope)) >= LEAST_SIMILARITY


class _Search:
    """A file is followed only on evidence of a rename, and only if its text is much the same."""

    def __init__(self, tracker: Tracker, repositories: Repositories) -> None:
        self._tracker = tracker
        self._repositories = repositories
        self._listings: dict[str, dict[str, os.stat_result]] = {}

    def follow(self, file: TrackedFile) -> TrackedFile:
        tracker = self._tracker
        with suppress(Refusal, OSError):
            with tracker.locks.holding([file.path]):
                latest = tracker.store.by_id(file.id) or file
                state = tracker.read(file.path, file.attributes)
                # An editor with unsaved text still has the file under its old name.
                if latest.path != file.path or state.unsaved:
                    return latest
                here = version_at(file.path, state)
                if here.attributes.exists and here.snapshot.fingerprint == latest.fingerprint:
                    tracker.note_inode(latest)
                    return latest
                timeline, seen = tracker.timeline(latest), _last_seen(tracker, latest)
                with timeline.weave.flipped(timeline.flips_to(seen.number)):
                    paths, text = timeline.paths, timeline.weave.text()
                if here.attributes.exists and _resembles(timeline, text, here):
                    tracker.note_inode(latest)
                    return latest
            for path, exact in self._candidates(seen, paths[1:], len(text)):
                with suppress(Refusal, OSError):
                    if moved := self._move(seen, path, text, exact=exact):
                        return moved
            with tracker.locks.holding([file.path]):
                if not here.attributes.exists:
                    tracker.catch_up(file.path)
                tracker.vanished.discard(file.id)
            tracker.forget([file.id])  # it is gone, so its timeline is seldom needed again
            return tracker.store.by_id(file.id) or file
        return file

    def _candidates(
        self, file: TrackedFile, earlier_paths: Sequence[str], size: int
    ) -> Iterator[tuple[str, bool]]:
        """Paths that the file may have now, and for each whether its text must be unchanged."""
        is_missing = _is_missing(file)
        yield from (
            (path, False) for path in earlier_paths if is_missing and exists_as_spelled(path)
        )
        if not file.attributes.exists:
            return
        repository = self._repositories.of(file.path)
        since = Provenance("", file.time, reflog=file.reflog)
        if repository and (renamed := repository.renamed(file.path, since)):
            yield renamed, False
        # If a new file was written at its path, its inode is a backup's.
        if not is_missing and not _has_older_file_in_place(self._tracker, file):
            return
        listing = self._listing(file.root)
        if size:
            same = (path for path, each in listing.items() if each.st_ino == file.inode)
            yield from ((path, not is_missing) for path in same if path != file.path)
        if not is_missing:
            return
        renamed_since = [
            path
            for path, each in listing.items()
            # Empty files are all alike, and a new one may get the inode of one that was deleted.
            if each.st_size == size
            and (size or (each.st_ino == file.inode and each.st_mtime < file.time + _WRITE_SECONDS))
            and each.st_ctime_ns > each.st_mtime_ns
            and each.st_ctime > file.time - _CLOCK_SECONDS
        ]
        yield from ((path, True) for path in renamed_since if len(renamed_since) == 1)

    def _listing(self, root: str) -> dict[str, os.stat_result]:
        if root not in self._listings:
            listing = self._listings[root] = {}
            for path in walk_without_git(root, time.monotonic() + _WALK_SECONDS):
                with suppress(OSError):
                    listing[path] = entry_status(path)
        return self._listings[root]

    def _move(
        self, file: TrackedFile, path: str, text: bytes, *, exact: bool
    ) -> TrackedFile | None:
        tracker = self._tracker
        with tracker.locks.holding([file.path, path]):
            latest, occupant = tracker.store.by_id(file.id), tracker.store.at(path)
            if not latest or file.number not in (latest.number, _last_seen(tracker, latest).number):
                return latest
            displaced = occupant if occupant and occupant.attributes.exists else None
            if displaced and displaced.inode != inode_of(file.path):  # else the two have swapped
                return None
            state = tracker.read(path, file.attributes)
            found = version_at(path, state)
            is_like = not exact and _resembles(tracker.timeline(latest), text, found)
            if not found.attributes.exists or not (is_like or found.snapshot.rope.holds(text)):
                return None
            if displaced:  # it is looked for next, like any file that has vanished
                tracker.observe(displaced, Version.of(path, None, 0), state)
            moved = tracker.observe(latest, found, state)
            tracker.note_inode(moved)
            tracker.on_renamed(file.path, moved)
            return moved
