"""The ranges in which a change is sent to an editor."""

from ropewalk_buffers import Change, Delta, LineRegion, Splice, diff_lines, narrowed, split_lines


def change_for_editor(delta: Delta) -> Change:
    """The least change, in ranges that leave alone each line whose text stays.

    A line diff takes a last line that gains or loses its ending for a changed one. A range around
    it, or one that went on from its end, would drag along the cursor of a person who types there.
    """
    change = delta.minimal_change()
    if not delta.hunks or not (delta.old.unterminated or delta.new.unterminated):
        return change
    a, b, c, d = delta.hunks[-1]
    for hunk in reversed(delta.hunks[:-1]):
        if hunk.old_end < a:
            break
        a, c = hunk.old_start, hunk.new_start  # its splices may start where the last one's do
    old, new, start = delta.old.lines(a, b), delta.new.lines(c, d), delta.old.line_start(a)
    if b < delta.old.line_count or not old or not new:
        return change
    earlier = [splice for splice in change if splice.start < start]
    return Change([*earlier, *_last_lines(start, old, new)])


def _last_lines(start: int, old: bytes, new: bytes) -> list[Splice]:
    """The splices for the end of a text: what lies between the lines that stay, endings aside."""
    before, after = split_lines(old), split_lines(new)
    bare = [b"".join(_bare(line) + b"\n" for line in lines) for lines in (before, after)]
    hunks = [*diff_lines(*bare), LineRegion(len(before), len(before), len(after), len(after))]
    splices, gone, put, row, new_row = [], b"", b"", 0, 0
    for a, b, c, d in hunks:
        for line, new_line in zip(before[row:a], after[new_row:c], strict=True):
            if gone != put:
                splices.append(narrowed(start, gone, put))
            stays = len(line if line == new_line else _bare(line))
            start += len(gone) + stays
            gone, put = line[stays:], new_line[stays:]
        gone, put = gone + b"".join(before[a:b]), put + b"".join(after[c:d])
        row, new_row = b, d
    return [*splices, narrowed(start, gone, put)] if gone != put else splices


def _bare(line: bytes) -> bytes:
    return line.removesuffix(b"\n").removesuffix(b"\r") if line.endswith(b"\n") else line
