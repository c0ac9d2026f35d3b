"""A plan: the file operations that a request, an undo or a revert comes down to."""

from msgspec import Struct

from ropewalk.edits.content import Content
from ropewalk.edits.seen.events import FileEvent
from ropewalk_buffers import Change, Delta, PositionMap, Splice


class Rewrite(Struct, frozen=True):
    """Splices in a file that exists."""

    path: str
    before: Content
    change: Change
    after: Content
    delta: Delta

    @classmethod
    def of(cls, path: str, before: Content, change: Change, after: Content) -> Rewrite:
        """The step from `before` to `after`."""
        return cls(path, before, change, after, Delta(before.snapshot, after.snapshot))

    def carried_to(self, later: Content) -> Rewrite | None:
        """This step for a text that known steps made of `before`, if they left its lines alone."""
        regions = later.snapshot.regions_since(self.before.snapshot)
        if not regions or later.format != self.before.format or self.after.format != later.format:
            return None
        positions, rope, splices = PositionMap(regions), self.before.snapshot.rope, []
        for start, end, text in self.change:
            first, last = (
                rope.line_start(rope.line_of(start)),
                rope.line_start(rope.line_of(end) + 1),
            )
            if positions.within(first - 1, last + 1):
                return None
            splices.append(Splice(positions.map(start), positions.map(end), text))
        return Rewrite.of(self.path, later, Change(splices), later.changed(Change(splices)))

    @property
    def is_idle(self) -> bool:
        """Whether it would leave the bytes as they are."""
        return not self.delta and self.before.format == self.after.format


class Create(Struct, frozen=True):
    """A new file, or a symlink to `link`. Without `mode`, the caller's umask decides."""

    path: str
    after: Content
    mode: int | None = None
    executable: bool = False
    link: str | None = None

    def mode_under(self, umask: int) -> int:
        """The permissions that the file gets."""
        return self.mode or (0o777 if self.executable else 0o666) & ~umask


class Delete(Struct, frozen=True):
    """The removal of a file, or of a symlink to `link`, and of `folders` if that empties them."""

    path: str
    before: Content
    mode: int
    link: str | None = None
    folders: tuple[str, ...] = ()
    # The modes of the folders of a whole tree that goes, which an undo brings back even if empty.
    old_folders: dict[str, int] = {}


class Move(Struct, frozen=True):
    """A rename onto a free path, and the removal of `folders` if that empties them."""

    path: str
    destination: str
    folders: tuple[str, ...] = ()
    # As in `Delete`, and the same folders at their destination.
    old_folders: dict[str, int] = {}
    new_folders: dict[str, int] = {}


class SetMode(Struct, frozen=True):
    """A change of permissions."""

    path: str
    before: int
    after: int


Step = Rewrite | Create | Delete | Move | SetMode
# The operation, the position of its step, and the index of a hunk in that step.
HunkId = tuple[int, int, int]


class Plan(Struct, frozen=True):
    """Steps to take in order, all or none."""

    steps: list[Step]
    notes: list[str] = []
    registers: dict[str, bytes] = {}
    # The recorded hunks that this plan takes back.
    reverses: list[HunkId] = []
    # What the call itself proved that the session has seen.
    events: list[FileEvent] = []
    # Whether the caller gave the file's whole text.
    overwrites: bool = False
