"""What became of a command whose end no hook reports, as the host's transcript tells it.

A refused command would otherwise stay open, and claim whatever changes until the turn ends.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal, NamedTuple

import msgspec

Fate = Literal["ran", "refused"] | None

_CODEX_REFUSAL = b"exec_command failed"
_CODEX_RUNNING = b'"status":"Running"'


class Mark(NamedTuple):
    """The place in a transcript at which a command began."""

    file: str
    offset: int

    @classmethod
    def at_end(cls, file: str) -> Mark:
        """The place of the next record."""
        return cls(file, os.path.getsize(file) if os.path.isfile(file) else 0)

    def rest(self) -> bytes:
        """All that the host has written since."""
        with suppress(OSError, ValueError), open(self.file, "rb") as transcript:
            transcript.seek(self.offset)
            return transcript.read()
        return b""


def fate_in_codex(rest: bytes, identity: str) -> Fate:
    """Whether a command ran or was refused; None while it may be running."""
    for record in _records(rest, identity):
        match record.get("payload"):
            case {"type": "item_completed", "item": {"id": named, "status": status}}:
                if named == identity:
                    return "refused" if status == "declined" else "ran"
            case {"call_id": named, "output": str(output)} if named == identity:
                if output.encode().startswith(_CODEX_REFUSAL):
                    return "refused"
    # A script's calls have no records of their own, so only its output tells of a refusal.
    if identity.startswith("exec-") and _CODEX_REFUSAL in rest and _CODEX_RUNNING not in rest:
        return "refused"
    return None


def fate_in_gemini(rest: bytes, command: str) -> Fate:
    """Whether a command was refused. One that ran has had its hook, even if it failed."""
    for record in _records(rest, '"toolCalls":'):
        for call in record.get("toolCalls") or ():
            match call:
                case {"status": "error" | "cancelled", "args": {"command": text}}:
                    if text == command:
                        return "refused"
    return None


def _records(rest: bytes, mentioning: str) -> Iterator[dict[str, Any]]:
    word = mentioning.encode()
    for line in rest.split(b"\n") if word in rest else ():
        if word in line:
            with suppress(ValueError):  # it is still being written
                yield msgspec.json.decode(line, type=dict[str, Any])
