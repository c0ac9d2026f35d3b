"""Bringing a timeline up to a version that was found on disk or in an editor."""

from collections.abc import Generator, Iterator

from ropewalk.history.observing.moves import LEAST_SIMILARITY, MOST_MOVED_BLOCKS, rearranged
from ropewalk.history.observing.observation import Explanation, explain_text, observe
from ropewalk.history.observing.recognition import changed_lines
from ropewalk.history.observing.repeating import follow_line_endings, follow_moved_block
from ropewalk.history.observing.sorting import sorted_lines
from ropewalk.history.timeline.timeline import Timeline
from ropewalk.history.timeline.transition import Transition, Version
from ropewalk.history.timeline.weave import ids_of
from ropewalk_buffers import Delta, Snapshot, similarity


def transitions_to(
    timeline: Timeline, current: Snapshot, found: Version, before: int | None = None
) -> Iterator[Transition]:
    """The way to a version. The caller appends each transition before it takes the next.

    With `before`, a return to a known text means a version older than that one.
    """
    is_new = found.attributes.exists and timeline.known(found.snapshot.fingerprint) is None
    if is_new and not len(current.rope) and (refilled := _before_truncation(timeline, found)):
        yield refilled[0]
        current = refilled[1]
    if is_new and (converted := follow_line_endings(timeline, current, found.snapshot)):
        yield from converted[0]
        current = converted[1]
    if is_new and (sorting := sorted_lines(timeline, Delta(current, found.snapshot))):
        current = timeline.version(sorting.edits).snapshot
        yield Transition(timeline.attributes, current.fingerprint, [], ids_of(sorting.edits))
        yield from transitions_to(timeline, current, Version(found.attributes, sorting.rest))
        yield Transition(found.attributes, found.snapshot.fingerprint, sorting.repeats)
        return
    explained = explain_text(timeline, current, found, before)
    if timeline.attributes.exists and _is_rather_moved(current, found.snapshot, explained):
        current = yield from _moves(timeline, current, Delta(current, found.snapshot), found)
        explained = Explanation(set(), Delta(current, found.snapshot))
    flips, delta = explained
    if delta and len(delta.hunks) > 1 and timeline.attributes.exists:
        if flips:
            current = Snapshot(delta.old)
            yield Transition(timeline.attributes, current.fingerprint, [], ids_of(flips))
        moved = yield from _moves(timeline, current, delta, found)
        explained = Explanation(set(), delta if moved is current else Delta(moved, found.snapshot))
    yield observe(timeline, found, explained)


def _before_truncation(timeline: Timeline, found: Version) -> tuple[Transition, Snapshot] | None:
    """The way back, if the file was seen empty only because a program was about to write it."""
    last = timeline.moments[timeline.number]
    if last.source.operation or not last.attributes.exists or any(e.sets for e in last.touched):
        return None
    earlier = timeline.version(last.touched).snapshot
    if similarity(bytes(earlier.rope), bytes(found.snapshot.rope)) < LEAST_SIMILARITY:
        return None
    return Transition(last.attributes, earlier.fingerprint, [], ids_of(last.touched)), earlier


def _is_rather_moved(current: Snapshot, found: Snapshot, explained: Explanation) -> bool:
    """Whether moved blocks leave less of a text unexplained than the flips of earlier edits."""
    if not explained.flips or not explained.delta:
        return False
    moved = rearranged(current, found)
    rest = explained.delta.hunks
    return moved is not current and changed_lines(Delta(moved, found).hunks) < changed_lines(rest)


def _moves(
    timeline: Timeline, current: Snapshot, delta: Delta, found: Version
) -> Generator[Transition, None, Snapshot]:
    """The transitions that move blocks with agents' edits in them. It returns their result."""
    for _ in range(MOST_MOVED_BLOCKS):
        if not (moved := follow_moved_block(timeline, current, delta)):
            break
        yield from moved[0]
        current = Snapshot(moved[1].rope)
        delta = Delta(current, found.snapshot)
    return current
