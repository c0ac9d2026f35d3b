"""The owner of what one session knows of one file."""

import threading
import time
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ropewalk.edits.seen.events import Edited, FileEvent, NumbersShown, TagShown
from ropewalk.edits.seen.knowledge import Knowledge
from ropewalk.edits.seen.order import Arrival

# Each entry keeps a snapshot alive, so fewer are kept of a large file.
_MOST_ENTRIES = 1024
_FEWEST_ENTRIES = 32
_MOST_BYTES = 128 << 20
# No call waits this long in the daemon, so another client's calls need no older entry.
_KEPT_SECONDS = 60.0


class _AnsweredCall(NamedTuple):
    """What one call's answer showed, and the knowledge before that."""

    call: Arrival
    answered_at: float
    events: Sequence[FileEvent]
    before: Knowledge


class KnowledgeLog:
    """The latest knowledge, and the recent answers that a parallel call has not yet received."""

    def __init__(self, *, lost: bool = False) -> None:
        self.latest = Knowledge(lost=lost)
        self._entries: deque[_AnsweredCall] = deque()
        self._last_dropped: tuple[Arrival, float] | None = None
        self._lock = threading.Lock()

    def record(self, call: Arrival, events: Sequence[FileEvent]) -> None:
        """Applies what the answer to a call shows of this file."""
        with self._lock:
            now = time.monotonic()
            self._drop_old_entries(call, now)
            self._entries.append(_AnsweredCall(call, now, events, self.latest))
            self.latest = self.latest.after(events)
            for _, event, _ in events:
                if isinstance(event, TagShown):
                    self.latest.tags.record(event.tag, event.snapshot, event.rows)

    def known_to(self, call: Arrival) -> Knowledge:
        """The knowledge without the answers that came too late for the author of `call`.

        The edits of those calls then look like anyone else's, and positions are carried over them.
        """
        with self._lock:
            latest, entries, dropped = self.latest, list(self._entries), self._last_dropped
        if dropped and not call.follows(*dropped):
            return Knowledge(lost=True, has_parallel_calls=latest.viewed, tags=latest.tags)
        knowledge = None
        for entry in entries:
            if call.follows(entry.call, entry.answered_at):
                knowledge = knowledge and knowledge.after(entry.events)
                continue
            knowledge = knowledge or entry.before
            for path, event, on_disk in entry.events:
                if not isinstance(event, Edited):
                    continue
                if not knowledge.seen_text:
                    # With no view to go by, numbers mean the text before the parallel edits.
                    shown = FileEvent(path, NumbersShown(event.before), on_disk)
                    knowledge = knowledge.after([shown])
                if event.before is (knowledge.parallel_result or knowledge.seen_text):
                    knowledge = replace(knowledge, parallel_result=event.after)
        return replace(knowledge, has_parallel_calls=latest.viewed) if knowledge else latest

    def _drop_old_entries(self, call: Arrival, now: float) -> None:
        size = len(text.rope) if (text := self.latest.seen_text) else 0
        most = max(_FEWEST_ENTRIES, min(_MOST_ENTRIES, _MOST_BYTES // (size + 1)))
        while self._entries:
            oldest = self._entries[0]
            if call.sent and oldest.call.sent and call.sent.client == oldest.call.sent.client:
                is_known_to_all = not call.sent.unanswered and call.follows(*oldest[:2])
            else:
                is_known_to_all = now - oldest.answered_at > _KEPT_SECONDS
            if not is_known_to_all and len(self._entries) < most:
                return
            self._last_dropped = self._entries.popleft()[:2]
