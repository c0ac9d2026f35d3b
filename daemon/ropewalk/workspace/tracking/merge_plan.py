"""Working out the text that a buffer should have, from its base, its draft and the disk."""

import time
from typing import NamedTuple

from ropewalk.edits.resolve.endings import with_crlf
from ropewalk.history.merge import Overlap, merge
from ropewalk.workspace.editors.bases import agrees, base_from_text
from ropewalk.workspace.editors.drafts import base_of
from ropewalk.workspace.editors.editor import Base, Buffer, Certainty, Draft, Mirror
from ropewalk.workspace.tracking.merge_history import MergeHistory
from ropewalk_buffers import LineSet, Rope, Snapshot, is_all_crlf, is_utf8, narrowed

# An editor that has just started may show a file as saved, and restore its unsaved text after that.
_RESTORING_SECONDS = 1.0


class MergePlan(NamedTuple):
    """The buffer's next text and base. With an `overlap`, that text lacks the disk's changes."""

    text: Snapshot
    base: Base
    # The base before the merge, if the disk's changes were taken in.
    merged_from: Snapshot | None = None
    overlap: Overlap | None = None
    uses_draft: bool = False


def plan_merge(
    buffer: Buffer, mirror: Mirror, disk: Base, history: MergeHistory | None
) -> MergePlan:
    """What to do with one version of a buffer. `disk` is the file as it is now."""
    recalled = buffer.draft and _recall(buffer, buffer.draft, mirror, disk, history)
    plan = recalled or MergePlan(mirror.snapshot, buffer.base)
    ours, base = plan.text, plan.base
    if not recalled and not mirror.dirty:
        return plan
    if base.certainty is Certainty.UNCHECKED:
        inferred = history and history.infer_base(ours)
        assumed = base._replace(certainty=Certainty.ASSUMED)
        base = base_from_text(inferred, mirror) if inferred else assumed
    if disk.is_same_version(base):
        return plan._replace(base=base if base.text else disk._replace(certainty=base.certainty))
    if not disk.fingerprint:
        return plan._replace(base=base)
    if disk.text is None or base.is_converted_in(disk):
        return plan._replace(base=base, overlap=Overlap(LineSet()))
    earlier = base.text or (history.text(base.fingerprint) if history else None)
    if agrees(mirror._replace(snapshot=ours), disk):
        return plan._replace(base=disk._replace(is_merged=True))
    base = base._replace(text=earlier)
    # A command that writes its output to the file leaves it empty for as long as it runs.
    if earlier is None or not len(disk.text.rope) or not _can_merge(mirror, base, disk):
        return plan._replace(base=base, overlap=Overlap(LineSet()))
    theirs = disk.text
    if _was_normalised(earlier.rope, ours.rope):
        earlier, theirs = (_with_endings_of(ours.rope, text) for text in (earlier, theirs))
    merged = merge(earlier, ours, theirs, history.agents_lines() if history else ())
    if isinstance(merged, Overlap):
        return plan._replace(base=base, overlap=merged)
    return plan._replace(text=merged, base=disk._replace(is_merged=True), merged_from=base.text)


def _recall(
    buffer: Buffer, draft: Draft, mirror: Mirror, disk: Base, history: MergeHistory | None
) -> MergePlan | None:
    """The work of a buffer that has come back, whose editor may have kept only a part of it.

    None while there is no sign that this buffer continues the draft.
    """
    text, base = mirror.snapshot, base_of(draft)
    last = text if draft.text is None else Snapshot(draft.text)
    is_earlier_state = text.fingerprint in draft.fingerprints
    if mirror.dirty:
        if is_earlier_state:
            return MergePlan(last, base, uses_draft=True)
        if buffer.base.certainty is Certainty.UNCHECKED:
            return MergePlan(_recovered(base, text, last), base, uses_draft=True)
        if draft.lacks_backup:
            return MergePlan(_combined(base, text, last), buffer.base, uses_draft=True)
    elif is_earlier_state and agrees(mirror, disk):  # it was saved before the plugin had started
        overwritten = history and history.agents_text_since(draft.time)
        return MergePlan(_combined(base, last, overwritten or last), disk, uses_draft=True)
    elif draft.lacks_backup and time.monotonic() - buffer.opened_at > _RESTORING_SECONDS:
        return MergePlan(last, base, uses_draft=True)
    return None


def _recovered(base: Base, backup: Snapshot, last: Snapshot) -> Snapshot:
    """A backup that we never saw, together with the last text that we did.

    Keys are reported in batches, so the backup may be from before or after that text. Where the
    two differ, the last text is taken only if it has all that the backup has.
    """
    own, other = _combined(base, backup, last), _combined(base, last, backup)
    data = bytes(own.rope)
    difference = narrowed(0, data, bytes(other.rope))
    remaining = iter(difference.text)
    has_all = all(byte in remaining for byte in data[difference.start : difference.end])
    return other if has_all else own


def _combined(base: Base, ours: Snapshot, theirs: Snapshot) -> Snapshot:
    """Both texts' changes where they fit together, and ours where they do not."""
    merged = merge(base.text, ours, theirs) if base.text else ours
    return merged if isinstance(merged, Snapshot) else merged.rest or ours


def _can_merge(mirror: Mirror, base: Base, disk: Base) -> bool:
    """Whether all three texts are exactly what their bytes say."""
    is_exact = not mirror.state.lossy and not mirror.out_of_step and base.encoding == disk.encoding
    return is_exact and all(b.text and is_utf8(bytes(b.text.rope)) for b in (base, disk))


def _was_normalised(base: Rope, buffer: Rope) -> bool:
    """Whether the editor gave one ending to all lines of a file that had both."""
    return 0 < base.crlfs < base.newlines and buffer.crlfs in (0, buffer.newlines)


def _with_endings_of(buffer: Rope, text: Snapshot) -> Snapshot:
    data = bytes(text.rope)
    return Snapshot(with_crlf(data) if is_all_crlf(buffer) else data.replace(b"\r\n", b"\n"))
