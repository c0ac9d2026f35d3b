"""All that one session remembers of one file."""

import threading
import time
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ropewalk.edits.seen.last_seen import LastSeen
from ropewalk.edits.seen.tags import Tags
from ropewalk_buffers import Delta, LineSet, Snapshot

Ranges = Sequence[tuple[int, int]]

# What the lines in `name@LINE` selectors are listed under. No text to match is empty.
SELECTORS = b""
_MOST_LISTINGS = 16
_MOST_OFFERED = 256


class Offer(NamedTuple):
    """Rows that refusals showed. They count as seen for a call that quotes the revision."""

    snapshot: Snapshot
    ranges: Ranges


class Knowledge:
    """Shared by the session's parallel calls, so it changes only under its lock.

    `lost` says that the session knew the file once, but that knowledge was not kept.
    """

    def __init__(self, *, lost: bool = False) -> None:
        self.last_seen: LastSeen | None = None
        # Whether the session has viewed, written or edited the file, not just been given numbers.
        self.viewed = False
        self.lost = lost
        # While a buffer is unsaved, the text that the session may have read by other means.
        self.on_disk: Snapshot | None = None
        self.tags = Tags()
        # The snapshot in which a refusal numbered the matches of each text.
        self.listings: dict[bytes, Snapshot] = {}
        self._offer: Offer | None = None
        self._seen_before_view: LastSeen | None = None
        self._edited_at = 0.0
        self._lock = threading.Lock()

    def show(
        self, snapshot: Snapshot, rows: Ranges, numbered: Ranges = (), *, read_at: float = 0.0
    ) -> None:
        """Records a view of `rows`, and of only the numbers of `numbered`, begun at `read_at`."""
        with self._lock:
            self.viewed, self.listings = True, {}
            overtaken = self.last_seen and self.last_seen.snapshot is not snapshot
            if not (overtaken and 0 < read_at < self._edited_at):  # by the session's own edit
                self._show(snapshot, rows, numbered)

    def show_numbers(self, snapshot: Snapshot, numbered: Ranges = ()) -> None:
        """Records that numbers of this text were given, so older ones are not safe to carry."""
        with self._lock:
            self._show(snapshot, (), numbered)

    def show_tagged(self, snapshot: Snapshot, rows: Ranges) -> str:
        """Records rows shown under a tag, and gives the tag."""
        with self._lock:
            return self.tags.show(snapshot, rows)

    def list_matches(self, needle: bytes, snapshot: Snapshot) -> None:
        """Records the text in which a refusal numbered the matches that a retry picks from."""
        self.listings = dict([*self.listings.items()][1 - _MOST_LISTINGS :]) | {needle: snapshot}

    def make_offer(self, snapshot: Snapshot, rows: Ranges) -> None:
        """Records what a refusal showed."""
        with self._lock:
            same = self._offer and self._offer.snapshot is snapshot
            earlier = self._offer.ranges[-_MOST_OFFERED:] if self._offer and same else []
            self._offer = Offer(snapshot, [*earlier, *rows])

    def accept_revision(self, current: Snapshot) -> None:
        """Records that a call quoted the revision of `current`, so its numbers mean that text."""
        with self._lock:
            self.viewed = True
            self.listings = {key: text for key, text in self.listings.items() if text is current}
            if self._offer and self._offer.snapshot.rope == current.rope:
                self.last_seen = self._brought_to(self.last_seen, current).shown(self._offer.ranges)
            elif not self.last_seen or self.last_seen.snapshot.rope != current.rope:
                self.last_seen = LastSeen(current)

    def edited(self, before: Snapshot, delta: Delta, after: Snapshot) -> LineSet:
        """Records the session's own edit, and gives the rows of others' changes not yet told."""
        with self._lock:
            last_seen, shown = self.last_seen, LineSet()
            if (
                last_seen
                and last_seen.snapshot is not before
                and last_seen.snapshot.rope == after.rope
            ):
                # A parallel view saw the result first, and took it for someone else's.
                shown, last_seen = last_seen.fresh, self._seen_before_view
            last_seen = self._brought_to(last_seen, before).after_own(delta, after)
            self.last_seen = replace(
                last_seen.shown(list(shown)) if shown else last_seen, untold=LineSet()
            )
            self.viewed, self._offer, self._edited_at = True, None, time.monotonic()
            self._seen_before_view = None
        return last_seen.untold

    def begin_anew(self, last_seen: LastSeen | None, *, lost: bool = False) -> None:
        """Records that the path holds another file now, or the same bytes read as another text."""
        with self._lock:
            self.last_seen, self.viewed, self.lost = last_seen, last_seen is not None, lost

    def _show(self, snapshot: Snapshot, rows: Ranges, numbered: Ranges) -> None:
        if self.last_seen and self.last_seen.snapshot is not snapshot:
            self._seen_before_view = self.last_seen
        self.last_seen = self._brought_to(self.last_seen, snapshot).shown(rows, numbered)

    def _brought_to(self, last_seen: LastSeen | None, snapshot: Snapshot) -> LastSeen:
        if last_seen is None:
            # Whatever differs from what the session may believe has still to be shown to it.
            believed = Snapshot(b"") if self.lost else self.on_disk or snapshot
            return replace(self._brought_to(LastSeen(believed), snapshot), untold=LineSet())
        if last_seen.snapshot is snapshot:
            return last_seen
        return last_seen.after_others(Delta(last_seen.snapshot, snapshot), snapshot)
