"""Costs that should not grow: with the file, the batch, another client's work, or the journal."""

import json
import re
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from unittest import mock

import psutil
from lsprotocol import types
from pygls.workspace import TextDocument

from ropewalk.history.journal import Author, Entry, Journal
from ropewalk.history.record import RecordedHunk, StepRecord
from ropewalk.platform.endpoint import make_private_folder
from tests.benchmarks.speed.operations import OPERATIONS, look, through_cli, through_mcp
from tests.benchmarks.speed.peers import Aft
from tests.benchmarks.speed.samples import SAMPLES, Copy, Sample
from tests.benchmarks.speed.timing import Timing, figure, interleaved, print_head, print_row, timed
from tests.harness.home import Home
from tests.harness.lsp import PluginEditor


def scaling(run):
    print_head("Scaling", ["Work", "Measured", "Compared with", "Its figure", "Ratio"])
    for measure in (_keystroke, _batch, _command_line, _beside_large_work, _log, _memory):
        with run.scratch() as (root, stack):
            home = stack.enter_context(Home(root.parent / "home"))
            print_row(measure(home, root, stack))


def _sample(size):
    return Sample(*SAMPLES[size][0])


def _times(slower, faster):
    return f"{figure(slower.median / faster.median)}x"


def _ten_megabytes():
    return (_sample(200_000).text * 2)[:10_000_000]


def fifty_keystrokes(home, root, stack):
    file = root / "big.js"
    file.write_text(_ten_megabytes())
    # The editor starts its relay with `sys.executable`, and the home may be another checkout's.
    with mock.patch.object(sys, "executable", str(Path(home.program).with_name("python"))):
        editor = stack.enter_context(PluginEditor(home))
    editor.load(file)
    lines = iter(range(7, 200_000, 997))

    def prepare():
        at = {"line": next(lines), "character": 0}
        changes = [{"range": {"start": at, "end": at}, "text": "x"}]
        params = {
            "textDocument": {"uri": file.as_uri(), "version": at["line"]},
            "contentChanges": changes,
        }
        # Only a request shows that the daemon is through, so many keystrokes share one.
        return lambda: (
            [editor.notify("textDocument/didChange", params) for _ in range(50)]
            and editor.request("ropewalk/status")
        )

    return prepare


def _keystroke(home, root, stack):
    stock, lines = TextDocument("file:///big.js", _ten_megabytes()), iter(range(7, 200_000, 997))

    def theirs():
        at = types.Position(next(lines), 0)
        return lambda: (
            not stock.apply_change(types.TextDocumentContentChangePartial(types.Range(at, at), "x"))
        )

    fifty, other = interleaved([fifty_keystrokes(home, root, stack), theirs], 40)
    mine = Timing(fifty.median / 50, fifty.p95 / 50)
    return [
        "`didChange` of one key in 10 MB, through the relay",
        mine,
        "pygls's document, in process",
        other,
        f"{_times(other, mine)} faster",
    ]


def batches(home, root, stack):
    """A function that prepares a call of up to 1,000 replacements."""
    call, sample = stack.enter_context(through_mcp(home, root, "exact")), _sample(40_000)
    copy = Copy(sample, root)
    counts = Counter(copy.lines)
    unique = [row for row in sample.rows if counts[copy.lines[row - 1]] == 1][:1000]
    unique += [
        n
        for n, line in enumerate(copy.lines, 1)
        if line.startswith("interface ") and counts[line] == 1
    ]
    unique = unique[:1000]
    assert len(unique) == 1000

    def batch(size=1000):
        assert copy.path.read_text() == copy.text
        edits = []
        for row in unique[:size]:
            old = copy.lines[row - 1]
            copy.lines[row - 1] = re.sub(r"(readonly|interface) ", r"\1 x", old, count=1)
            edits.append({"oldText": f"\n{old}", "newText": f"\n{copy.lines[row - 1]}"})
        return partial(call, "Edit", {"path": str(copy.path), "edits": edits})

    return batch


def _batch(home, root, stack):
    batch, sample = batches(home, root, stack), _sample(40_000)
    thousand, hundred = interleaved([batch, partial(batch, 100)], 10)
    return [
        f"1,000 replacements in one call, {sample.label}",
        thousand,
        "100 of them",
        hundred,
        f"{_times(thousand, hundred)} the time",
    ]


