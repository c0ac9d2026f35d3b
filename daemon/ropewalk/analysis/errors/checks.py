"""Finding the errors that a change brought in, and whether errors found earlier still stand.

A server is asked about the project with the change, and if it finds errors, without it. So the
two answers differ by this change alone, whatever else has happened meanwhile.
"""

import os
import re
import threading
import time
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence

from ropewalk.analysis.errors.comparison import successors
from ropewalk.analysis.errors.dependents import ChangedFile, dependents
from ropewalk.analysis.errors.go_imports import with_lost_imports
from ropewalk.analysis.errors.quotations import worded
from ropewalk.analysis.servers.table import Traits
from ropewalk.analysis.servers.view import Error, ServerView, Versions
from ropewalk_buffers import Delta

# A change to more of a server's files than this is not checked.
MOST_CHECKED_FILES = 300
_MOST_DEPENDENTS = 40
_DEPENDENTS_AT_ONCE = 4
_MOST_UNTOLD = 100
_WORD = re.compile(r"\w+")


class Baseline:
    """The errors that a move may affect, found before it. Afterwards a server may be unable to."""

    def __init__(self, moves: Mapping[str, str], edited: Iterable[str]) -> None:
        self.errors: dict[str, list[Error]] = {}
        self.is_complete = False
        self._moves = moves
        self._edited = list(edited)

    def take(self, view: ServerView, deadline: float) -> None:
        """Asks about the files and their likely importers, until a monotonic time."""
        view.refresh(self._moves)
        changes = [
            ChangedFile(old, new, view.texts[old], view.texts[old])
            for old, new in self._moves.items()
        ]
        *_, others = dependents(view.project, changes, infers_returns=False)
        paths = [*dict.fromkeys([*self._moves, *self._edited, *others])]
        view.refresh(paths[:MOST_CHECKED_FILES])
        for path in paths[:MOST_CHECKED_FILES]:
            if time.monotonic() > deadline:
                return
            self.errors[path] = view.errors(path, {})
        self.is_complete = len(paths) <= MOST_CHECKED_FILES


