"""Reading the files that need no closer look: text, of no great size, with no sign of a secret.

A worker can do this, as it takes no settings. Any other file is left to the access policy.
"""

from functools import partial

from ropewalk.edits.refusal import Refusal
from ropewalk.workspace.access import sensitive
from ropewalk.workspace.disk.cache import read_for_search

MOST_FILE_BYTES = 32 << 20
# What stands for a binary file. No text is just this byte.
BINARY = b"\0"


def plain_text(path: str) -> bytes | None:
    """A file's text, or `BINARY`; None if it needs a closer look."""
    if sensitive.has_secret_name(folded := sensitive.fold(path)):
        return None
    try:
        return read_for_search(path, partial(_refuse_secret, folded), MOST_FILE_BYTES)
    except Refusal as refusal:
        return BINARY if refusal.code == "binary_file" else None
    except OSError, UnicodeError:
        return None


def _refuse_secret(folded_path: str, data: bytes) -> None:
    if sensitive.has_secret_text(folded_path, data[: sensitive.bytes_to_inspect(folded_path)]):
        raise Refusal("protected_path", folded_path)
