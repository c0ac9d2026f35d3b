"""Following the lines that agents inserted when they are moved singly, as by an import sorter."""

from collections import Counter
from typing import NamedTuple

from ropewalk.history.observing.moves import depth, moved_blocks
from ropewalk.history.timeline.hunk_placement import WORD
from ropewalk.history.timeline.overlaps import obstacles
from ropewalk.history.timeline.timeline import Timeline
from ropewalk.history.timeline.transition import LineEdit
from ropewalk.history.timeline.weave import TrackedEdit
from ropewalk_buffers import Delta, LineRegion, Snapshot, split_lines

# Each insertion whose lines have moved costs a search for a block that took them along.
_MOST_INSERTIONS = 20


class Sorting(NamedTuple):
    """`rest` is the new text without the lines of `edits`, which `repeats` insert again."""

    edits: list[TrackedEdit]
    rest: Snapshot
    repeats: list[LineEdit]


def sorted_lines(timeline: Timeline, delta: Delta) -> Sorting | None:
    """The agents' insertions whose lines are all still there, and some of them elsewhere."""
    if len(delta.hunks) < 2 or not timeline.attributes.exists:
        return None
    cut = {edit: hunk for hunk in delta.hunks for edit in _insertions_cut(timeline, delta, hunk)}
    if not cut:
        return None
    texts, owners = _Texts(delta), dict[int, TrackedEdit]()
    moved = [(e, rows) for e, hunk in cut.items() if (rows := texts.new_rows(e, hunk))]
    for edit, rows in moved[:_MOST_INSERTIONS]:
        if not (obstacles(timeline, [edit]) or _moved_in_block(delta, timeline, edit)):
            owners |= dict.fromkeys(rows, edit)
    if not owners:
        return None
    rest = b"".join(line for row, line in enumerate(texts.new) if row not in owners)
    repeats = [
        LineEdit(row - above, 0, [(0, 0, texts.new[row])], repeats=owners[row].id)
        for above, row in enumerate(sorted(owners))
    ]
    return Sorting(list(dict.fromkeys(owners.values())), Snapshot(rest), repeats)


def _insertions_cut(timeline: Timeline, delta: Delta, hunk: LineRegion) -> list[TrackedEdit]:
    """The agents' insertions that a hunk takes lines from, or parts with lines of their depth."""
    (a, b, c, d), weave = hunk, timeline.weave
    edits = [run.creator for run in weave.visible_runs(a, b)] if a < b else []
    if 0 < a == b < delta.old.line_count:
        above, below = (weave.visible_runs(row, row + 1)[0].creator for row in (a - 1, a))
        if above is below and len({*map(depth, split_lines(delta.new.lines(c - 1, d + 1)))}) == 1:
            edits.append(above)
    return [edit for edit in edits if edit.source.is_agent and not (edit.sets or edit.removed)]


def _moved_in_block(delta: Delta, timeline: Timeline, edit: TrackedEdit) -> bool:
    """Whether the edit went along with other lines, and so is followed with those."""
    first, end = timeline.weave.rows_of(edit)
    blocks = moved_blocks(delta, lambda rows: rows.old_start < end and first < rows.old_end)
    block = next(blocks, None)
    if not block or not (block.first <= first and end <= block.end):
        return False
    return bool(WORD.search(delta.old.lines(block.first, first) + delta.old.lines(end, block.end)))


class _Texts:
    """A line is followed only if each of the texts has it exactly once."""

    def __init__(self, delta: Delta) -> None:
        self.new = split_lines(bytes(delta.new))
        self._counts, self._new_counts = Counter(split_lines(bytes(delta.old))), Counter(self.new)
        self._rows = {line: row for row, line in enumerate(self.new)}

    def new_rows(self, edit: TrackedEdit, hunk: LineRegion) -> list[int]:
        """Where the lines are of an insertion that a hunk cuts; nowhere if that is in doubt."""
        lines = [line for run in edit.added for line in split_lines(bytes(run.text))]
        if not all(map(self._is_landmark, lines)):
            return []
        # A copy looks like a move once its original is rewritten, or came with its neighbours.
        instead = filter(WORD.search, self.new[hunk.new_start : hunk.new_end])
        rows = [self._rows[line] for line in lines]
        beside = (line for row in rows for line in self.new[max(row - 1, 0) : row + 2])
        if any(not self._counts[line] for line in instead) or any(map(self._was_copied, beside)):
            return []
        return rows

    def _is_landmark(self, line: bytes) -> bool:
        is_unique = self._counts[line] == self._new_counts[line] == 1
        return is_unique and line.endswith(b"\n") and bool(WORD.search(line))

    def _was_copied(self, line: bytes) -> bool:
        return 0 < self._counts[line] < self._new_counts[line] and bool(WORD.search(line))
