"""Recorded steps as a diff that `git apply` accepts."""

import base64
import codecs
import hashlib
import string
import zlib
from collections.abc import Callable, Iterator, Sequence
from os import fsencode

from ropewalk.history.record import RecordedHunk, StepRecord
from ropewalk_buffers import BINARY, FileFormat, count_lines, split_lines

_Rows = list[tuple[bytes, bytes]]
# The letters that give the length of a line in a binary patch, from 1.
_LINE_LENGTHS = (string.ascii_uppercase + string.ascii_lowercase).encode()


def diff_text(
    records: Sequence[StepRecord], name: Callable[[str], str], *, as_stored: bool = False
) -> bytes:
    """The diff in UTF-8, or with `as_stored` in each file's own bytes, as git needs it."""
    files: list[list[StepRecord]] = []
    latest: dict[str, list[StepRecord]] = {}
    for record in records:
        steps = latest.get(record.path)
        # A new file may have the path of one that went, and a command may change a file twice.
        if not steps or not _belong_together([*steps, record]):
            files.append(steps := [])
            latest[record.path] = steps
        steps.append(record)
    return b"".join(line for steps in files for line in _file(steps, name, as_stored))


def _belong_together(steps: list[StepRecord]) -> bool:
    kinds = {step.kind for step in steps}
    return len(kinds) == len(steps) and kinds <= {"rewrite", "mode", "move"}


def _file(steps: list[StepRecord], name: Callable[[str], str], as_stored: bool) -> Iterator[bytes]:
    """One file's steps: at most one that has hunks, a change of mode and a move."""
    kinds = {step.kind: step for step in steps}
    if as_stored and (step := kinds.get("mode")) and _mode(step.modes[0]) == _mode(step.modes[1]):
        del kinds["mode"]  # git knows only whether a file is executable
        if not kinds:
            return
    old = name(steps[0].path)
    new = name(kinds["move"].destination or "") if "move" in kinds else old
    before, after = _quoted(f"a/{old}"), _quoted(f"b/{new}")
    yield b"diff --git %b %b\n" % (before, after)
    if step := kinds.get("create"):
        before = b"/dev/null"
        yield b"new file mode %b\n" % _mode(step.modes[1], step.link)
    if step := kinds.get("delete"):
        after = b"/dev/null"
        yield b"deleted file mode %b\n" % _mode(step.modes[0], step.link)
    if step := kinds.get("mode"):
        modes = [*map(_mode, step.modes)]
        exact = [b"100%03o" % mode for mode in step.modes]
        yield b"old mode %b\nnew mode %b\n" % tuple(exact if modes[0] == modes[1] else modes)
    if "move" in kinds:
        yield b"rename from %b\nrename to %b\n" % (_quoted(old), _quoted(new))
    if binary := next((step for step in steps if step.encoding == BINARY), None):
        summary = b"Binary files %b and %b differ\n" % (before, after)
        yield from _binary_patch(binary) if as_stored else [summary]
    elif hunks := [line for step in steps for line in _hunks(step, as_stored)]:
        tabs = [b"\t" * (b" " in path and path[:1] != b'"') for path in (before, after)]
        yield b"--- %b%b\n+++ %b%b\n" % (before, tabs[0], after, tabs[1])
        yield from hunks


def _binary_patch(record: StepRecord) -> Iterator[bytes]:
    """Git's form for a binary file: both blobs' ids, and the new and the old bytes in base 85."""
    old, new = record.hunks[0].old, record.hunks[0].new
    ids = [
        hashlib.sha1(b"blob %d\0%b" % (len(data), data)).hexdigest() if exists else "0" * 40
        for data, exists in ((old, record.before), (new, record.after))
    ]
    yield f"index {ids[0]}..{ids[1]}\nGIT binary patch\n".encode()
    for data in (new, old):
        yield b"literal %d\n" % len(data)
        packed = zlib.compress(data, 1)
        for start in range(0, len(packed), len(_LINE_LENGTHS)):
            line = packed[start : start + len(_LINE_LENGTHS)]
            yield b"%c%b\n" % (_LINE_LENGTHS[len(line) - 1], base64.b85encode(line, pad=True))
        yield b"\n"


def _hunks(record: StepRecord, as_stored: bool) -> Iterator[bytes]:
    # git takes UTF-16 for binary, so that is always shown as text.
    stored = as_stored and not record.encoding.startswith(("utf-16", "utf-32"))
    encode = FileFormat(record.encoding).encode if stored else bytes
    growth = 0
    for first, rows in _groups(record.hunks):
        rows = [(sign, encode(line)) for sign, line in rows]
        if stored and not first and codecs.BOM_UTF8 in record.boms:
            rows = _with_boms(rows, record.boms)
        old, new = (sum(sign != other for sign, _ in rows) for other in (b"+", b"-"))
        if rows:
            said = [record.headings.get(row, "") for row in range(first, first + new + 1)]
            heading = "".join(f" {text};" for text in dict.fromkeys(said) if text).removesuffix(";")
            numbers = first - growth + bool(old), old, first + bool(new), new
            yield b"@@ -%d,%d +%d,%d @@%b\n" % (*numbers, heading.encode())
        growth += new - old
        for sign, line in rows:
            yield (
                sign + line + (b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n")
            )


def _groups(hunks: Sequence[RecordedHunk]) -> Iterator[tuple[int, _Rows]]:
    """Hunks whose contexts meet, joined: the first row in the new text, and the rows."""
    first, reach, rows, below = 0, 0, _Rows(), list[bytes]()
    for hunk in hunks:
        above, gap = split_lines(hunk.above), hunk.row - reach
        if rows and gap <= len(below) + len(above):
            context = below[:gap] + above[len(above) - max(gap - len(below), 0) :]
        else:
            if rows:
                yield first, rows + [(b" ", line) for line in below]
            first, rows, context = hunk.row - len(above), [], above
        for sign, lines in (
            (b" ", context),
            (b"-", split_lines(hunk.old)),
            (b"+", split_lines(hunk.new)),
        ):
            rows += [(sign, line) for line in lines]
        reach, below = hunk.row + count_lines(hunk.new), split_lines(hunk.below)
    if hunks:
        yield first, rows + [(b" ", line) for line in below]


def _with_boms(rows: _Rows, boms: tuple[bytes, bytes]) -> _Rows:
    """The rows with each side's BOM at the start of that side's first line."""
    if rows and rows[0][0] == b" " and boms[0] == boms[1]:
        return [(b" ", boms[0] + rows[0][1]), *rows[1:]]
    lead = next((index for index, row in enumerate(rows) if row[0] == b" "), len(rows))
    if any(all(sign != side for sign, _ in rows[:lead]) for side in (b"-", b"+")):
        lead += 1  # one side's first line is context, which now differs by the BOM
    changed = _Rows()
    for side, bom in zip((b"-", b"+"), boms, strict=True):
        text = bom + b"".join(line for sign, line in rows[:lead] if sign in (side, b" "))
        changed += [(side, line) for line in split_lines(text)]
    return changed + rows[lead:]


def _mode(mode: int, link: str | None = None) -> bytes:
    return b"120000" if link else b"100755" if mode & 0o100 else b"100644"


def _quoted(path: str) -> bytes:
    raw = fsencode(path)
    if path.isprintable() and not {'"', "\\"} & set(path):
        return raw
    plain = set(range(32, 127)) - set(b'"\\')
    return b'"%b"' % b"".join(bytes([byte]) if byte in plain else b"\\%03o" % byte for byte in raw)
