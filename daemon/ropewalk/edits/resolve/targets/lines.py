"""Targets of whole lines: a range, a block, or the gap between two lines."""

from ropewalk.edits.lines import describe, rows_of
from ropewalk.edits.refusal import Refusal
from ropewalk.edits.request import BlockAt, End, FromEnd, Gap, Lines, Row, Side, Symbol, Text
from ropewalk.edits.resolve.endings import Endings
from ropewalk.edits.resolve.matching import find_unique, symbol_refusal
from ropewalk.edits.resolve.numbering import Numbering
from ropewalk.edits.resolve.targets.beside_symbol import gap_beside
from ropewalk_buffers import Splice
from ropewalk_symbols import BlockExtent, Source, SymbolError


class LinePlacer:
    """Finds where the lines that a call numbers are now. It adds its remarks to `notes`."""

    def __init__(self, numbering: Numbering, endings: Endings, notes: list[str]) -> None:
        self._numbering = numbering
        self._file = numbering.file
        self._rope = numbering.file.snapshot.rope
        self._endings = endings
        self._notes = notes

    def place(self, target: Lines | BlockAt | Gap, content: bytes) -> Splice:
        """The splice that puts `content`, as whole lines, at the target."""
        first, end = self._rows(target)
        text = self._endings.whole_lines(content, first, end)
        return Splice(self._rope.line_start(first), self._rope.line_start(end), text)

    def _rows(self, target: Lines | BlockAt | Gap) -> tuple[int, int]:
        """The current rows that a target of whole lines replaces; for a gap, none."""
        count = self._numbering.meant.rope.line_count
        match target:
            case Lines(first=first, last=last, may_append=True) if first == last == count + 1:
                gap = self._numbering.end()
            case Lines():
                low, high = self._number(target.first), self._number(target.last)
                if low > high:
                    raise Refusal("bad_range", f"The range ends ({high}) before it starts ({low}).")
                return self._numbering.rows(low - 1, high)
            case BlockAt():
                block = self._block(target)
                return self._numbering.rows(block.first_line - 1, block.last_line)
            case Gap():
                gap = self._gap(target.side, target.of)
        return gap, gap

    def _gap(self, side: Side, of: Row | BlockAt | Text | Symbol | End) -> int:
        after = side == "after"
        if isinstance(of, End):
            return self._rope.line_count
        if isinstance(of, Symbol):
            return gap_beside(self._numbering, of, side)
        if isinstance(of, Text):
            needle = self._endings.quoted(of.needle)
            start = find_unique(self._file, needle, "the anchor")
            return rows_of(self._rope, start, start + len(needle))[after]
        if isinstance(of, BlockAt):
            block = self._block(of)
            return self._numbering.gap(block.last_line if after else block.lead_line - 1, side)
        empty = not self._numbering.meant.rope.line_count
        if of == (0 if after else 1) or (empty and of == FromEnd(0)):
            return self._numbering.gap(0, "after")
        return self._numbering.gap(self._number(of) - (not after), side)

    def _block(self, target: BlockAt) -> BlockExtent:
        try:
            block = Source(self._file.path, self._numbering.meant).block(self._number(target.row))
        except SymbolError as error:
            raise symbol_refusal(self._file, error) from None
        if block.scanned:
            rows = describe([(block.first_line - 1, block.last_line)])
            self._notes.append(f"The block at {rows} comes from the lexical scanner, not a parse.")
        return block

    def _number(self, row: Row) -> int:
        count = self._numbering.meant.rope.line_count
        number = count - row.back if isinstance(row, FromEnd) else row
        if not 1 <= number <= count:
            now = self._rope.line_count
            had = f"has {count}" if now == count else f"had {count} when you saw it, and has {now}"
            raise Refusal(
                "bad_range",
                f"Line {number} is outside {self._file.name}, which {had} lines.",
                self._file,
                [self._file.around(now, now, 3)] if number > count else [],
                needs_proof=now != count,
            )
        return number
