"""A file and a transition, as the journal's tables hold them."""

from typing import NamedTuple

import zstandard
from msgspec import msgpack

from ropewalk.history.timeline.transition import Attributes, Provenance, Transition

_LEAST_COMPRESSED_BYTES = 2048


class TrackedFile(NamedTuple):
    """A file with a timeline, at its latest version. `root` is the project that it counts for."""

    id: int
    root: str
    inode: int
    number: int
    attributes: Attributes
    fingerprint: str
    time: float
    reflog: int | None

    @property
    def path(self) -> str:
        """Where the file is, or last was."""
        return self.attributes.path


class Addition(NamedTuple):
    """A transition to store as a file's next version."""

    file: int
    number: int
    source: Provenance
    transition: Transition
    change: bytes

    @classmethod
    def of(cls, file: int, number: int, source: Provenance, transition: Transition) -> Addition:
        """The addition, with its edits encoded."""
        change = msgpack.encode((transition.edits, transition.flips))
        if len(change) >= _LEAST_COMPRESSED_BYTES:
            change = zstandard.compress(change, 1)
        return cls(file, number, source, transition, change)

    def result(self, root: str, inode: int) -> TrackedFile:
        """The file once this is its latest version."""
        version = self.number, self.transition.attributes, self.transition.fingerprint
        return TrackedFile(self.file, root, inode, *version, self.source.time, self.source.reflog)

    @property
    def size(self) -> int:
        """About how many bytes it takes in the journal."""
        return len(self.change) + len(self.transition.copy or b"") + 600
