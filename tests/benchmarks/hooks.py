"""What the hooks add to a tool call in Codex and Gemini CLI. Milliseconds: median (95th percentile).

Two runs of the real host, one after `ropewalk install`, take turns at the same call. The time is
from the model's answer to the host's next request, so it holds both hooks and their shells.
"""

from contextlib import ExitStack

from tests.benchmarks.speed.timing import Timing, figure, print_head, print_row
from tests.hosts.hooked import Hooked

_WARM_UP, _ROUNDS = 3, 30
_CODE = "".join(f"def f{n}():\n    return {n}.0\n\n" for n in range(100))
_CALLS = {
    "edit of a 300-line file": lambda lab, n: lab.edit(
        "a.py", f"    return {n}.0", f"    return {n}.5"
    ),
    "shell command": lambda lab, n: lab.shell(f"echo {n} >> b.txt"),
}


def measure(host):
    with ExitStack() as stack:
        labs = [stack.enter_context(Hooked(host, with_rules=False)) for _ in range(2)]
        labs[1].ropewalk("install", host)
        for lab in labs:
            lab.file("a.py", _CODE)
        models = [stack.enter_context(lab.start(*lab.unasked)) for lab in labs]
        for name, call in _CALLS.items():
            times = [], []
            for number in range(_WARM_UP + _ROUNDS):
                for index in (number % 2, 1 - number % 2):
                    models[index].call(*call(labs[index], number))
                    times[index].append(models[index].seconds * 1000)
            alone, hooked = (Timing.of(each[_WARM_UP:]) for each in times)
            print_row([host, name, alone, hooked, figure(hooked.median - alone.median)])
        assert labs[1].log()[-1]["id"] == len(_CALLS) * (_WARM_UP + _ROUNDS)


if __name__ == "__main__":
    print_head("Hooks", ["Host", "Call", "Alone", "With Ropewalk", "Added"])
    for each in ("codex", "gemini"):
        measure(each)
