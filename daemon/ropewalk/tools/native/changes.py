"""A call's changes in the forms that hosts show and check."""

import codecs
import os
import re
from itertools import batched

from msgspec import Struct

from ropewalk.edits.plan import Rewrite
from ropewalk.platform.paths import join_path
from ropewalk_buffers import Delta, Snapshot

# Files past this have no hunks, as Claude Code takes an answer of at most 4 MiB.
_MOST_DIFF_CHARACTERS = 1 << 19
_FILE_START = re.compile(r"(?m)^(?=diff --git )")
_HUNK_START = re.compile(r"(?m)^@@ -(\d+),(\d+) \+(\d+),(\d+) @@.*\n")


class Hunk(Struct, rename="camel"):
    """Each of the `lines` begins with a space, `-` or `+`, and has no ending."""

    old_start: int
    old_lines: int
    new_start: int
    new_lines: int
    lines: list[str]


class FileChange(Struct, rename="camel"):
    """`kind` is `changed`, `created`, `deleted` or `moved`. Paths are absolute."""

    path: str
    kind: str
    destination: str | None
    diff: str
    hunks: list[Hunk]


class StandIn(Struct):
    """A replacement that matches the disk, and gives the lines that an edit gives the buffer."""

    old: str
    new: str


def changes_in(diff: str, root: str) -> list[FileChange]:
    """Each file of one of our diffs, whose names start at `root`."""
    changes, room = [], _MOST_DIFF_CHARACTERS
    for part in _FILE_START.split(diff)[1:]:
        room -= len(part)
        changes.append(_change(part if room >= 0 else part.partition("\n--- ")[0], root))
    return changes


def _change(diff: str, root: str) -> FileChange:
    head, *rest = _HUNK_START.split(diff)
    hunks = []
    for a, b, c, d, body in batched(rest, 5, strict=True):
        lines = [line.removesuffix("\r") for line in body.split("\n")[:-1] if line[0] != "\\"]
        hunks.append(Hunk(int(a), int(b), int(c), int(d), lines))
    if moved := re.search(r"\nrename from (.*)\nrename to (.*)", head):
        source, destination = (join_path(root, _unquoted(name)) for name in moved.groups())
        return FileChange(source, "moved", destination, diff, hunks)
    # The first line has one name twice, and the name may hold spaces.
    names = head.partition("\n")[0].removeprefix("diff --git ")
    path = join_path(root, _unquoted(names[: len(names) // 2]).removeprefix("a/"))
    kind = "created" if "\nnew file" in head else "deleted" if "\ndeleted file" in head else ""
    return FileChange(path, kind or "changed", None, diff, hunks)


def _unquoted(name: str) -> str:
    if not name.startswith('"'):
        return name
    return os.fsdecode(codecs.decode(name[1:-1], "unicode_escape").encode("latin-1"))


def stand_in(on_disk: Snapshot, edit: Rewrite) -> StandIn:
    """For a host that matches an edit against the disk before it asks the person about it."""
    saved, result = _text(bytes(on_disk.rope)), edit.after.snapshot
    differences = Delta(on_disk, result).hunks
    first, end = edit.delta.hunks[0].new_start, edit.delta.hunks[-1].new_end
    near = [each for each in differences if each.new_start <= end and first <= each.new_end]
    if not (chosen := near or differences[:1]):  # the edit restores the disk's text
        return StandIn(saved, f"{saved}\n")
    (a, _, c, _), (_, b, _, d), context = chosen[0], chosen[-1], 1
    while True:
        above = _text(on_disk.rope.lines(max(a - context, 0), a))
        below = _text(on_disk.rope.lines(b, b + context))
        old = above + _text(on_disk.rope.lines(a, b)) + below
        if old == saved or saved.count(old) == 1:
            return StandIn(old, above + _text(result.rope.lines(c, d)) + below)
        context *= 2


def _text(data: bytes) -> str:
    return data.decode(errors="replace").replace("\r\n", "\n")
