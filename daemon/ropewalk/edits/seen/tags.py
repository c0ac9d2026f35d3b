"""The four-digit tags under which a session was shown the snapshots of one file."""

from collections.abc import Sequence
from typing import NamedTuple

from xxhash import xxh32

from ropewalk_buffers import LineSet, Snapshot

_TAGS = 1 << 16
_MOST_SNAPSHOTS = 64
_MOST_BYTES = 128 << 20


class Tagged(NamedTuple):
    """A snapshot and the rows of it that were shown."""

    snapshot: Snapshot
    seen: LineSet


class Tags:
    """A tag stays taken after its snapshot is dropped, so that it never names another text."""

    def __init__(self) -> None:
        self._fingerprints: dict[str, str] = {}
        self._kept: dict[str, Tagged] = {}

    def get(self, tag: str) -> Tagged | None:
        """What a tag stands for, if that is still known."""
        return self._kept.get(tag)

    def show(self, snapshot: Snapshot, ranges: Sequence[tuple[int, int]]) -> str:
        """Records that rows of a snapshot were shown, and gives its tag."""
        state = xxh32()
        for block in snapshot.rope.blocks():
            state.update(block)
        number, fingerprint = state.intdigest(), snapshot.fingerprint
        while (
            self._fingerprints.setdefault(tag := f"{number % _TAGS:04X}", fingerprint)
            != fingerprint
        ):
            number += 1
        earlier = self._kept.pop(tag, None)
        self._kept[tag] = Tagged(snapshot, (earlier.seen if earlier else LineSet()).plus(ranges))
        most = max(4, min(_MOST_SNAPSHOTS, _MOST_BYTES // (len(snapshot.rope) + 1)))
        while len(self._kept) > most:
            del self._kept[next(iter(self._kept))]
        if len(self._fingerprints) > _TAGS // 4:
            del self._fingerprints[next(old for old in self._fingerprints if old not in self._kept)]
        return tag
