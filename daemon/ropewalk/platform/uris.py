"""`file:` URIs, as LSP names files."""

import os
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlsplit

from ropewalk.platform.paths import path_in_uri


def uri_of(path: str) -> str:
    """The URI of an absolute path."""
    return Path(path).as_uri()


def spelled_path_of(uri: str) -> str | None:
    """The path in a `file:` URI, however it is escaped. Symlinks are not resolved."""
    try:
        parts = urlsplit(uri, allow_fragments=False)
        path = path_in_uri(parts.netloc, os.fsdecode(unquote_to_bytes(parts.path)))
    except ValueError:
        return None
    return path if parts.scheme == "file" and path and "\0" not in path else None
