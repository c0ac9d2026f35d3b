"""Short ways to put a text to the package."""

from ropewalk_buffers import Change, Snapshot, Splice
from ropewalk_symbols import Source, SyntaxReport


def encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def source(path: str, text: str, *, grammar: bool = True) -> Source:
    return Source(path, Snapshot(encoded(text)), scan_only=not grammar)


def swap(before: Snapshot, old: str, new: str) -> Change:
    """The change that puts `new` for the one occurrence of `old`."""
    text = bytes(before.rope)
    assert text.count(encoded(old)) == 1
    start = text.index(encoded(old))
    return Change([Splice(start, start + len(encoded(old)), encoded(new))])


def checked(path: str, before: Snapshot, change: Change) -> SyntaxReport:
    return Source(path, before).check(before.apply(change), change)
