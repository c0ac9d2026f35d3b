"""`ropewalk lsp`: passes LSP between an editor's pipes and the daemon, byte for byte."""

import io
import json
import os
import threading
from contextlib import suppress
from typing import Any, BinaryIO

from ropewalk import wire
from ropewalk.bridge.launch import reach_daemon
from ropewalk.bridge.watchdog import UnresponsiveError, Watchdog
from ropewalk.platform.channel import Channel

_CHUNK_BYTES = 1 << 16


class _ForwardedInput(io.RawIOBase):
    """Standard input. All that is read from it also goes to the daemon."""

    def __init__(self, daemon: Channel) -> None:
        self._daemon = daemon
        self._unsent = b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        # A chunk is sent just before we wait for the next. We have looked at its messages by then,
        # so the daemon cannot answer one, or hang up at `exit`, before we know of it.
        self._daemon.write(self._unsent)
        self._unsent = os.read(0, len(buffer))
        buffer[: len(self._unsent)] = self._unsent
        return len(self._unsent)


class Relay:
    """Follows the editor's requests only to know the exit status, and when an answer is due."""

    def __init__(self, home: str) -> None:
        self._daemon, self._watchdog = reach_daemon(home), Watchdog(home)
        self._daemon.on_silence = self._on_silence
        self._sender = threading.Thread(target=self._forward_input, daemon=True)
        self._expects_data = self._input_has_ended = False
        self._was_initialized = self._was_shut_down = False
        self._status = 0
        self._failure: UnresponsiveError | None = None

    def run(self) -> int:
        """Runs until the daemon hangs up. Returns 1 after `exit` without `shutdown`, else 0."""
        self._sender.start()
        try:
            with open(1, "wb", closefd=False) as output:
                while data := self._daemon.read(_CHUNK_BYTES):
                    self._expects_data = self._input_has_ended
                    output.write(data)
                    output.flush()
        except UnresponsiveError:
            raise
        except OSError:  # the editor or the daemon has gone
            pass
        if self._failure:
            raise self._failure
        return self._status

    def _on_silence(self) -> None:
        """Silence is no cause for doubt while an idle editor's relay only listens."""
        if self._expects_data or threading.current_thread() is self._sender:
            self._watchdog()

    def _forward_input(self) -> None:
        stream = io.BufferedReader(_ForwardedInput(self._daemon), _CHUNK_BYTES)
        try:
            while stream.peek(1):
                self._observe(stream, wire.read_length(stream))
            self._expects_data = self._input_has_ended = True
            # A named pipe cannot be half closed. The daemon takes a blank line for the end too.
            self._daemon.write(b"\r\n")
            return
        except UnresponsiveError as error:
            self._failure = error
        except EOFError, OSError:
            pass
        self._daemon.hang_up()

    def _observe(self, stream: BinaryIO, length: int) -> None:
        if length > _CHUNK_BYTES:  # a document, which we need not hold in memory
            wire.skip_body(stream, length)
            return
        body = wire.read_body(stream, length)
        if b'"id"' not in body and b'"exit"' not in body:
            return
        with suppress(ValueError, RecursionError, LookupError, TypeError):
            message = json.loads(body)
            method = message["method"]
            self._was_initialized |= method == "initialize"
            self._was_shut_down |= method == "shutdown" and self._was_initialized
            if method == "exit":
                self._status = 0 if self._was_shut_down else 1
            self._expects_data |= method == "exit" or "id" in message
