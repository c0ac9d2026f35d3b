"""A `LastSeen` that may be left to be worked out when a call needs it.

Following others' edits costs time for each of them, and an edit by text needs none of the result.
"""

from collections.abc import Callable

from ropewalk.edits.seen.last_seen import LastSeen
from ropewalk_buffers import Snapshot

Step = Callable[[LastSeen], LastSeen]


class Recollection:
    """The text that a session last saw, and the state of its lines or the steps that give it."""

    __slots__ = ("_state", "snapshot")

    def __init__(self, snapshot: Snapshot, state: LastSeen | tuple[Recollection, Step]) -> None:
        self.snapshot = snapshot
        # One field, so that threads need no lock: at worst two of them do the same work.
        self._state = state

    @classmethod
    def of(cls, last_seen: LastSeen) -> Recollection:
        """One that is worked out already."""
        return cls(last_seen.snapshot, last_seen)

    @property
    def steps_owed(self) -> int:
        """How many steps `worked_out` would take."""
        state = self._state
        return 0 if isinstance(state, LastSeen) else 1 + state[0].steps_owed

    def worked_out(self) -> LastSeen:
        """The state of each line."""
        if not isinstance(state := self._state, LastSeen):
            earlier, step = state
            state = self._state = step(earlier.worked_out())
        return state
