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

from lsprotocol import types
from pygls.workspace import TextDocument

from ropewalk import wire
from ropewalk.history.journal import Author, Entry, Journal
from ropewalk.history.record import RecordedHunk, StepRecord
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


def _keystroke(home, root, stack):
    text = _sample(200_000).text
    text, file = (text + text)[:10_000_000], root / "big.js"
    file.write_text(text)
    editor, stock = stack.enter_context(PluginEditor(home)), TextDocument(file.as_uri(), text)
    editor.load(file)
    lines = iter(range(7, 200_000, 997))

    def ours():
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

    def theirs():
        at = types.Position(next(lines), 0)
        return lambda: (
            not stock.apply_change(types.TextDocumentContentChangePartial(types.Range(at, at), "x"))
        )

    fifty, other = interleaved([ours, theirs], 40)
    mine = Timing(fifty.median / 50, fifty.p95 / 50)
    return [
        "`didChange` of one key in 10 MB, through the relay",
        mine,
        "pygls's document, in process",
        other,
        f"{_times(other, mine)} faster",
    ]


def _batch(home, root, stack):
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

    def batch(size):
        edits = []
        for row in unique[:size]:
            old = copy.lines[row - 1]
            copy.lines[row - 1] = re.sub(r"(readonly|interface) ", r"\1 x", old, count=1)
            edits.append({"oldText": f"\n{old}", "newText": f"\n{copy.lines[row - 1]}"})
        return partial(call, "Edit", {"path": str(copy.path), "edits": edits})

    thousand, hundred = interleaved([partial(batch, 1000), partial(batch, 100)], 10)
    assert copy.path.read_text() == copy.text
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


def _beside_large_work(home, root, stack):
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
    return [
        "A small edit while another client views, edits and outlines 9 MB",
        Timing.of(times),
        "the same, alone",
        alone,
        "",
    ]


def _log(home, root, stack):
    homes = {50_000: home, 50: stack.enter_context(Home(root.parent / "small-home"))}
    for count, each in homes.items():
        wire.make_home(str(each.path))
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


def _memory(home, root, stack):
    sample, aft = _sample(200_000), stack.enter_context(Aft(root))
    call, ours, theirs = (
        stack.enter_context(through_mcp(home, root, "edit_file")),
        Copy(sample, root / "a"),
        Copy(sample, root / "b"),
    )
    for turn in range(20):
        timed(OPERATIONS["str_replace"].prepare(call, ours))
        assert aft.replace(theirs.path, theirs.next_site())
        if turn % 4:
            continue
        timed(OPERATIONS["replace_symbol"].prepare(call, ours))
        name, text = theirs.symbol_at(theirs.next_site(in_symbol=True))
        assert aft.edit(filePath=str(theirs.path), symbol=name, content=text.lstrip())
    mine, other = (
        int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) >> 10
        for pid in (home.status()["pid"], aft.process.pid)
    )
    return [
        f"Peak memory, 20 replaces and 5 of symbols in {sample.label}",
        f"{mine} MB",
        "AFT",
        f"{other} MB",
        f"{mine / other:.2f} of it",
    ]