def _command_line(home, root, stack):
    call, copy = stack.enter_context(through_cli(home, root, "exact")), Copy(_sample(300), root)
    bare = partial(subprocess.run, [sys.executable, "-c", "pass"])
    ours, python = interleaved(
        [partial(OPERATIONS["Edit"].prepare, call, copy, viewing=False), lambda: bare], 40
    )
    return [
        "`ropewalk call`, a replace",
        ours,
        "`python -c pass`",
        python,
        f"{_times(ours, python)} the time",
    ]


def beside_large_work(home, root, stack):
    """The timing of a small edit beside another client's large work, and alone."""
    small, large = (stack.enter_context(through_mcp(home, root, "edit_file")) for _ in range(2))
    copy, sample, times = Copy(_sample(300), root), _sample(200_000), []
    look(small, "edit_file", copy)
    prepare = partial(OPERATIONS["str_replace"].prepare, small, copy, viewing=False)
    alone = interleaved([prepare], 100)[0]
    path, calls = {"path": str(Copy(sample, root).path)}, []
    planned = Copy(sample, root / "plan")
    for name in [
        "str_replace",
        "replace_symbol",
    ] * 60:  # made beforehand, so that only the daemon works
        calls.append(
            OPERATIONS[name].arguments(planned, planned.next_site(in_symbol=True), None) | path
        )

    def work():
        assert large("edit_file", {"command": "view", **path})[0]
        for index, arguments in enumerate(calls):
            assert large("edit_file", arguments)[0]
            assert index % 40 or large("outline", path)[0]

    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(work)
        while not working.done():
            times.append(timed(prepare()))
            time.sleep(0.01)
        working.result()
    return Timing.of(times), alone


def _beside_large_work(home, root, stack):
    beside, alone = beside_large_work(home, root, stack)
    return [
        "A small edit while another client views, edits and outlines 9 MB",
        beside,
        "the same, alone",
        alone,
        "",
    ]


def _log(home, root, stack):
    homes = {50_000: home, 50: stack.enter_context(Home(root.parent / "small-home"))}
    for count, each in homes.items():
        make_private_folder(str(each.path))
        journal = Journal(str(each.path / "journal.sqlite"))
        for number in range(count):
            record = StepRecord(
                "rewrite",
                f"{root}/{number % 997}.py",
                hunks=[RecordedHunk(0, 0, b"old\n" * 40, b"new\n" * 40)],
            )
            author = Author(str(number), f"s{number // 100}", "agent", "edit")
            entries = [Entry(record, False, 0, 0, 1)]
            journal.write.finish(journal.write.begin(author, entries, [], []), "done")
        journal.database.close()

    def log(each):
        return lambda: lambda: len(json.loads(each.run("log", "--json", cwd=root).stdout)) == 20

    many, few = interleaved([log(each) for each in homes.values()], 30)
    return [
        "`ropewalk log` with 50,000 entries",
        many,
        "with 50",
        few,
        f"{_times(many, few)} the time",
    ]


def _peak_megabytes(pid):
    """The sum of the peaks of a process and of its workers."""
    family = [pid, *(child.pid for child in psutil.Process(pid).children(recursive=True))]
    statuses = (Path(f"/proc/{each}/status").read_text() for each in family)
    return sum(int(peak) for text in statuses for peak in re.findall(r"VmHWM:\s*(\d+)", text)) >> 10


def memory_of_edits(home, root, stack):
    call = stack.enter_context(through_mcp(home, root, "edit_file"))
    copy = Copy(_sample(200_000), root / "ours")
    for turn in range(20):
        timed(OPERATIONS["str_replace"].prepare(call, copy))
        if not turn % 4:
            timed(OPERATIONS["replace_symbol"].prepare(call, copy))
    return _peak_megabytes(home.status()["pid"])


def _memory(home, root, stack):
    sample, aft = _sample(200_000), stack.enter_context(Aft(root))
    copy = Copy(sample, root / "theirs")
    for turn in range(20):
        assert aft.replace(copy.path, copy.next_site())
        if not turn % 4:
            name, text = copy.symbol_at(copy.next_site(in_symbol=True))
            assert aft.edit(filePath=str(copy.path), symbol=name, content=text.lstrip())
    mine, other = memory_of_edits(home, root, stack), _peak_megabytes(aft.process.pid)
    return [
        f"Peak memory, 20 replaces and 5 of symbols in {sample.label}",
        f"{mine} MB",
        "AFT",
        f"{other} MB",
        f"{mine / other:.2f} of it",
    ]
