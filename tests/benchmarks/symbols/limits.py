"""Times odd inputs of up to 1 MB through a real daemon, under a 4 GB cap. Linux only.

It fails if an answer takes 2 s, the daemon and its workers pass 512 MB, or another client is
kept waiting for 1 s.
"""

import argparse
import random
import resource
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from tests.harness.agents import Agent, done
from tests.harness.home import Home
from tests.symbols.odd_inputs import KNOWN, SUFFIXES, calls, odd_text


class Bystander(threading.Thread):
    """Edits a small file again and again, and samples the memory of the daemon's processes."""

    def __init__(self, home: Home, root: Path) -> None:
        super().__init__()
        self.slowest, self.peak, self.stopping = 0.0, 0, False
        self._agent = Agent(home, root, "legacy")
        done(self._agent.write("bystander.py", "n = 0\n"))
        self._daemon = psutil.Process(home.status()["pid"])

    def run(self) -> None:
        number = 0
        while not self.stopping:
            start = time.monotonic()
            result = done(self._agent.replace("bystander.py", f"= {number}", f"= {number + 1}"))
            self.slowest, number = max(self.slowest, time.monotonic() - start), number + 1
            assert "did not run" not in result.text, result.text
            with suppress(psutil.Error):
                family = [self._daemon, *self._daemon.children()]
                self.peak = max(self.peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.01)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=10 * len(SUFFIXES), help="of random texts")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
    draw, slowest, codes = random.Random(options.seed), Counter(), Counter()
    suffixes = draw.sample(SUFFIXES, len(SUFFIXES))
    texts = KNOWN | {
        f"{n}{suffixes[n % len(suffixes)]}": odd_text(draw, draw.choice([40_000, 250_000, 10**6]))
        for n in range(options.count)
    }
    with Home() as home, tempfile.TemporaryDirectory() as folder:
        bystander = Bystander(home, Path(folder))
        bystander.start()
        pid = home.status()["pid"]
        try:
            for name, text in texts.items():
                for label, call in calls(home, Path(folder), name, text):
                    start = time.monotonic()
                    code, answer = call()
                    seconds = time.monotonic() - start
                    failed = "internal error" in answer.lower()
                    slowest[label] = max(slowest[label], seconds)
                    codes["internal error" if failed else code] += 1
                    if seconds >= 2 or failed:
                        print(
                            f"{seconds:.2f} s, {label}, {name}, {len(text)}: {text[:40]!r}, {answer[-150:]!r}",
                            flush=True,
                        )
            survived = bystander.is_alive() and home.status()["pid"] == pid
        finally:
            bystander.stopping = True
            bystander.join()
    print(f"{len(texts)} texts; answers: {dict(codes)}")
    print("Slowest: " + ", ".join(f"{label} {seconds:.2f} s" for label, seconds in slowest.items()))
    print(
        f"Peak {bystander.peak >> 20} MB; another client's slowest edit {bystander.slowest:.2f} s"
    )
    within = max(slowest.values()) < 2 and bystander.peak < 512 << 20 and bystander.slowest < 1
    sys.exit(not (survived and within and not codes["internal error"]))


main()
