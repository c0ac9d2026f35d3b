"""A suspected mistake, and the token by which a caller insists that it is none."""

from collections.abc import Sequence
from typing import NamedTuple

from xxhash import xxh3_64

from ropewalk.edits.file_state import FileState
from ropewalk.edits.refusal import Problem

_MOST_NAMED = 20
_TOKEN_DIGITS = 8
_QUOTED_CHARACTERS = 80


class NewText(NamedTuple):
    """Text that the caller wrote in place of a range of bytes, in the part called `label`."""

    start: int
    end: int
    text: bytes
    label: str


class Slip(NamedTuple):
    """`evidence` is the text that makes it one. `rows` are lines of the file to show."""

    file: FileState
    message: str
    evidence: bytes
    rows: Sequence[tuple[int, int]] = ()


def slip_problems(slips: Sequence[Slip], insist: str | None) -> list[Problem]:
    """The problems to report; none if `insist` is the token for exactly these slips.

    The token is a hash of the slips. So the daemon keeps no state for it, and a parallel call,
    which has not read the refusal, cannot have it.
    """
    if not slips:
        return []
    state = xxh3_64()
    for slip in slips:
        state.update(b"%b\0%b\0" % (slip.file.path.encode(errors="replace"), slip.evidence))
    token = state.hexdigest()[:_TOKEN_DIGITS]
    if insist == token:
        return []
    return [
        Problem("slip", slip.message, slip.file if slip.rows else None, slip.rows, insist=token)
        for slip in slips[:_MOST_NAMED]
    ]


def quote(line: bytes) -> str:
    """The start of a line, for a message."""
    return f"`{line.decode(errors='backslashreplace').strip()[:_QUOTED_CHARACTERS]}`"


def split_without_endings(text: bytes) -> list[bytes]:
    """The lines of a text, alike for LF and CRLF."""
    return text.replace(b"\r\n", b"\n").removesuffix(b"\n").split(b"\n") if text else []
