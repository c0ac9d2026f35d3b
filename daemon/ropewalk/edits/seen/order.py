"""Which answers the author of a call can have read before writing it."""

import time
from typing import NamedTuple

from msgspec import Struct


class Sent(Struct, frozen=True):
    """A call's number among its client's calls, and the earlier ones that had no answer yet."""

    client: str
    number: int
    unanswered: frozenset[int] = frozenset()


class Arrival(NamedTuple):
    """A call as it reached the daemon: when, and what its client said of the order."""

    time: float
    sent: Sent | None

    @classmethod
    def now(cls, sent: Sent | None = None) -> Arrival:
        """The arrival of a call at this moment."""
        return cls(time.monotonic(), sent)

    def follows(self, other: Arrival, answered_at: float) -> bool:
        """Whether this call was sent after the answer to `other` had been received."""
        mine, theirs = self.sent, other.sent
        if mine and theirs and mine.client == theirs.client:
            return theirs.number < mine.number and theirs.number not in mine.unanswered
        # Separate processes that share a session have only the daemon's clock in common.
        return answered_at <= self.time
