"""Whether the scanner finds the same after an edit by reading a part as by reading the whole."""

import random
from pathlib import Path

from ropewalk_symbols.languages import language_of
from tests.benchmarks.symbols.corpus import sample
from tests.benchmarks.symbols.tally import Run, Tally
from tests.symbols.random_edits import rescans

_EDITS = 25


def edited(language: str, run: Run) -> Tally:
    tally, rng = Tally(run, "reused"), random.Random(run.seed)
    paths = sorted(sample(language, run.sized(400), run.seed), key=_size)[-run.sized(40) :]
    for path in paths:
        for outcome, change in rescans(rng, language_of(path.name), path.read_bytes(), _EDITS):
            tally.add(outcome, (path, change))
    return tally


def _size(path: Path) -> int:
    return path.stat().st_size
