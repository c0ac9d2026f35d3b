"""What Ropewalk adds to the own tools of Claude Code, opencode and pi.

Two copies of each host take turns, one of them after `ropewalk install`. A time runs from the
scripted model's answer to the host's next request. The project is no repository, since the noise of
opencode's own git snapshots would hide the difference.
"""

import statistics
from contextlib import ExitStack

from tests.benchmarks.speed.timing import Timing, figure, print_head, print_row
from tests.harness.home import write_tree
from tests.hosts.own_tools import HOSTS, OwnTools

_WARM_UP = 10
_FILES = {f"lib/{n // 50}/{n}.txt": f"file {n}\n" for n in range(1000)}


def _code(lines):
    return "".join(f"def f{n}(x):\n    return x + {n}  # old {n}.\n\n\n" for n in range(lines // 4))


_OWN = {
    "Edit, 1,000 lines": lambda lab, n: lab.edit("a.py", f"old {n}.", f"new {n}."),
    "Edit, 40,000 lines": lambda lab, n: lab.edit("b.py", f"old {n}.", f"new {n}."),
    "Read 100 lines": lambda lab, n: lab.read("a.py", offset=n + 1, limit=100),
    "Shell command": lambda lab, n: lab.shell(f"echo {n} >> c.txt"),
}
_COMPANIONS = {
    "`search`, 1 file has it": lambda lab, _: lab.companion("search", query="file 999"),
    "`search`, 1,000 have it": lambda lab, _: lab.companion("search", query="file", path="lib"),
    "`replace` in 50 files": lambda lab, n: lab.companion(
        "replace", old=["file", "elif"][n % 2], new=["elif", "file"][n % 2], path="lib/0"
    ),
}


def own_tools(run):
    print_head("Under a host's own tools", ["Host", "Call", "Alone", "With Ropewalk", "Added"])
    for host in HOSTS:
        _measure(host, run.rounds(60), run.rounds(6))


def _measure(host, rounds, companion_rounds):
    with ExitStack() as stack:
        alone, ours = (_start(stack, host, is_installed) for is_installed in (False, True))
        for name, call in _OWN.items():
            before, after = _take_turns([alone, ours], call, _WARM_UP, rounds)
            added = statistics.median(b - a for a, b in zip(before, after, strict=True))
            print_row([host, name, Timing.of(before), Timing.of(after), figure(added)])
        for name, call in _COMPANIONS.items():
            (times,) = _take_turns([ours], call, 1, companion_rounds)
            print_row([host, name, "", Timing.of(times), ""])
        calls = _WARM_UP + rounds
        for lab, _ in (alone, ours):
            assert [(lab.root / n).read_text().count("new") for n in ("a.py", "b.py")] == [
                calls
            ] * 2
        assert len(ours[0].log()) == 3 * calls + 1 + companion_rounds


def _start(stack, host, is_installed):
    lab = stack.enter_context(OwnTools(host))
    write_tree(lab.root, {"a.py": _code(1000), "b.py": _code(40_000), **_FILES})
    if is_installed:
        lab.ropewalk("install", host)
    model = stack.enter_context(lab.start(*lab.unasked))
    for name in ("a.py", "b.py"):
        model.call(*lab.read(name, limit=400))
    return lab, model


def _take_turns(runs, call, warm_up, rounds):
    """Each run's times, in milliseconds."""
    times = [[] for _ in runs]
    for number in range(warm_up + rounds):
        for index in range(len(runs))[:: 1 if number % 2 else -1]:
            lab, model = runs[index]
            model.call(*call(lab, number))
            times[index].append(model.seconds * 1000)
    return [each[warm_up:] for each in times]
