"""Finding the git repositories that hold a file, and running git in one without side effects."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ropewalk.platform.paths import join_path, normal_path
from ropewalk.workspace.disk.paths import ancestors

# A repository's configuration could name any program as its file monitor.
_GIT = ("git", "--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=")


class Checkout(NamedTuple):
    """A work tree's top folder, and the folder in which git keeps its state."""

    top: str
    git_folder: str

    @property
    def reflog(self) -> str:
        """The log to which git adds a line whenever HEAD moves."""
        return join_path(self.git_folder, "logs", "HEAD")


def checkouts(path: str) -> Iterator[Checkout]:
    """Each work tree that holds a path, innermost first."""
    for folder in ancestors(path):
        if not os.access(marker := f"{folder.rstrip('/')}/.git", os.F_OK):
            continue
        if os.path.isfile(marker):  # a linked worktree or a submodule
            with suppress(OSError), open(marker, "rb") as file:
                target = os.fsdecode(file.readline(4096)).removeprefix("gitdir: ").strip()
                if os.path.isfile(join_path(folder, target, "HEAD")):
                    marker = normal_path(join_path(folder, target))
        yield Checkout(folder, marker)


def repository_of(folder: str) -> str | None:
    """The top of the innermost work tree that holds a folder."""
    return next((checkout.top for checkout in checkouts(join_path(folder, "file"))), None)


def start_git(folder: str, *arguments: str) -> subprocess.Popen[bytes]:
    """Starts git, with pipes for its input and output. It takes no lock and fetches nothing."""
    # The daemon may have been started by a git hook, whose variables name another repository.
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith("GIT_CONFIG")
    }
    return subprocess.Popen(
        [*_GIT, *arguments],
        cwd=folder,
        env=environment | {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )


def end_git(process: subprocess.Popen[bytes]) -> None:
    """Ends a git process, and closes its pipes."""
    with process:
        process.kill()


def run_git(folder: str, seconds: float, *arguments: str, given: bytes = b"") -> bytes | None:
    """Git's output; None if it is not installed or fails. Raises TimeoutError if it is slow.

    A question about `given` input may end with the status 1, which means that nothing matched.
    """
    try:
        process = start_git(folder, *arguments)
    except OSError:
        return None
    try:
        output = process.communicate(given, timeout=seconds)[0]
    except subprocess.TimeoutExpired:
        raise TimeoutError(0, "git took too long", folder) from None
    finally:
        end_git(process)
    return output if process.returncode in (0, bool(given)) else None
