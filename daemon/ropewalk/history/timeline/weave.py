"""Every line that a file has ever had, in one order, with the edits that added and removed it.

A line is visible if the edit that added it is applied and no applied edit has removed it. So a
version is a set of applied edits, undo is switching one off, and nothing is ever searched for.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import accumulate, chain, takewhile
from operator import attrgetter, is_not

from ropewalk.edits.plan import HunkId
from ropewalk.history.timeline.transition import EditId, LineEdit, Provenance
from ropewalk_buffers import Change, Rope, Splice, count_lines

_BLOCK_RUNS = 128
# Long texts are cut into runs of about this size, since splitting a run costs its length.
_RUN_BYTES = 1 << 15
_lines_of = attrgetter("lines")
_runs_of = attrgetter("runs")


class TrackedEdit:
    """One contiguous change of lines, or a change of the attributes in `sets`, or both."""

    __slots__ = (
        "added",
        "applied",
        "first",
        "flipped_at",
        "followers",
        "forms",
        "id",
        "last",
        "neighbours",
        "origin",
        "removed",
        "sets",
        "source",
    )

    def __init__(self, identity: EditId, source: Provenance) -> None:
        self.id = identity
        # The id by which it is kept and undone; not its own if it repeats an earlier edit.
        self.origin = identity
        # If it was repeated or is a repeat, all the edits that have its origin.
        self.forms: list[TrackedEdit] = []
        self.source = source
        self.applied = True
        self.flipped_at = identity[0]
        self.sets: dict[str, object] = {}
        self.added: list[Run] = []
        self.removed: list[Run] = []
        # Its lines lie between these two runs, the added ones before the removed ones.
        self.first: Run | None = None
        self.last: Run | None = None
        # For an insertion, the runs that it went between.
        self.neighbours: tuple[Run, Run] | None = None
        # Later edits that filled or spanned its gap, or that leave its lines' identity in doubt.
        self.followers: list[TrackedEdit] = []

    @property
    def part(self) -> HunkId:
        """Its id in the journal's record of what was kept and undone."""
        return self.source.operation or 0, self.source.position, self.origin[1]

    @property
    def attribute(self) -> str | None:
        """What it does to the file as a whole: exists, path, mode, encoding or link."""
        return next(iter(self.sets), None)

    @property
    def deletes_file(self) -> bool:
        """Whether the file does not exist after it."""
        return self.sets.get("exists") is False

    def extent(self) -> Iterator[Run]:
        """Its runs in order, with all others that lie between them."""
        run = self.first
        while run:
            yield run
            run = None if run is self.last else run.next


def ids_of(edits: Iterable[TrackedEdit]) -> list[EditId]:
    """Some edits as a transition names them."""
    return sorted(edit.id for edit in edits)


class Run:
    """Consecutive lines that share one history."""

    __slots__ = (
        "block",
        "creator",
        "hidden",
        "killers",
        "lines",
        "next",
        "offset",
        "previous",
        "text",
    )

    def __init__(self, text: bytes | Rope, lines: int, creator: TrackedEdit, block: _Block) -> None:
        # A very long line is a rope, so that its versions share their memory.
        self.text = text
        self.lines = lines
        self.creator = creator
        # How many of the lines that its creator added come before it.
        self.offset = 0
        self.killers: list[TrackedEdit] = []
        # How many reasons there are not to show it.
        self.hidden = 0
        self.block = block
        self.previous: Run | None = None
        self.next: Run | None = None

    @property
    def killer(self) -> TrackedEdit | None:
        """The applied edit that removed it, if there is one."""
        return next((edit for edit in reversed(self.killers) if edit.applied), None)

    @property
    def span(self) -> tuple[int, int]:
        """Which of its creator's lines it holds."""
        return self.offset, self.offset + self.lines

    @property
    def unterminated(self) -> bool:
        """Whether its last line has no ending, so that no line may follow it."""
        return self.text.unterminated if isinstance(self.text, Rope) else self.text[-1:] != b"\n"


class _Block:
    """Neighbouring runs and how many of their lines are visible, for finding a row quickly."""

    __slots__ = ("lines", "runs")

    def __init__(self, runs: list[Run]) -> None:
        self.runs = runs
        self.lines = sum(run.lines for run in runs if not run.hidden)


