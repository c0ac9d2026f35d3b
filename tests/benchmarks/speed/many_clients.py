"""What an edit costs the daemon when many sessions edit one file at once."""

import time
from concurrent.futures import ThreadPoolExecutor

import psutil

from tests.benchmarks.speed.samples import SAMPLES, Copy, Sample
from tests.benchmarks.speed.timing import figure, print_head, print_row
from tests.harness.home import Home

_CROWDS = (20, 200)
_EDITS = 2000


def many_clients(run):
    columns = ["Each client edits", *(f"{count} clients" for count in _CROWDS), "Ratio"]
    print_head("CPU time of an edit, workers included, with all clients on one file", columns)
    for label, adds_lines in {"A line of its own": False, "And adds lines": True}.items():
        few, many = (_cpu_an_edit(run, count, adds_lines) for count in _CROWDS)
        print_row([label, figure(few), figure(many), f"{figure(many / few)}x"])


def _cpu_an_edit(run, count, adds_lines):
    with run.scratch() as (root, stack):
        home = stack.enter_context(Home(root.parent / "home"))
        path = Copy(Sample(*SAMPLES[3_000][0]), root).path
        parts = path.read_text().split("\n    def ")
        assert len(parts) > 100
        for number in range(max(_CROWDS)):
            parts[number % (len(parts) - 1)] += f"\n    slot_{number} = 0\n"
        path.write_text("\n    def ".join(parts))
        clients = [stack.enter_context(home.connect(root)) for _ in range(count)]

        def edit(number, turns):
            for turn in turns:
                added = f"\n    seen_{number}_{turn} = 1" * (adds_lines and turn % 2)
                arguments = {"command": "str_replace", "path": str(path)}
                arguments["old_str"] = f"slot_{number} = {turn}\n"
                arguments["new_str"] = f"slot_{number} = {turn + 1}{added}\n"
                result = clients[number].call("edit_file", arguments)
                assert result.ok, result.text

        for client in clients:
            client.settings["details"] = False  # as through MCP
            assert client.call("edit_file", {"command": "view", "path": str(path)}).ok
        turns = run.rounds(_EDITS // count)
        with ThreadPoolExecutor(count) as pool:
            list(pool.map(edit, range(count), [range(1)] * count))
            before = _cpu_seconds(home)
            list(pool.map(edit, range(count), [range(1, turns + 1)] * count))
        spent, text = _cpu_seconds(home) - before, path.read_text()
        assert all(f"slot_{number} = {turns + 1}\n" in text for number in range(count))
        return spent * 1000 / (turns * count)


def _cpu_seconds(home):
    time.sleep(0.2)  # for what the daemon does after an answer
    daemon = psutil.Process(home.status()["pid"])
    return sum(sum(each.cpu_times()[:4]) for each in (daemon, *daemon.children(recursive=True)))
