"""What a call asks for, in a form that all dialects share. Line numbers here count from 1."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

from ropewalk_buffers import Splice

Side = Literal["before", "after"]


class FromEnd(Struct, frozen=True):
    """The line that lies `back` lines above the last."""

    back: int


Row = int | FromEnd


class Text(Struct, frozen=True):
    """An exact text: its only match, the one that `occurrence` picks, or `every` one.

    `how_to_pick` is what a refusal adds, in the dialect's terms, on choosing among several matches.
    """

    needle: str
    occurrence: int | None = None
    every: bool = False
    how_to_pick: str = ""


class Anchors(Struct, frozen=True):
    """From a unique text through the first match of another after it."""

    start: str
    end: str


class Lines(Struct, frozen=True):
    """Whole lines, both ends included. With `may_append`, one past the last line is the end."""

    first: Row
    last: Row
    may_append: bool = False


class BlockAt(Struct, frozen=True):
    """The construct of several lines that begins on a line."""

    row: Row


class Symbol(Struct, frozen=True):
    """A declaration."""

    selector: str
    kind: str | None = None


class Hunk(Struct, frozen=True):
    """Rows of a diff: each a sign (space, `-` or `+`) and a line with its ending, if it has one.

    `scopes`, `at_end` and `line` choose among places that match equally, and so does the hunk
    before it if it is `in_order`. A `verbatim` hunk is as a diff tool writes one, so its line
    endings are meant as they stand.
    """

    rows: tuple[tuple[str, str], ...]
    scopes: tuple[str, ...] = ()
    at_end: bool = False
    line: int | None = None
    verbatim: bool = False
    in_order: bool = False


class End(Struct, frozen=True):
    """The place after the last byte."""


class Gap(Struct, frozen=True):
    """The place between lines on one side of a line, a block, a unique text or a declaration.

    Either side of `End` is the end of the file as it is now.
    """

    side: Side
    of: Row | BlockAt | Text | Symbol | End


class Whole(Struct, frozen=True):
    """All of the text."""


class Splices(Struct, frozen=True):
    """Ranges of the current text that a program has found, each with its own new bytes.

    If they are `guarded`, they may not touch lines with a change that the session has not seen.
    """

    splices: Sequence[Splice]
    guarded: bool = True


Target = Text | Anchors | Lines | BlockAt | Gap | Symbol | Hunk | End | Whole | Splices


class Register(Struct, frozen=True):
    """Lines that were cut. The one with the empty name lasts for one call."""

    name: str


class Edit(Struct, frozen=True):
    """`content` in place of `target`. `label` is how a refusal names it among others."""

    target: Target
    content: str | Register = ""
    label: str = ""
    cut_into: Register | None = None


class Section(Struct, frozen=True):
    """What is asked of one file: edits, and then its removal, its move or a change of mode."""

    path: str
    edits: tuple[Edit, ...] = ()
    file: Literal["existing", "new", "either"] = "existing"
    tag: str | None = None
    revision: str | None = None
    remove: bool = False
    move_to: str | None = None
    executable: bool | None = None
    # The paths in a diff's own header, old before new, where the call names the file separately.
    header_paths: tuple[str, ...] = ()


class Request(Struct, frozen=True):
    """One transaction. Every part refers to the text as it was before the call."""

    sections: tuple[Section, ...]
    # Whether the dialect allows no change to a file that the session has not viewed.
    needs_view: bool = False
    dry_run: bool = False
    validate_syntax: bool = False
    # The token from a `slip` refusal, by which the caller says that it means this text.
    insist: str | None = None
    # What the answer should say about the arguments.
    notes: tuple[str, ...] = ()


class LineRange(Struct, frozen=True):
    """Lines to show, both ends included; without `last`, to the end."""

    first: int = 1
    last: int | None = None


class Match(Struct, frozen=True):
    """A hit of an earlier search."""

    id: str


class View(Struct, frozen=True):
    """Show part of a file. The context applies to a text, a symbol or a match."""

    path: str
    target: LineRange | Text | Symbol | Match = LineRange()
    context_before: int | None = None
    context_after: int | None = None
    encoding: str | None = None
    show_whitespace: bool = False


class Pattern(NamedTuple):
    """A text or a regex. With `word`, a match neither starts nor ends inside a word."""

    text: str
    regex: bool = False
    word: bool = False
    ignore_case: bool = False


class Search(Struct, frozen=True):
    """Find a pattern in the files under a path. An empty one asks for the files themselves."""

    pattern: Pattern
    path: str | None = None
    glob: str | None = None
    # The number of lines to show on each side of a hit.
    context: int = 0
    files_only: bool = False


class Replace(Struct, frozen=True):
    """Put `new` in place of every match that a search would find; with `expect`, of so many."""

    pattern: Pattern
    new: str
    path: str | None = None
    glob: str | None = None
    expect: int | None = None
    dry_run: bool = False
    insist: str | None = None


class NameAt(Struct, frozen=True):
    """A symbol: a declaration of a file, or with `line` whatever has that name there."""

    path: str
    symbol: str
    line: int | None = None
    kind: str | None = None


class Rename(Struct, frozen=True):
    """Give a symbol another name, wherever it is used."""

    target: NameAt
    new_name: str
    dry_run: bool = False
    insist: str | None = None


class References(Struct, frozen=True):
    """List where a symbol is used."""

    target: NameAt


class Relocate(Struct, frozen=True):
    """Move a file or folder, or one declaration of a file."""

    path: str
    to: str
    symbol: Symbol | None = None
    dry_run: bool = False


class Remove(Struct, frozen=True):
    """Delete a file or folder, or one declaration of a file."""

    path: str
    symbol: Symbol | None = None
    dry_run: bool = False
    insist: str | None = None


class Outline(Struct, frozen=True):
    """List a file's declarations."""

    path: str


class Undo(Struct, frozen=True):
    """Take back the session's last call that changed `path`, or without one its last call."""

    path: str | None = None
    revision: str | None = None
    dry_run: bool = False
    validate_syntax: bool = False


class Preflight(Struct, frozen=True):
    """What a patch would touch, told without touching a file."""

    paths: list[str]
    operations: list[dict[str, str | int]]


Action = (
    Request
    | Replace
    | Rename
    | References
    | Relocate
    | Remove
    | View
    | Search
    | Outline
    | Undo
    | Preflight
)
