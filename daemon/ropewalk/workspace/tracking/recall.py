"""Putting back the work that a buffer lacks when its editor restores it, or fails to."""

import time
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from ropewalk.history.joining import joined
from ropewalk.workspace.editors.bases import agrees
from ropewalk.workspace.editors.drafts import base_of
from ropewalk.workspace.editors.editor import Buffer
from ropewalk.workspace.editors.unsaved_work import Base, Certainty, Draft
from ropewalk.workspace.tracking.merge_history import distance
from ropewalk.workspace.tracking.merge_plan import DiskMerge, MergePlan
from ropewalk_buffers import Delta, Snapshot

# An editor that has just started may show a file as saved, and restore its unsaved text after that.
_RESTORING_SECONDS = 1.0
# How far we search for what was typed into a backup before we saw it.
_MOST_TYPED_BYTES, _MOST_GUESSES, _MOST_GUESSED_BYTES = 64, 5000, 32 << 20
# Typing may end as the other text does there, which hides that much of it from a diff.
_MOST_ALIKE_BYTES = 8


class _Work(NamedTuple):
    """A buffer's unsaved work, which may continue a draft."""

    # Its text, and then earlier ones. The last is the one that it opened with.
    texts: Sequence[Snapshot]
    base: Base
    has_saved: bool


def recall(buffer: Buffer, draft: Draft, onto_disk: DiskMerge) -> MergePlan | None:
    """None while there is no sign that the buffer continues the draft."""
    mirror, disk, history = onto_disk
    texts = (mirror.snapshot, *reversed(buffer.trail.recent.copy()), buffer.opened_with)
    work = _Work(texts, buffer.base, bool(buffer.last_saved))
    if mirror.dirty:
        return _continued(work, draft, onto_disk)
    if not (left := _left_in(draft, onto_disk)):
        return None
    (last, base), is_on_disk = left, agrees(mirror, disk)
    if is_on_disk and mirror.snapshot.fingerprint in draft.fingerprints:  # a backup was saved
        overwritten = history and history.agents_text_since(draft.time)
        whole = joined(base.text, last, overwritten) if base.text and overwritten else last
        return onto_disk.plan(whole, disk)
    if time.monotonic() - buffer.opened_at < _RESTORING_SECONDS:
        return None
    if is_on_disk and work.has_saved:
        return _continued(work, draft, onto_disk)
    return onto_disk.plan(last, base) if draft.lacks_backup else None


def _left_in(draft: Draft, onto_disk: DiskMerge) -> tuple[Snapshot, Base] | None:
    """A draft's text and base, together with any work that its buffer had yet to take up."""
    if draft.text is None:
        return None
    text, base = Snapshot(draft.text), base_of(draft)
    texts = [text] if draft.opened_with is None else [text, Snapshot(draft.opened_with)]
    work = _Work(texts, base, draft.has_saved)
    plan = _continued(work, draft.earlier, onto_disk) if draft.earlier else None
    return (plan.text, plan.base) if plan else (text, onto_disk.checked(text, base))


def _continued(work: _Work, draft: Draft, onto_disk: DiskMerge) -> MergePlan | None:
    """Joins the two from the last text that both had, if one can be found."""
    text, is_unchecked = work.texts[0], work.base.certainty is Certainty.UNCHECKED
    if not (left := _left_in(draft, onto_disk)):
        return onto_disk.plan(text, base_of(draft)) if is_unchecked else None
    (last, base), known = left, set(draft.fingerprints)
    may_be_typed_in = known and (is_unchecked or work.has_saved)
    candidates = chain(work.texts, _before_typing(work.texts[-1], last) if may_be_typed_in else ())
    if backup := next((each for each in candidates if each.fingerprint in known), None):
        is_saved = work.has_saved or backup.fingerprint == work.base.fingerprint
        return onto_disk.plan(joined(backup, last, text), work.base if is_saved else base)
    if is_unchecked or draft.lacks_backup:
        return _joined_on_disk(last, base, work, onto_disk)
    return None


def _joined_on_disk(last: Snapshot, base: Base, work: _Work, onto_disk: DiskMerge) -> MergePlan:
    """Joins work and a draft's text that have none in common, once both have the disk's changes."""
    text, disk = work.texts[0], onto_disk.disk.text
    # Keys are reported in batches, so a backup that we never saw may be older or newer than `last`.
    is_unchecked, own = (
        work.base.certainty is Certainty.UNCHECKED,
        onto_disk.checked(text, work.base),
    )
    if is_unchecked and base.text and own.text:
        own = base if distance(text, base.text) <= distance(text, own.text) else own
    is_backup = is_unchecked and text.fingerprint == work.texts[-1].fingerprint
    old, new = onto_disk.plan(last, base), onto_disk.plan(text, own)
    if disk and not old.overlap and not new.overlap:
        both = joined(disk, old.text, new.text, may_repeat=is_unchecked, is_backup=is_backup)
        return old._replace(text=both)
    both = (
        joined(base.text, last, text, may_repeat=True, is_backup=is_backup) if base.text else text
    )
    # What the person has just saved is no change by others.
    return onto_disk.plan(both, work.base if work.has_saved else base)


def _before_typing(text: Snapshot, last: Snapshot) -> Iterator[Snapshot]:
    """What a backup may have been, if it was typed in at one place where it differs from `last`."""
    data = bytes(text.rope)
    places = [splice for splice in Delta(text, last).minimal_change() if splice.end > splice.start]
    guesses = (
        Snapshot(data[:at] + data[at + length :])
        for length in range(1, _MOST_TYPED_BYTES + 1)
        for start, end, _ in places
        for at in range(start, min(end, end + _MOST_ALIKE_BYTES + 1 - length))
    )
    yield from islice(guesses, min(_MOST_GUESSES, _MOST_GUESSED_BYTES // (len(data) + 1)))
