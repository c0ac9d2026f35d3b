"""All that one session knows of one file, as an immutable value."""

from collections.abc import Iterable, Mapping

from msgspec import Struct, field
from msgspec.structs import replace

from ropewalk.edits.lines import describe
from ropewalk.edits.seen.events import (
    Edited,
    FileEvent,
    MatchesListed,
    NumbersShown,
    OtherCopyNamed,
    Ranges,
    Replaced,
    RevisionQuoted,
    RowsOffered,
    TagShown,
    Viewed,
)
from ropewalk.edits.seen.last_seen import LastSeen
from ropewalk.edits.seen.recollection import Recollection, Step
from ropewalk.edits.seen.since_read import SinceWholeRead
from ropewalk.edits.seen.tags import Tags
from ropewalk_buffers import Delta, LineSet, Snapshot

_MOST_LISTINGS = 16
_MOST_OFFERED = 256
# A file is busy for a session once others have edited it in so many places, one after another.
_BUSY_PLACES = 16
_MOST_STEPS_OWED = 32


class Knowledge(Struct, frozen=True):
    """What a session has been shown of a file. `after` gives the value that follows events."""

    recollection: Recollection | None = None
    # Whether the session has read, written or edited the file, and not just been given numbers.
    viewed: bool = False
    # Whether it knew the file once, but the daemon has since restarted or dropped the record.
    lost: bool = False
    # Whether calls that ran in parallel with the present one have read or edited the file.
    has_parallel_calls: bool = False
    # The text that their edits made of `last_seen`'s, if nobody else changed it meanwhile.
    parallel_result: Snapshot | None = None
    saw_whitespace_marks: bool = False
    told_of_other_copy: bool = False
    # For each quoted text, the snapshot in which a refusal numbered its matches.
    listings: Mapping[bytes, Snapshot] = {}
    # What refusals have shown since the last edit.
    offer: RowsOffered | None = None
    since_whole_read: SinceWholeRead = SinceWholeRead()
    # Shared by every version of this value, as a tag always names the same text.
    tags: Tags = field(default_factory=Tags)
    # Reads take no lock, so one can finish after a later edit. These two tell which came first.
    before_last_view: Recollection | None = None
    edited_at: float = 0.0

    @property
    def seen_text(self) -> Snapshot | None:
        """The text of the session's last view or edit. Unlike `last_seen`, it costs nothing."""
        return self.recollection.snapshot if self.recollection else None

    @property
    def last_seen(self) -> LastSeen | None:
        """That text, with the state of each of its lines."""
        return self.recollection.worked_out() if self.recollection else None

    def after(self, events: Iterable[FileEvent]) -> Knowledge:
        """The knowledge that results from events of this file."""
        knowledge = self
        for event in events:
            knowledge = knowledge._after_one(event)
        return knowledge

    def untold_changes(self, edit: Edited, on_disk: Snapshot | None) -> str:
        """Where others changed an edit's result, if no answer has mentioned that yet."""
        if _is_busy(self.recollection, edit.before):
            return "many places"
        before = self._moved_to(self.last_seen, edit.before, on_disk)
        untold = before.untold and before.after_own(edit.delta, edit.after).untold
        return describe(untold) if untold else ""

    def was_offered(self, snapshot: Snapshot) -> bool:
        """Whether a refusal has shown this very text."""
        return self.offer is not None and self.offer.snapshot.rope == snapshot.rope

    def _after_one(self, file_event: FileEvent) -> Knowledge:
        _, event, on_disk = file_event
        match event:
            case Viewed():
                return self._viewed(event, on_disk)
            case Edited():
                return self._edited(event, on_disk)
            case NumbersShown():
                return self._shown(event.snapshot, (), event.numbered, on_disk)
            case RowsOffered():
                same = self.offer and self.offer.snapshot is event.snapshot
                earlier = self.offer.rows[-_MOST_OFFERED:] if self.offer and same else ()
                offer = RowsOffered(event.snapshot, [*earlier, *event.rows])
                return replace(self._shown(event.snapshot, (), (), on_disk), offer=offer)
            case RevisionQuoted():
                return self._revision_quoted(event.snapshot, on_disk)
            case MatchesListed():
                recent = dict([*self.listings.items()][1 - _MOST_LISTINGS :])
                return replace(self, listings=recent | {event.needle: event.snapshot})
            case Replaced():
                return replace(
                    self,
                    recollection=event.last_seen and Recollection.of(event.last_seen),
                    viewed=event.last_seen is not None,
                    lost=event.lost,
                    since_whole_read=event.since_whole_read,
                )
            case OtherCopyNamed():
                return replace(self, told_of_other_copy=True)
            case TagShown():
                return self  # `KnowledgeLog` stores it in the shared `tags`

    def _viewed(self, view: Viewed, on_disk: Snapshot | None) -> Knowledge:
        marks = self.saw_whitespace_marks or view.with_whitespace_marks
        knowledge = replace(self, viewed=True, listings={}, saw_whitespace_marks=marks)
        is_other_text = self.seen_text not in (None, view.snapshot)
        if is_other_text and 0 < view.read_at < self.edited_at:
            return knowledge  # the session's own edit overtook the read, so its text is outdated
        return replace(
            knowledge._shown(view.snapshot, view.rows, view.numbered, on_disk),
            since_whole_read=self.since_whole_read.after_read(view.snapshot, view.rows),
        )

    def _edited(self, edit: Edited, on_disk: Snapshot | None) -> Knowledge:
        start, rows = self.recollection, list(edit.rows)
        if start and start.snapshot is not edit.before and start.snapshot.rope == edit.after.rope:
            # A parallel read saw the result first, and took it for someone else's change.
            rows, start = [*start.worked_out().fresh, *rows], self.before_last_view

        def own_edit(before: LastSeen) -> LastSeen:
            after = before.after_own(edit.delta, edit.after).shown(rows, edit.numbered)
            return replace(after, untold=LineSet())

        return replace(
            self,
            recollection=self._follow(start, edit.before, on_disk, own_edit, edit.after),
            viewed=True,
            listings={},
            offer=None,
            since_whole_read=self.since_whole_read.after_edit(
                edit.delta, edit.after, is_overwrite=edit.is_overwrite
            ),
            before_last_view=None,
            edited_at=edit.at,
        )

    def _revision_quoted(self, current: Snapshot, on_disk: Snapshot | None) -> Knowledge:
        last_seen = self.last_seen
        if self.offer and self.was_offered(current):
            last_seen = self._moved_to(last_seen, current, on_disk).shown(self.offer.rows)
        elif not last_seen or last_seen.snapshot.rope != current.rope:
            last_seen = LastSeen(current)
        listings = {key: text for key, text in self.listings.items() if text is current}
        return replace(
            self, recollection=Recollection.of(last_seen), viewed=True, listings=listings
        )

    def _shown(
        self, snapshot: Snapshot, rows: Ranges, numbered: Ranges, on_disk: Snapshot | None
    ) -> Knowledge:
        is_other_text = self.seen_text not in (None, snapshot)
        return replace(
            self,
            recollection=self._follow(
                self.recollection,
                snapshot,
                on_disk,
                lambda now: now.shown(rows, numbered),
                snapshot,
            ),
            before_last_view=self.recollection if is_other_text else self.before_last_view,
        )

    def _follow(
        self,
        start: Recollection | None,
        current: Snapshot,
        on_disk: Snapshot | None,
        step: Step,
        result: Snapshot,
    ) -> Recollection:
        """Follows others' changes up to `current`, and then takes a step that leads to `result`.

        In a busy file that work is put off. A session that goes on without needing it forgets the
        lines that it was shown, and must be shown them again before it edits them by position.
        """
        owed, is_busy = start.steps_owed if start else 0, _is_busy(start, current)
        if start and (is_busy or 0 < owed < _MOST_STEPS_OWED):
            if owed < _MOST_STEPS_OWED:
                return Recollection(result, (start, lambda seen: step(_moved(seen, current))))
            return Recollection.of(step(_forgotten(current)))
        seen = start.worked_out() if start else None
        return Recollection.of(step(self._moved_to(seen, current, on_disk)))

    def _moved_to(
        self, last_seen: LastSeen | None, snapshot: Snapshot, on_disk: Snapshot | None
    ) -> LastSeen:
        if last_seen:
            return _moved(last_seen, snapshot)
        # The session may believe the disk, if it used a shell.
        return _forgotten(snapshot) if self.lost else _first_met(on_disk or snapshot, snapshot)


def _is_busy(recollection: Recollection | None, current: Snapshot) -> bool:
    return bool(recollection and current.was_edited_all_over(recollection.snapshot, _BUSY_PLACES))


def _moved(last_seen: LastSeen, snapshot: Snapshot) -> LastSeen:
    """`last_seen` renumbered for `snapshot`, taking every difference as someone else's."""
    if last_seen.snapshot is snapshot:
        return last_seen
    return last_seen.after_others(Delta(last_seen.snapshot, snapshot), snapshot)


def _first_met(believed: Snapshot, snapshot: Snapshot) -> LastSeen:
    """The state in which all that differs from a believed text has still to be shown."""
    return replace(_moved(LastSeen(believed), snapshot), untold=LineSet())


def _forgotten(snapshot: Snapshot) -> LastSeen:
    """The state of a session that may believe anything."""
    return replace(_first_met(Snapshot(b""), snapshot), may_have_shrunk=True)
