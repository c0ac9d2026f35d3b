"""Turning one edit's target into splices of the current text."""

import re
from functools import partial

from ropewalk.edits.lines import describe, rows_of
from ropewalk.edits.refusal import Refusal
from ropewalk.edits.request import (
    Anchors,
    Block,
    End,
    FromEnd,
    Gap,
    Hunk,
    Lines,
    Row,
    Side,
    Symbol,
    Target,
    Text,
    Whole,
)
from ropewalk.edits.resolve.endings import Endings, Placed
from ropewalk.edits.resolve.hunks import place_hunk
from ropewalk.edits.resolve.matching import (
    ambiguous,
    find_all,
    find_symbol,
    find_unique,
    listing,
    not_found,
    symbol_refusal,
)
from ropewalk.edits.resolve.numbering import Numbering, SeenNumbering
from ropewalk.edits.seen.knowledge import SELECTORS
from ropewalk_buffers import Delta, LineSet, Rope, Snapshot, Splice, occurrences
from ropewalk_symbols import Block as BlockSpan
from ropewalk_symbols import Declaration, Source, SymbolError


def is_positional(target: Target) -> bool:
    """Whether a target relies on what the session saw, as it does not quote all it replaces."""
    match target:
        case Text(occurrence=occurrence):
            return occurrence is not None
        case Gap(of=of):
            return not isinstance(of, Text)
    return isinstance(target, Lines | Block | Symbol | Anchors)


