"""What Codex permits in a turn. Its events do not say, but its transcript does."""

import mmap
import os
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec
from wcmatch import glob

from ropewalk.platform.paths import join_path
from ropewalk.platform.spelling import resolved_path
from ropewalk.workspace.disk.paths import is_within
from ropewalk.workspace.lru import Lru

_RANK = {"read": 0, "write": 1, "deny": 2}
# Codex keeps these read-only in each folder that may be written.
_KEPT = (".git", ".codex", ".agents")


class _Entry(msgspec.Struct):
    path: dict[str, Any]
    access: str


class _FileSystem(msgspec.Struct):
    type: str
    entries: list[_Entry] = []


class _Profile(msgspec.Struct):
    type: str
    file_system: _FileSystem | None = None


class _Turn(msgspec.Struct):
    turn_id: str
    cwd: str
    permission_profile: _Profile
    approval_policy: Any = None
    collaboration_mode: dict[str, Any] | None = None


class _Line(msgspec.Struct):
    payload: _Turn


class Rules(NamedTuple):
    """What Codex permits. Without a `turn` that is unknown, and we permit ourselves nothing."""

    cwd: str
    turn: _Turn | None = None

    @property
    def roots(self) -> list[str]:
        """The session's folder, and those that were added to it."""
        added = [e.path.get("path", "") for e in self._entries or () if e.access == "write"]
        return [*dict.fromkeys([self.cwd, *filter(os.path.isdir, added)])]

    def why_no_edits(self, permission_mode: str) -> str:
        """Why no tool of ours may change files in this turn, or nothing."""
        if not self.turn:
            return "Ropewalk cannot tell what this session permits. Use apply_patch."
        if "plan" in (permission_mode, (self.turn.collaboration_mode or {}).get("mode")):
            return "No files are changed in plan mode."
        if self.turn.approval_policy == "untrusted":
            return "Each change needs the person's approval here. Use apply_patch, which asks."
        return ""

    def forbids(self, path: str, writing: bool) -> str:
        """Why the sandbox keeps the agent from a path, or nothing."""
        access = self._access(path)
        if access == "write" or (access == "read" and not writing):
            return ""
        return f"is not {'writable' if access == 'read' else 'readable'} in Codex's sandbox"

    @property
    def _entries(self) -> list[_Entry] | None:
        """The sandbox's rules for paths; None if nothing is restricted."""
        if not self.turn:
            return []
        profile = self.turn.permission_profile
        if profile.type in ("disabled", "external"):
            return None
        files = profile.file_system or _FileSystem("unknown")
        return None if files.type == "unrestricted" else files.entries

    def _access(self, path: str) -> str:
        """The access that the deepest entry above a path gives, unless a glob denies it."""
        if (entries := self._entries) is None:
            return "write"
        found = [(-1, "deny")]
        for entry in entries:
            access = entry.access if entry.access in _RANK else "deny"
            if pattern := entry.path.get("pattern"):
                pattern, flags = (
                    join_path(self.cwd, pattern),
                    glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE,
                )
                if access == "deny" and glob.globmatch(
                    path, [pattern, f"{pattern}/**"], flags=flags
                ):
                    return "deny"
            elif (place := self._place(entry)) is None:
                if access == "deny":  # of a kind that we do not know, so it may be this path
                    return "deny"
            elif is_within(path, place):
                is_kept = any(is_within(path, join_path(place, name)) for name in _KEPT)
                found.append((len(place), "read" if is_kept and access == "write" else access))
        return max(found, key=lambda each: (each[0], _RANK[each[1]]))[1]

    def _place(self, entry: _Entry) -> str | None:
        match entry.path:
            case {"path": str(path)}:
                return resolved_path(path)
            case {"value": {"kind": "root"}}:
                return "/"
            case {"value": {"kind": "slash_tmp"}}:
                return resolved_path("/tmp")
            case {"value": {"kind": "project_roots", **rest}}:
                return resolved_path(join_path(self.cwd, str(rest.get("subpath") or "")))
        return None


# By session, those of its latest turn.
_KNOWN: Lru[str, Rules] = Lru(entries=256)


def rules_of_turn(session: str, turn: str | None, transcript: str | None, cwd: str) -> Rules:
    """The rules of a turn. With no transcript, the folder is that of the session's first event."""
    known = _KNOWN.get(session)
    if known and known.turn and known.turn.turn_id == turn:
        return known
    rules = Rules(known.cwd if known else cwd)
    if (latest := transcript and _latest_turn(transcript)) and latest.turn_id == turn:
        rules = Rules(latest.cwd, latest)
    _KNOWN.put(session, rules)
    return rules


def _latest_turn(transcript: str) -> _Turn | None:
    with (
        suppress(OSError, ValueError),
        open(transcript, "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        # Within a message's text these quotes would be escaped.
        if (at := data.rfind(b'"type":"turn_context"')) >= 0:
            data.seek(data.rfind(b"\n", 0, at) + 1)
            return msgspec.json.decode(data.readline(), type=_Line).payload
    return None
