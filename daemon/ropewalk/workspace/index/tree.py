"""The index of one folder: what is in it and not ignored, kept true by the watcher."""

import os
import stat
import threading
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from ropewalk.platform.spelling import stored_name
from ropewalk.platform.stamps import is_settled, stamp
from ropewalk.workspace.disk.paths import ancestors, is_within, status_of
from ropewalk.workspace.disk.staging import PREFIX, TEMPORARY_NAMES
from ropewalk.workspace.index.ignoring import RULE_NAMES, IgnoreRules
from ropewalk.workspace.tracking.watcher import Subscription
from ropewalk_buffers import is_utf8

# So many entries at most wait to be judged together, which takes one run of git.
_BATCH_ENTRIES = 20_000

Kind = Literal["file", "symlink", "folder", "ignored", "unreadable", "special"]


class Entry(NamedTuple):
    """What a name stands for. A write changes `stamp`, which is 0 while one might not."""

    kind: Kind
    stamp: int
    is_folder: bool = False


def stamp_of(status: os.stat_result, checked: int | None = None) -> int:
    """An entry's stamp, for a status that was taken after the time `checked`, in nanoseconds."""
    if stat.S_ISDIR(status.st_mode):  # a folder is only ever replaced, or opened and closed
        return hash((status.st_dev, status.st_ino, status.st_mode))
    return hash(stamp(status)) if checked is None or is_settled(status, checked) else 0


class _Folder:
    """Without `rules`, all its entries have to be judged."""

    __slots__ = ("entries", "rules")

    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        self.rules: IgnoreRules | None = None


_Found = tuple[str, str, os.stat_result, int]


