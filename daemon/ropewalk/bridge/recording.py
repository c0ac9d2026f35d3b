"""Having the daemon record what a shell command changes."""

import os
from contextlib import closing
from typing import Any

from ropewalk.bridge.connection import DAEMON_GONE, Connection, TooLargeError
from ropewalk.bridge.result import Result

# How long the first command in a project waits for its files to be copied.
_WAIT_SECONDS = 120


class Recording:
    """A block in which a command runs. It never raises, whatever the daemon does.

    Afterwards `result` has the change's `operation` and `files`, and any `text` for the model.
    It is not `ok` if the command could not be recorded.
    """

    result: Result

    def __init__(self, home: str, settings: dict[str, Any], command: str, folder: str) -> None:
        self._home = home
        self._params = {name: settings[name] for name in ("session", "agent", "roots")}
        self._params |= {"command": command, "cwd": folder, "id": os.urandom(8).hex()}
        self._params |= {"pid": os.getpid(), "timeout": 0, "wait": _WAIT_SECONDS}

    def __enter__(self) -> Recording:
        self._ask("ropewalk/beginCommand")
        return self

    def __exit__(self, *_: object) -> None:
        if self.result.ok:
            self._ask("ropewalk/endCommand")

    def _ask(self, method: str, attempts: int = 2) -> None:
        try:
            with closing(Connection.open(self._home)) as connection:
                reply = connection.request(method, self._params)
            self.result = Result.of_reply(reply)
        except (OSError, EOFError, TooLargeError) as error:
            if attempts > 1 and isinstance(error, DAEMON_GONE):
                self._ask(method, attempts - 1)  # the next daemon takes up what this one had
                return
            cause = str(error) or "The daemon stopped."
            self.result = Result(
                False, f"Ropewalk could not record this command. {cause}", "io_error"
            )
