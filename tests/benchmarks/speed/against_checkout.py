"""The same work through this checkout and through another, which take turns."""

import json
import shutil
import subprocess
import time
from contextlib import closing, contextmanager
from functools import partial
from itertools import count

from ropewalk.bridge.connection import Connection
from tests.benchmarks.speed.operations import OPERATIONS, look, through_cli, through_mcp
from tests.benchmarks.speed.samples import SAMPLES, Copy, Sample
from tests.benchmarks.speed.scaling import (
    batches,
    beside_large_work,
    fifty_keystrokes,
    memory_of_edits,
)
from tests.benchmarks.speed.timing import interleaved, print_head, print_row, timed
from tests.benchmarks.symbols.corpus import installed
from tests.editors.nvim.driver import Neovim
from tests.harness.home import ROPEWALK, Home

_COLUMNS = ["Work", "This checkout", "The other", "Difference"]
_ROUNDS = {300: 200, 3_000: 100, 40_000: 30, 200_000: 15}


@contextmanager
def _both(run):
    """For each checkout a running daemon's home, a project, and the stack that closes things."""
    with run.scratch() as (root, stack):
        sides = []
        other = run.other_checkout.resolve() / ".venv/bin/ropewalk"
        for name, program in {"a": ROPEWALK, "b": str(other)}.items():
            home = stack.enter_context(Home(root.parent / f"home-{name}", program))
            (root / name).mkdir()
            home.run("log", cwd=root / name, check=True)
            sides.append((home, root / name, stack))
        yield sides


def _print(label, mine, other):
    ratio = getattr(mine, "median", mine) / getattr(other, "median", other)
    print_row([label, mine, other, f"{ratio - 1:+.0%}"])


def _compare(run, label, contender, rounds):
    """`contender` takes one side, and gives the function that prepares each call."""
    with _both(run) as sides:
        _print(label, *interleaved([contender(*side) for side in sides], run.rounds(rounds)))


def _editing(name, sample, home, root, stack, interface=through_mcp):
    operation, copy = OPERATIONS[name], Copy(sample, root)
    call = stack.enter_context(interface(home, root, operation.dialect))
    look(call, operation.dialect, copy)
    stack.callback(_check, copy)
    return partial(operation.prepare, call, copy, viewing=operation.dialect == "hashline")


def _check(copy):
    assert copy.path.read_text() == copy.text


def replace(run):
    print_head("Replace, by text and by line", _COLUMNS)
    for size, sample in run.samples():
        for name in ("str_replace", "hashline PUT"):
            _compare(run, f"{name}, {sample.label}", partial(_editing, name, sample), _ROUNDS[size])


def symbol(run):
    print_head("Replace a symbol", _COLUMNS)
    for size, sample in run.samples():
        _compare(run, sample.label, partial(_editing, "replace_symbol", sample), _ROUNDS[size] // 3)


def _touching(sample, home, root, stack):
    call, turns = stack.enter_context(through_mcp(home, root, "edit_file")), count()

    def prepare():
        time.sleep(min(len(sample.text) / 4e6, 3))  # for the parse that follows the last edit
        copy = Copy(sample, root / str(turn := next(turns)))
        path = {"path": str(copy.path)}
        edit = OPERATIONS["str_replace"].arguments(copy, copy.next_site(turn=turn), None) | path
        stack.callback(_check, copy)
        return lambda: call("edit_file", {"command": "view", **path})[0] and call("edit_file", edit)

    return prepare


def first_touch(run):
    print_head("First view and first edit of an untouched file", _COLUMNS)
    for size, sample in run.samples():
        _compare(run, sample.label, partial(_touching, sample), max(_ROUNDS[size] // 5, 5))


def every_tool(run):
    for size, sample in run.samples(each=1):
        print_head(f"Every tool through MCP on {sample.label}", _COLUMNS)
        dialects = {operation.dialect for operation in OPERATIONS.values()}
        with _both(run) as sides:
            sessions, places = [], {"disk": [], "Neovim": []}
            for home, root, stack in sides:
                sessions.append(
                    {d: stack.enter_context(through_mcp(home, root, d)) for d in dialects}
                )
                for place, copies in places.items():
                    copies.append(Copy(sample, root / place))
                editor = stack.enter_context(Neovim(home, root, command=(home.program, "lsp")))
                editor.open(places["Neovim"][-1].path)
            for place, copies in places.items():
                for name, operation in OPERATIONS.items():
                    contenders = [
                        partial(operation.prepare, calls[operation.dialect], copy)
                        for calls, copy in zip(sessions, copies, strict=True)
                    ]
                    rounds = run.rounds(_ROUNDS[size] // 3)
                    _print(f"{name}, {place}", *interleaved(contenders, rounds, warm_up=1))
                for copy in copies:
                    _check(copy)


def _refusing(home, root, stack):
    call = stack.enter_context(through_mcp(home, root, "exact"))
    return lambda: lambda: not call("no such tool", {})[0]


def _connecting(home, *_):
    def connect():
        with closing(Connection.open(str(home.path))):
            return True

    return lambda: connect


def _logging(sample, home, root, stack):
    prepare = _editing("Edit", sample, home, root, stack)
    for _ in range(50):
        timed(prepare())
    return lambda: lambda: len(json.loads(home.run("log", "--json", cwd=root).stdout)) == 20


def floor(run):
    print_head("Fixed costs", _COLUMNS)
    small = Sample(*SAMPLES[300][0])
    _compare(run, "MCP call that is refused at once", _refusing, 300)
    _compare(run, "Connecting", _connecting, 300)
    by_command = partial(_editing, "Edit", small, interface=through_cli)
    _compare(run, "`ropewalk call`, a replace", by_command, 20)
    _compare(run, "`ropewalk log` with 50 entries", partial(_logging, small), 20)


def scaling(run):
    print_head("Scaling", _COLUMNS)
    _compare(run, "50 `didChange`s in 10 MB", fifty_keystrokes, 40)
    _compare(run, "1,000 replacements in one call", batches, 7)
    with _both(run) as sides:
        _print("A small edit beside work on 9 MB", *(beside_large_work(*s)[0] for s in sides))
    with _both(run) as sides:
        _print("Peak memory in MB, with workers", *(memory_of_edits(*side) for side in sides))


def search(run):
    print_head("Search of Django, in a repository", _COLUMNS)
    queries = {"Literal": "class TimestampSigner", "Regex": r"class Timestamp\w+r\("}
    with _both(run) as sides:
        calls = []
        for home, root, stack in sides:
            shutil.copytree(installed(SAMPLES[300][0][0]) / "django", root / "django")
            subprocess.run(["git", "init", "-q"], cwd=root, check=True)
            calls.append(stack.enter_context(through_mcp(home, root, "exact")))

        def finds(call, arguments):
            return "signing.py" in call("search", arguments)[1]

        for kind, query in queries.items():
            arguments = {"query": query, "regex": kind == "Regex"}
            contenders = [partial(partial, finds, call, arguments) for call in calls]
            _print(kind, *interleaved(contenders, run.rounds(5), warm_up=1))


PARTS = {
    part.__name__: part
    for part in (replace, symbol, first_touch, floor, scaling, search, every_tool)
}
