"""Starting a command as a copy of a process that has done its imports already.

The command hands its standard streams to that process, which forks. The copy ends when the command
does, and the command with the copy's status. Only Linux can do this safely: macOS forbids most
system libraries after a fork, and Windows has none. There every start is cold.
"""

import json
import os
import select
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

# A warm process that takes longer than this may be suspended.
_OFFER_SECONDS = 1.0
_LOOK_SECONDS = 5.0
_READY = b"!"

if sys.platform == "linux":
    from ropewalk.platform.posix.unix_socket import at_address, check_owner

    def run_warm(path: str, request: object) -> int | None:
        """Has the process at a socket's path run a request, and gives its exit status.

        None if there is no such process. Then our streams have not been touched.
        """
        with socket.socket(socket.AF_UNIX) as copy:
            try:
                check_owner(os.path.dirname(path))
                copy.settimeout(_OFFER_SECONDS)
                at_address(path, copy.connect)
                if copy.recv(1) != _READY:
                    return None
                message = json.dumps([request, os.getcwd(), dict(os.environ)]).encode()
                copy.settimeout(None)
                socket.send_fds(copy, [_READY], [0, 1, 2])
                copy.sendall(message + b"\n")
            except OSError:
                return None
            with suppress(OSError, IndexError):
                return copy.recv(1)[0]
            return 1

    def stay_warm(path: str, run: Callable[[Any], None], as_long_as: int) -> None:
        """Leaves behind a copy of this process, for `run_warm`, until the one with an id has ended.

        This process must have one thread, and no open file but its standard streams.
        """
        with suppress(OSError):
            if child := os.fork():
                os.waitpid(child, 0)
                return
            try:
                os.setsid()
                if not os.fork():  # so that it is no descendant of the host's
                    _offer(path, run, as_long_as)
            finally:
                os._exit(0)

    def _offer(path: str, run: Callable[[Any], None], as_long_as: int) -> None:
        nothing = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1, 2):
            os.dup2(nothing, stream)
        os.closerange(3, os.sysconf("SC_OPEN_MAX"))  # whatever the host let us inherit
        os.chdir("/")
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        ended, listener = os.pidfd_open(as_long_as), socket.socket(socket.AF_UNIX)
        with suppress(FileNotFoundError):
            os.unlink(path)
        at_address(path, listener.bind)
        listener.listen(socket.SOMAXCONN)
        own = os.stat(path)
        while os.path.samestat(own, os.stat(path)):
            ready = select.select([listener.fileno(), ended], [], [], _LOOK_SECONDS)[0]
            if ended in ready:
                os.unlink(path)
                return
            if ready:
                with listener.accept()[0] as command:
                    if not os.fork():
                        listener.close()
                        os.close(ended)
                        _stand_in(command, run)
                        return

    def _stand_in(command: socket.socket, run: Callable[[Any], None]) -> None:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        command.sendall(_READY)
        streams = socket.recv_fds(command, 1, 3)[1]
        with command.makefile("rb") as lines:
            request, folder, environment = json.loads(lines.readline())
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
            os.close(stream)
        threading.Thread(target=_end_with, args=[command], daemon=True).start()
        status = 1
        try:
            os.chdir(folder)
            os.environ.clear()
            os.environ.update(environment)
            run(request)
            status = 0
        except BaseException:
            sys.excepthook(*sys.exc_info())
        command.sendall(bytes([status]))

    def _end_with(command: socket.socket) -> None:
        with suppress(OSError):
            command.recv(1)
        os._exit(1)

else:

    def run_warm(path: str, request: object) -> int | None:
        return None

    def stay_warm(path: str, run: Callable[[Any], None], as_long_as: int) -> None:
        return None