class Check:
    """The check of one change. What it finds after `take` is added to `untold`."""

    def __init__(
        self,
        changes: Sequence[ChangedFile],
        untold: list[Error],
        *,
        renaming: bool = False,
        baseline: Baseline | None = None,
    ) -> None:
        # Whether every file that may depend on the change has been looked at.
        self.is_complete = False
        self._changes = changes
        self._untold = untold
        self._renaming = renaming
        self._baseline = baseline
        self._after: Versions = {c.old_path: None for c in changes} | {
            c.path: c.after for c in changes
        }
        self._before: Versions = {c.path: None for c in changes} | {
            c.old_path: c.before for c in changes
        }
        # The line, if any, on which the text that is checked is not the file's own.
        self._altered_line: int | None = None
        (_, path, before, after), *others = changes
        is_go_edit = not others and path.endswith(".go")
        if is_go_edit and before and after and (altered := with_lost_imports(before, after)):
            self._after, self._altered_line = {**self._after, path: altered[0]}, altered[1]
        self._gone = [_module(path) for path, text in self._after.items() if not text]
        # Whether the server turned out to ignore a text that it is shown for a file that is gone.
        self._is_blind = False
        self._is_unparsed = False
        self._found: list[Error] = []
        self._is_taken = False
        self._lock = threading.Lock()

    def take(self) -> list[Error]:
        """The new errors that have been found so far."""
        with self._lock:
            self._is_taken = True
            return self._found

    def run(self, view: ServerView, traits: Traits) -> Generator[None]:
        """Does the check. It yields wherever more urgent work may go first."""
        view.refresh(self._after)
        own = self._compare(view, traits, {c.path: c.old_path for c in self._changes})
        for _ in own:
            if len(self._changes) > _DEPENDENTS_AT_ONCE:
                yield
        if self._is_unparsed:
            return
        yield
        if self._baseline:
            chosen = [path for path in list(self._baseline.errors) if path not in self._after]
            is_all = self._baseline.is_complete
        else:
            others: list[str] = []
            for found in dependents(
                view.project, self._changes, infers_returns=traits.infers_returns
            ):
                others = found
                yield
            chosen, is_all = others[:_MOST_DEPENDENTS], len(others) <= _MOST_DEPENDENTS
        # In growing batches, since each costs the server a change back and forth.
        start, size = 0, _DEPENDENTS_AT_ONCE
        while batch := chosen[start : start + size]:
            view.refresh(batch)
            yield from self._compare(view, traits, {path: path for path in batch})
            start, size = start + size, 3 * size
        self.is_complete = is_all

    def _compare(
        self, view: ServerView, traits: Traits, old_paths: dict[str, str]
    ) -> Iterator[None]:
        after, before, known = list[Error](), list[Error](), list[Error]()
        for path in old_paths:
            after += view.errors(path, self._after)
            yield
        after = [e for e in after if e.line != self._altered_line or e.path not in self._after]
        self._is_unparsed = any(error.code in traits.parse_codes for error in after)
        after = _without_cascades(after, traits)
        faulty = {error.path for error in after}
        for path, old_path in old_paths.items():
            if self._baseline and old_path in self._baseline.errors:
                known += [error._replace(path=path) for error in self._baseline.errors[old_path]]
            # An error may have come along with code from another of the changed files.
            elif path in faulty or (faulty and path in self._after and not self._renaming):
                before += [e._replace(path=path) for e in view.errors(old_path, self._before)]
                yield
        seeing = [error for error in before if not self._shows_blindness(error)]
        self._is_blind |= len(seeing) < len(before)
        old = set(successors(known + seeing, after, renaming=self._renaming).values())
        new = [error for index, error in enumerate(after) if index not in old]
        if self._is_blind:  # it has missed the old errors that it takes those files to see
            new = list(filter(self._is_plainly_new, new))
        new = worded(view, traits, new)
        with self._lock:
            into = self._untold if self._is_taken else self._found
            into += new
            del self._untold[_MOST_UNTOLD:]

    def _shows_blindness(self, error: Error) -> bool:
        """Whether an error before the change is one that only a missing file explains."""
        has_moved = error.path in self._after and self._before.get(error.path) is None
        line = error.snapshot.rope.lines(error.line - 1, error.line).lstrip()
        return self._names_gone_file(error) or (has_moved and line.startswith(b"from ."))

    def _names_gone_file(self, error: Error) -> bool:
        text = error.snapshot.rope.slice(error.start, error.end) if self._gone else b""
        words = _WORD.findall(text.decode(errors="replace"))
        return bool(words) and any(parts[-len(words) :] == words for parts in self._gone)

    def _is_plainly_new(self, error: Error) -> bool:
        change = next((each for each in self._changes if each.path == error.path), None)
        if self._names_gone_file(error) or (change and "import" in error.code):
            return True
        if not change or not change.before:
            return bool(change)
        hunks = Delta(change.before, error.snapshot).hunks
        return any(first < error.line <= end for _, _, first, end in hunks)


def _without_cascades(errors: list[Error], traits: Traits) -> list[Error]:
    """While a text does not parse, its other errors mostly follow from that."""
    return [error for error in errors if error.code in traits.parse_codes] or errors


def _module(path: str) -> list[str]:
    """The words of a path, as an import spells its end."""
    return _WORD.findall(os.path.splitext(path)[0].removesuffix("/__init__"))


def still_standing(view: ServerView, traits: Traits, errors: Sequence[Error]) -> list[Error]:
    """Those of some errors that the project has now, as they are now."""
    paths = dict.fromkeys(error.path for error in errors)
    view.refresh(paths)
    now = [e for path in paths for e in _without_cascades(view.errors(path, {}), traits)]
    standing = set[int]()
    for path, snapshot in {(error.path, error.snapshot) for error in errors}:
        asked = [e for e in errors if e.path == path and e.snapshot is snapshot]
        # With the errors that stood beside them, or an old one might pass for a twin that is gone.
        then = view.errors(path, {path: snapshot}) if any(e.path == path for e in now) else []
        same = set(successors(asked, then).values())
        beside = [error for index, error in enumerate(then) if index not in same]
        pairs = successors(asked + beside, now)
        standing.update(pairs[index] for index in pairs if index < len(asked))
    return worded(view, traits, [now[index] for index in sorted(standing)])
