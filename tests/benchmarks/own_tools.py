"""What Ropewalk adds to a host's own edit. Times are milliseconds: median (95th percentile).

Two copies of each host take turns, one of them after `ropewalk install`. A time runs from the
scripted model's answer to the host's next request.
"""

import argparse
import statistics
from contextlib import ExitStack

from tests.benchmarks.speed.timing import Timing, figure, print_head, print_row
from tests.hosts.own_tools import HOSTS, OwnTools

_WARM_UP = 5
_CODE = "".join(f"def f{n}(x):\n    return x + {n}  # old {n}.\n\n\n" for n in range(250))


def _measure(host, rounds):
    with ExitStack() as stack:
        runs = []
        for is_installed in (False, True):
            lab = stack.enter_context(OwnTools(host))
            (lab.root / "a.py").write_text(_CODE)
            if is_installed:
                lab.ropewalk("install", host)
            model = stack.enter_context(lab.start(*lab.unasked))
            model.call(*lab.read("a.py"))
            runs.append((lab, model, []))
        for n in range(_WARM_UP + rounds):
            for lab, model, times in runs[:: 1 if n % 2 else -1]:
                model.call(*lab.edit("a.py", f"old {n}.", f"new {n}."))
                times.append(model.seconds * 1000)
        for lab, _, times in runs:
            assert (lab.root / "a.py").read_text().count("new") == len(times)
        assert len(runs[1][0].log()) == _WARM_UP + rounds
        return [times[_WARM_UP:] for _, _, times in runs]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", nargs="+", choices=HOSTS, default=HOSTS)
    parser.add_argument("--rounds", type=int, default=60)
    options = parser.parse_args()
    print_head("One edit of a 1,000-line Python file", ["Host", "Alone", "With Ropewalk", "Added"])
    for host in options.hosts:
        alone, ours = _measure(host, options.rounds)
        added = statistics.median(b - a for a, b in zip(alone, ours, strict=True))
        print_row([host, Timing.of(alone), Timing.of(ours), figure(added)])


main()
