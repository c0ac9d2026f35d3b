"""The Python client: one session of tool calls, which survives restarts of the daemon."""

import os
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from ropewalk import wire
from ropewalk.bridge.call_order import CallOrder, SentPosition
from ropewalk.bridge.connection import Connection, MalformedError, TooLargeError, encoded_request
from ropewalk.bridge.launch import DaemonError
from ropewalk.bridge.recording import Recording
from ropewalk.bridge.result import Result
from ropewalk.bridge.watchdog import UnresponsiveError
from ropewalk.dialects import DEFAULT_DIALECT, DIALECT_NAMES
from ropewalk.platform.paths import absolute_path
from ropewalk.platform.spelling import is_too_wide, resolved_path

_Json = dict[str, Any]
_Path = str | os.PathLike[str]
_ATTEMPTS = 5
# A call may be what killed the daemon, so it is given to this many daemons at most.
_MOST_RUNS = 2
# Without it, one thread could read the other's stand-in, and put that back for good.
_UMASK_LOCK = threading.Lock()


class Client:
    """One session. Threads may share it, as each call under way has a connection of its own."""

    def __init__(self, settings: _Json) -> None:
        self.settings = settings
        self.order = CallOrder()
        self._home = wire.home_folder()
        self._idle: list[Connection] = []

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def session(self) -> str | None:
        """The session's id, as `ropewalk log` shows it."""
        identity: str | None = self.settings["session"]
        return identity

    def tools(self) -> list[_Json]:
        """The session's tools, as MCP lists them: `name`, `description` and `inputSchema`."""
        from ropewalk.dialects.registry import DIALECTS  # slow to import, and not needed for a call

        return DIALECTS[self.settings["dialect"]].listing()

    def instructions(self) -> str:
        """What to tell the model once, when the session starts."""
        from ropewalk.dialects.registry import DIALECTS, instructions

        return instructions(DIALECTS[self.settings["dialect"]])

    def call(
        self, name: str, arguments: Mapping[str, Any] | None = None, *, preview: bool = False
    ) -> Result:
        """Makes one tool call. A refusal is a result; DaemonError means that nothing was sent."""
        return self.begin(name, arguments, preview=preview).result()

    def begin(
        self, name: str, arguments: Mapping[str, Any] | None = None, *, preview: bool = False
    ) -> PendingCall:
        """Sends a call without waiting for its result."""
        pending = self.prepare(name, arguments, preview=preview)
        pending.send()
        return pending

    def prepare(
        self,
        name: str,
        arguments: Mapping[str, Any] | None = None,
        *,
        preview: bool = False,
        sent: SentPosition | None = None,
    ) -> PendingCall:
        """A call that is not sent until its `send` or `result` is called. This never blocks.

        A bridge passes `sent` from `self.order`, and itself reports there when it is answered.
        """
        given = dict(arguments) if isinstance(arguments, Mapping) else arguments
        call = {"id": os.urandom(8).hex(), "tool": name, "arguments": given, "preview": preview}
        return PendingCall(self, call | self.settings, sent)

    def recording(self, command: str, cwd: _Path = ".") -> Recording:
        """A `with` block in which to run a shell command. What it changes becomes one change."""
        return Recording(self._home, self.settings, command, absolute_path(cwd))

    def warm_up(self) -> None:
        """Starts the daemon and has it index the roots, so that the first calls need not."""
        with suppress(OSError, EOFError):  # the first call will try again, and say what is wrong
            connection = self.acquire()
            try:
                connection.request(
                    "ropewalk/watch", {"roots": self.settings["roots"], "commands": False}
                )
            except BaseException:
                connection.close()
                raise
            self.release(connection)

    def acquire_idle(self) -> Connection | None:
        """An open connection that no other call is using, if there is one."""
        with suppress(IndexError):
            return self._idle.pop()
        return None

    def acquire(self) -> Connection:
        """A connection that no other call is using."""
        return self.acquire_idle() or Connection.open(self._home)

    def release(self, connection: Connection) -> None:
        """Gives a connection back."""
        self._idle.append(connection)

    def close(self) -> None:
        """Closes the idle connections. The session itself lasts."""
        with suppress(IndexError):
            while True:
                self._idle.pop().close()


