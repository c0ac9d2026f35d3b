"""How paths are written. Ours have forward slashes on every system: `/a/b`, `C:/a/b`, `//host/s/a`.

These stand in for the functions of `os.path` that would write a backslash.
"""

import os
import sys

if sys.platform == "win32":
    from ropewalk.platform.windows.paths import (
        ABSOLUTE_PATTERN,
        absolute_path,
        expand_user,
        is_absolute,
        join_path,
        known_spelling,
        normal_path,
        own_path,
        path_in_uri,
        relative_path,
        why_unusable,
        without_links,
    )
else:
    # An absolute path as a client may write it.
    ABSOLUTE_PATTERN = r"^/[^\x00]*$"
    absolute_path = os.path.abspath
    expand_user = os.path.expanduser
    is_absolute = os.path.isabs
    join_path = os.path.join
    normal_path = os.path.normpath
    relative_path = os.path.relpath
    without_links = os.path.realpath

    def own_path(path: str) -> str:
        """A path that the system or another program wrote, as we write it."""
        return path

    def known_spelling(path: str) -> str | None:
        """The stored spelling of a path that exists and has no link, if one call can tell that."""
        return None

    def path_in_uri(host: str, path: str) -> str | None:
        """The absolute path that a `file:` URI's unescaped parts name, if they name one."""
        return path if host in ("", "localhost") and path.startswith("/") else None

    def why_unusable(spelled: str) -> str:
        """Why the system would take a path for something else than the file that it names."""
        return ""


__all__ = [
    "ABSOLUTE_PATTERN",
    "absolute_path",
    "expand_user",
    "is_absolute",
    "join_path",
    "known_spelling",
    "normal_path",
    "own_path",
    "path_in_uri",
    "relative_path",
    "split_top",
    "why_unusable",
    "without_links",
]


def split_top(path: str) -> tuple[str, list[str]]:
    """An absolute path's drive or share, which is empty on POSIX, and the names after it."""
    drive, rest = os.path.splitdrive(path)
    return drive, rest.split("/")[1:] if rest != "/" else []
