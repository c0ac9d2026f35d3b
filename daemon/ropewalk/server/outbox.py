"""Writing to a client without ever waiting for it."""

import threading
from collections import deque
from contextlib import suppress

from ropewalk.platform.channel import Channel

_MOST_BACKLOG_BYTES = 256 << 20


class Outbox:
    """pygls's writer for one connection.

    What the channel will not take at once goes to a backlog, which a thread sends. A client that
    falls too far behind is disconnected.
    """

    def __init__(self, connection: Channel) -> None:
        self._connection = connection
        self._backlog: deque[bytes] = deque()
        self._bytes = 0
        self._sender: threading.Thread | None = None
        # Guards the backlog, and keeps messages whole. It is never held while a send blocks.
        self._lock = threading.Lock()

    def write(self, data: bytes) -> None:
        """Sends a whole message, now or later."""
        with self._lock:
            if self._bytes > _MOST_BACKLOG_BYTES:
                self.close()
                return
            if not self._backlog:
                try:
                    data = data[self._connection.write_now(data) :]
                except OSError:
                    return  # the thread that reads from this client sees that it is gone
                if not data:
                    return
                self._sender = threading.Thread(target=self._drain, name="outbox", daemon=True)
                self._sender.start()
            self._backlog.append(data)
            self._bytes += len(data)

    def flush(self) -> None:
        """Waits until the client has taken the backlog, or has gone."""
        with self._lock:
            sender = self._sender
        if sender:
            sender.join()

    def close(self) -> None:
        """Ends the connection, which wakes whoever reads from it or writes to it."""
        self._connection.hang_up()

    def _drain(self) -> None:
        with self._lock:
            data = self._backlog[0]
        while True:
            with suppress(OSError):
                self._connection.write(data)
            with self._lock:
                self._bytes -= len(self._backlog.popleft())
                if not self._backlog:
                    return
                data = self._backlog[0]
