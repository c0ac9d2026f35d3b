"""Follows the folders that an MCP host says it is working in."""

import asyncio
from collections.abc import Callable
from itertools import count
from typing import Any

import msgspec

from ropewalk.platform.spelling import is_too_wide, resolved_path
from ropewalk.platform.uris import spelled_path_of

LIST_ROOTS = {"method": "roots/list"}
_CHANGED = "notifications/roots/list_changed"
_ID_PREFIX = "ropewalk-roots-"
_PATIENCE_SECONDS = 5.0


class _Root(msgspec.Struct):
    uri: str


class _Listing(msgspec.Struct):
    roots: list[_Root]


class _Message(msgspec.Struct):
    id: int | str | None = None
    method: str | None = None
    result: Any = None


class HostRoots:
    """`current` is what the host last listed, or the server's own roots if it listed no folder."""

    def __init__(self, own: list[str], write: Callable[[bytes], None]) -> None:
        self.current = self._own = own
        self._write = write
        self._numbers = count(1)
        self._unanswered: dict[str, asyncio.Future[None]] = {}
        # The last request, unless the host has announced a change since it was sent.
        self._latest: asyncio.Future[None] | None = None
        self._is_mute = False

    async def refresh(self, *, always: bool) -> None:
        """Waits until `current` is up to date. Without `always`, it trusts the host to announce."""
        if self._is_mute:
            return
        if always or not self._latest:
            identity = f"{_ID_PREFIX}{next(self._numbers)}"
            self._latest = self._unanswered[identity] = asyncio.get_running_loop().create_future()
            self._write(
                msgspec.json.encode({"jsonrpc": "2.0", "id": identity, **LIST_ROOTS}) + b"\n"
            )
        if not (answer := self._latest).done():
            await asyncio.wait([answer], timeout=_PATIENCE_SECONDS)
            self._is_mute = not answer.done()

    def take(self, line: bytes) -> bool:
        """Handles a message if it announces a change or answers our request."""
        if b"roots" not in line:
            return False
        try:
            message = msgspec.json.decode(line, type=_Message)
        except msgspec.DecodeError, RecursionError:
            return False
        if message.method == _CHANGED:
            self._latest = None
        elif not message.method and (answer := self._unanswered.pop(str(message.id), None)):
            self.adopt(message.result)
            answer.set_result(None)
        else:
            return False
        self._is_mute = False
        return True

    def adopt(self, result: object) -> None:
        """Takes the result of a `roots/list`. After an error, the roots stay as they were."""
        try:
            listing = msgspec.convert(result, _Listing)
        except msgspec.ValidationError:
            return
        folders = dict.fromkeys(filter(None, (_folder(root.uri) for root in listing.roots)))
        self.current = list(folders) or self._own


def _folder(uri: str) -> str | None:
    """The real path of a local root. One that is gone stays, or its paths would mean another."""
    # Some hosts do not escape the path, so `#` and `?` are taken as part of it.
    path = spelled_path_of(uri.replace("#", "%23").replace("?", "%3F"))
    real = path and resolved_path(path)
    return real if real and not is_too_wide(real) else None
