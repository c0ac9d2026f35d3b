"""What a view adds to a file's text, copied into new text: numbers, marks, headers and notes."""

import re
from collections.abc import Sequence
from functools import cached_property, partial
from itertools import islice, pairwise
from pathlib import PurePosixPath

from stringzilla import contains

from ropewalk.edits.file_state import FileState
from ropewalk.edits.lines import rows_of
from ropewalk.edits.slips.slip import NewText, Slip, quote, split_without_endings

_NEARBY_LINES = 3
# Enough lines to tell a copied view by, however long the text is.
_SAMPLE_BYTES = 1 << 16
_MOST_SLIPS = 20
_TABLE_SUFFIXES = (".tsv", ".tab", ".csv", ".dat", ".data", ".txt", ".log", ".out")

_NUMBERED = re.compile(r" *(\d{1,9})(?:\t|→)|(\d{1,9}):".encode())
# Hosts' own reading tools have more forms. Tables do too, so these count only before a copied line.
_NUMBERED_BY_HOST = re.compile(rb" *(\d{1,9}) ?\||L(\d{1,9}):")
_HEADER_OR_NOTE = re.compile(
    rb"^\[(?P<path>[^\[\]\n]{1,4096})#[0-9A-F]{4}\](?=\r?$)(?P<rows>\r?\n\d+:)?"
    rb"|^\[revision sha256:[0-9a-f]{12}\](?=\r?$)"
    rb"|^\(Stopped after line \d+ of \d+\. Go on with"
    rb"|\.\.\. \[cut: the line has [\d,]+ bytes\](?=\r?$)",
    re.MULTILINE,
)
# Quick tests, which spare most texts a look at each line.
_HEADER_OR_NOTE_HINTS = (b"\n[", b"(Stopped after", b"... [cut: ")
_MARK_HINTS = (b"$\n", b"$\r", b"^I", b"^M")
_NUMBER_HINT = re.compile(r"\n *+L?\d{1,9}+(?:[\t:]|→| ?\|)".encode())
# `^I` after one of these opens a regular expression, or is being talked about.
_TAB_MARK = re.compile(rb"""(?<![\\"'`/(\[|])\^I""")


def find_view_marks(file: FileState, new_texts: Sequence[NewText]) -> list[Slip]:
    """A slip for each new text that holds parts of a view which the file itself does not."""
    slips: list[Slip] = []
    for new in new_texts:
        if not new.text or len(slips) == _MOST_SLIPS:
            continue
        check = _MarkCheck(file, new)
        causes = [check.header_or_note(), check.line_numbers(), check.whitespace_marks()]
        if found := "; ".join(cause for cause in causes if cause):
            message = (
                f"{new.label and new.label + ': '}The new text for {file.name} holds {found}. "
                "A view adds those, and they are not in the file. Send the text without them."
            )
            slips.append(Slip(file, message, new.text))
    return slips


