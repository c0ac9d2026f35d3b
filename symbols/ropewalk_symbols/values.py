"""What the package answers with. Offsets are bytes; lines count from 1 and include both ends."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from ropewalk_buffers import Splice

ByteRange = tuple[int, int]  # start and end
# Work on a tree that can be done between questions: a large file's first parse, or a short one.
PutOff = Literal["parse", "update"]


class Grouping(NamedTuple):
    """What a declaration has in common with its neighbours, which a replacement must respect."""

    keywords: ByteRange | None = None  # the `export const` that serves a whole group
    comma: int | None = None  # the separator that goes when the declaration does
    shared_with: tuple[str, ...] = ()  # other names that the very same text declares


class Declaration(NamedTuple):
    """A named part of a file.

    `start` to `end` includes its modifiers. Its doc comment and decorators begin at `lead`.
    """

    name: str
    qualified_name: str
    kind: str
    start: int
    end: int
    lead: int
    name_start: int
    name_end: int
    first_line: int
    last_line: int
    scanned: bool = False  # found by the scanner rather than in a tree
    sure: bool = True  # if not, `end` is a guess: good for an outline, refused for an edit
    grouping: Grouping = Grouping()
    depth: int = 0  # how many parts of `qualified_name` come before `name`


@dataclass(frozen=True, slots=True)
class Replacement:
    """The splices that replace a declaration, and what the agent should be told about them."""

    splices: list[Splice]
    notes: list[str]


class Needs(NamedTuple):
    """What a declaration takes from its file, and would lack in another."""

    imports: list[str]  # statements, cut down to the names that it uses
    declared: list[str]
    unused: list[str]  # the imported names that nothing else in the file mentions


@dataclass(frozen=True, slots=True)
class BlockExtent:
    """A multi-line construct. Its doc comment and decorators begin on `lead_line`."""

    lead_line: int
    first_line: int
    last_line: int
    scanned: bool = False


class Fault(NamedTuple):
    """A byte range that a parser objects to, and why."""

    start: int
    end: int
    message: str


@dataclass(frozen=True, slots=True)
class SyntaxProblem:
    """An error at a line of the new text, with that line."""

    line: int
    message: str
    text: str


@dataclass(frozen=True, slots=True)
class SyntaxReport:
    """The errors that an edit brings in, or why they could not be looked for."""

    problems: list[SyntaxProblem]
    skipped: str | None = None


class SymbolError(Exception):
    """A refusal, worded for the model, with a stable `code`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code

    def __reduce__(self) -> tuple[object, ...]:
        return SymbolError, (self.code, str(self))


def would_damage(declaration: Declaration, reason: str) -> SymbolError:
    """The refusal of an edit that would change more than its declaration."""
    return SymbolError(
        "unsure_boundary",
        f"`{declaration.qualified_name}` (line {declaration.first_line}) {reason}. "
        "You can also edit that line by text.",
    )


class UnreadableError(Exception):
    """A text cannot be analysed. `reason` is a clause that says why; `code` is for a refusal."""

    def __init__(self, reason: str, code: str = "too_large") -> None:
        super().__init__(reason, code)
        self.reason = reason
        self.code = code
