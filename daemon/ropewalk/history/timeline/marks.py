"""Where a file differs from what it would be without some of its edits."""

from collections.abc import Collection, Iterable, Mapping
from itertools import chain
from types import MappingProxyType
from typing import NamedTuple

from ropewalk.history.timeline.timeline import Timeline
from ropewalk.history.timeline.transition import Version
from ropewalk.history.timeline.weave import Run, TrackedEdit
from ropewalk_buffers import Change, Snapshot, Splice

# Runs that a flip must not treat as usual, each with the text to have in its place.
Spared = Mapping[Run, bytes]
NONE_SPARED: Spared = MappingProxyType({})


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
    timeline: Timeline, flips: Collection[TrackedEdit], spared: Spared = NONE_SPARED
) -> list[Mark]:
    """The places that flipping edits would change."""
    weave = timeline.weave
    was_shown = {
        run: not run.hidden for run in chain(spared, *(edit.added + edit.removed for edit in flips))
    }
    marks: list[Mark] = []
    row = offset = 0
    first, start, earlier, edits = 0, 0, list[bytes](), set[TrackedEdit]()

    def close() -> None:
        marks.append(Mark(first, row, Splice(start, offset, b"".join(earlier)), edits.copy()))
        earlier.clear()
        edits.clear()

    with weave.flipped(flips):
        for run in weave:
            if (now := was_shown.get(run)) is None:  # the flips leave it as it is
                if not run.hidden:
                    if edits:
                        close()
                    row, offset = row + run.lines, offset + len(run.text)
                continue
            then = spared.get(run, b"" if run.hidden else run.text)
            if now and (then is run.text or (run in spared and then == bytes(run.text))):
                if edits:
                    close()
            elif now or run not in spared:
                if not edits:
                    first, start = row, offset
                edits.update(edit for edit in (run.creator, *run.killers) if edit in flips)
                earlier.append(bytes(then))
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
    spared: Spared = NONE_SPARED,
) -> Version:
    """The file with the edits flipped whose marks are given. It descends from `current`."""
    staying = {run.creator for run in spared if not run.hidden}
    with timeline.weave.flipped(edit for edit in flips if edit.sets and edit not in staying):
        attributes = timeline.attributes
    text = current.apply(Change(mark.splice for mark in marks))
    return Version(attributes, text)
