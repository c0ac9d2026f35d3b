"""The daemon's process: its socket, its log, and when it ends."""

import gc
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from logging.handlers import RotatingFileHandler
from typing import Any

from filelock import FileLock, Timeout

from ropewalk import wire
from ropewalk.platform.channel import Channel
from ropewalk.platform.endpoint import Listener, make_private_folder
from ropewalk.platform.files import file_status, remove
from ropewalk.platform.paths import join_path
from ropewalk.platform.processes.control import allow_many_open_files
from ropewalk.server.connection import ClientConnection
from ropewalk.server.http_requests import serve_http, speaks_http
from ropewalk.workspace.workspace import Workspace

# How often we check that the socket is still ours. A successor takes longer than this to start.
_POLL_SECONDS = 0.25
_PRUNE_SECONDS = 3600.0
# How long a busy thread may keep the GIL from one that waits for it. With Python's 5 ms, a small
# edit beside a large one takes ten times as long, as it waits again after each system call.
_SWITCH_SECONDS = 0.0002

_log = logging.getLogger(__name__)


class AlreadyRunningError(RuntimeError):
    """Another daemon has this home."""


def run_daemon(home: str, idle_seconds: float, on_listening: Callable[[], None]) -> None:
    """Serves until it is stopped, its socket is removed, or it has had no client for a while."""
    make_private_folder(home)
    lock = FileLock(join_path(home, "daemon.lock"), mode=0o600)
    if probe := wire.open_channel(home):
        probe.close()
        raise AlreadyRunningError(f"A daemon is running in {home} already.")
    try:  # a daemon that is stopping holds the lock until its commits have finished
        lock.acquire(timeout=wire.STOP_SECONDS)
    except Timeout:
        raise AlreadyRunningError(f"A daemon holds {lock.lock_file} and does not answer.") from None
    try:
        _prepare_process(home)
        _Daemon(home).serve(idle_seconds, on_listening)
    finally:
        lock.release()


def _prepare_process(home: str) -> None:
    os.chdir("/")
    os.umask(0)  # every file is made with an explicit mode, which for users' files is their own
    log = join_path(home, "daemon.log")
    handler = RotatingFileHandler(log, maxBytes=1 << 20, backupCount=1, encoding="utf-8")
    os.chmod(handler.baseFilename, 0o600)
    with open(wire.pid_path(home), "w", opener=partial(os.open, mode=0o600)) as file:
        print(os.getpid(), file=file)
    logging.basicConfig(
        level=logging.INFO, handlers=[handler], format="%(asctime)s %(levelname)s %(message)s"
    )
    logging.getLogger("pygls").setLevel(logging.CRITICAL + 1)  # it would log files' text
    sys.setswitchinterval(_SWITCH_SECONDS)
    # Otherwise collections walk every module, and a large outline takes 15% longer.
    gc.freeze()
    # By default, a diff of thousands of hunks walks every loaded timeline several times.
    gc.set_threshold(10_000, 5, 2)
    gc.enable()
    allow_many_open_files()


class _Daemon:
    """Accepts clients on the main thread, and gives each a thread of its own."""

    def __init__(self, home: str) -> None:
        self.workspace = Workspace(home)
        self._home = home
        self._path = wire.socket_path(home)
        self._started = self._last_client = time.monotonic()
        self._clients: set[Channel] = set()
        self._listener = Listener(self._path)
        self._socket_file = file_status(self._path)
        self._is_stopping = False

    def serve(self, idle_seconds: float, on_listening: Callable[[], None]) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self.stop())
        with closing(self._listener):
            _log.info("Started as process %d", os.getpid())
            on_listening()
            self._accept(idle_seconds)
            if self.owns_socket():
                with suppress(FileNotFoundError):
                    remove(self._path, lambda: None)  # waits for a client that is reading it
        self.workspace.close()
        _log.info("Stopped")

    def owns_socket(self) -> bool:
        """False once our socket was deleted, even if another daemon has made one in its place."""
        try:
            return os.path.samestat(file_status(self._path), self._socket_file)
        except OSError:
            return False

    def stop(self) -> None:
        self._is_stopping = True
        self._listener.wake()

    def _accept(self, idle_seconds: float) -> None:
        pruned = -_PRUNE_SECONDS
        while self.owns_socket() and not self._is_stopping:
            if time.monotonic() - pruned > _PRUNE_SECONDS:
                pruned = time.monotonic()
                # In a thread, or clients would take the pause for a daemon that has hung.
                threading.Thread(target=self.workspace.prune, name="pruning", daemon=True).start()
            try:
                client = self._listener.accept(_POLL_SECONDS)
            except OSError:  # out of descriptors, until some client leaves
                time.sleep(0.1)
                continue
            if client:
                self._clients.add(client)
                threading.Thread(target=self._serve_client, args=[client], daemon=True).start()
            elif not self._clients and time.monotonic() - self._last_client > idle_seconds:
                return

    def _serve_client(self, client: Channel) -> None:
        try:
            if speaks_http(client):
                serve_http(client, self)
            else:
                ClientConnection(client, self).serve()
        finally:
            client.close()
            self._last_client = time.monotonic()
            self._clients.discard(client)

    def status(self) -> dict[str, Any]:
        workspace = self.workspace
        buffers = workspace.buffers.all()
        editors = [
            {
                "name": editor.name,
                "pid": editor.pid,
                "plugin": editor.has_plugin,
                "buffers": sum(buffer.editor is editor for buffer in buffers),
                "unsaved": sum(
                    buffer.editor is editor and buffer.mirror.dirty for buffer in buffers
                ),
            }
            for editor in workspace.buffers.editors
        ]
        return {
            "pid": os.getpid(),
            "version": wire.VERSION,
            "protocol": wire.PROTOCOL,
            "home": self._home,
            "uptime": round(time.monotonic() - self._started),
            "clients": len(self._clients) - 1,
            "sessions": len(workspace.sessions),
            "indexes": workspace.trees.status(),
            "documents": len(workspace.cache),
            "editors": editors,
            "servers": workspace.servers.status(),
            "damagedJournal": workspace.journal.database.set_aside,
        }