class TargetResolver:
    """Places the edits of one section. `notes` gathers what the answer should say of them."""

    def __init__(self, numbering: Numbering, endings: Endings, *, vouched: bool) -> None:
        self.notes: list[str] = []
        self._numbering = numbering
        self._file = numbering.file
        self._rope = numbering.file.snapshot.rope
        self._endings = endings
        self._vouched = vouched

    def place(self, target: Target, content: bytes, label: str) -> list[Placed]:
        """The splices that put `content`, as the caller wrote it, at the target."""
        match target:
            case Hunk():
                return place_hunk(self._numbering, self._endings, target, label)
            case Lines() | Block() | Gap():
                first, end = self._rows(target)
                text = self._endings.whole_lines(content, first, end)
                splice = Splice(self._rope.line_start(first), self._rope.line_start(end), text)
                return [Placed(splice, label, whole_lines=True)]
            case Text():
                splices = self._text(target, self._endings.translated(content))
            case Anchors():
                splices = [self._anchors(target, self._endings.translated(content))]
            case Symbol():
                splices = self._symbol(target, content)
            case End():
                splices = [
                    Splice(len(self._rope), len(self._rope), self._endings.translated(content))
                ]
            case Whole():
                splices = self._whole(content)
        return [Placed(splice, label) for splice in splices]

    def _numbering_of_listing(self, key: bytes) -> Numbering:
        """Numbers that a refusal listed mean the text that it listed them in."""
        listed = self._file.knowledge.listings.get(key)
        return Numbering(self._file, listed) if listed else self._numbering

    def _text(self, target: Text, new: bytes) -> list[Splice]:
        file, needle = self._file, self._endings.quoted(target.needle)
        what = "the text to replace"
        if target.occurrence is not None and needle:
            numbering = self._numbering_of_listing(needle)
            if (offset := numbering.occurrence(needle, target.occurrence)) is not None:
                return [Splice(offset, offset + len(needle), new)]
        found = find_all(file, needle, what, new, overlap=not target.every)
        if target.every or (len(found) == 1 and target.occurrence is None):
            return [Splice(offset, offset + len(needle), new) for offset in found]
        file.knowledge.list_matches(needle, file.snapshot)
        if target.occurrence is None:
            raise ambiguous(file, found, what, self._advice_for_repeats(target))
        beyond = target.occurrence > len(found)
        cause = "does not exist" if beyond else "is in doubt, as someone else changed the file"
        raise Refusal(
            "not_found" if beyond else "stale_position",
            f"Occurrence {target.occurrence} {cause}. The matches in {file.name} are now:\n"
            + listing(file, found),
            file,
        )

    @staticmethod
    def _advice_for_repeats(target: Text) -> str:
        picks = ", or pass `occurrence` with a number from this list" if target.numbered else ""
        return f"Add lines around it until it is unique{picks}"

    def _anchors(self, target: Anchors, new: bytes) -> Splice:
        opening, closing = self._endings.quoted(target.start), self._endings.quoted(target.end)
        start = find_unique(self._file, opening, "start_anchor")
        text = bytes(self._rope)
        found = next(occurrences(text, closing, start=start + len(opening)), None)
        if found is None:
            if closing not in text:
                raise not_found(self._file, closing, "end_anchor", None)
            row = self._rope.line_of(start)
            message = "String not found: end_anchor is in the file, but not after start_anchor:"
            raise Refusal("not_found", message, self._file, [self._file.around(row, row + 10)])
        rows = rows_of(self._rope, start, found + len(closing))
        self._numbering.guard(*rows)
        self.notes.append(f"Replaced what was {describe([rows])}.")
        return Splice(start, found + len(closing), new)

    def _symbol(self, target: Symbol, content: bytes) -> list[Splice]:
        source, declaration = find_symbol(self._file, self._carried(target))
        text = self._endings.like_line(content, declaration.first_line - 1)
        try:
            replacement = source.replace(declaration, text)
        except SymbolError as error:
            raise symbol_refusal(self._file, error) from None
        for start, end, _ in replacement.splices:
            self._numbering.guard(*rows_of(self._rope, start, end))
        edges = rows_of(self._rope, declaration.lead, declaration.end)
        self._numbering.guard_edges(*edges, partial(self._declares_same, declaration))
        rows = describe([(declaration.first_line - 1, declaration.last_line)])
        verb = "Replaced" if content else "Deleted"
        self.notes.append(f"{verb} {declaration.kind} {declaration.qualified_name} (was {rows}).")
        self.notes += replacement.notes
        return replacement.splices

    def _carried(self, target: Symbol) -> Symbol:
        """The selector, with the line of a `name@LINE` as it is numbered now."""
        numbering = self._numbering_of_listing(SELECTORS)
        found = re.fullmatch(r"(.+@)([0-9]{1,12})(:[0-9]+)?", target.selector.strip())
        if not found or not 1 <= int(found[2]) <= numbering.meant.rope.line_count:
            return target
        line = numbering.gap(int(found[2]), "after")
        return Symbol(f"{found[1]}{line}{found[3] or ''}", target.kind)

    def _declares_same(self, declaration: Declaration, earlier: Rope) -> bool:
        try:
            then = Source(self._file.path, Snapshot(earlier)).find(declaration.qualified_name)
        except SymbolError:
            return False
        now = self._rope.slice(declaration.lead, declaration.end)
        return earlier.slice(then.lead, then.end) == now

    def _whole(self, content: bytes) -> list[Splice]:
        count, numbering = self._rope.line_count, self._numbering
        if not self._vouched:
            numbering.guard_file()
            seen = numbering.now.seen if isinstance(numbering, SeenNumbering) else LineSet()
            if not seen.covers(0, count):
                missing = LineSet([0, count]).minus(seen)
                raise Refusal(
                    "not_read",
                    f"{self._file.name} exists, and overwriting it would lose {describe(missing)}, "
                    "which you have not seen. Edit it instead, or read it all first:",
                    self._file,
                    [(first, min(end, first + 40)) for first, end in missing][:5],
                    needs_proof=True,
                )
        text = content if b"\r\n" in content else self._endings.translated(content)
        if self._file.text.format.bom:
            text = text.removeprefix("\ufeff".encode())
        if not count:
            return [Splice(0, 0, text)]
        return list(Delta(self._file.snapshot, Snapshot(text)).minimal_change())

    def _rows(self, target: Lines | Block | Gap) -> tuple[int, int]:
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
            case Block():
                block = self._block(target)
                return self._numbering.rows(block.first_line - 1, block.last_line)
            case Gap():
                gap = self._gap(target.side, target.of)
        return gap, gap

    def _gap(self, side: Side, of: Row | Block | Text) -> int:
        after = side == "after"
        if isinstance(of, Text):
            needle = self._endings.quoted(of.needle)
            start = find_unique(self._file, needle, "the anchor")
            return rows_of(self._rope, start, start + len(needle))[after]
        if isinstance(of, Block):
            block = self._block(of)
            return self._numbering.gap(block.last_line if after else block.lead_line - 1, side)
        empty = not self._numbering.meant.rope.line_count
        if of == (0 if after else 1) or (empty and of == FromEnd(0)):
            return self._numbering.gap(0, "after")
        return self._numbering.gap(self._number(of) - (not after), side)

    def _block(self, target: Block) -> BlockSpan:
        try:
            block = Source(self._file.path, self._numbering.meant).block(self._number(target.row))
        except SymbolError as error:
            raise symbol_refusal(self._file, error) from None
        if block.scanned:
            rows = describe([(block.first_line - 1, block.last_line)])
            self.notes.append(f"The block at {rows} comes from the lexical scanner, not a parse.")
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
