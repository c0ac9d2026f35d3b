"""Seeded mistakes that the compiler rejects, and real changes that it does not."""

import random
import re
from collections.abc import Iterator
from pathlib import Path

from ropewalk_buffers import Change, Delta, Snapshot, Splice
from ropewalk_symbols import Source, SyntaxReport
from tests.benchmarks.symbols.corpus import changed_files, sample
from tests.benchmarks.symbols.oracles import is_valid
from tests.benchmarks.symbols.tally import Run, Tally

# What to look for, and what to put in its place.
MISTAKES = {
    "drop a bracket": (rb"[(){}\[\]]", [b""]),
    "add a bracket": (rb"(?m)(?<=\S)(?= |$)", [b"(", b")", b"{", b"}", b"[", b"]"]),
    "drop a quote": (rb"[\"'`]", [b""]),
    "drop a separator": (rb"[,:]| = ", [b" "]),
    "drop a word": (rb"\w+", [b""]),
    "misspell a keyword": (rb"\b(?:def|func|function|class|const|if|for|return|true)\b", [b"fnuc"]),
    "drop a line": (rb"(?m)^.*\S.*\n", [b""]),
    "repeat a line": (rb"(?m)^.*\S.*\n", [rb"\g<0>\g<0>"]),
    "cut a line short": (rb"(?m)(?<=[(,={\[]).+$", [b""]),
    "indent a line": (rb"(?m)^(?= *\S)", [b" ", b"    ", b"\t"]),
    "dedent a line": (rb"(?m)^(?:    | )", [b""]),
}


def rejected_changes(
    path: Path, before: Snapshot, draw: random.Random, kinds: list[str]
) -> Iterator[tuple[str, Change]]:
    """One try at each kind of mistake, kept if it makes a valid file invalid."""
    text = bytes(before.rope)
    for kind in kinds if is_valid(path, text) else []:
        pattern, replacements = MISTAKES[kind]
        if places := list(re.finditer(pattern, text)):
            place = draw.choice(places)
            change = Change([Splice(*place.span(), place.expand(draw.choice(replacements)))])
            if not is_valid(path, bytes(change.apply(before.rope))):
                yield kind, change


def seeded(language: str, run: Run) -> Tally:
    tally, draw = Tally(run, "reported"), random.Random(run.seed)
    kinds = [kind for kind in MISTAKES if language == "Python" or "dent" not in kind]
    for path in sample(language, run.sized(400), run.seed):
        before = Snapshot(path.read_bytes())
        for kind, change in rejected_changes(path, before, draw, kinds):
            after = before.apply(change)
            report = Source(str(path), before).check(after, change)
            line = after.rope.line_of(change.splices[0].start)
            case = kind, f"{path.name}:{line + 1}", after.rope.lines(line, line + 1)[:120]
            tally.add(_outcome(report, "reported", "missed"), case)
    return tally


def replayed(language: str, run: Run) -> Tally:
    """Each file that differs between two releases, as one edit of its changed characters."""
    pairs = changed_files(language)
    tally = Tally(run, "quiet")
    for earlier, path in random.Random(run.seed).sample(pairs, min(run.sized(1500), len(pairs))):
        before = Snapshot(earlier.read_bytes())
        change = Delta(before, Snapshot(path.read_bytes())).minimal_change()
        report = Source(str(path), before).check(before.apply(change), change)
        tally.add(_outcome(report, "false alarm", "quiet"), (str(path), report))
    return tally


def _outcome(report: SyntaxReport, loud: str, quiet: str) -> str:
    return loud if report.problems else "skipped" if report.skipped else quiet
