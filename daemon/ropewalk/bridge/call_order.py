"""Tells the daemon which answers a call's author had received when the call was sent."""

import os
import threading
from typing import TypedDict


class SentPosition(TypedDict):
    """A call's number among its client's calls, and the earlier ones that had no answer yet."""

    client: str
    number: int
    unanswered: list[int]


class CallOrder:
    """Numbers one client's calls, so that those sent together all mean the same view."""

    def __init__(self) -> None:
        self._client = os.urandom(4).hex()
        self._count = 0
        self._unanswered: set[int] = set()
        self._lock = threading.Lock()

    def send(self) -> SentPosition:
        """Records that a call is being sent."""
        with self._lock:
            self._count += 1
            sent = SentPosition(
                client=self._client, number=self._count, unanswered=[*self._unanswered]
            )
            self._unanswered.add(self._count)
        return sent

    def answered(self, sent: SentPosition) -> None:
        """Records that the call's author has its answer, or has stopped waiting for it."""
        with self._lock:
            self._unanswered.discard(sent["number"])
