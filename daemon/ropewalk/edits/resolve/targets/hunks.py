"""Placing the hunks of a diff by their content."""

import codecs
from itertools import groupby, takewhile

from ropewalk.edits.file_state import FileState
from ropewalk.edits.refusal import Refusal
from ropewalk.edits.request import Hunk
from ropewalk.edits.resolve.endings import Endings, Placed
from ropewalk.edits.resolve.matching import ambiguous, not_found
from ropewalk.edits.resolve.numbering import Numbering
from ropewalk.edits.resolve.targets.scopes import in_scope, scope_rows
from ropewalk_buffers import Splice, find_lines, split_lines

_Rows = list[tuple[str, bytes]]


class HunkPlacer:
    """Places the hunks of one section, and remembers where they went for the hunks that follow."""

    def __init__(self, numbering: Numbering, endings: Endings) -> None:
        self._numbering = numbering
        self._file = numbering.file
        self._rope = numbering.file.snapshot.rope
        self._endings = endings
        # The start of the last hunk that only gives a place, or that has a scope line.
        self._anchor = 0
        # The start of the last hunk, and the end of its last change.
        self._previous = 0, 0

    def place(self, hunk: Hunk, label: str) -> list[Placed]:
        """The splices for a hunk's changed rows. Its context must match, but others may edit it."""
        endings, rope = self._endings, self._rope
        # A diff tool's hunk has the file's own bytes, and may be changing its line endings.
        quotes_cr = any(line.endswith("\r\n") for sign, line in hunk.rows if sign != "+")
        literal = hunk.verbatim and (quotes_cr or not endings.translates)
        rows = [(s, line.encode() if literal else endings.quoted(line)) for s, line in hunk.rows]
        if quotes_bom(self._file, hunk):
            rows = _without_bom(rows)
        # Unless the hunk itself speaks of the final newline, a missing one stays missing.
        whole_lines = all(line.endswith(b"\n") for _, line in rows)
        start = offset = self._locate(hunk, rows, whole_lines=whole_lines)
        placed = []
        for is_context, group in groupby(rows, key=lambda row: row[0] == " "):
            run = list(group)
            end = min(offset + sum(len(line) for sign, line in run if sign != "+"), len(rope))
            if not is_context:
                added = b"".join(line for sign, line in run if sign == "+")
                if whole_lines and not literal:
                    added = endings.whole_lines(added, rope.line_of(offset), rope.line_of(end))
                placed.append(Placed(Splice(offset, end, added), label, whole_lines))
            offset = end
        self._previous = start, placed[-1].splice.end if placed else start
        if hunk.scopes or not placed:
            self._anchor = start
        return placed

    def _locate(self, hunk: Hunk, rows: _Rows, *, whole_lines: bool) -> int:
        file, rope = self._file, self._rope
        old = b"".join(line for sign, line in rows if sign != "+")
        at_end = hunk.at_end or not whole_lines
        if not old and hunk.scopes and not at_end:
            return self._below_scope(hunk)
        if not old:
            return len(rope) if at_end or not len(rope) else self._numbered_gap(hunk)
        found = find_lines(bytes(rope), old)
        if whole_lines and rope.unterminated and (bare := old[:-1].removesuffix(b"\r")):
            found += [] if bare.endswith(b"\n") else find_lines(bytes(rope), bare)
        if not found:
            new = b"".join(line for sign, line in rows if sign != "-")
            row = hunk.line - 1 if hunk.line else None
            raise not_found(file, old, "the hunk's old text", new, whole_lines=True, row=row)
        if hunk.scopes:
            found = in_scope(file, hunk.scopes, found, old)
        if at_end:
            if found[-1] + len(old) < len(rope):
                count = rope.line_count
                message = f"The hunk is marked as the end of {file.name}, but the file ends:"
                raise Refusal(
                    "not_found", message, file, [file.around(count - old.count(b"\n"), count)]
                )
            return found[-1]
        if len(found) > 1 and (offset := self._numbered_line(hunk)) in found:
            return offset
        if hunk.in_order:
            found = self._in_order(hunk, rows, found)
        if len(found) > 1:
            raise ambiguous(file, found, "the hunk", ", as context rows")
        return found[0]

    def _in_order(self, hunk: Hunk, rows: _Rows, found: list[int]) -> list[int]:
        """The matches that follow the hunk before; failing that, all that follow the anchor."""
        changes = any(sign != " " for sign, _ in rows)
        if changes and not hunk.scopes:
            if found[-1] < self._anchor:
                above, anchor = self._rope.line_of(found[-1]), self._rope.line_of(self._anchor)
                raise Refusal(
                    "not_found",
                    f"The hunk's old text is in {self._file.name} at line {above + 1}, but not "
                    f"below the earlier hunk that anchors it at line {anchor + 1}:",
                    self._file,
                    [self._file.around(anchor, anchor + 20)],
                )
            found = [offset for offset in found if offset >= self._anchor]
        # A hunk's leading context may overlap the previous hunk, but its changes may not.
        context = sum(len(line) for _, line in takewhile(lambda row: row[0] == " ", rows))
        start, changed_to = self._previous
        return [at for at in found if at >= start and at + context >= changed_to] or found

    def _below_scope(self, hunk: Hunk) -> int:
        """The offset for a hunk that only adds lines, just below its one scope line."""
        rope = self._rope
        rows = scope_rows(self._file, hunk.scopes, split_lines(bytes(rope)))
        found = [rope.line_start(row) for row in rows]
        if len(found := [at for at in found if at >= self._previous[0]] or found) > 1:
            raise ambiguous(self._file, found, "the scope line", ", as context rows")
        return rope.line_start(rope.line_of(found[0]) + 1)

    def _numbered_gap(self, hunk: Hunk) -> int:
        """The offset for a hunk that only adds lines, which its header's number must give."""
        if hunk.line is None or hunk.line > self._numbering.meant.rope.line_count + 1:
            message = "The hunk only adds lines, so nothing says where. Add a line of context."
            raise Refusal("ambiguous", message)
        return self._rope.line_start(self._numbering.gap(max(hunk.line - 1, 0), "after"))

    def _numbered_line(self, hunk: Hunk) -> int:
        """The offset of the line that the hunk's header names; -1 if that cannot be trusted."""
        if not hunk.line:
            return -1
        row: int | None = hunk.line - 1
        knowledge = self._file.knowledge
        if (last_seen := knowledge.last_seen) and last_seen.is_in_doubt(hunk.line - 1):
            return -1
        if last_seen and last_seen.snapshot.rope != self._rope:
            # Someone else's change may have moved another copy to that very line, and the diff may
            # be from before it or after. A parallel call's change is known to have come after.
            is_parallel = self._file.snapshot is knowledge.parallel_result
            row = self._numbering.delta.carry(hunk.line - 1, hunk.line) if is_parallel else None
        return -1 if row is None else self._rope.line_start(row)


def quotes_bom(file: FileState, hunk: Hunk) -> bool:
    """Whether the hunk spells out the file's BOM, as git does."""
    first = next((line for sign, line in hunk.rows if sign != "+"), "")
    return file.text.format.bom == codecs.BOM_UTF8 and first.startswith("\ufeff")


def removes_bom(file: FileState, hunk: Hunk) -> bool:
    """Whether the hunk quotes the file's BOM and leaves it out of its new text."""
    first = next((line for sign, line in hunk.rows if sign != "-"), "")
    return quotes_bom(file, hunk) and not first.startswith("\ufeff")


def _without_bom(rows: _Rows) -> _Rows:
    firsts = {next((i for i, row in enumerate(rows) if row[0] != other), 0) for other in "+-"}
    return [
        (sign, line.removeprefix(codecs.BOM_UTF8) if index in firsts else line)
        for index, (sign, line) in enumerate(rows)
    ]