class Tree:
    """Read it only inside `current`."""

    def __init__(self, top: str, subscription: Subscription) -> None:
        self.top = top
        self.size = 0
        self._subscription = subscription
        self._lock = threading.Lock()
        self._folders: dict[str, _Folder] = {}
        self._rules: dict[str, IgnoreRules] = {}
        self._top_stamp = 0
        # By folder, the names to look at again; None for all.
        self._due: dict[str, set[str] | None] = {}
        # A write through another of a file's hard links raises no event here.
        self.linked: set[str] = set()
        self._feeds: list[set[str]] = []

    @contextmanager
    def current(self, deadline: float, only: Collection[str] | None = None) -> Iterator[None]:
        """Takes in every write that has finished, and keeps the index still.

        With `only`, what raises no event is looked for just on the way to those paths.
        Raises TimeoutError at the monotonic `deadline`. The next use goes on from there.
        """
        if not self._lock.acquire(timeout=max(deadline - time.monotonic(), 0)):
            raise TimeoutError
        try:
            self._take_changes(deadline, only)
            while self._due:
                self._look_at_batch(deadline)
            # One whose owner has long been idle would grow with each temporary file.
            self._reset(feed for feed in self._feeds if len(feed) > self.size + _BATCH_ENTRIES)
            yield
        finally:
            self._lock.release()

    def follow(self) -> set[str]:
        """A set to which each path is added whose entry comes, goes or changes from now on.

        The top folder in it stands for any path. Its owner empties it, inside `current`.
        """
        self._feeds.append(set())
        return self._feeds[-1]

    def unfollow(self, feed: set[str]) -> None:
        """Stops adding to a set that `follow` gave."""
        with self._lock:
            self._feeds = [each for each in self._feeds if each is not feed]

    def walk(self, top: str) -> Iterator[tuple[str, Entry]]:
        """Every path under a folder, with its entry, in no order."""
        due = [top] if top in self._folders else []
        while due:
            prefix = (folder := due.pop()).rstrip("/") + "/"
            for name, entry in self._folders[folder].entries.items():
                if name != ".git":
                    yield (path := prefix + name), entry
                    if entry.kind == "folder":
                        due.append(path)

    def entry(self, path: str) -> Entry | None:
        """What is at a path, if it is in a folder of the index."""
        folder, name = os.path.split(path)
        found = self._folders.get(folder)
        return found.entries.get(name) if found and name != ".git" else None

    def has_folder(self, path: str) -> bool:
        """Whether the index has what is in a folder."""
        return path in self._folders

    def repositories(self) -> list[str]:
        """The tops of the work trees that its files are in."""
        return [rules.repository for rules in self._rules.values() if rules.repository]

    def clear(self) -> None:
        """Gives up the memory and the watches. The next use builds the index again."""
        with self._lock:
            self._drop_folder(self.top)
            self._reset(self._feeds)

    def _reset(self, feeds: Iterable[set[str]]) -> None:
        for feed in feeds:
            feed.clear()
            feed.add(self.top)

    def _take_changes(self, deadline: float, only: Collection[str] | None) -> None:
        paths, unknown = self._subscription.take(polling=only is None)
        if only and (unwatched := self._subscription.unwatched):
            unknown |= {each for path in only for each in ancestors(path) if each in unwatched}
        self._due |= dict.fromkeys(unknown)
        for path in paths | (self.linked if only is None else self.linked.intersection(only)):
            folder, name = os.path.split(path)
            if (names := self._due.setdefault(folder, set())) is not None:
                names.add(name)
        status = status_of(self.top)
        top_stamp = stamp_of(status) if status else 0
        if top_stamp != self._top_stamp or self.top not in self._folders:
            self._drop_folder(self.top)
            self._top_stamp, self._folders[self.top], self._due[self.top] = (
                top_stamp,
                _Folder(),
                None,
            )
        for top, rules in list(self._rules.items()):
            if top in self._rules and rules.has_changed(deadline):
                self._forget_rules(top)

    def _look_at_batch(self, deadline: float) -> None:
        """Reads some folders, outer ones first, and judges their new entries together."""
        unjudged: dict[IgnoreRules, list[_Found]] = {}
        taken, count = [], 0
        try:
            for path in sorted(self._due):
                if count > _BATCH_ENTRIES:
                    break
                if time.monotonic() > deadline:
                    raise TimeoutError
                if path not in self._folders:
                    self._due.pop(path, None)
                    continue
                taken.append(path)
                rules, found = self._look(path, self._due.pop(path), deadline)
                if found:
                    unjudged.setdefault(rules, []).extend(found)
                    count += len(found)
            for rules, found in unjudged.items():
                ignored = rules.ignored(
                    [f"{each[0].rstrip('/')}/{each[1]}" for each in found], deadline
                )
                for folder, name, status, now in found:
                    if folder in self._folders:
                        path = f"{folder.rstrip('/')}/{name}"
                        self._put(folder, name, _entry(path, status, now, ignored=path in ignored))
        except BaseException:
            for path in taken:
                if path in self._folders:
                    self._folders[path].rules, self._due[path] = None, None
            raise

    def _look(
        self, path: str, names: set[str] | None, deadline: float
    ) -> tuple[IgnoreRules, list[_Found]]:
        """Updates a folder's known entries, and gives those that have to be judged."""
        folder, prefix, now = self._folders[path], path.rstrip("/") + "/", time.time_ns()
        listed = self._list(path) if names is None else {stored_name(prefix[:-1], n) for n in names}
        statuses = {name: status_of(prefix + name) for name in listed if not _is_temporary(name)}
        asked = folder.entries.keys() if names is None else names
        statuses |= dict.fromkeys(asked - statuses.keys())
        if folder.rules and any(
            _rule_stamp(name, statuses[name], now) != _known_stamp(folder.entries.get(name))
            for name in RULE_NAMES
            if name in statuses
        ):
            self._forget_rules(path)
            return self._look(path, self._due.pop(path), deadline)
        is_judged = folder.rules is not None
        rules = folder.rules = folder.rules or self._rules_of(path, statuses, deadline)
        found = []
        for name, status in statuses.items():
            old = folder.entries.get(name)
            if not status:
                self._put(path, name, None)
            elif name == ".git":
                folder.entries[name] = Entry("ignored", 1)
            elif not name.isascii() and not is_utf8(os.fsencode(name)):
                self._put(path, name, Entry("unreadable", 1, stat.S_ISDIR(status.st_mode)))
            elif is_judged and old and old.is_folder == stat.S_ISDIR(status.st_mode):
                entry = _entry(prefix + name, status, now, ignored=old.kind == "ignored")
                self._put(path, name, entry, written=names is not None)
            else:
                found.append((path, name, status, now))
            self._note_links(prefix + name, status, is_news=is_judged and names is not None)
        return rules, found

    def _list(self, path: str) -> Iterable[str]:
        self._subscription.add(path)  # first, so that no entry comes between the two unseen
        with suppress(OSError):
            return os.listdir(path)
        return ()

    def _note_links(self, path: str, status: os.stat_result | None, *, is_news: bool) -> None:
        if not status or status.st_nlink < 2 or not stat.S_ISREG(status.st_mode):
            self.linked.discard(path)
        elif path not in self.linked:
            self.linked.add(path)
            if is_news:  # the file that it was linked to has raised no event
                self._due |= dict.fromkeys(self._folders)

    def _rules_of(
        self, path: str, statuses: dict[str, os.stat_result | None], deadline: float
    ) -> IgnoreRules:
        if path == self.top or statuses.get(".git"):  # the rules above a repository end here
            self._rules[path] = IgnoreRules(path, deadline)
            return self._rules[path]
        above = self._folders.get(os.path.dirname(path))
        if above and above.rules:
            return above.rules
        return self._rules[next(filter(self._rules.__contains__, ancestors(path)))]

    def _forget_rules(self, top: str) -> None:
        """Has all under a folder judged again, by rules that are read anew."""
        for path, folder in self._folders.items():
            if is_within(path, top):
                folder.rules, self._due[path] = None, None
                self._rules.pop(path, None)

    def _put(self, folder: str, name: str, entry: Entry | None, *, written: bool = False) -> None:
        entries = self._folders[folder].entries
        old, path = entries.get(name), f"{folder.rstrip('/')}/{name}"
        if old == entry and (not entry or (entry.stamp and (entry.is_folder or not written))):
            return
        if old and old.kind == "folder":
            self._drop_folder(path)
        if entry:
            entries[name] = entry
        else:
            del entries[name]
        self.size += bool(entry) - bool(old)
        if entry and entry.kind == "folder":
            self._folders[path], self._due[path] = _Folder(), None
        if not (old and entry and old.kind == entry.kind == "ignored"):
            for feed in self._feeds:
                feed.add(path)

    def _drop_folder(self, top: str) -> None:
        gone = dict(self.walk(top))
        self.size -= len(gone)
        self.linked -= gone.keys()
        for feed in self._feeds:
            feed.update(gone)
        for path in (top, *(path for path, entry in gone.items() if entry.kind == "folder")):
            self._folders.pop(path, None)
            self._rules.pop(path, None)
            self._subscription.discard(path)


def _is_temporary(name: str) -> bool:
    return name.startswith(PREFIX) and fnmatchcase(name, TEMPORARY_NAMES)


def _rule_stamp(name: str, status: os.stat_result | None, now: int) -> int | None:
    """None if the file is missing. One that could change unnoticed equals no known stamp."""
    return status and (1 if name == ".git" else stamp_of(status, now) or -1)


def _known_stamp(entry: Entry | None) -> int | None:
    return entry.stamp if entry else None


def _entry(path: str, status: os.stat_result, now: int, *, ignored: bool) -> Entry:
    mode = status.st_mode
    kind: Kind
    if ignored:
        kind = "ignored"
    elif stat.S_ISDIR(mode):
        kind = "folder" if os.access(path, os.R_OK | os.X_OK) else "unreadable"
    else:
        kind = "file" if stat.S_ISREG(mode) else "symlink" if stat.S_ISLNK(mode) else "special"
    return Entry(kind, stamp_of(status, now), stat.S_ISDIR(mode))
