"""Checking a Go file that has lost imports, without the `go list` that gopls would run for it.

That takes longer than an edit may wait. A blank import declares no name, so a text that keeps the
lost ones as such has the same errors, and the same imports as before.
"""

import re

from ropewalk_buffers import Snapshot

_PACKAGE = re.compile(rb"^package[ \t]+\w+", re.MULTILINE)
_DECLARATION = re.compile(rb"^(?:func|type|var|const)\b", re.MULTILINE)
_IMPORT = re.compile(rb'^[ \t]*(?:import[ \t(]+)?(?:[\w.]+[ \t]+)?("[^"\n]+")', re.MULTILINE)


def with_lost_imports(before: Snapshot, after: Snapshot) -> tuple[Snapshot, int] | None:
    """The text, and its only line that differs, from 1. None unless imports went and none came."""
    text = bytes(after.rope)
    old, new, package = _imports(bytes(before.rope)), _imports(text), _PACKAGE.search(text)
    if not package or not new < old or b'"C"' in old:
        return None
    blank = b"".join(b"; import _ " + path for path in sorted(old - new))
    return after.replace(package.end(), package.end(), blank), after.rope.line_of(package.end()) + 1


def _imports(text: bytes) -> set[bytes]:
    first = _DECLARATION.search(text)
    return set(_IMPORT.findall(text, 0, first.start() if first else len(text)))
