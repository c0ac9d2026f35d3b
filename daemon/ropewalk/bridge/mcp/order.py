"""Works out which answers an MCP host can have read when it wrote each tool call.

A call can wait unread on standard input while an earlier one is answered, and an answer can wait
unread on standard output. So the order in which the bridge handles them proves nothing, and we
compare positions in the two byte streams.
"""

from collections import deque
from typing import NamedTuple

import msgspec

from ropewalk.bridge.call_order import CallOrder, SentPosition

RequestId = int | str
# A host need not repeat a call that was sent back to it.
_MOST_SET_ASIDE = 256


class _CancelParams(msgspec.Struct, rename="camel"):
    request_id: RequestId | None = None


class _Envelope(msgspec.Struct):
    id: RequestId | None = None
    method: str | None = None
    params: _CancelParams | None = None


class _WrittenAnswer(NamedTuple):
    call: SentPosition
    input_arrived: int
    output_offset: int


class PipelineOrder:
    """Is shown the messages in both directions, and gives each tool call its place in `order`."""

    def __init__(self, order: CallOrder) -> None:
        self._order = order
        self._open: dict[RequestId, SentPosition] = {}
        self._set_aside: dict[str, SentPosition] = {}
        self._written: deque[_WrittenAnswer] = deque()

    def of_request(self, identity: RequestId | None) -> SentPosition | None:
        """The place in the order of the tool call with this id."""
        return None if identity is None else self._open.get(identity)

    def set_aside(self, identity: RequestId | None) -> str:
        """Keeps the place of a call that the host must send again, and gives the key to it."""
        if identity not in self._open:
            return "0"
        place = self._open.pop(identity)
        self._set_aside[key := str(place["number"])] = place
        if len(self._set_aside) > _MOST_SET_ASIDE:
            self._order.answered(self._set_aside.pop(next(iter(self._set_aside))))
        return key

    def resume(self, identity: RequestId | None, key: str) -> None:
        """Gives a repeated call its first place: that is when the model wrote it."""
        if identity in self._open and key in self._set_aside:
            self._forget(identity)
            self._open[identity] = self._set_aside.pop(key)

    def note_input(self, line: bytes, offset: int, output_taken: int) -> RequestId | None:
        """Notes a message at `offset` of the input, once the host has taken so much output.

        Returns the id of the request that it cancels, if any.
        """
        written = self._written
        while (
            written
            and written[0].input_arrived <= offset
            and written[0].output_offset < output_taken
        ):
            self._order.answered(written.popleft().call)
        message = _envelope(line)
        if message.method == "tools/call" and message.id is not None:
            self._forget(message.id)  # in case the host uses an id twice
            self._open[message.id] = self._order.send()
        elif message.method == "notifications/cancelled" and message.params:
            self._forget(message.params.request_id)
            return message.params.request_id
        return None

    def note_output(self, line: bytes, offset: int, input_arrived: int) -> None:
        """Notes a message at `offset` of the output, once the host has written so much input."""
        message = _envelope(line)
        if not message.method and message.id in self._open:
            self._written.append(_WrittenAnswer(self._open.pop(message.id), input_arrived, offset))

    def _forget(self, identity: RequestId | None) -> None:
        if identity in self._open:
            self._order.answered(self._open.pop(identity))


def _envelope(line: bytes) -> _Envelope:
    try:
        return msgspec.json.decode(line, type=_Envelope)
    except msgspec.DecodeError, RecursionError:  # the SDK answers a malformed message
        return _Envelope()
