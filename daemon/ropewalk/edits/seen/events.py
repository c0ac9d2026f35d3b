"""The things that change what a session knows of a file.

Resolving and rendering only return these. `tools.replies.deliver` is the one place that records
them, and `Knowledge.after` says what each one means. Lines are 0-based, half-open ranges.
"""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from ropewalk.edits.seen.last_seen import LastSeen
from ropewalk.edits.seen.since_read import SinceWholeRead
from ropewalk_buffers import Delta, Snapshot

Ranges = Sequence[tuple[int, int]]

# The key of `MatchesListed` for the lines of `name@LINE` selectors. No quoted text is empty.
SELECTORS = b""


class Viewed(Struct, frozen=True):
    """A read, begun at `read_at`, showed `rows` whole and only the numbers of `numbered`."""

    snapshot: Snapshot
    rows: Ranges
    numbered: Ranges = ()
    read_at: float = 0.0
    with_whitespace_marks: bool = False


class NumbersShown(Struct, frozen=True):
    """A search or an outline gave line numbers, so older ones are no longer safe to carry."""

    snapshot: Snapshot
    numbered: Ranges = ()


class RowsOffered(Struct, frozen=True):
    """A refusal showed lines. They count as seen once a call quotes the snapshot's revision."""

    snapshot: Snapshot
    rows: Ranges


class RevisionQuoted(Struct, frozen=True):
    """A call quoted the revision of the current text, so its line numbers mean that text."""

    snapshot: Snapshot


class MatchesListed(Struct, frozen=True):
    """A refusal numbered the matches of a text, and a retry may pick one by its number."""

    needle: bytes
    snapshot: Snapshot


class TagShown(Struct, frozen=True):
    """Lines were shown under a hashline tag."""

    tag: str
    snapshot: Snapshot
    rows: Ranges


class Edited(Struct, frozen=True):
    """The session's own edit landed at the time `at`, and its answer showed `rows`."""

    before: Snapshot
    delta: Delta
    after: Snapshot
    rows: Ranges
    numbered: Ranges
    at: float
    is_overwrite: bool


class Replaced(Struct, frozen=True):
    """The path holds another file now, or none, or the same bytes read in another encoding."""

    last_seen: LastSeen | None = None
    since_whole_read: SinceWholeRead = SinceWholeRead()
    lost: bool = False


class OtherCopyNamed(Struct, frozen=True):
    """A refusal said that the session has read only a worktree's copy of this file."""


Event = (
    Viewed
    | NumbersShown
    | RowsOffered
    | RevisionQuoted
    | MatchesListed
    | TagShown
    | Edited
    | Replaced
    | OtherCopyNamed
)


class FileEvent(NamedTuple):
    """An event for the file at a real path. `on_disk` is as in `FileState`."""

    path: str
    event: Event
    on_disk: Snapshot | None = None