class Weave:
    """Rows count the visible lines from 0."""

    def __init__(self) -> None:
        self.size = 0
        self._blocks = [_Block([])]
        # The last block that was looked up, and its first row: the next look-up is usually there.
        self._cursor = 0, 0
        self._end = Run(b"", 0, TrackedEdit((0, 0), Provenance("", 0.0)), self._blocks[0])
        self._end.hidden = 1
        self._blocks[0].runs.append(self._end)

    def __iter__(self) -> Iterator[Run]:
        """All runs in order, hidden ones too."""
        runs = chain.from_iterable(map(_runs_of, self._blocks))
        return takewhile(partial(is_not, self._end), runs)

    @property
    def line_count(self) -> int:
        """How many lines are visible."""
        return sum(map(_lines_of, self._blocks))

    def text(self, first: int = 0, end: int | None = None) -> bytes:
        """Visible lines; by default all."""
        runs = self if end is None else self.runs(first, end)
        return b"".join([bytes(run.text) for run in runs if not run.hidden])

    def runs(self, first: int, end: int) -> list[Run]:
        """The runs that make up exactly these rows, with the hidden ones among and beside them."""
        run: Run | None = self._at(first)
        stop = self._at(end)
        while run and run.previous and run.previous.hidden:
            run = run.previous
        found = []
        while run and run is not stop:
            found.append(run)
            run = run.next
        return found

    def visible_runs(self, first: int, end: int) -> list[Run]:
        """The runs that make up exactly these rows."""
        return [run for run in self.runs(first, end) if not run.hidden]

    def has_edits_of_agents(self, first: int, end: int) -> bool:
        """Whether agents have ever changed these rows, or the gaps beside them."""
        edits = (edit for run in self.runs(first, end) for edit in (run.creator, *run.killers))
        return any(edit.source.is_agent and not edit.sets for edit in edits)

    def rows_of(self, edit: TrackedEdit) -> tuple[int, int]:
        """The visible rows in the extent of an edit that has lines."""
        assert edit.first and edit.last
        visible = 0 if edit.last.hidden else edit.last.lines
        return self._row_of(edit.first), self._row_of(edit.last) + visible

    def splice(self, edit: TrackedEdit, row: int, change: LineEdit) -> int:
        """Makes a new edit at a row, and gives the number of lines that it adds less removes."""
        around = self.runs(row, row + change.count)
        removed = edit.removed = [run for run in around if not run.hidden]
        beside = list[Run]()
        if removed:
            place, edit.last = removed[0], removed[-1]
            first, last = around.index(place), around.index(edit.last)
            around, beside = around[first:last], around[:first] + around[last + 1 :]
        else:
            following = self._at(row)
            place = _insertion_point(around, following)
            if preceding := (around[0] if around else following).previous:
                edit.neighbours = preceding, following
        if place.block is not self._blocks[self._cursor[0]]:
            self._cursor = 0, 0
        lines = 0
        for text in _new_texts(removed, change.splices):
            count = text.line_count if isinstance(text, Rope) else count_lines(text)
            edit.added.append(self._insert(Run(text, count, edit, place.block), place))
            edit.added[-1].offset, lines = lines, lines + count
        # Someone who puts deleted lines back may change their neighbours in the same hunk.
        for run in around if edit.source.operation else around + beside:
            killer = run.killer if run.hidden else None
            if killer and not killer.added and (run not in beside or _has_at_edge(edit.added, run)):
                killer.followers.append(edit)
        for run in removed:
            run.killers.append(edit)
            _hide(run, 1)
        self.size += sum(len(text) for _, _, text in change.splices) + 600
        edit.first = next(iter(edit.added or removed), None)
        edit.last = edit.last or (edit.added[-1] if edit.added else None)
        return lines - change.count

    def flip(self, edits: Iterable[TrackedEdit]) -> None:
        """Switches applied edits off, and others on."""
        self._cursor = 0, 0
        for edit in edits:
            edit.applied = not edit.applied
            step = 1 if edit.applied else -1
            for run in edit.added:
                _hide(run, -step)
            for run in edit.removed:
                _hide(run, step)

    @contextmanager
    def flipped(self, edits: Iterable[TrackedEdit]) -> Iterator[None]:
        """Flips edits for the length of a block."""
        edits = list(edits)
        self.flip(edits)
        try:
            yield
        finally:
            self.flip(edits)

    def _row_of(self, run: Run) -> int:
        above = self._blocks[: self._blocks.index(run.block)]
        beside = run.block.runs[: run.block.runs.index(run)]
        return sum(map(_lines_of, above)) + sum(each.lines for each in beside if not each.hidden)

    def _at(self, row: int) -> Run:
        """The visible run that starts at a row, split off if need be; past the last, the end."""
        index, start = self._cursor
        if row >= start + self._blocks[index].lines and index + 1 < len(self._blocks):
            index, start = index + 1, start + self._blocks[index].lines
        if not start <= row < start + self._blocks[index].lines:
            starts = [0, *accumulate(map(_lines_of, self._blocks))]
            if row >= starts[-1]:
                return self._end
            index = bisect_right(starts, row) - 1
            start = starts[index]
        self._cursor = index, start
        row -= start
        for run in self._blocks[index].runs:
            if not run.hidden:
                if row < run.lines:
                    return self._split(run, row) if row else run
                row -= run.lines
        raise AssertionError("a block has fewer lines than it counts")

    def _split(self, run: Run, lines: int) -> Run:
        """Cuts a visible run after some lines, and gives the second part."""
        text = bytes(run.text)
        rest = Run(text.split(b"\n", lines)[-1], run.lines - lines, run.creator, run.block)
        run.text, run.lines = text[: len(text) - len(rest.text)], lines
        run.block.lines -= rest.lines
        rest.killers, rest.offset = run.killers.copy(), run.offset + lines
        run.creator.added.append(rest)
        for killer in run.killers:
            killer.removed.append(rest)
        for edit in (run.creator, *run.killers):
            if edit.last is run:
                edit.last = rest
        return self._insert(rest, run.next or self._end)

    def _insert(self, run: Run, place: Run) -> Run:
        block = run.block = place.block
        run.previous, run.next = place.previous, place
        if place.previous:
            place.previous.next = run
        place.previous = run
        block.runs.insert(block.runs.index(place), run)
        block.lines += run.lines
        if len(block.runs) > _BLOCK_RUNS:
            second = _Block(block.runs[_BLOCK_RUNS // 2 :])
            del block.runs[_BLOCK_RUNS // 2 :]
            block.lines -= second.lines
            for moved in second.runs:
                moved.block = second
            self._blocks.insert(self._blocks.index(block) + 1, second)
        return run


def _hide(run: Run, step: int) -> None:
    if not run.hidden or not run.hidden + step:
        run.block.lines -= step * run.lines
    run.hidden += step


def _has_at_edge(runs: list[Run], lines: Run) -> bool:
    """Whether some runs begin or end with the text of another."""
    if not runs:
        return False
    text, first, last = (b"\n" + bytes(run.text) for run in (lines, runs[0], runs[-1]))
    return first.startswith(text) or last.endswith(text)


def _insertion_point(hidden: list[Run], following: Run) -> Run:
    """New lines go after hidden ones, but before those that a redo would put for `following`."""
    place, before = following, set(hidden)
    for run in reversed(hidden):
        if run.creator.applied or run.creator.last in before:
            break
        before.remove(run)
        place = run
    return place


def _new_texts(removed: list[Run], splices: list[tuple[int, int, bytes]]) -> Iterator[bytes | Rope]:
    """The runs of text that splices make of the removed lines."""
    if len(removed) == 1 and removed[0].lines == 1:
        line = removed[0].text
        if len(line) > _RUN_BYTES:
            rope = line if isinstance(line, Rope) else Rope(line)
            changed = Change(Splice(*splice) for splice in splices).apply(rope)
            yield from [changed] if changed.line_count == 1 else _cut(bytes(changed))
            return
    old, pieces, position = b"".join([bytes(run.text) for run in removed]), list[bytes](), 0
    for start, end, text in splices:
        pieces += (old[position:start], text)
        position = end
    yield from _cut(b"".join(filter(None, [*pieces, old[position:]])))


def _cut(text: bytes) -> Iterator[bytes]:
    start = 0
    while start < len(text):
        end = text.find(b"\n", start + _RUN_BYTES) + 1 or len(text)
        yield text[start:end]
        start = end
