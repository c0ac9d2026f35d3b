"""Joining two turns of one person's work. Unlike a merge, it always keeps what both wrote."""

from ropewalk.history.merge import merge
from ropewalk_buffers import Delta, Snapshot, diff_lines, narrowed, split_lines


def joined(
    base: Snapshot,
    earlier: Snapshot,
    later: Snapshot,
    *,
    may_repeat: bool = False,
    is_backup: bool = False,
) -> Snapshot:
    """Where both wrote at one place, the later text follows.

    If the two `may_repeat` each other, as they may have parted after `base`, what both wrote at
    one place is written once. If `later` also `is_backup`, in which nothing was typed since, a line
    that it has only part of is not written again.
    """
    if isinstance(merged := merge(base, earlier, later), Snapshot):
        return merged
    written: dict[tuple[int, int], bytes] = {}
    for side in (earlier, later):
        for start, end, text in Delta(base, side).minimal_change():
            first = written.get((start, end), b"")
            is_shared = first and (may_repeat or first == text)
            written[start, end] = _overlaid(first, text, is_backup) if is_shared else first + text
    data, parts, at = bytes(base.rope), [], 0
    for start, end in sorted(written, key=lambda place: place[0]):
        parts += [data[at:start], written[start, end]]
        at = max(at, end)
    return Snapshot(b"".join(parts) + data[at:])


def _overlaid(earlier: bytes, later: bytes, is_backup: bool) -> bytes:
    """Both texts, with what they have in common once: whole lines, or else their start."""
    if earlier.endswith(b"\n") and later.endswith(b"\n"):
        lines, others = split_lines(earlier), split_lines(later)
        for hunk in reversed(diff_lines(earlier, later)):
            old = b"".join(lines[hunk.old_start : hunk.old_end])
            new = b"".join(others[hunk.new_start : hunk.new_end])
            if not is_backup or narrowed(0, old, new).text:
                lines.insert(hunk.old_end, new)
        return b"".join(lines)
    start, end, new = narrowed(0, earlier, later)
    if start == end or not new:  # one is the other with more in it
        return max(earlier, later, key=len)
    return earlier + later[start:]
