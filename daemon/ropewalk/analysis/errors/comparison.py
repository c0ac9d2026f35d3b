"""Telling which errors of one version are those of another."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import cache

from ropewalk.analysis.servers.view import Error
from ropewalk_buffers import ByteRegion, Delta, PositionMap, Snapshot

_Key = Callable[[Error], Hashable | None]


def successors(
    old: Sequence[Error], new: Sequence[Error], *, renaming: bool = False
) -> dict[int, int]:
    """For the index of each `old` error that is still there, its index among the `new`.

    An error stays the same while its code and its text do, even if it is worded anew; or while
    its words do, wherever it has moved. When `renaming`, its code and its place are enough.
    The caller gives errors of a file that has moved the same path.
    """
    texts = {error.path: error.snapshot for error in new}
    positions = cache(_position_map)

    def carried(error: Error, *, untouched: bool) -> Hashable | None:
        if error.path not in texts:
            return None
        through = positions(error.snapshot, texts[error.path])
        # A byte wider, or `total` would count as untouched when it becomes `totals`.
        if untouched and through.within(error.start - 1, error.end + 1):
            return None
        return error.path, error.code, through.map(error.start, after=untouched)

    def placed(error: Error) -> Hashable:
        return error.path, error.code, error.start

    def on_its_line(error: Error) -> Hashable:
        line = error.snapshot.rope.lines(error.line - 1, error.line)
        return error.code, error.message, line.strip()

    def in_its_file(error: Error) -> Hashable:
        return error.path, error.code, error.message

    rules: list[tuple[_Key, _Key]] = [
        (lambda e: (carried(e, untouched=True), e.message), lambda e: (placed(e), e.message)),
        (on_its_line, on_its_line),
        (in_its_file, in_its_file),
        # Without a code, nothing says that other words mean the same error.
        (lambda e: carried(e, untouched=True) if e.code else None, placed),
        (lambda e: carried(e, untouched=False) if renaming else None, placed),
    ]
    pairs: dict[int, int] = {}
    for old_key, new_key in rules:
        free, taken = defaultdict(list), set(pairs.values())
        for index in reversed(range(len(new))):
            if index not in taken:
                free[new_key(new[index])].append(index)
        for index, error in enumerate(old):
            if index not in pairs and (matching := free.get(old_key(error))):
                pairs[index] = matching.pop()
    return pairs


def _position_map(old: Snapshot, new: Snapshot) -> PositionMap[ByteRegion]:
    if old.fingerprint == new.fingerprint:
        return PositionMap([])
    regions = new.regions_since(old)
    if regions is None or any(b"\n" in old.rope.slice(*region[:2]) for region in regions):
        regions = Delta(old, new).minimal_change().regions()
    return PositionMap(regions)
