"""Narrows a hunk's matches by its scope lines, such as `@@ class App:`."""

import re
from collections.abc import Iterable, Sequence

from ropewalk.edits.file_state import FileState
from ropewalk.edits.refusal import Refusal
from ropewalk.edits.resolve.matching import not_found
from ropewalk_buffers import LineSet, split_lines


def in_scope(file: FileState, scopes: Sequence[str], found: list[int], old: bytes) -> list[int]:
    """The matches of `old` that lie in the block which the scope lines open.

    If there is none, those below that block, unless they are indented as part of another block.
    """
    rope, length = file.snapshot.rope, len(split_lines(old))
    lines = split_lines(bytes(rope))
    blocks, scope = LineSet().plus(_blocks(lines, scope_rows(file, scopes, lines))), scopes[-1]
    rows, (top, end) = [rope.line_of(offset) for offset in found], next(iter(blocks))
    kept = [at for at, row in zip(found, rows, strict=True) if blocks.meets(row, row + 1)]
    kept = kept or [a for a, row in zip(found, rows, strict=True) if row <= top < row + length]
    opens_block = any(line.strip() for line in lines[top + 1 : end])
    depths = [_depth(line) for line in split_lines(old) if line.strip()]
    if not kept and not (opens_block and depths and min(depths) > _depth(lines[top])):
        kept = [at for at, row in zip(found, rows, strict=True) if row >= top]
    if not kept:
        where = ", ".join(str(row + 1) for row in rows[:10])
        message = (
            f"The hunk's old text is in {file.name} (line {where}), but not under `@@ {scope}`:"
        )
        raise Refusal("not_found", message, file, [(top, min(end, top + 60))])
    return kept


def scope_rows(file: FileState, scopes: Sequence[str], lines: list[bytes]) -> list[int]:
    """The rows that the last scope line may mean, given the ones before it."""
    heads: list[int] = []
    for scope in scopes:
        blocks = LineSet().plus(_blocks(lines, heads)) if heads else LineSet([0, len(lines)])
        wanted, top = scope.strip().encode(), heads[0] if heads else 0
        heads = _heads(lines, wanted, (row for block in blocks for row in range(*block)))
        if not (heads := heads or _heads(lines, wanted, range(top, len(lines)))):
            raise not_found(file, wanted, f"the scope line `@@ {scope}`", None)
    return heads


def _heads(lines: list[bytes], wanted: bytes, rows: Iterable[int]) -> list[int]:
    opens = re.compile(rb"\s*" + re.escape(wanted) + rb"(?!(?<=\w)\w)").match
    begun = [row for row in rows if opens(lines[row])]
    return [row for row in begun if lines[row].strip() == wanted] or begun


def _blocks(lines: list[bytes], heads: list[int]) -> Iterable[tuple[int, int]]:
    """For each opening line, the range that takes in its indented body and closing brackets."""
    end = 0
    for head in heads:
        if head < end:
            continue
        depth, end = _depth(lines[head]), head + 1
        while end < len(lines) and (
            _depth(lines[end]) > depth or lines[end].lstrip()[:1] in b"{})]"
        ):
            end += 1
        yield head, end


def _depth(line: bytes) -> int:
    return len(line) - len(line.lstrip())
