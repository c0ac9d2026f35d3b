"""A step as the log and diffs show it, and as recovery looks for it on disk."""

from typing import Literal

from msgspec import Struct

from ropewalk.edits.content import Content
from ropewalk.edits.plan import Create, Delete, Move, Rewrite, SetMode, Step
from ropewalk_buffers import BINARY, LineRegion, Rope, count_lines

CONTEXT = 3
_MOST_CONTEXT_BYTES = 1 << 16


class RecordedHunk(Struct, frozen=True, array_like=True):
    """`new`, at `row` and `offset` of the text after the step, took the place of `old`.

    `above` and `below` are the lines around it in that text.
    """

    row: int
    offset: int
    old: bytes
    new: bytes
    above: bytes = b""
    below: bytes = b""


class StepRecord(Struct, frozen=True, omit_defaults=True):
    """`before` and `after` are fingerprints of the text; `folders` were made for the step.

    A change that a shell command made is `unrecorded` if its text was not kept, for a `reason`.
    """

    kind: Literal["rewrite", "create", "delete", "move", "mode", "unrecorded"]
    path: str
    destination: str | None = None
    before: str = ""
    after: str = ""
    hunks: list[RecordedHunk] = []
    encoding: str = "utf-8"
    boms: tuple[bytes, bytes] = (b"", b"")
    modes: tuple[int, int] = (0, 0)
    link: str | None = None
    folders: tuple[str, ...] = ()
    # The modes of the folders of a whole tree that the step took away.
    old_folders: dict[str, int] = {}
    # What a diff says after a hunk's numbers, by the hunk's row.
    headings: dict[int, str] = {}
    reason: str = ""

    @property
    def paths(self) -> tuple[str, ...]:
        """The path, and for a move its destination."""
        return (self.path, self.destination) if self.destination else (self.path,)

    def line_counts(self) -> tuple[int, int]:
        """Lines added and lines removed."""
        if self.encoding == BINARY:
            return 0, 0
        return (
            sum([count_lines(hunk.new) for hunk in self.hunks]),
            sum([count_lines(hunk.old) for hunk in self.hunks]),
        )


def record(step: Step, folders: tuple[str, ...] = ()) -> StepRecord:
    """The record of a step, for which `folders` have to be made."""
    match step:
        case Rewrite(path, before, _, after) if BINARY in (
            before.format.encoding,
            after.format.encoding,
        ):
            return StepRecord(
                "rewrite",
                path,
                before=before.snapshot.fingerprint,
                after=after.snapshot.fingerprint,
                hunks=[RecordedHunk(0, 0, b"".join(before.blocks()), b"".join(after.blocks()))],
                encoding=BINARY,
            )
        case Rewrite(path, before, _, after, delta):
            return StepRecord(
                "rewrite",
                path,
                before=before.snapshot.fingerprint,
                after=after.snapshot.fingerprint,
                hunks=[_hunk(delta.old, delta.new, rows) for rows in delta.hunks],
                encoding=before.format.encoding,
                boms=(before.format.bom, after.format.bom),
            )
        case Create(path, after, mode, executable, link):
            return StepRecord(
                "create",
                path,
                after=after.snapshot.fingerprint,
                hunks=[RecordedHunk(0, 0, b"", _own_text(after, link))],
                encoding=after.format.encoding,
                boms=(b"", after.format.bom),
                modes=(0, mode or (0o755 if executable else 0o644)),
                link=link,
                folders=folders,
            )
        case Delete(path, before, mode, link):
            return StepRecord(
                "delete",
                path,
                before=before.snapshot.fingerprint,
                hunks=[RecordedHunk(0, 0, _own_text(before, link), b"")],
                encoding=before.format.encoding,
                boms=(before.format.bom, b""),
                modes=(mode, 0),
                old_folders=step.old_folders,
                link=link,
            )
        case Move(path, destination):
            made = tuple(sorted({*folders, *step.new_folders}))
            return StepRecord("move", path, destination, folders=made, old_folders=step.old_folders)
        case SetMode(path, old_mode, new_mode):
            return StepRecord("mode", path, modes=(old_mode, new_mode))


def _own_text(content: Content, link: str | None) -> bytes:
    return bytes(content.snapshot.rope) if link is None else link.encode(errors="surrogateescape")


def _hunk(old: Rope, new: Rope, rows: LineRegion) -> RecordedHunk:
    a, b, c, d = rows
    start, end = new.line_start(c), new.line_start(d)
    top, bottom = new.line_start(c - CONTEXT), new.line_start(d + CONTEXT)
    if start - top > _MOST_CONTEXT_BYTES:
        top = new.line_start(c - 1)
    if bottom - end > _MOST_CONTEXT_BYTES:
        bottom = new.line_start(d + 1)
    texts = old.lines(a, b), new.slice(start, end), new.slice(top, start), new.slice(end, bottom)
    return RecordedHunk(c, start, *texts)
