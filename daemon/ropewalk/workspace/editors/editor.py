"""An editor and its open buffers, as the workspace sees them. `ropewalk.server` speaks the LSP."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from enum import Enum, auto
from typing import NamedTuple, Protocol

from msgspec import Struct

from ropewalk.history.journal import Hold
from ropewalk.workspace.editors.unsaved_work import Base, Conflict, Draft, Trail
from ropewalk_buffers import Change, Rope, Snapshot, canonical_encoding


class BufferState(Struct, frozen=True, rename="camel"):
    """What a plugin reports about a buffer. For other editors we infer `dirty` alone."""

    dirty: bool = False
    read_only: bool = False
    # Whether a save would write exactly the buffer's text, and run no formatter.
    can_save: bool = False
    # Whether the editor lost bytes of the file when it decoded it.
    lossy: bool = False
    encoding: str | None = None
    # Whether a save starts the file with a BOM.
    bom: bool | None = None
    # Whether the editor keeps unsaved text when it exits, and brings it back.
    restorable: bool = False


class Mirror(NamedTuple):
    """Our copy of a buffer at one moment. It is immutable, so its fields always agree."""

    version: int
    snapshot: Snapshot
    state: BufferState = BufferState()
    # Whether a change was missed, so that the text cannot be trusted.
    out_of_step: bool = False

    @property
    def dirty(self) -> bool:
        """Whether the buffer has work that is not on disk."""
        return self.state.dirty

    @property
    def encoding(self) -> str | None:
        """The encoding in which the editor loads and saves the file, if it names a known one."""
        with suppress(LookupError, ValueError):
            return canonical_encoding(self.state.encoding or "")
        return None


class EditReply(Enum):
    """How an editor answered an edit."""

    APPLIED = auto()
    # Not applied, for a reason that may pass: the person typed, or a command was running.
    NOT_NOW = auto()
    # Not applied, because it would disturb the completion that the person is choosing.
    COMPLETING = auto()
    # Not applied, and the editor gave no reason to ask again.
    DECLINED = auto()
    # Not applied: the buffer cannot hold exactly that text.
    UNREPRESENTABLE = auto()
    READ_ONLY = auto()
    # An error or a malformed answer, which does not say whether the edit was applied.
    FAILED = auto()
    # No answer in time.
    SILENT = auto()


class Editor(Protocol):
    """A connected editor. Each request waits a few seconds at most for its answer."""

    name: str
    pid: int | None
    # Whether it runs our plugin, and so reports state, guards edits, saves and reloads.
    has_plugin: bool
    # Whether it applies versioned edits.
    takes_edits: bool
    # Whether its capabilities say so too. Only then do its saved buffers get edits.
    advertises_edits: bool

    def sync(self, buffer: Buffer) -> str | None:
        """Brings the mirror up to date. On failure, returns why, such as "is not answering"."""

    def apply(self, buffer: Buffer, base: Mirror, change: Change, label: str) -> EditReply:
        """Asks for a change to one version of a buffer."""

    def save(self, buffer: Buffer, version: int) -> None:
        """Asks for a save, unless the buffer has changed since that version."""

    def reload(self, buffer: Buffer) -> None:
        """Asks the editor to load the file again, unless the buffer has unsaved work."""

    def follow(self, buffer: Buffer, destination: str | None) -> None:
        """Says that the buffer's file was moved, or without a destination deleted."""

    def disk_changed(self, buffer: Buffer, outcome: str, text: str) -> None:
        """Tells the person that changes on disk were `merged`, are in `conflict`, or `resolved`.

        The outcome is `gone` if the file is no longer there.
        """

    def offer_save(self, buffer: Buffer) -> None:
        """Says that the buffer has an edit which the disk lacks."""

    def tell_of_peer(self) -> None:
        """Says that an editor of the same name has connected, which may be its successor."""

    def offer_draft(self, path: str) -> None:
        """Says that opening the file would bring back unsaved work."""

    def changes_updated(self, paths: list[str]) -> None:
        """Says that the agents' changes that await review in these files are different now."""


class Watch:
    """Follows a buffer while an edit is on its way to it, to learn whether the edit arrives."""

    def __init__(self, expected: Rope) -> None:
        self._expected = expected
        self._result: Mirror | None = None
        self._arrived = threading.Event()
        self.changed = threading.Event()

    def see(self, mirror: Mirror, passed: Sequence[Snapshot]) -> None:
        """Checks a new mirror, and the texts on the way to it: editors batch edits with typing."""
        for snapshot in (mirror.snapshot, *passed):
            if self._result is None and snapshot.rope == self._expected:
                self._result = mirror._replace(snapshot=snapshot)
                self._arrived.set()
        self.changed.set()

    def arrival(self, seconds: float) -> Mirror | None:
        """Waits for the version that had the expected text, even if typing has followed it."""
        self._arrived.wait(seconds)
        return self._result


class Buffer:
    """One editor's copy of one file.

    Only the thread that reads that editor's connection swaps the mirror. Other threads read
    `mirror` once, and work with that value.
    """

    def __init__(self, editor: Editor, uri: str, path: str, mirror: Mirror, base: Base) -> None:
        self.editor = editor
        self.uri = uri
        self.path = path
        self.opened_at = time.monotonic()
        self.opened_on_clock = time.time()  # for its draft, which outlasts the daemon
        self.opened_with = mirror.snapshot
        self.was_reported = False
        # Whether its editor has left, and may bring its unsaved work back.
        self.has_left = False
        self.base = base
        self.trail = Trail()
        # The base that the journal has in this buffer's own draft, if there is one.
        self.kept_base: Base | None = None
        # The draft of an earlier buffer that this one may turn out to continue.
        self.draft: Draft | None = None
        self.conflict: Conflict | None = None
        self.last_saved: Base | None = None
        # The file's fingerprint at the last request to reload, so that we ask only once.
        self.reloaded_at = ""
        # The journal's record that this buffer may have unsaved work, and the lock that guards it
        # and the base.
        self.hold: Hold | None = None
        self.hold_lock = threading.Lock()
        self._mirror = mirror
        self._found_on_disk: tuple[Mirror, Mirror] | None = None
        self._watch: Watch | None = None

    @property
    def mirror(self) -> Mirror:
        """The buffer as its editor last described it."""
        mirror, found = self._mirror, self._found_on_disk
        return found[1] if found and found[0] is mirror else mirror

    @property
    def has_work(self) -> bool:
        """Whether it is unsaved, or was saved before its `draft` could be merged."""
        return self.mirror.dirty or bool(self.draft and self.last_saved)

    def swap(self, mirror: Mirror, passed: Sequence[Snapshot] = ()) -> None:
        """Publishes the next mirror, which the editor reached by way of the texts in `passed`."""
        self._mirror, self._found_on_disk = mirror, None
        if watch := self._watch:
            watch.see(mirror, passed)

    def note_on_disk(self, mirror: Mirror, base: Base) -> None:
        """Notes that the file holds the text of `mirror`, which therefore counts as saved.

        Any thread may call this. The note is about that one mirror, so it says nothing about
        typing that arrives before or after it is made.
        """
        self._found_on_disk = mirror, mirror._replace(state=BufferState())
        self.base = base

    @contextmanager
    def watching(self, expected: Rope) -> Iterator[Watch]:
        """Watches for the text that an edit should give. The caller holds the file's lock."""
        self._watch = Watch(expected)
        try:
            yield self._watch
        finally:
            self._watch = None
