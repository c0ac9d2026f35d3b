"""A file's transitions, played into a weave."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

import zstandard
from msgspec.structs import replace

from ropewalk.history.timeline.transition import (
    Attributes,
    EditId,
    LineEdit,
    Provenance,
    Transition,
    Version,
)
from ropewalk.history.timeline.weave import TrackedEdit, Weave
from ropewalk_buffers import Snapshot

# The attributes that change together, each group by an edit of its own.
ATTRIBUTE_GROUPS = (("path",), ("mode",), ("encoding", "bom"), ("link",))


class Moment(NamedTuple):
    """A version without its text. `touched` are the edits that its transition made or flipped."""

    source: Provenance
    attributes: Attributes
    fingerprint: str
    touched: list[TrackedEdit]


class Timeline:
    """Versions are numbered in order. `edits` run from the oldest to the newest."""

    def __init__(self) -> None:
        self.weave = Weave()
        self.edits: dict[EditId, TrackedEdit] = {}
        self.moments: dict[int, Moment] = {}
        self.number = 0
        # The edits that create, delete or move the file, or change how it is stored.
        self.file_edits: list[TrackedEdit] = []
        self._first_path = ""
        self._observed: list[int] = []
        self._by_fingerprint: dict[str, list[int]] = {}
        self._by_operation: dict[int | None, list[TrackedEdit]] = {}

    @property
    def attributes(self) -> Attributes:
        """The attributes that the applied edits give."""
        values = {k: v for edit in self.file_edits if edit.applied for k, v in edit.sets.items()}
        found = replace(Attributes(self._first_path), **values)
        return found if found.exists else Attributes(found.path)

    @property
    def paths(self) -> list[str]:
        """Every path that the file has had, the present one first."""
        moved_to = [str(edit.sets["path"]) for edit in self.file_edits if "path" in edit.sets]
        return list(dict.fromkeys([self.attributes.path, *moved_to[::-1], self._first_path]))

    def version(self, flips: Iterable[TrackedEdit] = ()) -> Version:
        """The file as it would be with some edits flipped."""
        with self.weave.flipped(flips):
            return Version(self.attributes, Snapshot(self.weave.text()))

    def known(self, fingerprint: str, before: int | None = None) -> int | None:
        """The latest version in which the file had a text; if given, the latest before another."""
        numbers = reversed(self.versions_with(fingerprint))
        return next((number for number in numbers if before is None or number < before), None)

    def versions_with(self, fingerprint: str) -> list[int]:
        """The numbers of the versions in which the file had a text, the earliest first."""
        return self._by_fingerprint.get(fingerprint, [])

    def observed_since(self, edit: TrackedEdit) -> list[int]:
        """The numbers of the versions that others have made since an edit."""
        return self._observed[bisect_right(self._observed, edit.id[0]) :]

    def source_before(self, number: int) -> Provenance:
        """Who made the version before one; for the first version, who made that."""
        return self.moments.get(number - 1, self.moments[number]).source

    def edits_of(self, operation: int) -> list[TrackedEdit]:
        """The applied edits that an agent's operation made."""
        return [edit for edit in self._by_operation.get(operation, ()) if edit.applied]

    def flips_to(self, number: int) -> set[TrackedEdit]:
        """The edits to flip in order to return to a version."""
        flips: set[TrackedEdit] = set()
        for later in reversed(self.moments):
            if later <= number:
                break
            flips.symmetric_difference_update(self.moments[later].touched)
        return flips

    def versions_of(self, operation: int) -> list[int]:
        """The numbers of the versions that an operation made."""
        return [n for n, moment in self.moments.items() if moment.source.operation == operation]

    def flips_before(self, operation: int) -> set[TrackedEdit]:
        """The edits to flip in order to take back what is left of an undo."""
        own = self.versions_of(operation)
        touched = {edit for number in own for edit in self.moments[number].touched}
        return touched & self.flips_to(own[0] - 1) if own else set()

    def append(self, number: int, source: Provenance, transition: Transition) -> None:
        """Plays the transition to the next version."""
        self._first_path = self._first_path or transition.attributes.path
        flipped = [self.edits[identity] for identity in transition.flips]
        self.weave.flip(flipped)
        for edit in flipped:
            edit.flipped_at = number
        self.number, after = number, transition.attributes
        before = self.attributes if flipped or not self.moments else self._latest_attributes()
        if before.exists == after.exists:
            made = self._change_lines(source, transition.edits)
            groups: Collection[tuple[str, ...]] = ATTRIBUTE_GROUPS if before != after else ()
        else:
            made = [self._create_or_delete(source, transition)]
            groups = ATTRIBUTE_GROUPS[:1]
        for group in groups:
            if any(getattr(before, name) != getattr(after, name) for name in group):
                made.append(self._new_edit(source, len(made)))
                made[-1].sets = {name: getattr(after, name) for name in group}
                self.file_edits.append(made[-1])
        self.moments[number] = Moment(source, after, transition.fingerprint, flipped + made)
        if not source.operation:
            self._observed.append(number)
        if after.exists:
            self._by_fingerprint.setdefault(transition.fingerprint, []).append(number)
        for edit in made:
            if edit.source.is_agent:
                self._by_operation.setdefault(edit.source.operation, []).append(edit)

    def _latest_attributes(self) -> Attributes:
        return next(reversed(self.moments.values())).attributes

    def _new_edit(self, source: Provenance, index: int) -> TrackedEdit:
        edit = self.edits[self.number, index] = TrackedEdit((self.number, index), source)
        return edit

    def _change_lines(self, source: Provenance, changes: list[LineEdit]) -> list[TrackedEdit]:
        made = [self._new_edit(source, index) for index in range(len(changes))]
        for edit, change in zip(made, changes, strict=True):
            if earlier := change.repeats and self.edits.get(change.repeats):
                edit.origin, edit.source = earlier.origin, earlier.source
                edit.forms = earlier.forms
                edit.forms += [edit] if earlier.forms else [earlier, edit]
            for run in self.weave.runs(*change.doubt) if change.doubt else ():
                owner = run.killer if run.hidden else run.creator
                if owner and "exists" not in owner.sets:
                    owner.followers.append(edit)
        shift, lines = 0, Counter[EditId]()
        for edit, change in zip(made, changes, strict=True):
            shift += self.weave.splice(edit, change.row + shift, change)
            for run in edit.added if change.repeats else ():  # it may be repeated in pieces
                run.offset = lines[edit.origin]
                lines[edit.origin] += run.lines
        return made

    def _create_or_delete(self, source: Provenance, transition: Transition) -> TrackedEdit:
        edit, after = self._new_edit(source, 0), transition.attributes
        edit.sets = {"exists": after.exists}
        if transition.copy is not None:
            edit.sets |= {name: getattr(after, name) for g in ATTRIBUTE_GROUPS[1:] for name in g}
            change = LineEdit(0, 0, [(0, 0, zstandard.decompress(transition.copy))])
        else:
            size = sum(len(run.text) for run in self.weave if not run.hidden)
            change = LineEdit(0, self.weave.line_count, [(0, size, b"")])
        self.weave.splice(edit, 0, change)
        self.file_edits.append(edit)
        return edit
