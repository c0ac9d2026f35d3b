"""The files of a root as a language server is to see them: from our ropes and the watched index."""

import glob
import os
import time
from collections.abc import Callable
from contextlib import suppress

from ropewalk.analysis.servers.project import MOST_BYTES, Event
from ropewalk.analysis.servers.table import ServerRow
from ropewalk.edits.refusal import Refusal
from ropewalk.platform.paths import join_path
from ropewalk.workspace.access import Location, Policy, is_within
from ropewalk.workspace.access.policy import Rules
from ropewalk.workspace.disk.cache import DiskCache, read_for_search
from ropewalk.workspace.disk.paths import status_of
from ropewalk.workspace.editors.open_buffers import OpenBuffers
from ropewalk.workspace.index.tree import Tree
from ropewalk.workspace.index.trees import Trees
from ropewalk.workspace.opening import Opener
from ropewalk.workspace.sessions import Session
from ropewalk.workspace.settings import Settings
from ropewalk_buffers import UTF8, FileFormat, Snapshot, word_offsets

_INDEXING_SECONDS = 30.0
# Of the texts that are kept to find a word in. Files past this are not searched for callers.
_MOST_KEPT_BYTES = 128 << 20
# Of the protected texts that are read each time that new errors are worded.
_MOST_PROTECTED_BYTES = 8 << 20


class ServedFiles:
    """Implements `Project`, whose methods say what each of these does."""

    def __init__(
        self,
        trees: Trees,
        opener: Opener,
        cache: DiskCache,
        buffers: OpenBuffers,
        policy: Policy,
        root: str,
        row: ServerRow,
    ) -> None:
        self.root = root
        self._tree: Callable[[], Tree] = lambda: trees.of(root)
        self._opener = opener
        self._cache = cache
        self._buffers = buffers
        self._policy = policy
        self._row = row
        self._extensions = tuple(row.languages)
        self._session = Session("", lasting=False)
        self._feed: set[str] | None = None
        # With the folders, which a server also has to be told of.
        self._files: set[str] = set()
        # The stamps of the server's files that are ignored, whose changes the index leaves out.
        self._ignored: dict[str, int] = {}
        self._dependencies: dict[str, int] = {}
        self._texts: dict[str, bytes] = {}
        self._unread: set[str] = set()
        # By source file, whether the settings that `_judged_by` holds protect it.
        self._is_protected: dict[str, bool] = {}
        self._judged_by: Settings | None = None

    def text(self, path: str) -> Snapshot | None:
        status = status_of(path) if is_within(path, self.root) else None
        if not is_within(path, self.root) or (status and status.st_size > MOST_BYTES):
            return None
        try:
            Rules(self._policy, [self.root]).check(path)
            file = self._opener.open(self._session, Location(path, path, path), syncing=False)
        except Refusal, OSError, UnicodeError:
            return None
        return file.state.content.snapshot if file.state.content else None

    def is_plain(self, path: str) -> bool:
        with suppress(Refusal, OSError):
            if self.is_watched(path) and (content := self._cache.read(path, UTF8).content):
                return content.format == FileFormat() and content.decodable
        return False

    def unsaved(self) -> set[str]:
        return {
            buffer.path
            for buffer in self._buffers.all()
            if buffer.mirror.dirty
            and buffer.path.endswith(self._extensions)
            and is_within(buffer.path, self.root)
        }

    def is_watched(self, path: str) -> bool:
        return path in self._files or path in self._ignored or not os.path.lexists(path)

    def events(self) -> dict[str, Event] | None:
        tree, is_first = self._tree(), self._feed is None
        dependencies, self._dependencies = self._dependencies, self._stamp_dependencies()
        with tree.current(time.monotonic() + _INDEXING_SECONDS):
            if self._feed is None:
                self._feed = tree.follow()
                paths = {path for path, _ in tree.walk(self.root)}
            else:
                paths = set(self._feed)
                self._feed.clear()
            if self.root in paths or not (is_first or dependencies == self._dependencies):
                return None
            paths |= {p for p, old in self._ignored.items() if not old or old != _stamp(tree, p)}
            events = {path: event for path in sorted(paths) if (event := self._note(tree, path))}
        return {} if is_first else events

    def mentioning(self, word: bytes) -> set[str]:
        room = _MOST_KEPT_BYTES - sum(map(len, self._texts.values())) if self._unread else 0
        while self._unread and room > 0:
            with suppress(Refusal, OSError, UnicodeError):
                if os.path.getsize(path := self._unread.pop()) <= MOST_BYTES:
                    self._texts[path] = text = read_for_search(path, lambda _: None)
                    room -= len(text)
        return {path for path, text in self._texts.items() if word and word_offsets(text, word)}

    def protected_texts(self) -> list[bytes]:
        rules, texts, room = Rules(self._policy, [self.root]), [], _MOST_PROTECTED_BYTES
        if rules.settings is not self._judged_by:
            self._is_protected, self._judged_by = {}, rules.settings
        for path in (self._files | self._ignored.keys()) - self._is_protected.keys():
            self._is_protected[path] = path.endswith(self._extensions) and _is_refused(rules, path)
        for path in filter(self._is_protected.get, self._is_protected):
            with suppress(Refusal, OSError, UnicodeError):
                if (size := os.path.getsize(path)) <= room:
                    texts.append(read_for_search(path, lambda _: None))
                    room -= size
        return texts

    def close(self) -> None:
        if self._feed is not None:
            self._tree().unfollow(self._feed)
        self._feed, self._files, self._ignored = None, set(), {}
        self._texts, self._unread, self._is_protected = {}, set(), {}

    def _note(self, tree: Tree, path: str) -> Event | None:
        """Brings the records of a path up to date, and says what happened to it."""
        entry, is_source = tree.entry(path), path.endswith(self._extensions)
        was_there = path in self._files or self._ignored.pop(path, None) is not None
        self._texts.pop(path, None)
        self._files.discard(path)
        self._unread.discard(path)
        if not entry:
            return "deleted" if was_there else None
        if entry.kind == "ignored":
            if entry.is_folder or not is_source:
                return None
            self._ignored[path] = entry.stamp
        else:
            self._files.add(path)
            self._unread.update([path] * (is_source and entry.kind == "file"))
        return "changed" if was_there else "created"

    def _stamp_dependencies(self) -> dict[str, int]:
        return {
            name: status.st_mtime_ns
            for pattern in self._row.dependencies
            for name in glob.glob(os.path.expandvars(pattern), root_dir=self.root)
            if (status := status_of(join_path(self.root, name)))
        }


def _stamp(tree: Tree, path: str) -> int:
    return entry.stamp if (entry := tree.entry(path)) else 0


def _is_refused(rules: Rules, path: str) -> bool:
    try:
        rules.check_name(path)
    except Refusal:
        return True
    return False