class _MarkCheck:
    """Each public method names the marks of one kind in a new text, or returns None."""

    def __init__(self, file: FileState, new: NewText) -> None:
        self._file = file
        self._rope = file.snapshot.rope
        self._new = new
        self._sample = new.text[:_SAMPLE_BYTES]

    def header_or_note(self) -> str | None:
        text = self._new.text
        if text[:1] != b"[" and not any(map(partial(contains, text), _HEADER_OR_NOTE_HINTS)):
            return None
        for found in islice(_HEADER_OR_NOTE.finditer(text), _MOST_SLIPS):
            if path := found["path"]:
                name = PurePosixPath(path.decode(errors="replace")).name
                opens_view = found["rows"] and not found.start()
                is_copied = opens_view or name == PurePosixPath(self._file.name).name
            else:
                # In the middle of a text, such a line is more likely part of an example.
                is_copied = found[0].startswith(b"...") or text.count(b"\n", found.end()) <= 2
                is_copied &= b"```" not in text[found.end() : found.end() + 200]
            line = found[0].splitlines()[0]
            if is_copied and line not in self._old_text:
                return f"a view's {'header' if path else 'note'}, {quote(line)}"
        return None

    def line_numbers(self) -> str | None:
        if not _NUMBER_HINT.search(b"\n" + self._sample):
            return None
        numbered = [found for line in self._filled if (found := _NUMBERED.match(line))]
        if numbered and (self._repeats_own_lines(numbered) or self._is_all_numbered(numbered)):
            return f"line numbers, as in {quote(numbered[0].string)}"
        by_host = [found for line in self._filled if (found := _NUMBERED_BY_HOST.match(line))]
        if by_host and len(by_host) == len(self._filled) and self._repeats_own_lines(by_host):
            return f"line numbers, as in {quote(by_host[0].string)}"
        return None

    def whitespace_marks(self) -> str | None:
        sample = self._sample
        if not (sample.endswith(b"$") or any(map(partial(contains, sample), _MARK_HINTS))):
            return None
        examples = {"`^I` for a tab": self._tab_mark(), "`^M` for a CR": self._cr_mark()}
        examples["`$` for a line's end"] = self._end_mark()
        marks = " and ".join(name for name, line in examples.items() if line)
        line = next(filter(None, examples.values()), None)
        return f"whitespace marks ({marks}), as in {quote(line)}" if line else None

    @cached_property
    def _filled(self) -> list[bytes]:
        """The sample's whole lines that are not blank."""
        lines = split_without_endings(self._sample)
        whole = lines[:-1] if len(self._new.text) > _SAMPLE_BYTES else lines
        return list(filter(bytes.strip, whole))

    @cached_property
    def _old_text(self) -> bytes:
        return bytes(self._rope)

    @cached_property
    def _nearby(self) -> list[bytes]:
        """The file's lines at and around the place of the new text."""
        first, end = rows_of(self._rope, self._new.start, self._new.end)
        start = self._rope.line_start(max(first - _NEARBY_LINES, 0))
        stop = min(self._rope.line_start(end + _NEARBY_LINES), start + _SAMPLE_BYTES)
        return split_without_endings(self._rope.slice(start, stop))

    def _repeats_own_lines(self, numbered: list[re.Match[bytes]]) -> bool:
        """Whether a line is `N`, a separator, and the file's own line N."""
        nearby = set(self._nearby)
        for found in numbered:
            rest, number = found.string[found.end() :].strip(), _number(found)
            is_telling = len(rest) > 2 and found.string not in nearby
            if is_telling and number and rest == self._rope.lines(number - 1, number).strip():
                return True
        return False

    def _is_all_numbered(self, numbered: list[re.Match[bytes]]) -> bool:
        """Whether the lines count up as a view's do, in a place where the file's lines do not."""
        # A copy may begin after the first line's number.
        lacks_first = len(numbered) > 1 and numbered[0].string is not self._filled[0]
        numbers = [_number(found) for found in numbered]
        if (
            len(numbered) + lacks_first < len(self._filled)
            or not numbers[0]
            or any(_NUMBERED.match(line) for line in self._nearby)
        ):
            return False
        # Lines that were added to the copy repeat a number, and deleted ones skip some.
        steps = [b - a for a, b in pairwise(numbers)]
        if 2 * steps.count(1) < len(steps):
            return False
        is_table = self._file.name.lower().endswith(_TABLE_SUFFIXES)
        # `1: one` is a mapping and `10:30` a time; a view's `N:` has the line directly after it.
        is_data = all(re.match(rb"\d+:(?: \S|\d\d)", found.string) for found in numbered)
        has_columns = not len(self._rope) or any(b"\t" in line.strip() for line in self._nearby)
        if is_data or (is_table and has_columns):
            return False
        own_number = self._rope.line_of(self._new.start) + 1 + lacks_first
        is_at_own_number = abs(numbers[0] - own_number) <= 1 and self._starts_line(lacks_first)
        return is_at_own_number or (len(numbers) > 1 and not is_table)

    def _starts_line(self, after_first: bool) -> bool:
        before = self._rope.slice(self._new.start - 1, self._new.start)
        return after_first or before in (b"", b"\n")

    def _tab_mark(self) -> bytes | None:
        marked = list(filter(_TAB_MARK.search, self._filled)) if b"^I" in self._sample else []
        if not marked or b"^I" in self._old_text:
            return None
        saw_marks, has_tabs = self._file.knowledge.saw_whitespace_marks, b"\t" in self._old_text
        may_be_inside = saw_marks and has_tabs and b"\t" not in self._new.text
        aligns_with_tabs = any(b"\t" in old.strip() for old in self._nearby)
        for line in marked:
            if line.startswith(b"^I"):
                is_word = re.match(rb"\^I[a-z]", line)  # as in the pattern `^Import`
                if has_tabs or saw_marks or (not is_word and len(marked) > 1):
                    return line
            elif may_be_inside and (aligns_with_tabs or line.endswith(b"$")):
                return line
        return None

    def _cr_mark(self) -> bytes | None:
        if b"^M" not in self._sample:
            return None
        marked = next((line for line in self._filled if line.endswith((b"^M", b"^M$"))), None)
        return marked if marked and self._rope.crlfs and b"^M" not in self._old_text else None

    def _end_mark(self) -> bytes | None:
        if b"$\n" not in self._sample + b"\n" and b"$\r" not in self._sample:
            return None
        lines = self._filled
        stops_mid_line = self._rope.slice(self._new.end, self._new.end + 1) not in b"\r\n"
        is_open = not self._new.text.endswith(b"\n") and bool(lines)
        starts_line = self._starts_line(False) and self._new.start == self._new.end
        if is_open and ((stops_mid_line and not starts_line) or not lines[-1].endswith(b"$")):
            lines = lines[:-1]  # a copy may stop short of the line's end
        marked = [line for line in lines if line.endswith(b"$")]
        if not marked or any(line.endswith(b"$") for line in self._nearby):
            return None
        copied = set(self._nearby).intersection(_unmarked(line) for line in marked)
        suspects = [line for line in marked if not _has_own_dollar(line)]
        if suspects and len(copied) > 1:
            return suspects[0]
        if not suspects or len(marked) < len(lines):
            return None
        saw_marks = self._file.knowledge.saw_whitespace_marks
        if len(marked) > 1:
            return suspects[0] if saw_marks or 2 * len(suspects) > len(marked) > 2 else None
        # One line is weak evidence, and some languages end names with `$`.
        name = re.search(rb"\w+\$$", marked[0][-80:])
        return marked[0] if saw_marks and not (name and name[0] in self._old_text) else None


def _number(found: re.Match[bytes]) -> int:
    return int(found[1] or found[2])


def _unmarked(line: bytes) -> bytes:
    return line.removesuffix(b"$").removesuffix(b"^M").replace(b"^I", b"\t")


def _has_own_dollar(line: bytes) -> bool:
    """Whether a final `$` looks like the end of a regular expression, or of a formula."""
    bare = _unmarked(line)
    is_pattern = re.search(rb"(?:^|[\s=:(|])\^\S|\\[.dw]", bare)
    return bool(is_pattern or (bare.count(b"$") % 2 and not re.search(rb"\$[({]", bare)))
