"""Numbered lines, within the limits of one answer."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ropewalk.edits.file_state import FileState
from ropewalk.edits.lines import MOST_LINE_BYTES
from ropewalk.edits.seen.events import FileEvent, TagShown
from ropewalk.tools.answer import FileAnswer, revision_line, short_revision
from ropewalk.tools.context import Context
from ropewalk_buffers import Rope, is_all_crlf

# What is left of 2,000 lines and of 50 KB is for the notes around the lines.
MOST_LINES = 1980
MOST_BYTES = MOST_LINE_BYTES + 600
_NOTE_BYTES = 1400
_CUT_BYTES = 1000
_WHITESPACE = str.maketrans({"\t": "^I", "\r": "^M"})


class ShownLines(NamedTuple):
    """Numbered lines as printed, with the ranges that are `seen` whole and those `cut` short.

    `resume` is the first line for which there was no room.
    """

    lines: list[str]
    seen: list[tuple[int, int]]
    cut: Sequence[tuple[int, int]] = ()
    resume: int | None = None


class Page:
    """Prints the parts of one answer within a shared limit. `events` say what they show."""

    def __init__(
        self, context: Context, *, whitespace: bool = False, refusal: bool = False
    ) -> None:
        self.events: list[FileEvent] = []
        self._context = context
        self._separator = ":" if context.tagged else "\t"
        self._whitespace = whitespace
        size = context.page
        shown = min(size.bytes, size.refusal_bytes) if refusal else size.bytes
        self._lines_left = MOST_LINES
        self._bytes_left = min(shown - _NOTE_BYTES, MOST_BYTES)
        # No line is cut that a page with nothing else on it could show.
        self._widest = self._bytes_left - (MOST_BYTES - MOST_LINE_BYTES)
        for notice in context.caller.session.notices:
            self.spend(notice)
        self._bytes_at_first = self._bytes_left

    def spend(self, line: str) -> bool:
        """Counts text other than numbered lines against the limit; False if it does not fit."""
        self._lines_left -= 1 + line.count("\n")
        self._bytes_left -= len(line.encode(errors="replace")) + 1
        return self._lines_left >= 0 and self._bytes_left >= 0

    def excerpt(
        self,
        rope: Rope,
        ranges: Iterable[tuple[int, int]],
        *,
        focus: int = 0,
        widest: int = MOST_LINE_BYTES,
    ) -> ShownLines:
        """Numbers lines. One longer than `widest` is cut to its start, or the part at `focus`."""
        lines: list[str] = []
        seen: list[tuple[int, int]] = []
        cut_rows: list[tuple[int, int]] = []
        widest = min(widest, self._widest)
        for first, end in ranges:
            lines += ["..."] if lines and self.spend("...") else []
            row = first
            while row < end:
                start = rope.line_start(row)
                stop = rope.line_start(min(end, row + max(self._lines_left, 0)))
                block = rope.slice(start, min(stop, start + widest))
                if start + len(block) < stop:
                    block = block[: block.rfind(b"\n") + 1]
                whole = self._fitting(self._numbered(rope, block, row))
                if whole:
                    lines += whole
                    seen.append((row, row + len(whole)))
                    row += len(whole)
                    continue
                fits_later = block and self._bytes_left < self._bytes_at_first
                if (
                    stop <= start
                    or fits_later
                    or not self.spend(cut := self._cut(rope, row, focus, widest))
                ):
                    return ShownLines(lines, seen, cut_rows, row)
                lines.append(cut)
                cut_rows.append((row, row + 1))
                row += 1
        return ShownLines(lines, seen, cut_rows)

    def framed(
        self, file: FileState, excerpt: ShownLines, notes: Iterable[str] = ()
    ) -> tuple[list[str], FileAnswer]:
        """The lines with the dialect's header (a tag) or footer (a revision), and their entry."""
        answer = FileAnswer(file.path, on_disk=not file.unsaved)
        if self._context.caller.shows_revisions:
            answer.revision = short_revision(file.snapshot.digest)
        if self._context.tagged:
            answer.tag = file.knowledge.tags.reserve(file.snapshot)
            self.events.append(file.event(TagShown(answer.tag, file.snapshot, excerpt.seen)))
            return [f"[{file.name}#{answer.tag}]", *excerpt.lines, *notes], answer
        return [*excerpt.lines, *notes, revision_line(answer.revision or "")], answer

    def _numbered(self, rope: Rope, block: bytes, first: int) -> list[str]:
        text, separator = block.decode(errors="backslashreplace"), self._separator
        if self._whitespace:
            text = text.translate(_WHITESPACE).replace("\n", "$\n")
        elif rope.crlfs and is_all_crlf(rope) and not self._context.literal_endings:
            text = text.replace("\r\n", "\n")
        rows = text.removesuffix("\n").split("\n") if text else []
        return [f"{number}{separator}{row}" for number, row in enumerate(rows, first + 1)]

    def _fitting(self, lines: list[str]) -> list[str]:
        while lines and (size := len("\n".join(lines).encode()) + 1) > self._bytes_left:
            lines = lines[: min(len(lines) - 1, len(lines) * max(self._bytes_left, 0) // size)]
        if lines:
            self._lines_left -= len(lines)
            self._bytes_left -= size
        return lines

    def _cut(self, rope: Rope, row: int, focus: int, widest: int) -> str:
        start, end, width = rope.line_start(row), rope.line_start(row + 1), min(_CUT_BYTES, widest)
        low = max(start, focus - width // 3) if start <= focus < end else start
        text = rope.slice(low, min(low + width, end)).decode(errors="ignore").rstrip("\r\n")
        lead = "..." if low > start else ""
        return (
            f"{row + 1}{self._separator}{lead}{text}... [cut: the line has {end - start:,} bytes]"
        )
