"""Warm and first edits through `ropewalk mcp`, interleaved with the peers'."""

import os
import time
from functools import partial
from itertools import count

from tests.benchmarks.speed.operations import (
    OPERATIONS,
    hashline_patch,
    look,
    reports_breakage,
    through_mcp,
)
from tests.benchmarks.speed.peers import Aft, FilesystemServer, Pi
from tests.benchmarks.speed.samples import Copy
from tests.benchmarks.speed.timing import figure, interleaved, print_head, print_row
from tests.harness.home import Home


def _replacing(peer, copy):
    return lambda: partial(peer.replace, copy.path, copy.next_site())


def _aft_symbol(aft, copy):
    def prepare():
        name, text = copy.symbol_at(copy.next_site(in_symbol=True))
        return partial(aft.edit, filePath=str(copy.path), symbol=name, content=text.lstrip())

    return prepare


def _aft_put(aft, copy):
    def prepare():
        site = copy.next_site()
        read = aft.tool("read", filePath=str(copy.path), startLine=site.first, endLine=site.last)
        return partial(aft.edit, **hashline_patch(copy, site, read["hashline_tag"]))

    return prepare


def _compare(run, title, name, peers, rounds):
    """`peers` has, by name, how to start one and how it prepares a call on its copy."""
    print_head(title, ["File (lines)", "Ropewalk", *peers, "Fastest peer / Ropewalk"])
    operation = OPERATIONS[name]
    for size, sample in run.samples():
        with run.scratch() as (root, stack):
            call = stack.enter_context(
                through_mcp(
                    stack.enter_context(Home(root.parent / "home")), root, operation.dialect
                )
            )
            ours, *copies = (Copy(sample, root / str(index)) for index in range(1 + len(peers)))
            look(call, operation.dialect, ours)
            contenders = [
                partial(operation.prepare, call, ours, viewing=operation.dialect == "hashline")
            ]
            contenders += [
                how(stack.enter_context(start(root)), copy)
                for (start, how), copy in zip(peers.values(), copies, strict=True)
            ]
            try:
                mine, *theirs = interleaved(contenders, run.rounds(rounds[size]))
            except AssertionError as error:
                if error.args != (False,):
                    raise
                mine, theirs = interleaved(contenders[:1], 10)[0], None
            counts = reports_breakage(operation, call, ours)
            assert ours.path.read_text() == ours.text
            if theirs is None:
                print_row([sample.label, mine, *["refused"] * len(peers), ""])
                continue
            # AFT's symbol edits move comments and indentation, so only ours are compared there.
            assert name == "replace_symbol" or all(
                copy.path.read_text() == copy.text for copy in copies
            )
            ratio = f"{figure(min(each.median for each in theirs) / mine.median)}x"
            print_row([sample.label, mine, *theirs, ratio if counts else "no syntax check"])


def replace(run):
    peers = {"MCP filesystem server": (FilesystemServer, _replacing), "pi": (Pi, _replacing)}
    _compare(run, "Replace", "str_replace", peers, {300: 300, 3_000: 200, 40_000: 60, 200_000: 30})


def floor(run):
    """What an edit costs before any of our own work on it, beside pi's whole edit."""
    print_head(
        "The floor",
        ["File (lines)", "MCP call that is refused at once", "Write, fsync, rename", "pi"],
    )
    for size, sample in run.samples():
        if size <= 40_000:
            print_row([sample.label, *_floor(run, sample)])


def _floor(run, sample):
    with run.scratch() as (root, stack):
        home, names, data = (
            stack.enter_context(Home(root.parent / "home")),
            count(),
            sample.text.encode(),
        )
        call = stack.enter_context(through_mcp(home, root, "exact"))
        contenders = [
            lambda: partial(_is_refused, call),
            lambda: partial(_write, root / str(next(names)), data),
            _replacing(stack.enter_context(Pi(root)), Copy(sample, root / "pi")),
        ]
        return interleaved(contenders, run.rounds(30))


def _is_refused(call):
    return not call("no such tool", {})[0]


def _write(path, data):
    with open(f"{path}.new", "wb", buffering=0) as file:
        file.write(data)
        os.fsync(file.fileno())
    os.rename(f"{path}.new", path)
    return True


def aft(run):
    rounds = {300: 60, 3_000: 30, 40_000: 10, 200_000: 5}
    _compare(run, "Replace, against AFT", "str_replace", {"AFT": (Aft, _replacing)}, rounds)
    _compare(run, "Replace a symbol", "replace_symbol", {"AFT": (Aft, _aft_symbol)}, rounds)
    _compare(
        run,
        "Hashline PUT",
        "hashline PUT",
        {"AFT": (partial(Aft, mode="hashline"), _aft_put)},
        rounds,
    )


def first_touch(run):
    columns = [
        "File (lines)",
        "Ropewalk",
        "MCP filesystem server",
        "Peer / Ropewalk",
        "Syntax check ran",
    ]
    print_head("First view and first edit of an untouched file", columns)
    for _, sample in run.samples():
        print_row(_first_touch(run, sample))


def _first_touch(run, sample):
    with run.scratch() as (root, stack):
        call = stack.enter_context(
            through_mcp(stack.enter_context(Home(root.parent / "home")), root, "edit_file")
        )
        peer, copies, checked = stack.enter_context(FilesystemServer(root)), [], []

        def fresh():
            time.sleep(min(len(sample.text) / 4e6, 3))  # for the parse that follows our last edit
            copies.append(Copy(sample, root / str(len(copies))))
            return copies[-1], copies[-1].next_site(turn=len(copies))

        def ours():
            copy, site = fresh()
            path = {"path": str(copy.path)}

            def both():
                assert call("edit_file", {"command": "view", **path})[0]
                ok, text = call(
                    "edit_file", OPERATIONS["str_replace"].arguments(copy, site, None) | path
                )
                checked.append("did not run" not in text)
                return ok

            return both

        def theirs():
            copy, site = fresh()
            return lambda: peer.view(copy.path) and peer.replace(copy.path, site)

        mine, other = interleaved([ours, theirs], run.rounds(10), warm_up=1)
        assert all(copy.path.read_text() == copy.text for copy in copies)
        return [
            sample.label,
            mine,
            other,
            f"{figure(other.median / mine.median)}x",
            f"{sum(checked[1:])} of {len(checked) - 1}",
        ]
