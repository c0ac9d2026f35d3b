"""The four-digit hashline tags under which a session was shown the snapshots of one file."""

import threading
from collections.abc import Sequence
from typing import NamedTuple

from xxhash import xxh32

from ropewalk_buffers import LineSet, Snapshot

_TAGS = 1 << 16
_MOST_SNAPSHOTS = 64
_MOST_BYTES = 128 << 20


class Tagged(NamedTuple):
    """A snapshot and the lines of it that were shown."""

    snapshot: Snapshot
    seen: LineSet


class Tags:
    """Maps tags to snapshots. A dropped snapshot's tag stays taken, and names no other text."""

    def __init__(self) -> None:
        self._fingerprints: dict[str, str] = {}
        self._kept: dict[str, Tagged] = {}
        self._lock = threading.Lock()

    def get(self, tag: str) -> Tagged | None:
        """What a tag stands for, if it was shown and is still kept."""
        with self._lock:
            return self._kept.get(tag)

    def reserve(self, snapshot: Snapshot) -> str:
        """The tag for a snapshot. A patch can use it only after `record`."""
        state = xxh32()
        for block in snapshot.rope.blocks():
            state.update(block)
        number, fingerprint = state.intdigest(), snapshot.fingerprint
        with self._lock:
            taken = self._fingerprints
            while taken.setdefault(tag := f"{number % _TAGS:04X}", fingerprint) != fingerprint:
                number += 1
            if len(taken) > _TAGS // 4:
                del taken[next(old for old in taken if old not in self._kept and old != tag)]
        return tag

    def record(self, tag: str, snapshot: Snapshot, rows: Sequence[tuple[int, int]]) -> None:
        """Records that lines of a snapshot were shown under its tag."""
        most = max(4, min(_MOST_SNAPSHOTS, _MOST_BYTES // (len(snapshot.rope) + 1)))
        with self._lock:
            earlier = self._kept.pop(tag, None)
            self._kept[tag] = Tagged(snapshot, (earlier.seen if earlier else LineSet()).plus(rows))
            while len(self._kept) > most:
                del self._kept[next(iter(self._kept))]
