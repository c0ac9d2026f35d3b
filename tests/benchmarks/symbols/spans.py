"""Line spans against a reference: with the grammar, without it, and in half-typed files."""

import random
from pathlib import Path

from ropewalk_buffers import Snapshot
from ropewalk_symbols import Source, SymbolError
from tests.benchmarks.symbols import oracles
from tests.benchmarks.symbols.breakages import rejected_changes
from tests.benchmarks.symbols.corpus import sample
from tests.benchmarks.symbols.oracles import Expected
from tests.benchmarks.symbols.tally import Run, Tally

# So that a few generated tables of constants do not outweigh everything else.
_MOST_PER_FILE = 60


def with_grammar(language: str, run: Run) -> Tally:
    tally = Tally(run, "equal")
    for path in sample(language, run.sized(900), run.seed):
        text = path.read_bytes()
        expected = oracles.declarations(path, text)
        _compare(Source(str(path), Snapshot(text)), path, expected, tally)
    return tally


def scanner_alone(language: str, run: Run) -> Tally:
    tally = Tally(run, "equal")
    for path in sample(language, run.sized(700), run.seed):
        text = path.read_bytes()
        expected = [each for each in oracles.declarations(path, text) if each.top_level]
        _compare(Source(str(path), Snapshot(text), scan_only=True), path, expected, tally)
    return tally


def half_typed(language: str, run: Run) -> Tally:
    """One line is cut short so that the compiler rejects the file; no line moves."""
    tally, draw = Tally(run, "equal"), random.Random(run.seed)
    for path in sample(language, run.sized(300), run.seed):
        before = Snapshot(path.read_bytes())
        for _, change in rejected_changes(path, before, draw, ["cut a line short"]):
            line = before.rope.line_of(change.splices[0].start) + 1
            expected = [
                each
                for each in oracles.declarations(path, bytes(before.rope))
                if line not in (each.first_line, each.last_line)
            ]
            _compare(Source(str(path), before.apply(change)), f"{path}:{line}", expected, tally)
    return tally


def _compare(source: Source, path: Path | str, expected: list[Expected], tally: Tally) -> None:
    for each in random.Random(0).sample(expected, min(len(expected), _MOST_PER_FILE)):
        try:
            found = source.find(f"{each.name}@{each.first_line}")
        except SymbolError as error:
            tally.add("refused", (str(path), *each[:3], error.code))
            continue
        span = found.first_line, found.last_line
        tally.add("equal" if span == each[1:3] else "wrong", (str(path), *each[:3], span))
