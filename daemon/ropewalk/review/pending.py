"""What awaits review in one file: agents' edits that are in force, and not kept or committed."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from xxhash import xxh32_hexdigest

from ropewalk.history.commits.standing import Commits
from ropewalk.history.timeline.marks import (
    Mark,
    Spared,
    find_marks,
    version_without,
    with_later_changes,
)
from ropewalk.history.timeline.overlaps import obstacles
from ropewalk.history.timeline.transition import EditId, Provenance, Version
from ropewalk.history.timeline.weave import TrackedEdit
from ropewalk.workspace.tracking.tracker import FileHistory
from ropewalk_buffers import BINARY, Rope, Splice


class Scope(NamedTuple):
    """Which agents' edits count: of one `session`, of one `operation`, or `through` an id."""

    session: str | None = None
    operation: int | None = None
    through: int | None = None

    def holds(self, source: Provenance) -> bool:
        """Whether an agent's edit counts."""
        return (
            self.session in (None, source.session)
            and self.operation in (None, source.operation)
            and (self.through is None or (source.operation or 0) <= self.through)
        )


class ReviewHunk(NamedTuple):
    """Rows that `edits` made out of `before`. Others have `changed` them since."""

    id: str
    first: int
    end: int
    before: bytes
    edits: list[TrackedEdit]
    changed: list[Provenance]

    @property
    def agents(self) -> str:
        """All who made it."""
        return " and ".join(dict.fromkeys(edit.source.agent for edit in self.edits))


class FileReview(NamedTuple):
    """`original` is the file without `edits`. `spared` holds what is committed of them."""

    current: Version
    original: Version
    hunks: list[ReviewHunk]
    edits: list[TrackedEdit]
    spared: Spared
    # By operation, the shell commands that made any of the edits.
    commands: Mapping[int, str] = {}

    def commands_of(self, edits: Iterable[TrackedEdit]) -> list[str]:
        """The shell commands that made some of its edits."""
        operations = dict.fromkeys(edit.source.operation or 0 for edit in edits)
        return [self.commands[each] for each in operations if each in self.commands]

    @property
    def path(self) -> str:
        """Where the file is, or was."""
        return self.current.attributes.path

    @property
    def is_binary(self) -> bool:
        """Whether the file is or was no text, so that its hunks are not for showing."""
        return BINARY in (self.current.attributes.encoding, self.original.attributes.encoding)

    @property
    def moved_from(self) -> str | None:
        """Where the file was before the moves that await review."""
        old = self.original.attributes
        return old.path if old.exists and old.path != self.path else None

    @property
    def kind(self) -> str:
        """`created`, `deleted`, `moved` or `changed`."""
        if not self.current.attributes.exists:
            return "deleted"
        if not self.original.attributes.exists:
            return "created"
        return "moved" if self.moved_from else "changed"


def pending_edits(
    history: FileHistory, commits: Commits, kept: set[EditId], scope: Scope
) -> set[TrackedEdit]:
    """The edits that await review, including any that cancel each other out."""
    pending = {
        edit
        for edit in commits.uncommitted
        if edit.source.is_agent and edit.origin not in kept and scope.holds(edit.source)
    }
    # What came before a deletion or a creation that stands belongs to a file that is no more.
    for edit in reversed(history.timeline.file_edits):
        if edit.applied and edit.attribute == "exists" and edit not in pending:
            return {each for each in pending if each.id > edit.id}
    return pending


def review_of(
    history: FileHistory, commits: Commits, pending: set[TrackedEdit]
) -> FileReview | None:
    """The review of pending edits; None if the file would be the same without them."""
    if not pending:
        return None
    timeline, current = history.timeline, history.version
    spared = commits.committed_lines(pending)
    flips = with_later_changes(pending)
    rope = current.snapshot.rope
    marks = [
        mark
        for mark in find_marks(timeline, flips, spared)
        if mark.splice.text != rope.slice(*mark.splice[:2]) and not pending.isdisjoint(mark.edits)
    ]
    apart = [_on_its_own_lines(mark, rope) for mark in marks]
    original = version_without(timeline, current.snapshot, flips, apart, spared)
    old, new = original.attributes, current.attributes
    if not (old.exists or new.exists) or (old == new and not marks):
        return None
    edits = {edit for mark in marks for edit in mark.edits & pending}
    edits |= {
        edit
        for edit in pending
        if edit.attribute == "exists" or any(getattr(old, k) != getattr(new, k) for k in edit.sets)
    }
    in_the_way = obstacles(timeline, pending)
    hunks: dict[str, ReviewHunk] = {}
    for mark in marks:
        hunk = _hunk(mark, pending, in_the_way)
        # Someone's lines can cut one edit into several hunks.
        if hunk.changed or hunk.id in hunks:
            hunk = hunk._replace(id=f"{hunk.id}-{len(hunks)}")
        hunks[hunk.id] = hunk
    return FileReview(current, original, list(hunks.values()), _in_order(edits), spared)


def listed_through(hunk: str) -> int | None:
    """The last operation that had a part in a hunk when it was listed."""
    through = hunk.partition("-")[0]
    return int(through) if through.isascii() and through.isdigit() and len(through) < 19 else None


def is_same_hunk(hunk: ReviewHunk, listed: str) -> bool:
    """Whether a hunk is made of the very edits that were listed under an id."""
    return hunk.id.split("-")[:2] == listed.split("-")[:2]


def _on_its_own_lines(mark: Mark, rope: Rope) -> Mark:
    """Others may have changed the end of the file, so that the earlier text would join a line."""
    (start, end, text), ending = mark.splice, b"\r\n" if rope.crlfs else b"\n"
    if text and end < len(rope) and not text.endswith(b"\n"):
        text += ending
    elif text and 0 < start == len(rope) and rope.unterminated:
        text = ending + text
    return mark._replace(splice=Splice(start, end, text))


def _hunk(
    mark: Mark, pending: set[TrackedEdit], in_the_way: dict[TrackedEdit, set[TrackedEdit]]
) -> ReviewHunk:
    edits = _in_order(mark.edits & pending)
    others = mark.edits.union(*(in_the_way.get(edit, ()) for edit in edits)) - pending
    # The id names the edits, so that acting on it later never takes in a newer one.
    digest = xxh32_hexdigest(repr([edit.origin for edit in edits]).encode())
    identity = f"{max(edit.source.operation or 0 for edit in edits)}-{digest}"
    changed = [edit.source for edit in _in_order(others)]
    return ReviewHunk(identity, mark.first, mark.end, mark.splice.text, edits, changed)


def _in_order(edits: Iterable[TrackedEdit]) -> list[TrackedEdit]:
    return sorted(edits, key=lambda edit: edit.origin)
