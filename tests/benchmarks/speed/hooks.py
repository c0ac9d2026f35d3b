"""What the hooks add to a tool call in the real Codex and Gemini CLI.

Two runs of a host, one after `ropewalk install`, take turns at the same call. The time is from the
model's answer to the host's next request, so it holds both hooks and their shells.
"""

from contextlib import ExitStack

from tests.benchmarks.speed.timing import Timing, figure, print_head, print_row
from tests.hosts.hooked import Hooked

_WARM_UP = 3
_LINES = {"small.py": 300, "large.py": 30_000}


def _edit(name):
    return lambda lab, n: lab.edit(name, f"    return {n}.0", f"    return {n}.5")


_CALLS = {f"edit, {lines:,} lines": _edit(name) for name, lines in _LINES.items()} | {
    "shell command": lambda lab, n: lab.shell(f"echo {n} >> b.txt")
}


def hooks(run):
    print_head("Hooks", ["Host", "Call", "Alone", "With Ropewalk", "Added"])
    for host in ("codex", "gemini"):
        measure(host, run.rounds(20))


def measure(host, rounds):
    with ExitStack() as stack:
        labs = [stack.enter_context(Hooked(host, with_rules=False)) for _ in range(2)]
        labs[1].ropewalk("install", host)
        for name, lines in _LINES.items():
            code = "".join(f"def f{n}():\n    return {n}.0\n\n" for n in range(lines // 3))
            for lab in labs:
                lab.file(name, code)
        models = [stack.enter_context(lab.start(*lab.unasked)) for lab in labs]
        for name, call in _CALLS.items():
            times = [], []
            for number in range(_WARM_UP + rounds):
                for index in (number % 2, 1 - number % 2):
                    models[index].call(*call(labs[index], number))
                    times[index].append(models[index].seconds * 1000)
            alone, hooked = (Timing.of(each[_WARM_UP:]) for each in times)
            print_row([host, name, alone, hooked, figure(hooked.median - alone.median)])
        assert labs[1].log()[-1]["id"] == len(_CALLS) * (_WARM_UP + rounds)
