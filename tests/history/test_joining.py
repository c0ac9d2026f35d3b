"""Two turns of one person's work are joined with all that either wrote."""

import pytest

from ropewalk.history.joining import joined
from ropewalk_buffers import Snapshot

# The base, the earlier and the later text, then the result, and that if they may repeat each other.
CASES = {
    "apart": ("a\nb\nc\n", "A\nb\nc\n", "a\nb\nC\n", "A\nb\nC\n", None),
    "one line": ("a b\n", "a1 b\n", "a b2\n", "a1 b2\n", None),
    "one place": ("a\r\n", "aé1\r\n", "aé2\r\n", "aé1é2\r\n", "aé12\r\n"),
    "one in the other": ("x\n", "xf(1)\n", "xf()\n", "xf(1)f()\n", "xf(1)\n"),
    "replaced by both": ("a old z", "a 1 z", "a 2 z", "a 12 z", None),
    "typed in what went": ("a old z", "a z", "a ol2d z", "a 2z", None),
    "lines": ("z\n", "#1\n#2\nz\n", "#1\n#3\nz\n", "#1\n#2\n#1\n#3\nz\n", "#1\n#2\n#3\nz\n"),
}


@pytest.mark.parametrize("name", CASES)
def test_joining(name):
    *texts, apart, overlaid = CASES[name]
    snapshots = [Snapshot(text.encode()) for text in texts]
    results = [bytes(joined(*snapshots, may_repeat=each).rope).decode() for each in (False, True)]
    assert results == [apart, overlaid or apart]


@pytest.mark.parametrize(
    ("earlier", "later", "is_cut"),
    [
        ("#12\n#3\n", "#1\n#3\n", True),
        ("f(1)\n", "f()\n", True),
        ("half a line\nmore\n", "half\n", True),
        ("import re\n", "import requests\n", False),
        ("a = 1\n", "a = 0\nb = 1\n", False),
        ("run()\n", "reset()\nrerun()\n", False),
    ],
)
@pytest.mark.parametrize("is_backup", [False, True])
def test_only_a_backups_half_typed_line_is_dropped(earlier, later, is_cut, is_backup):
    snapshots = [Snapshot(f"{text}z\n".encode()) for text in ("", earlier, later)]
    text = bytes(joined(*snapshots, may_repeat=True, is_backup=is_backup).rope).decode()
    if is_cut and is_backup:
        assert text == earlier + "z\n"
    else:
        assert set(text.splitlines()) == set(f"{earlier}{later}z".splitlines())
