"""Targets that need no search: the whole text, and its end."""

import codecs

from stringzilla import contains

from ropewalk.edits.file_state import FileState
from ropewalk.edits.lines import describe
from ropewalk.edits.refusal import Refusal
from ropewalk.edits.resolve.endings import Endings
from ropewalk.edits.resolve.numbering import Numbering, SeenNumbering
from ropewalk_buffers import Delta, LineSet, Snapshot, Splice, narrowed

# Each splice costs time and memory in every later step: a megabyte of short lines would take 30 s.
_MOST_SPLICES = 10_000


def append(file: FileState, endings: Endings, content: bytes) -> tuple[list[Splice], list[str]]:
    """The splice that adds text verbatim, and a note if that continues the last line."""
    rope, notes = file.snapshot.rope, []
    if rope.unterminated and content and not content.startswith((b"\n", b"\r\n")):
        notes.append(
            f"The file did not end in a newline, so the new text was joined to line "
            f"{rope.line_count}. To keep them apart, start it with a newline."
        )
    return [Splice(len(rope), len(rope), endings.translated(content))], notes


def overwrite(
    numbering: Numbering, endings: Endings, content: bytes, *, even_unseen: bool
) -> list[Splice]:
    """The smallest splices that make the file hold `content`; one, if those would be too many."""
    file = numbering.file
    if not even_unseen:
        _check_all_seen(numbering)
    text = content if contains(content, b"\r\n") else endings.translated(content)
    if file.text.format.bom:
        text = text.removeprefix(codecs.BOM_UTF8)
    if not len(file.snapshot.rope):
        return [Splice(0, 0, text)]
    delta = Delta(file.snapshot, Snapshot(text))
    if sum(b - a if b - a == d - c else 1 for a, b, c, d in delta.hunks) > _MOST_SPLICES:
        return [narrowed(0, bytes(file.snapshot.rope), text)]
    return list(delta.minimal_change())


def _check_all_seen(numbering: Numbering) -> None:
    file, count = numbering.file, numbering.file.snapshot.rope.line_count
    numbering.guard_file()
    seen = numbering.now.seen if isinstance(numbering, SeenNumbering) else LineSet()
    if not seen.covers(0, count):
        missing = LineSet([0, count]).minus(seen)
        raise Refusal(
            "not_read",
            f"{file.name} exists, and overwriting it would lose {describe(missing)}, "
            "which you have not seen. Edit it instead, or read it all first:",
            file,
            [(first, min(end, first + 40)) for first, end in missing][:5],
            needs_proof=True,
        )
