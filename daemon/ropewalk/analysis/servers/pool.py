"""The servers that are running, one for each root and row of the table."""

import threading
import time
from collections.abc import Callable, Sequence

from ropewalk.analysis.servers.programs import Program, find_program
from ropewalk.analysis.servers.project import Project
from ropewalk.analysis.servers.server import Server
from ropewalk.analysis.servers.table import ServerRow

_MOST_SERVERS = 8
# For how long the result of a search for a program is used.
_SEARCH_SECONDS = 10.0
_SUPERVISING_SECONDS = 2.0


class ServerPool:
    """Starts and stops servers. `open_project` gives a root's files in a row's languages."""

    def __init__(self, open_project: Callable[[str, ServerRow], Project]) -> None:
        self._open_project = open_project
        self._servers: dict[tuple[str, str], Server] = {}
        # Of all sessions so far: a program that one project's agent wrote must not serve another.
        self._roots: frozenset[str] = frozenset()
        self._found: dict[tuple[str, tuple[str, ...]], tuple[float, Program | None]] = {}
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._is_supervised = False

    def distrust(self, roots: Sequence[str]) -> None:
        """Notes folders in which an agent may write."""
        if not self._roots.issuperset(roots):
            with self._lock:
                self._roots = self._roots.union(roots)
                self._found = {}

    def program(self, row: ServerRow, root: str, roots: Sequence[str]) -> Program | None:
        """The program that would be started for a row, in one of a session's roots."""
        self.distrust(roots)
        key, now, found = (root, row.command), time.monotonic(), self._found
        if key not in found or now - found[key][0] > _SEARCH_SECONDS:
            found[key] = now, find_program(row, root, self._roots)
        return found[key][1]

    def server(self, name: str, row: ServerRow, program: Program, root: str) -> Server:
        """The server of a root. Its process starts with its first job."""
        with self._lock:
            known = self._servers.get((root, name))
            if known and known.row == row and known.program.command == program.command:
                known.used = time.monotonic()
                return known
            server = Server(name, row, program, self._open_project(root, row))
            self._servers[root, name] = server
            if not self._is_supervised:
                self._is_supervised = True
                threading.Thread(target=self._supervise, name="servers", daemon=True).start()
        if known:
            threading.Thread(target=known.close, daemon=True).start()
        return server

    def status(self) -> list[dict[str, object]]:
        """Each server's entry in `ropewalk status`."""
        return [server.status() for server in list(self._servers.values())]

    def close(self) -> None:
        """Ends all the processes."""
        self._closed.set()
        for server in list(self._servers.values()):
            server.close()

    def _supervise(self) -> None:
        while not self._closed.wait(_SUPERVISING_SECONDS):
            with self._lock:
                newest = sorted(self._servers.values(), key=lambda server: -server.used)
                due = [
                    self._servers.pop((server.root, server.name))
                    for rank, server in enumerate(newest)
                    if server.is_idle
                    and (
                        rank >= _MOST_SERVERS
                        or time.monotonic() - server.used > server.row.idle_seconds
                    )
                ]
            for server in newest:
                if server in due:
                    server.close()
                else:
                    server.supervise()
