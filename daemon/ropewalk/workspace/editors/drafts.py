"""What the journal keeps of an unsaved buffer, for when the editor or the daemon starts again."""

import sqlite3
import time
from collections.abc import Callable, Collection
from contextlib import suppress

import zstandard
from msgspec import msgpack

from ropewalk.history.journal import Journal
from ropewalk.workspace.editors.editor import Buffer, Editor
from ropewalk.workspace.editors.unsaved_work import Base, Draft
from ropewalk_buffers import Snapshot

_MOST_TEXT_BYTES = 16 << 20


class Drafts:
    """One for each file and editor process. A secret file has none."""

    def __init__(self, journal: Journal, is_secret: Callable[[str], bool]) -> None:
        self._presence = journal.presence
        self._is_secret = is_secret

    def keep(self, buffer: Buffer, *, leaving: bool = False) -> Draft | None:
        """Keeps a buffer's base and, if its editor is `leaving`, its text."""
        base, mirror, editor = buffer.base, buffer.mirror, buffer.editor
        buffer.kept_base = base
        if self._is_secret(buffer.path):
            self.drop(buffer.path, editor.pid or 0)
            return None
        draft = Draft(
            editor.pid or 0,
            time.time(),
            (base.fingerprint, _storable(base.text), *base[2:]),
            mirror.state.restorable,
            _storable(mirror.snapshot) if leaving else None,
            list(buffer.trail.fingerprints) if leaving else [],
            buffer.trail.has_paused,
            opened_with=_storable(buffer.opened_with) if leaving else None,
            has_saved=bool(buffer.last_saved),
            opened=buffer.opened_on_clock,
        )
        if not leaving:
            return self._write(buffer, draft)
        later = self._of_successors(buffer, draft)
        earlier = buffer.draft
        while earlier and any(earlier.opened == each.opened for each in later):
            earlier = earlier.earlier
        draft = self._write(buffer, draft.after(earlier))
        for successor in later:
            draft = self._write(buffer, successor.after(draft))
        return draft

    def find(self, path: str, editor: Editor, present: Collection[Editor]) -> Draft | None:
        """The editor's own draft, or else the newest of one like it that is not `present`."""
        records = self._records(path, editor.name)
        absent = [pid for pid in records if all(other.pid != pid for other in present)]
        pids = [editor.pid] if editor.pid in records else absent
        return _decoded(records[pids[0] or 0]) if pids else None

    def without_backup(self, editor: Editor, present: Collection[Editor]) -> list[str]:
        """The files whose drafts the editor would find, and may not open again by itself."""
        with suppress(sqlite3.Error):
            paths = self._presence.drafted_paths(editor.name)
            return [p for p in paths if (d := self.find(p, editor, present)) and d.lacks_backup]
        return []

    def is_restorable(self, path: str, editor: str, pid: int) -> bool:
        """Whether an editor that has gone said that it would bring this buffer back."""
        record = self._records(path, editor).get(pid)
        return bool(record and _decoded(record).restorable)

    def drop(self, path: str, pid: int) -> None:
        """Forgets a draft."""
        self._presence.drop_draft(path, pid)

    def drop_used(self, path: str, draft: Draft | None) -> None:
        """Forgets a draft that was merged, and those that it continued."""
        while draft:
            self.drop(path, draft.pid)
            draft = draft.earlier

    def _of_successors(self, buffer: Buffer, draft: Draft) -> list[Draft]:
        """The drafts of windows that took a lost one's place and left before it, oldest first."""
        if not (draft.restorable and buffer.trail.is_cut_off):
            return []
        kept = map(_decoded, self._records(buffer.path, buffer.editor.name).values())
        later = [d for d in kept if d.restorable and d.text is not None and d.opened > draft.opened]
        return sorted(later, key=lambda each: each.opened)

    def _write(self, buffer: Buffer, draft: Draft) -> Draft:
        record = zstandard.compress(msgpack.encode(draft), 1)
        self._presence.keep_draft(buffer.path, draft.pid, buffer.editor.name, record)
        return draft

    def _records(self, path: str, editor: str) -> dict[int, bytes]:
        with suppress(sqlite3.Error):
            return self._presence.drafts(path, editor)
        return {}


def base_of(draft: Draft) -> Base:
    """The base that a draft's buffer had."""
    fingerprint, text = draft.base[:2]
    return Base(fingerprint, None if text is None else Snapshot(text), *draft.base[2:])


def _storable(text: Snapshot | None) -> bytes | None:
    return bytes(text.rope) if text and len(text.rope) <= _MOST_TEXT_BYTES else None


def _decoded(record: bytes) -> Draft:
    return msgpack.decode(zstandard.decompress(record), type=Draft)
