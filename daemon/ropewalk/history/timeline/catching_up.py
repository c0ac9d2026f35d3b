"""Bringing a timeline up to a version that was found on disk or in an editor."""

from collections.abc import Iterator

from ropewalk.history.timeline.observation import Explanation, explain_text, observe
from ropewalk.history.timeline.repeating import follow_line_endings, follow_moved_block
from ropewalk.history.timeline.timeline import Timeline
from ropewalk.history.timeline.transition import Transition, Version
from ropewalk_buffers import Delta, Snapshot

_MOST_MOVED_BLOCKS = 20


def transitions_to(
    timeline: Timeline, current: Snapshot, found: Version, before: int | None = None
) -> Iterator[Transition]:
    """The way to a version. The caller appends each transition before it takes the next.

    With `before`, a return to a known text means a version older than that one.
    """
    is_new = found.attributes.exists and timeline.known(found.snapshot.fingerprint) is None
    if is_new and (converted := follow_line_endings(timeline, current, found.snapshot)):
        yield from converted[0]
        current = converted[1]
    flips, delta = explained = explain_text(timeline, current, found, before)
    if delta and len(delta.hunks) > 1 and timeline.attributes.exists:
        if flips:
            current = Snapshot(delta.old)
            ids = sorted(edit.id for edit in flips)
            yield Transition(timeline.attributes, current.fingerprint, [], ids)
        for _ in range(_MOST_MOVED_BLOCKS):
            if not (moved := follow_moved_block(timeline, current, delta)):
                break
            yield from moved[0]
            current = Snapshot(moved[1].rope)
            delta = Delta(current, found.snapshot)
        explained = Explanation(set(), delta)
    yield observe(timeline, found, explained)
