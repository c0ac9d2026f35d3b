"""Passing unsaved work from an editor that leaves to the one that takes its place."""

import threading
import time
from collections.abc import Callable, Sequence

from ropewalk.workspace.editors.drafts import Drafts
from ropewalk.workspace.editors.editor import Buffer, Editor
from ropewalk.workspace.editors.unsaved_work import Certainty, Draft

# A window may reconnect before its last connection has ended, but not by more than this.
_OVERLAP_SECONDS = 30.0


class Handover:
    """Either may come first: the successor finds a draft, or the one that leaves hands it over."""

    def __init__(self, drafts: Drafts, buffers_of: Callable[[str], Sequence[Buffer]]) -> None:
        self._drafts = drafts
        self._buffers_of = buffers_of
        self._ready_at: dict[Editor, float] = {}
        # Held from looking for a buffer's draft until the buffer is listed, and while one is left.
        self.lock = threading.RLock()

    def arrived(self, editor: Editor, present: Sequence[Editor]) -> None:
        """An editor has opened all its buffers."""
        self._ready_at[editor] = time.monotonic()
        self._offer_drafts(editor, present)
        for other in present:
            if other is not editor and other.name == editor.name:
                other.tell_of_peer()

    def departed(self, editor: Editor, present: Sequence[Editor]) -> None:
        """An editor has left its drafts."""
        self._ready_at.pop(editor, None)
        for other, ready_at in list(self._ready_at.items()):
            if other.name == editor.name and time.monotonic() - ready_at < _OVERLAP_SECONDS:
                self._offer_drafts(other, present)

    def leave_draft(self, buffer: Buffer) -> None:
        """Keeps the work of a buffer whose editor has left, and gives it to its successors."""
        buffer.has_left = True
        with self.lock:
            if self._is_mere_backup(buffer):
                return
            with buffer.hold_lock:
                draft = self._drafts.keep(buffer, leaving=True)
                buffer.kept_base = None  # so that the draft outlives the hold
            if not draft or not draft.restorable:
                return
            for other in self._peers(buffer):
                is_new = time.monotonic() - other.opened_at < _OVERLAP_SECONDS
                # However long the old window took to go, the new one may hold only its backup.
                is_behind = other.mirror.dirty and (
                    other.base.certainty is Certainty.UNCHECKED
                    or other.mirror.snapshot.fingerprint in draft.fingerprints
                )
                if is_new or is_behind:
                    other.draft = draft

    def give_up(self, buffer: Buffer, draft: Draft) -> None:
        """A buffer does not continue this draft. One that it was handed meanwhile stays."""
        with self.lock:
            if buffer.draft is draft:
                buffer.draft = None

    def is_awaited_by(self, buffer: Buffer) -> bool:
        """Whether a buffer may continue the work of a silent window that has yet to leave."""
        may_continue = bool(buffer.draft) or buffer.base.certainty is Certainty.UNCHECKED
        return may_continue and any(
            other.mirror.state.restorable and other.has_work and other.editor.sync(other)
            for other in self._peers(buffer)
        )

    def _is_mere_backup(self, buffer: Buffer) -> bool:
        """Whether it is unmerged, and only an earlier state of a draft or of another window."""
        text = buffer.mirror.snapshot.fingerprint
        trails = [other.trail.fingerprints.copy() for other in self._peers(buffer)]
        is_known = text in (buffer.draft.fingerprints if buffer.draft else ())
        is_unmerged = buffer.base.certainty is Certainty.UNCHECKED
        return is_unmerged and (is_known or any(text in trail for trail in trails))

    def _peers(self, buffer: Buffer) -> list[Buffer]:
        name, others = buffer.editor.name, self._buffers_of(buffer.path)
        return [other for other in others if other is not buffer and other.editor.name == name]

    def _offer_drafts(self, editor: Editor, present: Sequence[Editor]) -> None:
        for path in self._drafts.without_backup(editor, present):
            if not any(buffer.editor is editor for buffer in self._buffers_of(path)):
                editor.offer_draft(path)
