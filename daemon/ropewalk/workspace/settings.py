"""The person's settings: `settings.toml` in the daemon's folder, read afresh for every call."""

import os
import re
import tomllib
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile
from typing import Annotated, Any, NamedTuple
from unicodedata import normalize

from msgspec import Meta, Struct, convert
from wcmatch import glob

from ropewalk.analysis.servers.table import ServerRow, server_table
from ropewalk.edits.refusal import Refusal
from ropewalk.platform.paths import expand_user, is_absolute, join_path, own_path
from ropewalk.platform.spelling import resolved_path

_GLOB_FLAGS = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.FORCEUNIX

_Patterns = list[Annotated[str, Meta(min_length=1)]]


class _Schema(Struct, forbid_unknown_fields=True):
    allow: _Patterns = []
    deny: _Patterns = []
    in_place: _Patterns = []
    servers: dict[str, dict[str, Any]] = {}


class PathPatterns:
    """Globs over absolute paths. A pattern that matches a folder covers all that is under it."""

    def __init__(self, patterns: Sequence[str], *, ignore_case: bool = False) -> None:
        forms = [_comparable(form) for each in patterns for form in _forms(each)]
        globs = [form + tail for form in forms for tail in ("", "/**")]
        flags = _GLOB_FLAGS | (glob.IGNORECASE if ignore_case else 0)
        self._matcher = glob.compile(globs, flags=flags, limit=0) if globs else None

    def __contains__(self, path: str) -> bool:
        return self._matcher is not None and self._matcher.match(_comparable(path))


class ServerSetting(NamedTuple):
    """A row of the table of language servers, and the only `roots` that it is for, if any."""

    name: str
    row: ServerRow
    roots: PathPatterns | None


class Settings(NamedTuple):
    """The settings at one moment. docs/settings.md describes each."""

    allow: PathPatterns
    deny: PathPatterns
    in_place: PathPatterns
    servers: list[ServerSetting]

    def servers_for(self, extension: str) -> list[ServerSetting]:
        """The rows that are switched on for a kind of file, in the order in which to try them."""
        return [s for s in self.servers if extension in s.row.languages and s.row.enabled]


class SettingsFile:
    """The file that holds the settings. It need not exist."""

    def __init__(self, home: str) -> None:
        self.path = join_path(home, "settings.toml")

    def denial(self, subject: str) -> str:
        """What an agent is told of a file that `deny` covers."""
        return f"{subject} is listed under `deny` in {self.path}. Only the person can change that."

    def read(self) -> Settings:
        """The current settings. A broken file is refused, as the defaults may allow too much."""
        try:
            if not os.path.lexists(self.path):
                return _parse(b"")
            with open(self.path, "rb", buffering=0) as file:
                return _parse(file.readall())
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise Refusal(
                "bad_settings",
                f"{self.path} cannot be used: {cause}. Every file is refused until the person "
                "mends or removes it.",
            ) from None


@lru_cache(maxsize=2)
def _parse(data: bytes) -> Settings:
    found = convert(tomllib.loads(data.decode("utf-8-sig")), _Schema)
    return Settings(
        PathPatterns(found.allow),
        # On a disk that ignores case, another spelling must not get past a denial.
        PathPatterns(found.deny, ignore_case=True),
        PathPatterns(found.in_place),
        [
            ServerSetting(name, row, PathPatterns(row.roots) if row.roots else None)
            for name, row in server_table(found.servers).items()
        ],
    )


def _comparable(path: str) -> str:
    """With one leading slash, before a drive too, and in one Unicode form."""
    return "/" + normalize("NFC", path).lstrip("/")


def _escaped(path: str) -> str:
    return glob.escape(path, unix=True)


def _forms(pattern: str) -> set[str]:
    """The absolute globs that a pattern stands for."""
    path = expand_user(pattern := own_path(pattern)).rstrip("/")
    if pattern.startswith(("!", "./")) or path.startswith("~") or ".." in path.split("/"):
        raise ValueError(f"the pattern {pattern!r} must start with /, ~/ or a name, and hold no ..")
    if re.match(r"(\$\{?[A-Z_]+\}?|%\w+%)/", pattern):
        raise ValueError(f"the pattern {pattern!r} starts with a variable, which is not expanded")
    # A pattern also stands for its own text, since names such as `[id].tsx` look like globs.
    if path and not is_absolute(f"{path}/"):
        return {f"/**/{path}", f"/**/{_escaped(path)}"}
    parts = path.split("/")
    plain = list(takewhile(lambda part: not glob.is_magic(part, flags=_GLOB_FLAGS), parts))
    # Patterns are compared with real paths, and the person may have written one through a symlink.
    real = _escaped(resolved_path("/".join(plain) or "/").rstrip("/"))
    return {path or "/", _escaped(path) or "/", "/".join([real, *parts[len(plain) :]]) or "/"}
