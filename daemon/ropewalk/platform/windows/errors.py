"""pywin32's errors as Python's own."""

from collections.abc import Iterator
from contextlib import contextmanager

import pywintypes


@contextmanager
def as_os_error(path: str | None = None) -> Iterator[None]:
    """Raises the OSError that `os` would, such as FileNotFoundError or BrokenPipeError."""
    try:
        yield
    except pywintypes.error as error:
        raise OSError(None, error.strerror.rstrip("."), path, error.winerror) from None
