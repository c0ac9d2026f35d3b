"""What history needs to know of a git repository."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from ropewalk.history.timeline.transition import Provenance

HEAD = "HEAD"


class Blob(NamedTuple):
    """A file in a commit."""

    path: str
    id: str


class Git(Protocol):
    """A repository, as far as history needs it. Commits are named as git names them."""

    def head_when(self, source: Provenance) -> str | None:
        """The commit that was checked out when a transition was made."""

    def has_moved_since(self, source: Provenance) -> bool:
        """Whether HEAD may have moved since a transition. It is answered without running git."""

    def commits_since(self, source: Provenance) -> Sequence[tuple[str, str]]:
        """Each commit made here since a transition, with one of HEAD that it may have become."""

    def head_before(self, commit: str) -> str:
        """What was checked out when a commit was made here: its parent, or what it amended."""

    def merging(self) -> str | None:
        """The commit whose changes a merge has put in the work tree, and not yet committed."""

    def blob(self, commit: str | None, paths: Sequence[str]) -> Blob | None:
        """The file at the first of the paths that a commit has."""

    def read(self, blob: Blob) -> bytes:
        """A file's bytes."""

    def is_executable(self, commit: str, blob: Blob) -> bool:
        """Whether a commit has a file as executable."""

    def is_converted(self, path: str) -> bool:
        """Whether git stores a file through a filter or in another encoding."""


class NoGit:
    """The `Git` of a file outside any repository."""

    def head_when(self, source: Provenance) -> None:
        return None

    def has_moved_since(self, source: Provenance) -> bool:
        return False

    def commits_since(self, source: Provenance) -> Sequence[tuple[str, str]]:
        return ()

    def head_before(self, commit: str) -> str:
        return commit

    def merging(self) -> None:
        return None

    def blob(self, commit: str | None, paths: Sequence[str]) -> None:
        return None

    def read(self, blob: Blob) -> bytes:
        return b""

    def is_executable(self, commit: str, blob: Blob) -> bool:
        return False

    def is_converted(self, path: str) -> bool:
        return False
