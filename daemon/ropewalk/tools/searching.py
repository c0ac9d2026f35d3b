"""The `search` tool."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator

from ropewalk.edits.file_state import FileState
from ropewalk.edits.refusal import Refusal
from ropewalk.edits.request import Search
from ropewalk.edits.seen.events import NumbersShown
from ropewalk.tools.answer import Answer
from ropewalk.tools.context import Context
from ropewalk.tools.page import Page
from ropewalk.tools.replies import Reply
from ropewalk.workspace.access import Location, is_within
from ropewalk.workspace.index.listing import TreeEntry, list_tree
from ropewalk.workspace.index.patterns import MOST_COUNTED
from ropewalk.workspace.index.search import MOST_HITS, Hit, Query
from ropewalk.workspace.index.similar import similar_paths

_SHOWN_BYTES = 240
_MOST_NAMED = 3
# Files go to the regex worker in batches, as each round trip costs more than a small file.
_BATCH_FILES = 256
_BATCH_BYTES = 1 << 20
_REGEX_SYNTAX = re.compile(r"[|^$*+?\[\\]|\{[0-9]")
_HINT_SECONDS = 1.0
_PROTECTED = "secret or denied"
_TIMED_OUT = "The search timed out."
_TOO_SLOW = "too slow for this regex"
_REASON_BY_CODE = {"binary_file": "binary", "too_large": "too large", "protected_path": _PROTECTED}


def search(context: Context, request: Search) -> Reply:
    """Lists matching lines by file, and says what was not searched."""
    page, files = Page(context), _Files(context)
    lines: list[str] = []
    stop = ""
    try:
        query = Query(context.workspace.pattern_workers, request.query, is_regex=request.regex)
        files.choose(request, query)
        previous = None
        for file, hit in files.hits(query):
            identity = context.workspace.matches.remember(file.path, hit)
            heading = file.name + (" (unsaved)\n" if file.unsaved else "\n")
            entry = f"{heading * (file is not previous)}  {hit.row + 1} [{identity}] {_shown(hit)}"
            if len(lines) == MOST_HITS or not page.spend(entry := entry + _count(hit)):
                stop = f"Stopped at {len(lines)} hits."
                break
            lines.append(entry)
            page.events.append(file.event(NumbersShown(file.snapshot, [(hit.row, hit.row + 1)])))
            previous = file
    except TimeoutError:
        stop = _TIMED_OUT
    if not lines and (stop == _TIMED_OUT or files.has_slow_ones):
        advice = "Simplify the regex, or narrow `path` or `glob`."
        raise Refusal("timeout", " ".join([_TIMED_OUT, *files.notes(), advice]))
    notes = [*context.take_notices(), *files.notes()]
    if stop:
        notes.append(f"{stop} Narrow `query`, `path` or `glob` to see the rest.")
    elif request.glob and not files.paths:
        notes.append("`glob` matches no file that can be searched.")
    elif not lines and not request.regex and _matches_as_regex(context, files, request.query):
        notes.append("The query is literal text. It would match as a regex: pass `regex` true.")
    head = "Hits, as: line [match_id] text" if lines else "No matches."
    text = "\n".join([head, *lines, *(f"({note})" for note in notes)])
    return Reply(Answer(True, text), page.events)


class _Files:
    """The files that one search covers, and those that it had to skip."""

    def __init__(self, context: Context) -> None:
        self._workspace = context.workspace
        self._access = context.caller.access
        self._session = context.caller.session
        self._skipped: defaultdict[str, set[str]] = defaultdict(set)
        self._editor_notes: list[str] = []
        self.paths: list[str] = []

    def choose(self, request: Search, query: Query) -> None:
        """Sets `paths` from the request's `path` and `glob`."""
        access = self._access
        spelled = [request.path] if request.path else [*access.roots] or ["."]
        found = [
            (entry, place.path)
            for place in [access.locate(path, writing=False) for path in spelled]
            for entry in self._entries(place, query)
        ]
        if request.glob:
            names = [(access.name(e.path), e.path.removeprefix(f"{top}/")) for e, top in found]
            wanted = query.match_glob(request.glob, names)
            found = [
                each for each, ok in zip(found, wanted, strict=True) if ok or each[0].is_folder
            ]
        for entry, _ in found:
            if entry.left_out:
                self._skipped[entry.left_out].add(entry.path + "/" * entry.is_folder)
        self.paths = sorted({entry.path for entry, _ in found if not entry.left_out})

    def hits(self, query: Query) -> Iterator[tuple[FileState, Hit]]:
        """Every hit, in the order of the paths. Only a file with a hit enters the cache."""
        for batch in self._batches(query):
            for (path, text), hits in zip(
                batch.items(), query.hits([*batch.values()]), strict=True
            ):
                if hits and (file := self._open(path)):
                    if (current := bytes(file.snapshot.rope)) != text:
                        (hits,) = query.hits([current])
                    yield from ((file, hit) for hit in hits or ())
                if hits is None:
                    self._skipped[_TOO_SLOW].add(path)

    @property
    def has_slow_ones(self) -> bool:
        """Whether a file was skipped because the regex took too long on it."""
        return _TOO_SLOW in self._skipped

    def notes(self) -> list[str]:
        """What was not searched, in few words."""
        parts = []
        for reason, paths in sorted(self._skipped.items()):
            # Folders first, as they hide the most.
            first = sorted(paths, key=lambda path: (not path.endswith("/"), len(path), path))
            named = [self._name(p) for p in first[:_MOST_NAMED] if self._may_name(p, reason)]
            examples = ", ".join([*named, "..."] if len(named) < len(paths) else named)
            parts.append(f"{len(paths):,} {reason}" + f" ({examples})" * bool(named))
        return self._editor_notes + ([f"Not searched: {'; '.join(parts)}."] if parts else [])

    def _name(self, path: str) -> str:
        name = os.fsencode(self._access.name(path)).decode(errors="backslashreplace")
        return name[:100] if name.isprintable() else ascii(name[:100])

    def _may_name(self, path: str, reason: str) -> bool:
        return reason != _PROTECTED and path not in self._access.rules.settings.deny

    def _entries(self, place: Location, query: Query) -> list[TreeEntry]:
        unwritten = [
            TreeEntry(buffer.path)
            for buffer in self._workspace.buffers.all()
            if is_within(buffer.path, place.path) and not os.path.lexists(buffer.path)
        ]
        if os.path.isdir(place.path):
            return [*list_tree(place.path, query.deadline), *unwritten]
        if unwritten or os.path.lexists(place.path):
            # A file that is asked for by name is refused, not skipped, if it cannot be read.
            _ = self._workspace.opener.open(self._session, place).state.text
            return [TreeEntry(place.path)]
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
        file = self._open(path)
        return bytes(file.snapshot.rope) if file else None

    def _open(self, path: str) -> FileState | None:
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


def _matches_as_regex(context: Context, files: _Files, text: str) -> bool:
    if not _REGEX_SYNTAX.search(text):
        return False
    try:
        query = Query(context.workspace.pattern_workers, text, is_regex=True, seconds=_HINT_SECONDS)
        # A pattern that matches an empty text, such as `a || b`, was hardly meant as a regex.
        return not next(query.hits([b"\n"])) and any(files.hits(query))
    except (Refusal, TimeoutError):
        return False


def _count(hit: Hit) -> str:
    if hit.matches >= MOST_COUNTED:
        return f"  ({MOST_COUNTED} or more matches)"
    return f"  ({hit.matches} matches)" if hit.matches > 1 else ""


def _shown(hit: Hit) -> str:
    if len(hit.line) <= _SHOWN_BYTES:
        return hit.line.decode(errors="backslashreplace")
    start = max(hit.column - _SHOWN_BYTES // 3, 0)
    return (
        "..." * bool(start) + hit.line[start : start + _SHOWN_BYTES].decode(errors="ignore") + "..."
    )
