"""Targets that are named by quoting the file: an exact text, or a pair of anchors."""

from ropewalk.edits.diagnosis.differences import counted_blanks
from ropewalk.edits.file_state import FileState
from ropewalk.edits.lines import describe, rows_of
from ropewalk.edits.refusal import Refusal
from ropewalk.edits.request import Anchors, Text
from ropewalk.edits.resolve.endings import Endings
from ropewalk.edits.resolve.matching import ambiguous, find_all, find_unique, listing, not_found
from ropewalk.edits.resolve.numbering import Numbering
from ropewalk.edits.seen.events import MatchesListed
from ropewalk_buffers import LineSet, Splice, occurrences

_WHAT = "the text to replace"


def replace_text(
    numbering: Numbering, endings: Endings, target: Text, content: bytes
) -> list[Splice]:
    """The splices for a text's only match, its chosen one, or all of them."""
    file, needle, new = numbering.file, endings.quoted(target.needle), endings.translated(content)
    if target.occurrence is not None and needle:
        offset = numbering.of_listing(needle).occurrence(needle, target.occurrence)
        if offset is not None:
            return [Splice(offset, offset + len(needle), new)]
    found = find_all(file, needle, _WHAT, new, overlap=not target.every)
    if target.every or (len(found) == 1 and target.occurrence is None):
        return [Splice(offset, offset + len(needle), new) for offset in found]
    listed = [file.event(MatchesListed(needle, file.snapshot))]
    if target.occurrence is None:
        raise ambiguous(file, found, _WHAT, target.how_to_pick, listed)
    beyond = target.occurrence > len(found)
    cause = "does not exist" if beyond else "is in doubt, as someone else changed the file"
    raise Refusal(
        "not_found" if beyond else "stale_position",
        f"Occurrence {target.occurrence} {cause}. The matches in {file.name} are now:\n"
        + listing(file, found),
        file,
        events=listed,
    )


def depth_notes(file: FileState, splice: Splice) -> list[str]:
    """A warning if a quote matched although it is indented too little, and so is its new text.

    The first new line then keeps the rest of the file's indentation, but later ones lack it.
    """
    if b"\n" not in splice.text or splice.text[:1] not in (b" ", b"\t"):
        return []
    rope = file.snapshot.rope
    row, quoted = rope.line_of(splice.start), rope.slice(splice.start, splice.end)
    rest = rope.slice(rope.line_start(row), splice.start)
    later = [line for line in splice.text.split(b"\n")[1:] if line.strip()]
    lead = _indentation(splice.text)
    if not rest.isspace() or lead != _indentation(quoted) or b"\n" in quoted.strip():
        return []
    if lead not in map(_indentation, later):
        return []
    return [
        f"Check the indentation: your quote was {counted_blanks(rest.decode())} short of line "
        f"{row + 1}'s, and the new lines below that one are just as short."
    ]


def _indentation(line: bytes) -> bytes:
    return line[: len(line) - len(line.lstrip(b" \t"))]


def replace_anchored(
    numbering: Numbering, endings: Endings, target: Anchors, content: bytes
) -> tuple[list[Splice], list[str]]:
    """The splice from one anchor through the other, and a note of the lines that it takes."""
    file = numbering.file
    opening, closing = endings.quoted(target.start), endings.quoted(target.end)
    start = find_unique(file, opening, "start_anchor")
    end = _end_of_anchors(file, start, opening, closing)
    rows = rows_of(file.snapshot.rope, start, end)
    numbering.guard(*rows)
    splice = Splice(start, end, endings.translated(content))
    return [splice], [f"Replaced what was {describe([rows])}."]


def _end_of_anchors(file: FileState, start: int, opening: bytes, closing: bytes) -> int:
    rope, text, after = file.snapshot.rope, bytes(file.snapshot.rope), start + len(opening)
    following = next(occurrences(text, closing, start=after), None)
    # A match that takes in the start anchor's last character may be the end that was meant.
    lowest = max(start + len(opening.rstrip()) - len(closing), start)
    overlapping = text.find(closing, lowest, after + len(closing) - 1)
    if overlapping >= 0 and following is not None:
        near, far = (rope.line_of(at + len(closing) - 1) for at in (overlapping, following))
        raise Refusal(
            "ambiguous",
            f"end_anchor overlaps start_anchor, ending at line {near + 1}, and matches again, "
            f"ending at line {far + 1}. Shorten start_anchor to mean the first, or lengthen "
            "end_anchor to mean the second:",
            file,
            list(LineSet().plus(file.around(row, row + 1) for row in (near, far))),
        )
    if following is not None:
        return following + len(closing)
    if overlapping >= 0:
        return max(overlapping + len(closing), after)
    if closing not in text:
        raise not_found(file, closing, "end_anchor", None)
    row = rope.line_of(start)
    message = "String not found: end_anchor is in the file, but not after start_anchor:"
    raise Refusal("not_found", message, file, [file.around(row, row + 10)])
