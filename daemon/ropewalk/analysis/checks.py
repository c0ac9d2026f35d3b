"""Finding the errors that a change brought in, and whether errors found earlier still stand.

A server is asked about the project with the change, and if it finds errors, without it. So the
two answers differ by this change alone, whatever else has happened meanwhile.
"""

import threading
from collections.abc import Generator, Iterator, Sequence

from ropewalk.analysis.comparison import successors
from ropewalk.analysis.dependents import ChangedFile, dependents
from ropewalk.analysis.mirror import Error, Mirror, Versions
from ropewalk.analysis.table import Traits

# A change to more of a server's files than this is not checked.
MOST_CHECKED_FILES = 300
MOST_DEPENDENTS = 40
_DEPENDENTS_AT_ONCE = 4
_MOST_UNTOLD = 100


class Check:
    """The check of one change. What it finds after `take` is added to `untold`."""

    def __init__(
        self,
        changes: Sequence[ChangedFile],
        untold: list[Error],
        *,
        renaming: bool = False,
        most_dependents: int = MOST_DEPENDENTS,
    ) -> None:
        # Whether every file that may depend on the change has been looked at.
        self.is_complete = False
        self._changes = changes
        self._untold = untold
        self._renaming = renaming
        self._most_dependents = most_dependents
        self._after: Versions = {c.old_path: None for c in changes} | {
            c.path: c.after for c in changes
        }
        self._before: Versions = {c.path: None for c in changes} | {
            c.old_path: c.before for c in changes
        }
        self._found: list[Error] = []
        self._is_taken = False
        self._lock = threading.Lock()

    def take(self) -> list[Error]:
        """The new errors that have been found so far."""
        with self._lock:
            self._is_taken = True
            return self._found

    def run(self, mirror: Mirror, traits: Traits) -> Generator[None, None, None]:
        """Does the check. It yields wherever more urgent work may go first."""
        mirror.refresh(self._after)
        own = self._compare(mirror, {change.path: change.old_path for change in self._changes})
        for _ in own:
            if len(self._changes) > _DEPENDENTS_AT_ONCE:
                yield
        others: list[str] = []
        yield
        for found in dependents(
            mirror.project, self._changes, infers_returns=traits.infers_returns
        ):
            others = found
            yield
        chosen = others[: self._most_dependents]
        # In growing batches, since each costs the server a change back and forth.
        start, size = 0, _DEPENDENTS_AT_ONCE
        while batch := chosen[start : start + size]:
            mirror.refresh(batch)
            yield from self._compare(mirror, {path: path for path in batch})
            start, size = start + size, 3 * size
        self.is_complete = len(chosen) == len(others)

    def _compare(self, mirror: Mirror, old_paths: dict[str, str]) -> Iterator[None]:
        after, before = list[Error](), list[Error]()
        for path in old_paths:
            after += mirror.errors(path, self._after)
            yield
        faulty = {error.path for error in after}
        for path, old_path in old_paths.items():
            # An error may have come along with code from another of the changed files.
            if path in faulty or (faulty and path in self._after):
                before += [e._replace(path=path) for e in mirror.errors(old_path, self._before)]
                yield
        old = set(successors(before, after, renaming=self._renaming).values())
        with self._lock:
            into = self._untold if self._is_taken else self._found
            into += [error for index, error in enumerate(after) if index not in old]
            del self._untold[_MOST_UNTOLD:]


def still_standing(mirror: Mirror, errors: Sequence[Error]) -> list[Error]:
    """Those of some errors that the project has now, as they are now."""
    paths = dict.fromkeys(error.path for error in errors)
    mirror.refresh(paths)
    now = [error for path in paths for error in mirror.errors(path, {})]
    return [now[index] for index in sorted(successors(errors, now).values())]
