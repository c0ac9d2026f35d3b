"""Working out the text that a buffer should have, from its base and the disk."""

from typing import NamedTuple

from ropewalk.edits.resolve.endings import with_crlf
from ropewalk.history.merge import Overlap, merge
from ropewalk.workspace.editors.bases import agrees, base_from_text
from ropewalk.workspace.editors.editor import Mirror
from ropewalk.workspace.editors.unsaved_work import Base, Certainty
from ropewalk.workspace.tracking.merge_history import MergeHistory
from ropewalk_buffers import LineSet, Rope, Snapshot, is_all_crlf, is_utf8


class MergePlan(NamedTuple):
    """The buffer's next text and base. With an `overlap`, that text lacks the disk's changes."""

    text: Snapshot
    base: Base
    # The base before the merge, if the disk's changes were taken in.
    merged_from: Snapshot | None = None
    overlap: Overlap | None = None


class DiskMerge(NamedTuple):
    """One version of a buffer, and its file as it is now."""

    mirror: Mirror
    disk: Base
    history: MergeHistory | None

    def checked(self, ours: Snapshot, base: Base) -> Base:
        """A text's base, once history has had its say."""
        if base.certainty is not Certainty.UNCHECKED:
            return base
        if inferred := self.history and self.history.infer_base(ours):
            return base_from_text(inferred, self.mirror)
        return base._replace(certainty=Certainty.ASSUMED)

    def plan(self, ours: Snapshot, base: Base) -> MergePlan:
        """Takes the disk's changes since `base` into a text for the buffer."""
        mirror, disk, history = self
        base = self.checked(ours, base)
        if disk.is_same_version(base):
            return MergePlan(ours, base if base.text else disk._replace(certainty=base.certainty))
        if not disk.fingerprint:
            return MergePlan(ours, base)
        if disk.text is None or base.is_converted_in(disk):
            return MergePlan(ours, base, overlap=Overlap(LineSet()))
        earlier = base.text or (history.text(base.fingerprint) if history else None)
        if agrees(mirror._replace(snapshot=ours), disk):
            return MergePlan(ours, disk._replace(is_merged=True))
        base = base._replace(text=earlier)
        # A command that writes its output to the file leaves it empty for as long as it runs.
        if earlier is None or not len(disk.text.rope) or not _can_merge(mirror, base, disk):
            return MergePlan(ours, base, overlap=Overlap(LineSet()))
        theirs = disk.text
        if _was_normalised(earlier.rope, ours.rope):
            earlier, theirs = (_with_endings_of(ours.rope, text) for text in (earlier, theirs))
        merged = merge(earlier, ours, theirs, history.agents_lines() if history else ())
        if isinstance(merged, Overlap):
            return MergePlan(ours, base, overlap=merged)
        return MergePlan(merged, disk._replace(is_merged=True), merged_from=base.text)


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
