"""What a server's client needs to know of the files under its root."""

from typing import Literal, Protocol

from ropewalk_buffers import Snapshot

# No server is shown a larger file.
MOST_BYTES = 4 << 20

Event = Literal["created", "changed", "deleted"]


class Project(Protocol):
    """The files of one root. Only its server's thread calls it."""

    root: str

    def text(self, path: str) -> Snapshot | None:
        """A file's text, unsaved or not; None if it is missing, secret, binary or too large."""

    def is_plain(self, path: str) -> bool:
        """Whether a file's bytes are its text, so that a server counts positions as we do."""

    def unsaved(self) -> set[str]:
        """The server's files that have unsaved text in an editor."""

    def is_watched(self, path: str) -> bool:
        """Whether `events` would tell of a change to a file."""

    def events(self) -> dict[str, Event] | None:
        """What has happened on disk since the last call; None if that is unknown."""

    def mentioning(self, word: bytes) -> set[str]:
        """The server's files that have a word in their saved text."""

    def protected_texts(self) -> list[bytes]:
        """The saved texts of the server's files that the settings protect by name."""

    def close(self) -> None:
        """Stops following the disk, until `events` is next called."""
