"""What a scan gives: its findings, and enough of the text's layout to scan only a part again."""

from collections.abc import Callable
from typing import NamedTuple

from ropewalk_symbols.findings import Finding
from ropewalk_symbols.lexical.directives import Directives, ends_branch
from ropewalk_symbols.lexical.lines import skip_space

# The kind and the indentation of each statement that a place is in, the outermost first.
Context = tuple[tuple[str, int], ...]
Move = Callable[[int], int]  # from an offset in one text to that in another


class Body(NamedTuple):
    """A run of statements: the whole text, or the inside of a large declaration."""

    start: int
    end: int
    context: Context
    boundaries: list[int]  # where a statement begins, with only indentation before it

    def moved(self, move: Move) -> Body:
        """The same, at other offsets."""
        return Body(move(self.start), move(self.end), self.context, [*map(move, self.boundaries)])


class Conditional(NamedTuple):
    """A line of `#if`, `#else`, `#endif` or their kind."""

    start: int
    keyword: bytes
    line: bytes  # masked
    next_code: int  # where code goes on after it; `start` if a branch beside it is dropped

    def moved(self, move: Move) -> Conditional:
        """The same, at other offsets."""
        return Conditional(move(self.start), self.keyword, self.line, move(self.next_code))


class Scan(NamedTuple):
    """Each list is sorted by start."""

    findings: list[Finding]
    bodies: list[Body]
    conditionals: list[Conditional]
    irregular: list[int]  # places where brackets and statements disagree
    is_balanced: bool  # every bracket has its partner
    is_closed: bool  # no comment or literal is left open


def conditionals(directives: Directives) -> list[Conditional]:
    """Those directives that open or end a branch."""
    beside_dropped = {edge for span in directives.dropped for edge in span}
    found, next_code = [], 0
    for line in directives.lines:
        if line[2].startswith(b"if") or ends_branch(line[2]):
            next_code = skip_space(directives.code, max(line.end(), next_code))
            is_plain = beside_dropped.isdisjoint(line.span())
            start = line.start(1)
            found.append(Conditional(start, line[2], line[1], next_code if is_plain else start))
    return found
