"""A whole-file write that takes back an edit made since the file was last read whole.

Subagents share one session. One of them may write from a read that is older than another's edit,
and to the session's other checks that edit counts as seen.
"""

import re
from collections import Counter

from ropewalk.edits.file_state import FileState
from ropewalk.edits.lines import describe
from ropewalk.edits.seen.since_read import HunkText
from ropewalk.edits.slips.slip import Slip, quote, split_without_endings
from ropewalk_buffers import Delta, LineSet, Snapshot

_MOST_HUNKS = 200
_MOST_SHOWN = 10
_WORD = re.compile(rb"[\w\x80-\xff]")


def find_stale_write(
    file: FileState, written: Snapshot, delta: Delta, *, has_revision: bool
) -> list[Slip]:
    """One slip for all the recent edits that `written`, reached by `delta`, would take back."""
    since, current = file.knowledge.since_whole_read, file.snapshot
    hunks = list(since.hunks)
    if has_revision:
        # The caller has the revision from a refusal, or else from the last edit's answer.
        if file.knowledge.was_offered(current):
            return []
        hunks = hunks[: len(hunks) - since.last_edit_hunks]
    elif since.snapshot and since.snapshot is not current:
        # Edits on top of each other, and those of other sessions, show only in the sum.
        hunks += HunkText.all_of(Delta(since.snapshot, current), _MOST_HUNKS)
    # Indexing both texts takes longer than the rest of a write, so look only where it changes them.
    touched = _lines_at(delta) if hunks else set()
    hunks = [h for h in hunks if not touched.isdisjoint(split_without_endings(_all_lines(h)))]
    if not hunks:
        return []
    now, new = _IndexedText(current), _IndexedText(written)
    undone = [hunk for hunk in dict.fromkeys(hunks) if _is_taken_back(hunk, now, new)]
    if not undone:
        return []
    found = (now.rows_of(hunk) for hunk in undone[:_MOST_SHOWN])
    rows = LineSet().plus(each for each in found if each)
    lost = [line for line in split_without_endings(undone[0].added) if now.has_more(line, new)]
    effect = f", such as {quote(lost[0])}" if lost else ""
    place = f" at {describe(rows)}" if rows else ""
    message = (
        f"This write would take back an edit of {file.name}{place}{effect}, made since the file "
        "was last read whole, perhaps by another agent on this connection. Edit only what you "
        "mean to change, or read the whole file again."
    )
    evidence = f"{current.fingerprint} {written.fingerprint}".encode()
    return [Slip(file, message, evidence, list(LineSet().plus(file.around(*r) for r in rows)))]


def _lines_at(delta: Delta) -> set[bytes]:
    """The lines that a change removes or adds, and those beside them."""
    return {
        line
        for a, b, c, d in delta.hunks
        for text in (delta.old.lines(a - 1, b + 1), delta.new.lines(c, d))
        for line in split_without_endings(text)
    }


def _all_lines(hunk: HunkText) -> bytes:
    return b"".join(text.removesuffix(b"\n") + b"\n" for text in hunk if text)


class _IndexedText:
    """A text whose lines, and runs of lines, can be counted whatever their endings."""

    def __init__(self, snapshot: Snapshot) -> None:
        lines = split_without_endings(bytes(snapshot.rope))
        self.counts = Counter(lines)
        self._text = _joined(lines)

    def has_more(self, line: bytes, other: _IndexedText) -> bool:
        return self.counts[line] > other.counts[line]

    def count_run(self, text: bytes) -> int:
        return self._text.count(_joined(split_without_endings(text)))

    def rows_of(self, hunk: HunkText) -> tuple[int, int] | None:
        """Where a hunk's new lines are, if they are still there."""
        for above, below in ((hunk.above, hunk.below), (hunk.above, b""), (b"", b"")):
            lines = split_without_endings(above + hunk.added + below)
            if lines and (offset := self._text.find(_joined(lines))) >= 0:
                first = self._text.count(b"\n", 0, offset) + bool(above)
                return first, first + max(len(split_without_endings(hunk.added)), 1)
        return None


def _joined(lines: list[bytes]) -> bytes:
    return b"\n%b\n" % b"\n".join(lines)


def _is_taken_back(hunk: HunkText, now: _IndexedText, new: _IndexedText) -> bool:
    removed, added = (Counter(split_without_endings(text)) for text in (hunk.removed, hunk.added))
    old_run = hunk.above + hunk.removed + hunk.below
    new_run = hunk.above + hunk.added + hunk.below
    if (
        old_run
        and (written := new.count_run(old_run))
        # Where blank lines were added to blank ones, the old run is still part of the new.
        and written + (old_run in new_run) > now.count_run(old_run)
        and (not hunk.added or new.count_run(new_run) < now.count_run(new_run))
    ):
        return True
    # A write that has the hunk's result in its place knows the edit, whatever else it moves.
    for kept in (new_run, hunk.above + hunk.added if _WORD.search(hunk.added) else b""):
        if kept and 0 < now.count_run(kept) <= new.count_run(kept):
            return False
    # The write may change the lines beside the hunk too, so judge by the hunk's own lines.
    gone = [line for line in removed - added if _WORD.search(line)]
    made = [line for line in added - removed if _WORD.search(line) and now.counts[line]]
    restored = any(new.has_more(line, now) for line in gone)
    if gone and made and restored:
        return any(now.has_more(line, new) for line in made)
    if gone and len(made) <= len(gone):
        # A line that the file holds elsewhere too may be written anew for any reason.
        telling = [line for line in gone if not now.counts[line]]
        return 2 * sum(line in new.counts for line in telling) > len(telling)
    # Lines were added. If the text around them is gone too, the write replaces all that part.
    beside = split_without_endings(hunk.above) + split_without_endings(hunk.below)
    telling = [line for line in made if now.counts[line] == added[line]] or made
    is_lost = 2 * sum(now.has_more(line, new) for line in telling) > len(telling)
    return not gone and is_lost and any(line in new.counts for line in beside)
