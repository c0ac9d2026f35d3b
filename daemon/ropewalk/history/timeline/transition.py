"""The stored form of a timeline: versions, and the transitions that lead from one to the next."""

from typing import NamedTuple

import zstandard
from msgspec import Struct

from ropewalk.edits.content import Content
from ropewalk_buffers import UTF8, FileFormat, Rope, Snapshot

# The number of the version that an edit first appeared in, and its index in that transition.
EditId = tuple[int, int]
# A shorter text is compressed before a second thread would have its share.
_LEAST_SHARED_BYTES = 3 << 20


class Attributes(Struct, frozen=True, array_like=True):
    """All that a version of a file has besides its text. A symlink has a `link` and no text."""

    path: str
    exists: bool = False
    mode: int = 0
    link: bytes | None = None
    encoding: str = UTF8
    bom: bytes = b""


class Version(NamedTuple):
    """A file at one moment."""

    attributes: Attributes
    snapshot: Snapshot

    @classmethod
    def of(cls, path: str, content: Content | None, mode: int, link: str | None = None) -> Version:
        """The version that has this content; without content or a link, a missing file."""
        if link is not None:
            return cls(Attributes(path, True, link=link.encode(errors="surrogateescape")), EMPTY)
        if content is None:
            return cls(Attributes(path), EMPTY)
        stored = content.format
        return cls(
            Attributes(path, True, mode, None, stored.encoding, stored.bom), content.snapshot
        )

    @property
    def content(self) -> Content:
        """The text with the way it is stored."""
        return Content(self.snapshot, FileFormat(self.attributes.encoding, self.attributes.bom))

    @property
    def link(self) -> str | None:
        """Where the symlink points, if the file is one."""
        link = self.attributes.link
        return None if link is None else link.decode(errors="surrogateescape")


EMPTY = Snapshot(b"")


class LineEdit(Struct, frozen=True, array_like=True, omit_defaults=True):
    """New text for `count` lines at `row`, given as splices of those lines' own bytes."""

    row: int
    count: int
    splices: list[tuple[int, int, bytes]]
    # Rows that a diff could not tell from copies of them that this edit adds or removes.
    doubt: tuple[int, int] | None = None
    # The earlier edit that this one makes again, because the lines around it were moved.
    repeats: EditId | None = None


class Transition(Struct, frozen=True, array_like=True, omit_defaults=True):
    """The way to a version: earlier edits are switched off or on, and then new ones are made."""

    attributes: Attributes
    fingerprint: str
    edits: list[LineEdit] = []
    flips: list[EditId] = []
    # If the file comes into being, its whole text, compressed.
    copy: bytes | None = None


class Provenance(Struct, frozen=True):
    """Who made a transition. Without an `operation`, it was only observed."""

    agent: str
    time: float
    operation: int | None = None
    position: int = 0
    session: str | None = None
    is_undo: bool = False
    # Where git's log of HEAD ended, which tells the commits and checkouts that came later.
    reflog: int | None = None

    @property
    def is_agent(self) -> bool:
        """Whether its edits are an agent's work, and so await review."""
        return self.operation is not None and not self.is_undo


def compressed(rope: Rope) -> bytes:
    """A text as `Transition.copy` holds it."""
    threads = 2 if len(rope) > _LEAST_SHARED_BYTES else 0
    stream = zstandard.ZstdCompressor(level=1, threads=threads).compressobj(size=len(rope))
    return b"".join([*map(stream.compress, rope.blocks()), stream.flush()])
