"""A text at one moment, which remembers where its recent changes were."""

import hashlib
from itertools import count
from typing import NamedTuple

from xxhash import xxh3_128

from ropewalk_buffers.change import Change, Splice, narrowed
from ropewalk_buffers.position_map import ByteRegion, compose
from ropewalk_buffers.rope import Rope

# A snapshot remembers at least half this many changed regions, and at most all.
_HISTORY = 8192
# Serials only grow, so an ancestor's is always below its descendant's.
_SERIALS = count(1)


class _Step(NamedTuple):
    parent_serial: int
    regions: list[ByteRegion]
    earlier: _Step | None
    weight: int


def _recent_half(step: _Step | None) -> _Step | None:
    steps, weight = [], 0
    while step and (weight := weight + len(step.regions)) <= _HISTORY // 2:
        steps.append(step)
        step = step.earlier
    kept = None
    for old in reversed(steps):
        weight = len(old.regions) + (kept.weight if kept else 0)
        kept = _Step(old.parent_serial, old.regions, kept, weight)
    return kept


class Snapshot:
    """An immutable text. It holds its ancestors' change positions, but none of their text."""

    __slots__ = ("__weakref__", "_digest", "_fingerprint", "_step", "rope", "serial")

    def __init__(self, text: Rope | bytes) -> None:
        self.rope = text if isinstance(text, Rope) else Rope(text)
        self.serial = next(_SERIALS)
        self._step: _Step | None = None
        self._digest = ""
        self._fingerprint = ""

    @property
    def digest(self) -> str:
        """The text's SHA-256, in hex."""
        if not self._digest:
            self._digest = self._hash(hashlib.sha256())
        return self._digest

    @property
    def fingerprint(self) -> str:
        """A hash that tells texts apart at a tenth of the digest's cost."""
        if not self._fingerprint:
            self._fingerprint = self._hash(xxh3_128())
        return self._fingerprint

    def apply(self, change: Change) -> Snapshot:
        """The descendant that a change gives."""
        if not change:
            return self
        earlier = self._step
        if earlier and earlier.weight > _HISTORY:
            earlier = _recent_half(earlier)
        regions = change.regions()
        child = Snapshot(change.apply(self.rope))
        weight = len(regions) + (earlier.weight if earlier else 0)
        child._step = _Step(self.serial, regions, earlier, weight)
        return child

    def rewritten(self, text: bytes) -> Snapshot:
        """The snapshot for `text`, which came by unknown steps; it shares what memory it can."""
        if self.rope.holds(text):
            return self
        return Snapshot(Change([narrowed(0, bytes(self.rope), text)]).apply(self.rope))

    def regions_since(self, ancestor: Snapshot) -> list[ByteRegion] | None:
        """The byte regions changed since `ancestor`; None if it is not one that is remembered."""
        return self.regions_since_serial(ancestor.serial)

    def differences(self, other: Snapshot) -> list[ByteRegion]:
        """As `regions_since`, from any snapshot. From no ancestor, one region holds them all."""
        if (regions := self.regions_since(other)) is not None:
            return regions
        start, end, text = narrowed(0, bytes(other.rope), bytes(self.rope))
        return [ByteRegion(start, end, start, start + len(text))] if text or end > start else []

    def regions_since_serial(self, serial: int) -> list[ByteRegion] | None:
        """As `regions_since`, for an ancestor of which only the serial was kept."""
        if serial == self.serial:
            return []
        changes, step = [], self._step
        while step and step.parent_serial >= serial:
            changes.append(step.regions)
            if step.parent_serial == serial:
                changes.reverse()
                while len(changes) > 1:  # in pairs, so that a long history costs n log n
                    odd = changes[-1:] if len(changes) % 2 else []
                    changes = [*map(compose, changes[::2], changes[1::2], strict=False), *odd]
                return changes[0]
            step = step.earlier
        return None

    def was_edited_all_over(self, ancestor: Snapshot, places: int) -> bool:
        """Whether so many changes since `ancestor` each began away from the one before it.

        That is true of many writers, and not of one run of typing. It is quick to tell.
        """
        step, serial = self._step, ancestor.serial
        while step and (earlier := step.earlier) and step.parent_serial > serial:
            if places:
                this, last = step.regions[0], earlier.regions[0]
                places -= this.old_end < last.new_start or this.old_start > last.new_end
            step = earlier
        return not places and step is not None and step.parent_serial == serial

    def replace(self, start: int, end: int, text: bytes) -> Snapshot:
        """The descendant that one splice gives."""
        return self.apply(Change([Splice(start, end, text)]))

    def _hash(self, state: hashlib._Hash | xxh3_128) -> str:
        for block in self.rope.blocks():
            state.update(block)
        return state.hexdigest()