class PendingCall:
    """One call. If its connection is lost it is sent again under its id, and lands only once."""

    def __init__(self, client: Client, params: _Json, sent: SentPosition | None) -> None:
        self._client = client
        self._own_place = None if sent else client.order.send()
        self._params = params | {"sent": sent or self._own_place}
        self._body = b""  # kept, as a large call is first offered to an idle connection
        self._refusal: Result | None = None
        self._runs = 0
        self._is_cancelled = self._is_awaited = False
        # The connection on which the whole call was sent, until its answer has come.
        self.connection: Connection | None = None
        # Keeps `cancel` from writing to a connection that has gone on to carry another call.
        self._lock = threading.Lock()

    def send(self) -> None:
        """Sends the call, and starts the daemon if need be."""
        try:
            self._send()
        except BaseException:
            self.abandon()
            raise

    def send_without_waiting(self) -> bool:
        """Sends the call if that cannot block: it is small, and a connection is open."""
        if connection := self._client.acquire_idle():
            self._send(connection)
        return self.connection is not None

    def result(self) -> Result:
        """Waits for the result. Calls begun before this returns do not rely on what it shows."""
        self._is_awaited = True
        try:
            return self._receive()
        finally:
            self.abandon()

    def abandon(self) -> None:
        """Stops waiting. The call itself runs to its end."""
        self._disconnect()
        self._close_place()

    def cancel(self) -> None:
        """Keeps the call from landing, unless it has begun to commit. Any thread may call this."""
        with self._lock:
            self._is_cancelled = True
            if self.connection:
                self.connection.cancel()
        if not self._is_awaited:  # otherwise `result` is reading from the connection, and closes it
            self._disconnect()
        self._close_place()

    def _receive(self) -> Result:
        for _ in range(_ATTEMPTS):
            try:
                if self.connection is None and not self._refusal:
                    self._send()
                if self._refusal:
                    return self._refusal
                if connection := self.connection:
                    reply = connection.receive()
                    with self._lock:
                        self.connection = None
                    self._client.release(connection)
                    return Result.of_reply(reply)
            except MalformedError as error:
                return Result(False, str(error), "bad_arguments")
            except DaemonError as error:
                if not self._runs:
                    raise
                if isinstance(error, UnresponsiveError):
                    self.cancel()  # or it would land whenever the daemon is resumed
                return _uncertain(str(error))
            except OSError, EOFError:
                self._params |= {"retry": True, "settleOnly": self._runs >= _MOST_RUNS}
                self._body = b""
                self._client.close()  # the other connections went with the same daemon
            finally:
                self._disconnect()
        return _uncertain("The daemon stopped each time that the call was made.")

    def _close_place(self) -> None:
        if self._own_place:
            self._client.order.answered(self._own_place)

    def _disconnect(self) -> None:
        with self._lock:
            connection, self.connection = self.connection, None
        if connection:
            connection.close()

    def _send(self, idle: Connection | None = None) -> None:
        connection = None
        try:
            connection = idle or self._client.acquire()
            if self._is_cancelled:
                raise DaemonError("The call was cancelled.")
            self._body = self._body or encoded_request("ropewalk/call", self._params)
            if not connection.send_encoded(self._body, only_if_small=bool(idle)):
                self._client.release(connection)
                connection = None
                return
            self._runs += 1
            with self._lock:
                self.connection, connection = connection, None
                if self._is_cancelled:
                    self.connection.cancel()
        except TooLargeError as error:
            self._refusal = Result(False, str(error), "too_large")
        except DaemonError:
            raise
        except OSError, EOFError:
            self._client.close()
        finally:
            if connection:
                connection.close()


def _uncertain(cause: str) -> Result:
    return Result(
        False, f"{cause}\nThe call may or may not have landed. Read the file first.", "uncertain"
    )


def connect(
    root: _Path | Sequence[_Path] | None = None,
    dialect: str = DEFAULT_DIALECT,
    *,
    session: str | None = None,
    agent: str = "python",
    validate_syntax: bool = False,
    literal_line_endings: bool = False,
    page_bytes: int | None = None,
) -> Client:
    """A session confined to one root or several; by default the working directory.

    Pass the `session` of an earlier client to go on with it. `agent` is the name in the log.
    `page_bytes` keeps answers within what a harness shows its model, if that is under 50,000.
    """
    if dialect not in DIALECT_NAMES:
        raise ValueError(f"No dialect {dialect!r}. There are: {', '.join(DIALECT_NAMES)}.")
    settings = {
        "session": session or os.urandom(5).hex(),
        "roots": _roots([root] if isinstance(root, str | os.PathLike) else root or []),
        "dialect": dialect,
        "agent": agent,
        "umask": current_umask(),
        "validateSyntax": validate_syntax,
        "literalLineEndings": literal_line_endings,
    }
    return Client(settings | ({"page": {"bytes": page_bytes}} if page_bytes else {}))


def current_umask() -> int:
    """The umask, which can only be read by setting it."""
    with _UMASK_LOCK:
        umask = os.umask(0o077)
        os.umask(umask)
    return umask


def _roots(given: Sequence[_Path]) -> list[str]:
    if not given:
        here = resolved_path(".")
        return [] if is_too_wide(here) else [here]
    for root in given:
        if not os.path.isdir(root):
            raise NotADirectoryError(f"The root {os.fspath(root)} is not a folder.")
    return [resolved_path(os.fspath(root)) for root in given]
