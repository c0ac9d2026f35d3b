"""Placing the hunks of a diff by their content."""

import codecs
from itertools import groupby

from ropewalk.edits.file_state import FileState
from ropewalk.edits.refusal import Refusal
from ropewalk.edits.request import Hunk
from ropewalk.edits.resolve.endings import Endings, Placed
from ropewalk.edits.resolve.matching import ambiguous, not_found
from ropewalk.edits.resolve.numbering import Numbering
from ropewalk.edits.resolve.scopes import in_scope
from ropewalk_buffers import Splice, find_lines

_Rows = list[tuple[str, bytes]]


def place_hunk(numbering: Numbering, endings: Endings, hunk: Hunk, label: str) -> list[Placed]:
    """The splices for a hunk's changed rows; its context rows are matched but not claimed."""
    file, rope = numbering.file, numbering.file.snapshot.rope
    # A diff tool's hunk has the file's own bytes, and may be changing its line endings.
    quotes_cr = any(line.endswith("\r\n") for sign, line in hunk.rows if sign != "+")
    literal = hunk.verbatim and (quotes_cr or not endings.translates)
    rows = [(sign, line.encode() if literal else endings.quoted(line)) for sign, line in hunk.rows]
    if quotes_bom(file, hunk):
        rows = _without_bom(rows)
    old = b"".join(line for sign, line in rows if sign != "+")
    new = b"".join(line for sign, line in rows if sign != "-")
    # Unless the hunk itself speaks of the final newline, a missing one stays missing.
    whole_lines = all(line.endswith(b"\n") for _, line in rows)
    at_end = hunk.at_end or not whole_lines
    if old:
        offset = _locate(file, hunk, old, new, at_end=at_end, whole_lines=whole_lines)
    elif at_end or not len(rope):
        offset = len(rope)
    elif hunk.line is not None and hunk.line <= numbering.meant.rope.line_count + 1:
        offset = rope.line_start(numbering.gap(max(hunk.line - 1, 0), "after"))
    else:
        raise Refusal(
            "ambiguous", "The hunk only adds lines, so nothing says where. Add a line of context."
        )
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
    return placed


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


def _locate(
    file: FileState, hunk: Hunk, old: bytes, new: bytes, *, at_end: bool, whole_lines: bool
) -> int:
    rope = file.snapshot.rope
    found = find_lines(bytes(rope), old)
    if whole_lines and rope.unterminated and (bare := old[:-1].removesuffix(b"\r")):
        found += [] if bare.endswith(b"\n") else find_lines(bytes(rope), bare)
    if not found:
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
    if len(found) > 1 and hunk.line is not None:
        offset = rope.line_start(hunk.line - 1)
        last_seen = file.knowledge.last_seen
        # Someone else's change may have moved another copy to that very line.
        moved = last_seen and (
            last_seen.is_in_doubt(hunk.line - 1) or last_seen.snapshot.rope != rope
        )
        if offset in found and not moved:
            return offset
    if len(found) > 1:
        raise ambiguous(file, found, "the hunk", "Add context lines until it is unique")
    return found[0]
