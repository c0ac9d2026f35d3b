"""The files that a search, a listing or a `replace` covers, and those that it has to skip."""

import os
from collections import defaultdict
from collections.abc import Iterator

from ropewalk.edits.file_state import FileState
from ropewalk.edits.refusal import Refusal
from ropewalk.tools.context import Context
from ropewalk.workspace.access import Location, is_within
from ropewalk.workspace.index.search import Query
from ropewalk.workspace.index.similar import similar_paths
from ropewalk.workspace.index.trees import TreeEntry

_MOST_NAMED = 3
# Files go to the regex worker in batches, as each round trip costs more than a small file.
_BATCH_FILES = 256
_BATCH_BYTES = 1 << 20
_PROTECTED = "secret or denied"
_TOO_SLOW = "too slow for this regex"
_REASON_BY_CODE = {"binary_file": "binary", "too_large": "too large", "protected_path": _PROTECTED}


class Scope:
    """The files that one call covers, and those that it had to skip."""

    def __init__(self, context: Context) -> None:
        self._workspace = context.workspace
        self._access = context.caller.access
        self._session = context.caller.session
        self._hidden = context.hidden or frozenset()
        self._skipped: defaultdict[str, set[str]] = defaultdict(set)
        self._editor_notes: list[str] = []
        self.paths: list[str] = []

    def choose(self, path: str | None, glob: str | None, query: Query) -> None:
        """Sets `paths` to the files under a path, by default the roots, that match a glob."""
        access = self._access
        spelled = [path] if path else [*access.roots] or ["."]
        found = [
            (entry, place.path)
            for place in [access.locate(each, writing=False) for each in spelled]
            for entry in self._entries(place, query)
            if entry.path not in self._hidden  # a note would tell that the file has a match
        ]
        if glob:
            names = [(access.name(e.path), e.path.removeprefix(f"{top}/")) for e, top in found]
            wanted = query.match_glob(glob, names)
            found = [
                each for each, ok in zip(found, wanted, strict=True) if ok or each[0].is_folder
            ]
        for entry, _ in found:
            if entry.left_out:
                self._skipped[entry.left_out].add(entry.path + "/" * entry.is_folder)
        self.paths = sorted({entry.path for entry, _ in found if not entry.left_out})

    def counts(self, query: Query) -> Iterator[tuple[str, int]]:
        """Each file that has matches, in order, with their number."""
        for batch in self._batches(query):
            for path, count in zip(batch, query.counts([*batch.values()]), strict=True):
                if count is None:
                    self._skipped[_TOO_SLOW].add(path)
                elif count:
                    yield path, count

    def may_list(self, path: str) -> bool:
        """Whether a listing may name a file or folder. If not, it counts as skipped."""
        try:
            self._access.rules.check(path)
        except Refusal as refusal:
            self._skip(path, refusal)
            return False
        return True

    def timeout(self) -> Refusal:
        """The refusal for a call that ran out of time."""
        advice = "Simplify the regex, or narrow `path` or `glob`."
        return Refusal("timeout", " ".join(["The search timed out.", *self.notes(), advice]))

    @property
    def has_slow_ones(self) -> bool:
        """Whether a file was skipped because the regex took too long on it."""
        return _TOO_SLOW in self._skipped

    def notes(self, lead: str = "Not searched") -> list[str]:
        """What was not searched, in few words."""
        parts = []
        for reason, paths in sorted(self._skipped.items()):
            # Folders first, as they hide the most.
            first = sorted(paths, key=lambda path: (not path.endswith("/"), len(path), path))
            named = [self.name(p)[:100] for p in first[:_MOST_NAMED] if self._may_name(p, reason)]
            examples = ", ".join([*named, "..."] if len(named) < len(paths) else named)
            parts.append(f"{len(paths):,} {reason}" + f" ({examples})" * bool(named))
        return self._editor_notes + ([f"{lead}: {'; '.join(parts)}."] if parts else [])

    def name(self, path: str) -> str:
        """A path as an answer spells it, on one line."""
        name = os.fsencode(self._access.name(path)).decode(errors="backslashreplace")
        return name if name.isprintable() else ascii(name)

    def _may_name(self, path: str, reason: str) -> bool:
        return reason != _PROTECTED and path not in self._access.rules.settings.deny

    def _entries(self, place: Location, query: Query) -> list[TreeEntry]:
        unwritten = [
            TreeEntry(buffer.path)
            for buffer in self._workspace.buffers.all()
            if is_within(buffer.path, place.path) and not os.path.lexists(buffer.path)
        ]
        if os.path.isdir(place.path):
            root = self._access.root_of(place.path)
            return [*self._workspace.trees.entries(root, place.path, query.deadline), *unwritten]
        if unwritten or os.path.lexists(place.path):
            # A file that is asked for by name is refused, not skipped, if it cannot be read.
            _ = self._workspace.opener.open(self._session, place).state.text
            return [TreeEntry(place.path)]
        if "*" in place.name:
            raise Refusal("file_not_found", f"{place.name} does not exist. Patterns go in `glob`.")
        near = ", ".join(similar_paths(self._access, place.name))
        raise Refusal(
            "file_not_found", f"{place.name} does not exist." + (near and f" Similar: {near}.")
        )

    def _batches(self, query: Query) -> Iterator[dict[str, bytes]]:
        batch, size = {}, 0
        for path in self.paths:
            query.check_time()
            if text := self._text(path):
                batch[path], size = text, size + len(text)
            if len(batch) == _BATCH_FILES or size >= _BATCH_BYTES:
                yield batch
                batch, size = {}, 0
        yield batch
        query.check_time()

    def _text(self, path: str) -> bytes | None:
        buffers, rules = self._workspace.buffers, self._access.rules
        try:
            # The rules come first: whether a secret file has a hit must not show in the answer.
            if not any(buffers.holders(path)) and path not in self._session.encodings:
                return rules.read_from_disk(path)
            rules.check(path)
        except (Refusal, OSError, UnicodeError) as error:
            self._skip(path, error)
            return None
        file = self.open(path)
        return bytes(file.snapshot.rope) if file else None

    def open(self, path: str) -> FileState | None:
        """One of the files as it is now; None if it has to be skipped."""
        where = Location(self._access.name(path), path, path)
        try:
            file = self._workspace.opener.open(self._session, where, syncing=False).state
        except (Refusal, OSError, UnicodeError) as error:
            self._skip(path, error)
            return None
        return file if file.content else None

    def _skip(self, path: str, error: Exception) -> None:
        code = error.code if isinstance(error, Refusal) else ""
        if code.startswith("editor"):
            self._editor_notes.append(f"Not searched: {error}")
        elif not isinstance(error, FileNotFoundError):
            self._skipped[_REASON_BY_CODE.get(code, "unreadable")].add(path)
