"""The files that a search, a listing or a `replace` covers, and those that it has to skip."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from heapq import merge
from itertools import chain, compress

from ropewalk.edits.file_state import FileState
from ropewalk.edits.refusal import Refusal
from ropewalk.tools.context import Context
from ropewalk.workspace.access import Location, is_within
from ropewalk.workspace.index.catalog import Listing
from ropewalk.workspace.index.plain_files import BINARY, plain_text
from ropewalk.workspace.index.search import Query
from ropewalk.workspace.index.shared_count import in_chunks
from ropewalk.workspace.index.similar import similar_paths
from ropewalk_buffers import is_utf8

_MOST_NAMED = 3
# Files go to the regex worker in batches, as each round trip costs more than a small file.
_BATCH_BYTES = 1 << 20
_PROTECTED = "secret or denied"
_TOO_SLOW = "too slow for this regex"
_NOT_UTF8 = "not UTF-8, until read with an `encoding`"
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
        # By the file or folder that was asked for.
        self._listings: dict[str, Listing] = {}
        self._glob: tuple[str, Query] | None = None
        # The files that may be more than their own name and bytes say, as by a link or a buffer.
        self._special: set[str] = set()
        self._paths: list[str] | None = None

    def choose(self, path: str | None, glob: str | None, query: Query) -> None:
        """Takes the files under a path, by default the roots, that match a glob."""
        access = self._access
        spelled = [path] if path else [*access.roots] or ["."]
        for place in [access.locate(each, writing=False) for each in spelled]:
            with query.listing() as deadline:
                listing = self._list(place, deadline)
            self._listings[place.path] = listing
            query.allow_for(len(listing.files))
        self._glob = (glob, query) if glob else None
        for top, listing in self._listings.items():
            files = [each.path for each in listing.left_out if not each.is_folder]
            wanted = set(self._matching_glob(top, files))
            for each in listing.left_out:
                if (each.is_folder or each.path in wanted) and each.path not in self._hidden:
                    self._skipped[each.reason].add(each.path + "/" * each.is_folder)

    @property
    def paths(self) -> list[str]:
        """All the files, in order. `counts` does without it, as a glob takes long on so many.

        Hidden files are among them, or their number would tell whether one had a match.
        """
        if self._paths is None:
            found = (self._matching_glob(top, each.files) for top, each in self._listings.items())
            self._paths = _merged(*found)
        return self._paths

    def counts(self, query: Query) -> Iterator[tuple[str, int]]:
        """Each file that has matches, in order, with their number."""
        workspace = self._workspace
        try:
            paths = _merged(*(self._candidates(*each, query) for each in self._listings.items()))
            chunks = in_chunks(workspace.pattern_workers, query, paths, self._is_ordinary)
            for chunk, counted in chunks:
                read = self._read_and_count([p for p in chunk if p not in counted], query)
                for path, count in merge([each for each in counted.items() if each[1]], read):
                    self._access.consulted.add(path)
                    yield path, count
        finally:
            for listing in self._listings.values():
                if listing.catalog:
                    listing.catalog.read_in_background(workspace.pattern_workers, workspace.home)

    def may_list(self, path: str) -> bool:
        """Whether a listing may name a file or folder. If not, it counts as skipped."""
        try:
            self._access.rules.check(path)
        except (Refusal, OSError) as error:
            self._skip(path, error)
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

    def take_skipped(self, wanted: Callable[[str, str], bool]) -> list[str]:
        """Takes some paths out of `notes`, by reason and path. A folder's ends with a slash."""
        taken = {r: {p for p in paths if wanted(r, p)} for r, paths in self._skipped.items()}
        for reason, paths in taken.items():
            self._skipped[reason] -= paths
            if not self._skipped[reason]:
                del self._skipped[reason]
        return sorted(chain(*taken.values()))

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
        """A file that is ignored, or a symlink, was skipped before any rule saw it."""
        try:
            self._access.rules.check_name(path)
        except Refusal:
            return False
        return reason != _PROTECTED

    def _list(self, place: Location, deadline: float) -> Listing:
        unwritten = [
            buffer.path
            for buffer in self._workspace.buffers.all()
            if is_within(buffer.path, place.path) and not os.path.lexists(buffer.path)
        ]
        if os.path.isdir(place.path):
            root, denied = self._access.root_of(place.path), self._access.rules.settings.deny
            listing = self._workspace.trees.listing(root, place.path, denied, deadline)
            return listing._replace(files=_merged(listing.files, sorted(set(unwritten))))
        if unwritten or os.path.lexists(place.path):
            # A file that is asked for by name is refused, not skipped, if it cannot be read.
            _ = self._workspace.opener.open(self._session, place).state.text
            return Listing([place.path], linked=[place.path])
        if "*" in place.name:
            raise Refusal("file_not_found", f"{place.name} does not exist. Patterns go in `glob`.")
        near = ", ".join(similar_paths(self._access, place.name))
        raise Refusal(
            "file_not_found", f"{place.name} does not exist." + (near and f" Similar: {near}.")
        )

    def _matching_glob(self, top: str, paths: Sequence[str]) -> Sequence[str]:
        if not self._glob:
            return paths
        glob, query = self._glob
        names = [(self._access.name(path), path.removeprefix(f"{top}/")) for path in paths]
        return [*compress(paths, query.match_glob(glob, names))]

    def _candidates(self, top: str, listing: Listing, query: Query) -> Sequence[str]:
        """The files that have to be read. What is known to be binary is skipped here."""
        files, catalog = listing.files, listing.catalog
        if self._hidden:  # a note on one of these would tell that the file has a match
            files = [file for file in files if file not in self._hidden]
        others = [(e.path, e.is_folder and e.reason == "ignored") for e in listing.left_out]
        special = {*self._workspace.buffers.held_paths(), *self._session.encodings, *listing.linked}
        if not special.issuperset(files):
            special |= self._access.rules.protected_from_outside(top, files, others)
        self._special |= special
        if not catalog:
            return self._matching_glob(top, files)
        always = [*filter(special.__contains__, files)] if special else []
        kept = self._matching_glob(top, _merged(catalog.narrow(files, query), always))
        if binary := catalog.binary_files().intersection(kept) - special:
            self._skipped[_REASON_BY_CODE["binary_file"]] |= binary
        return [path for path in kept if path not in binary]

    def _is_ordinary(self, path: str) -> bool:
        """Whether only its own name and text can keep a file from being read from the disk."""
        return path not in self._special and not self._access.rules.is_denied(path)

    def _read_and_count(self, paths: Sequence[str], query: Query) -> Iterator[tuple[str, int]]:
        for batch in self._batches(paths, query) if paths else ():
            for path, count in zip(batch, query.counts([*batch.values()]), strict=True):
                if count is None:
                    self._access.consulted.add(path)
                    self._skipped[_TOO_SLOW].add(path)
                elif count:
                    yield path, count
                elif not query.is_ascii and not is_utf8(batch[path]):
                    self._skipped[_NOT_UTF8].add(path)

    def _batches(self, paths: Sequence[str], query: Query) -> Iterator[dict[str, bytes]]:
        batch, size = {}, 0
        for path in paths:
            query.check_time()
            if text := self._text(path):
                batch[path], size = text, size + len(text)
            if size >= _BATCH_BYTES:
                yield batch
                batch, size = {}, 0
        yield batch
        query.check_time()

    def _text(self, path: str) -> bytes | None:
        if self._is_ordinary(path) and (text := plain_text(path)) and text != BINARY:
            return text
        buffers, rules = self._workspace.buffers, self._access.rules
        try:
            # The rules come first: whether a secret file has a hit must not show in the answer.
            if not (any(buffers.holders(path)) or path in self._session.encodings):
                return rules.read_from_disk(path)
            rules.check(path)
        except (Refusal, OSError, UnicodeError) as error:
            self._skip(path, error)
            return None
        file = self.open(path)
        return bytes(file.snapshot.rope) if file else None

    def open(self, path: str) -> FileState | None:
        """One of the files as it is now; None if it has to be skipped."""
        if path in self._hidden:
            return None
        self._access.consulted.add(path)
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


def _merged(*lists: Sequence[str]) -> list[str]:
    """Sorted lists as one, with each path once."""
    filled = [each for each in lists if each]
    return [*filled[0]] if len(filled) == 1 else sorted(dict.fromkeys(chain(*filled)))
