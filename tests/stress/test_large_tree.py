"""A search of a very large tree finds all, and its index stays within its bound."""

import os
import random
import time
from pathlib import Path

import psutil

from tests.harness.agents import done
from tests.harness.git import git
from tests.harness.index import counts_in, index_of

MB = 1 << 20


def write_sources(root, files):
    """Gives the files that have the needle."""
    draw, expected = random.Random(1), {}
    source = "".join(
        path.read_text() for path in sorted(Path(os.__file__).parent.glob("[a-r]*.py"))
    )
    git(root, "init", "-q")
    for number in range(files):
        name = f"package_{number // 1000}/module_{number // 10}/source_file_{number}.py"
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        start, is_hit = draw.randrange(len(source)), (number + 1) % (files // 100) == 0
        (root / name).write_text(source[start : start + 4000] + "\nhidden_needle()\n" * is_hit)
        expected |= {name: 1} if is_hit else {}
    return expected


def test_all_hits_are_found_in_a_large_tree(own_home, root, scale):
    files = scale(1000, 200_000)
    expected = write_sources(root, files)
    client = own_home.connect(root, "exact")
    done(client.call("read", {"path": min(expected)}))
    daemon = psutil.Process(own_home.status()["pid"])
    before = daemon.memory_info().rss
    for query in ({"query": "hidden_needle"}, {"query": "n_needle("}, {"query": r"hid+en_\w+dle"}):
        start = time.monotonic()
        arguments = query | {"files_only": True, "regex": "+" in query["query"]}
        text = done(client.call("search", arguments)).text
        print(f"\n{query['query']} in {files:,} files: {time.monotonic() - start:.2f} s", end="")
        assert text.startswith("100 matches") and counts_in(text) == expected
        index = index_of(own_home, root, 600)
    grown = daemon.memory_info().rss - before
    print(f"\n{index['indexed']:,} are indexed; the daemon grew by {grown // MB} MB")
    assert grown < 256 * MB
