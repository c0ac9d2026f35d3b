"""A cache that is bounded both in entries and in bytes."""

import threading
from collections.abc import Callable


class Lru[Key, Value]:
    """Drops the least recently used entries, but never the last two, however large they are."""

    def __init__(
        self, entries: int, size: int = 0, on_drop: Callable[[Key], None] = lambda _: None
    ) -> None:
        self._most_entries = entries
        self._most_size = size
        self._on_drop = on_drop
        self._entries: dict[Key, tuple[Value, int]] = {}
        self._size = 0
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._entries)

    def get(self, key: Key) -> Value | None:
        """The value, which now counts as the most recently used."""
        with self._lock:
            if (entry := self._entries.pop(key, None)) is None:
                return None
            self._entries[key] = entry
            return entry[0]

    def put(self, key: Key, value: Value, size: int = 0) -> None:
        """Adds or replaces an entry."""
        dropped = []
        with self._lock:
            self._size += size - self._entries.pop(key, (value, 0))[1]
            self._entries[key] = value, size
            while len(self._entries) > self._most_entries or (
                self._size > self._most_size and len(self._entries) > 2
            ):
                dropped.append(next(iter(self._entries)))
                self._size -= self._entries.pop(dropped[-1])[1]
        for old in dropped:
            self._on_drop(old)

    def clear(self) -> None:
        """Removes all entries."""
        with self._lock:
            self._entries, self._size = {}, 0

    def discard(self, key: Key) -> None:
        """Removes an entry if there is one."""
        with self._lock:
            if entry := self._entries.pop(key, None):
                self._size -= entry[1]
