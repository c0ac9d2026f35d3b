"""Where a file differs from what it would be without some of its edits."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from ropewalk.history.timeline.timeline import Timeline
from ropewalk.history.timeline.transition import Version
from ropewalk.history.timeline.weave import Run, TrackedEdit
from ropewalk_buffers import Change, Snapshot, Splice


class Mark(NamedTuple):
    """Rows of the current text that `edits` made; `splice` puts the earlier text back."""

    first: int
    end: int
    splice: Splice
    edits: set[TrackedEdit]


def with_later_changes(edits: Iterable[TrackedEdit]) -> set[TrackedEdit]:
    """Applied edits, and all that have since changed the lines that they added."""
    found, due = set[TrackedEdit](), list(edits)
    while due:
        if (edit := due.pop()) not in found:
            found.add(edit)
            due += [killer for run in edit.added if run.hidden and (killer := run.killer)]
    return found


def find_marks(
    timeline: Timeline, flips: Collection[TrackedEdit], spared: Collection[Run] = ()
) -> list[Mark]:
    """The places that flipping edits would change. `spared` lines stay as they are."""
    weave, spared = timeline.weave, set(spared)
    shown = {run for run in weave if not run.hidden}
    marks: list[Mark] = []
    row = offset = 0
    first, start, earlier, edits = 0, 0, list[bytes](), set[TrackedEdit]()

    def close() -> None:
        marks.append(Mark(first, row, Splice(start, offset, b"".join(earlier)), edits.copy()))
        earlier.clear()
        edits.clear()

    with weave.flipped(flips):
        for run in weave:
            now = run in shown
            then = now if run in spared else not run.hidden
            if now and then:
                if edits:
                    close()
            elif run not in spared:
                if not edits:
                    first, start = row, offset
                edits.update(edit for edit in (run.creator, *run.killers) if edit in flips)
                earlier += [bytes(run.text)] if then else []
            if now:
                row, offset = row + run.lines, offset + len(run.text)
        if edits:
            close()
    return marks


def version_without(
    timeline: Timeline,
    current: Snapshot,
    flips: Collection[TrackedEdit],
    marks: Iterable[Mark],
    spared: Collection[Run] = (),
) -> Version:
    """The file with the edits flipped whose marks are given. It descends from `current`."""
    staying = {run.creator for run in spared if not run.hidden}
    with timeline.weave.flipped(edit for edit in flips if edit.sets and edit not in staying):
        attributes = timeline.attributes
    text = current.apply(Change(mark.splice for mark in marks))
    return Version(attributes, text)
