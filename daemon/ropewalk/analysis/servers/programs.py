"""Which program may be started for a row, and in what environment.

An agent can write any file under a root. So nothing there is run unless the settings name it.
"""

import os
import shutil
import sysconfig
from collections.abc import Collection
from pathlib import PurePath
from typing import NamedTuple

from ropewalk.analysis.servers.table import ServerRow
from ropewalk.platform.paths import expand_user, is_absolute, join_path
from ropewalk.platform.spelling import resolved_path


class Program(NamedTuple):
    """A command line with an absolute first word, and the PATH for the programs that it runs."""

    command: tuple[str, ...]
    search_path: str


def find_program(row: ServerRow, root: str, roots: Collection[str]) -> Program | None:
    """The row's program for one of the `roots`, if it is there and may be started."""
    search_path, (word, *arguments) = _search_path(roots), row.command
    if "/" in word:  # only the settings can give a path
        found = shutil.which(join_path(root, expand_user(word)))
    else:
        each = (shutil.which(word, path=folder) for folder in search_path)
        found = next((path for path in each if path and not _is_in_any(path, roots)), None)
    if not found:
        return None
    helpers = [*search_path, *_outside(os.get_exec_path(), roots)]
    return Program((found, *arguments), os.pathsep.join(dict.fromkeys(helpers)))


def environment(row: ServerRow, program: Program, root: str) -> dict[str, str]:
    """A server's environment: the daemon's, less what is of the project that it started in."""
    inherited = dict(os.environ, PATH=program.search_path)
    if os.path.isdir(join_path(root, ".venv")):
        inherited.pop("VIRTUAL_ENV", None)
    return inherited | row.env


def _search_path(roots: Collection[str]) -> list[str]:
    if (given := os.environ.get("ROPEWALK_SERVER_PATH")) is not None:
        return _outside(given.split(os.pathsep), roots)
    # The extra `python` installs ty beside us, where pipx and uv do not put it on the PATH.
    return _outside([*os.get_exec_path(), sysconfig.get_path("scripts")], roots)


def _outside(folders: list[str], roots: Collection[str]) -> list[str]:
    return [each for each in folders if is_absolute(each) and not _is_in_any(each, roots)]


def _is_in_any(path: str, roots: Collection[str]) -> bool:
    """Whether a path leads into a root, or through one, where a link could be replaced."""
    spelled = PurePath(path)
    passed = [PurePath(resolved_path(each.as_posix())) for each in (spelled, *spelled.parents)]
    return any(folder.as_posix() in roots for each in passed for folder in (each, *each.parents))
