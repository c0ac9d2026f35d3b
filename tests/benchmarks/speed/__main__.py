"""Prints the tables behind docs/measurements.md. Times are milliseconds: median (95th percentile)."""

import argparse
import os
import tempfile
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

from tests.benchmarks.speed import against_checkout
from tests.benchmarks.speed.against_peers import aft, first_touch, floor, replace
from tests.benchmarks.speed.every_tool import every_tool
from tests.benchmarks.speed.hooks import hooks
from tests.benchmarks.speed.language_servers import new_errors, rename
from tests.benchmarks.speed.large_trees import TREES, search, shell_commands
from tests.benchmarks.speed.many_clients import many_clients
from tests.benchmarks.speed.many_files import many_files
from tests.benchmarks.speed.own_tools import own_tools
from tests.benchmarks.speed.refactors import refactors
from tests.benchmarks.speed.samples import SAMPLES, Sample
from tests.benchmarks.speed.scaling import scaling
from tests.benchmarks.speed.starting import starting
from tests.benchmarks.speed.unsaved import unsaved
from tests.benchmarks.symbols.corpus import HOME

PARTS = {
    part.__name__: part
    for part in (
        replace,
        floor,
        aft,
        first_touch,
        starting,
        many_files,
        many_clients,
        refactors,
        search,
        shell_commands,
        scaling,
        every_tool,
        hooks,
        unsaved,
        own_tools,
        new_errors,
        rename,
    )
}
_sample = cache(Sample)


class Run:
    def __init__(self, sizes, share, other_checkout, trees):
        self._sizes, self._share, self.other_checkout = sizes, share, other_checkout
        self.trees = trees

    def samples(self, each=None):
        return [(size, _sample(*source)) for size in self._sizes for source in SAMPLES[size][:each]]

    def rounds(self, full):
        return max(3, round(full * self._share))

    @contextmanager
    def scratch(self):
        """An empty project. It is not in the system's temporary folder, where AFT keeps no undo."""
        HOME.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=HOME.parent.resolve()) as folder, ExitStack() as stack:
            Path(folder, "project").mkdir()
            yield Path(folder, "project"), stack


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS | against_checkout.PARTS)
    parser.add_argument(
        "--against", type=Path, help="another checkout, with its .venv, in the place of the peers"
    )
    parser.add_argument("--sizes", nargs="+", type=int, choices=SAMPLES, default=list(SAMPLES))
    parser.add_argument("--trees", nargs="+", choices=TREES, default=list(TREES))
    parser.add_argument("--share", type=float, default=1.0, help="of the usual number of rounds")
    options = parser.parse_args()
    parts = against_checkout.PARTS if options.against else PARTS
    if unknown := set(options.parts or ()) - set(parts):
        parser.error(f"there is no part {min(unknown)} here; choose from {', '.join(parts)}")
    # Installed programs keep their bytecode. Without it, each command would compile its source.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPYCACHEPREFIX"] = str(HOME.parent / "bytecode")
    for name in options.parts or parts:
        parts[name](Run(options.sizes, options.share, options.against, options.trees))


main()
