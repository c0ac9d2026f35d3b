"""Unified diffs, from a bare `@@` hunk to a `git diff` of many files."""

import re
from dataclasses import dataclass, field

from ropewalk.dialects.diff_paths import NO_FILE, git_line_paths, header_paths, unquoted
from ropewalk.dialects.patch_text import PatchText
from ropewalk.edits.request import Edit, Hunk

_NUMBERS = re.compile(r"@@ *-([0-9]{1,12})(?:,([0-9]{1,12}))? +\+[0-9]+(?:,([0-9]{1,12}))?")
_PASSED_OVER = ("index ", "Index: ", "====", "similarity ", "dissimilarity ", "old mode ")
_UNSUPPORTED = ("Binary files ", "GIT binary patch", "copy from ")
_ROW = "a row that starts with a space, `-` or `+`"


@dataclass
class FileDiff:
    """One file's part of a diff. Its paths are empty if no header names them."""

    old: str = ""
    new: str = ""
    created: bool = False
    deleted: bool = False
    renamed: bool = False
    executable: bool | None = None
    edits: list[Edit] = field(default_factory=list)
    # Each different path in its header, the old one first.
    header_paths: tuple[str, ...] = ()


def parse_diff(patch: str, *, by_position: bool) -> list[FileDiff]:
    """Each file's part. With `by_position`, numbers and order may choose among a hunk's matches."""
    text, files = PatchText(patch), list[FileDiff]()
    while text:
        if not text.peek().strip():
            text.take()
            continue
        begun, diff = text.index, _header(text)
        while text.peek().startswith("@@"):
            name = f"{diff.new or diff.old} " if by_position else ""
            label = f"{name}hunk {len(diff.edits) + 1} (patch line {text.index + 1})"
            diff.edits.append(Edit(_hunk(text, diff, by_position=by_position), label=label))
        if text.index == begun:
            raise text.expected(_ROW if files else "a file header or a hunk that starts with `@@`")
        files.append(diff)
    return files


def is_numbered(header: str) -> bool:
    """Whether an `@@` row holds line numbers."""
    return bool(_NUMBERS.match(header))


def take_rows(text: PatchText, count: int) -> tuple[tuple[str, str], ...]:
    """The next rows as those of a hunk, of which there must be at least one."""
    rows: list[tuple[str, str]] = []
    for _ in range(count):
        if text.peek().startswith("\\"):
            if not rows or rows[-1][1] == "\n" or not rows[-1][1].endswith("\n"):
                raise text.expected("a line of text before the mark for a missing newline")
            rows[-1] = (rows[-1][0], rows[-1][1][:-1])
            text.take()
            continue
        sign = text.peek()[:1] or " "
        if any({sign, last} != {"+", "-"} for last, line in rows[-1:] if line[-1] != "\n"):
            raise text.expected("no more rows after the line without a newline")
        rows.append((sign, text.take()[1:] + "\n"))
    if not rows:
        raise text.expected(_ROW)
    return tuple(rows)


def is_row(line: str) -> bool:
    """Whether a line can be a row of a hunk. An empty one is blank context."""
    return line[:1] in " +-\\"


def _hunk(text: PatchText, diff: FileDiff, *, by_position: bool) -> Hunk:
    numbers = _NUMBERS.match(text.take())
    old, new = (int(numbers[2] or 1), int(numbers[3] or 1)) if numbers else (0, 0)
    line = int(numbers[1]) + (old == 0) if numbers and by_position else None
    count = _counted_length(text, old, new) if numbers else None
    verbatim = count is not None and bool(diff.old)
    if count is None:
        count = 0
        while _continues(text, count):
            count += 1
    return Hunk(take_rows(text, count), line=line, verbatim=verbatim, in_order=by_position)


def _counted_length(text: PatchText, old: int, new: int) -> int | None:
    """The hunk's length if its header's counts are right. Only then may a row start with `---`."""
    count = 0
    while (old > 0 or new > 0 or text.peek(count)[:1] == "\\") and text.index + count < len(
        text.rows
    ):
        if not is_row(row := text.peek(count)):
            return None
        old -= row[:1] in " -"
        new -= row[:1] in " +"
        count += 1
    after = count
    while text.index + after < len(text.rows) and not text.peek(after):
        after += 1
    return count if old == new == 0 and not _continues(text, after) else None


def _continues(text: PatchText, ahead: int) -> bool:
    starts_file = (
        text.peek(ahead).startswith("--- ")
        and text.peek(ahead + 1).startswith("+++ ")
        and text.peek(ahead + 2).startswith("@@")
    )
    return text.index + ahead < len(text.rows) and is_row(text.peek(ahead)) and not starts_file


def _header(text: PatchText) -> FileDiff:
    diff = FileDiff()
    command = text.take() if text.peek().startswith("diff ") else ""
    paths = git_line_paths(command)
    while True:
        row = text.peek()
        if row.startswith(_UNSUPPORTED) or re.fullmatch(r"(\w+ )+(mode |\S+ )1[26]0000", row):
            raise text.expected("a change to a text file (not a copy, link, submodule or binary)")
        if row.startswith("rename from "):
            diff.old, diff.renamed = unquoted(row.removeprefix("rename from ")), True
        elif row.startswith("rename to "):
            diff.new = unquoted(row.removeprefix("rename to "))
        elif row.startswith(("new file mode ", "new mode ")):
            diff.created, diff.executable = "file" in row, row.endswith("755")
        elif row.startswith("deleted file mode "):
            diff.deleted = True
        elif not row.startswith(_PASSED_OVER):
            break
        text.take()
    if text.peek().startswith("--- ") and text.peek(1).startswith("+++ "):
        old, new = (unquoted(text.take()[4:].partition("\t")[0]) for _ in range(2))
        diff.created, diff.deleted = old == NO_FILE, new == NO_FILE
        paths = header_paths(old, new, command)
    if not diff.renamed and paths:
        diff.old = diff.new = paths[-1]
    diff.header_paths = tuple(dict.fromkeys((diff.old, diff.new) if diff.renamed else paths))
    return diff
