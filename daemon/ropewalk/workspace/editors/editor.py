"""An editor and its open buffers, as the workspace sees them. The server supplies the wire."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple, Protocol

from msgspec import Struct

from ropewalk_buffers import Change, Rope, Snapshot


class BufferState(Struct, frozen=True, rename="camel"):
    """What a plugin reports of a buffer."""

    dirty: bool = False
    read_only: bool = False
    # Whether a save would write exactly the buffer's text, and run no formatter.
    can_save: bool = False
    lossy: bool = False
    encoding: str | None = None


class Mirror(NamedTuple):
    """A buffer's text at one of its versions."""

    version: int
    snapshot: Snapshot


class EditReply(Enum):
    """What an editor made of an edit."""

    APPLIED = auto()
    # Not applied: the text had moved on, or the edit came too late.
    STALE = auto()
    # Not applied: the buffer cannot hold exactly that text.
    UNREPRESENTABLE = auto()
    READ_ONLY = auto()
    SILENT = auto()


class Editor(Protocol):
    """Every request gives up after a short time, and an editor must not act on it later."""

    name: str
    pid: int | None
    # Whether it runs our plugin, and so reports state, guards edits, saves and reloads.
    has_plugin: bool
    takes_edits: bool

    def sync(self, buffer: Buffer) -> bool:
        """Brings the buffer's mirror and state up to date; False if the editor does not answer."""

    def apply(self, buffer: Buffer, base: Mirror, change: Change, label: str) -> EditReply:
        """Asks for a change to one version of a buffer."""

    def save(self, buffer: Buffer, version: int) -> None:
        """Asks for a save, unless the buffer has moved on from the version."""

    def reload(self, buffer: Buffer) -> None:
        """Asks for the disk's text, unless the buffer has unsaved work."""

    def follow(self, buffer: Buffer, destination: str | None) -> None:
        """Says that the buffer's file was moved, or without a destination deleted."""

    def changes_updated(self, paths: list[str]) -> None:
        """Says that the agents' changes that await review in these files are different now."""


class Buffer:
    """One editor's copy of one file. Only the thread that reads from that editor changes it."""

    def __init__(self, editor: Editor, uri: str, path: str, mirror: Mirror) -> None:
        self.editor = editor
        self.uri = uri
        self.path = path
        self.mirror = mirror
        self.state = BufferState()
        self.was_reported = False
        # Whether a change was missed, so that the mirror cannot be trusted.
        self.out_of_step = False
        # The fingerprint of the disk when the buffer last agreed with it; empty for no file.
        self.baseline = ""
        # The fingerprint of the disk at the last request to reload, so that one is enough.
        self.reloaded_at = ""
        self._awaited: Rope | None = None
        self._arrived: Mirror | None = None
        self._arrival = threading.Event()

    @property
    def state_is_inferred(self) -> bool:
        """Whether the buffer counts as saved when it equals the disk, as its editor never says."""
        return not self.editor.has_plugin and not self.out_of_step

    def move_to(self, mirror: Mirror, passed: Sequence[Snapshot] = ()) -> None:
        """Takes the editor's next version, which it reached by way of the texts in `passed`."""
        self.mirror = mirror
        if (awaited := self._awaited) is None:
            return
        for snapshot in (mirror.snapshot, *passed):  # an editor may batch an edit with typing
            if snapshot.rope == awaited:
                self._awaited, self._arrived = None, Mirror(mirror.version, snapshot)
                self._arrival.set()
                return

    def expect(self, rope: Rope | None) -> None:
        """Starts to watch the stream for the text that an edit should give."""
        self._arrival.clear()
        self._awaited, self._arrived = rope, None

    def arrival(self, seconds: float) -> Mirror | None:
        """The version that had the expected text, even if typing has followed it."""
        self._arrival.wait(seconds)
        self._awaited = None
        return self._arrived
