"""Two releases of a real project in each language, and the checker that judges it."""

import os
import re
import shutil
import subprocess
import tempfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks.symbols.corpus import installed
from tests.harness.home import write_tree
from tests.harness.servers import INSTALLED, SERVER_PATH, home_with_servers

_TSCONFIG = '{"compilerOptions": {"strict": true, "noEmit": true, "lib": ["esnext", "dom"]}}'
_X_MOD = "golang.org/x/mod"


class Fault(NamedTuple):
    path: str
    line: int
    message: str


class Project(NamedTuple):
    """`releases` gives the folders of the older and the newer one. `fault` matches the checker's lines."""

    label: str
    releases: object
    pattern: str
    settings: dict
    command: list
    fault: str
    comment: str

    def sources(self, folder):
        found = sorted(str(path.relative_to(folder)) for path in folder.glob(self.pattern))
        return [name for name in found if not name.endswith("_test.go")]

    def files(self, *, newer=True):
        """The files that both releases have or, of the newer, all."""
        old, new = self.releases()
        names = self.sources(new)
        if not newer:  # what the newer adds is there from the start
            return {n: (old / n if (old / n).exists() else new / n).read_bytes() for n in names}
        return {name: (new / name).read_bytes() for name in names}

    @contextmanager
    def checked_out(self, *, newer=True):
        """A scratch copy, a daemon with default settings, and a session."""
        with tempfile.TemporaryDirectory() as folder, home_with_servers() as home:
            root = Path(folder).resolve()
            write_tree(root, self.files(newer=newer) | self.settings)
            yield root, home, home.connect(root, "exact")

    def faults(self, root):
        """The errors in a fresh run of the command line."""
        named = self.sources(root) if self.command[0] == "gopls" else []
        env = os.environ | {"PATH": f"{SERVER_PATH}:{os.environ['PATH']}", "GOPROXY": "off"}
        program = shutil.which(self.command[0], path=SERVER_PATH)
        run = subprocess.run(
            [program, *self.command[1:], *named], cwd=root, env=env, capture_output=True, text=True
        )
        found = re.findall(self.fault, run.stdout, re.MULTILINE)
        assert found or not run.returncode, run.stdout + run.stderr
        return [Fault(os.path.relpath(root / p, root), int(n), text) for p, n, text in found]


def told(result, root):
    """The errors of an answer."""
    return [
        Fault(os.path.relpath(each["path"], root), each["line"], each["message"])
        for each in result.new_errors
    ]


def is_among(fault, faults):
    """A command line may shorten or extend a message, so the shorter must begin the longer."""
    return any(fault[:2] == each[:2] and _agree(fault.message, each.message) for each in faults)


def count_like(fault, faults):
    """How many errors of a file have this one's words."""
    return sum(fault.path == each.path and _agree(fault.message, each.message) for each in faults)


def added(before, after):
    """The errors whose words a file has more often than it had."""
    more = Counter((f.path, f.message) for f in after) - Counter(
        (f.path, f.message) for f in before
    )
    return [fault for fault in after if more[fault.path, fault.message]]


def _agree(one, other):
    return one.startswith(other) or other.startswith(one.removesuffix("..."))


PROJECTS = {
    "python": Project(
        "Click 8.2.1, ty",
        lambda: (installed("pypi:click==8.0.0"), installed("pypi:click==8.2.1")),
        "click/*.py",
        {"pyproject.toml": '[project]\nname = "click"\nrequires-python = ">=3.11"\n'},
        ["ty", "check", "--output-format", "concise"],
        r"^(\S+):(\d+):\d+: error\[[\w-]+\] (.*)",
        "#",
    ),
    "typescript": Project(
        "RxJS 7.8.1, tsc",
        lambda: (installed("npm:rxjs@7.0.0") / "package", installed("npm:rxjs@7.8.1") / "package"),
        "src/**/*.ts",
        {"tsconfig.json": _TSCONFIG},
        ["tsc", "--pretty", "false"],
        r"^(\S+)\((\d+),\d+\): error TS\d+: (.*)",
        "//",
    ),
    "go": Project(
        "golang.org/x/mod, gopls",
        lambda: (
            installed("deb:golang-golang-x-mod-dev") / "usr/share/gocode/src" / _X_MOD,
            INSTALLED / "go/go/src/cmd/vendor" / _X_MOD,
        ),
        "**/*.go",
        {"go.mod": f"module {_X_MOD}\n\ngo 1.24\n"},
        ["gopls", "check", "-severity=error"],
        r"^(\S+?):(\d+):\d+(?:-[\d:]+)?: (.*)",
        "//",
    ),
}
