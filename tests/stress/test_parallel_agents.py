"""Many processes edit the same few files, by text and by number."""

import random
import re
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from tests.harness.agents import DIALECTS, Agent, done
from tests.harness.home import Home, write_tree

AGENTS = 8
FILES = ["a.txt", "b.txt", "c.txt"]


def work(home, root, number, edits):
    """Gives the tokens that were acknowledged, by file, and how many edits were refused."""
    agent, chance = Agent(Home(home), root, DIALECTS[number % len(DIALECTS)]), random.Random(number)
    acknowledged, refusals = {name: set() for name in FILES}, 0
    for step in range(edits):
        name, token = chance.choice(FILES), f"t{number}.{step}"
        owner = "everyone" if step % 10 == 0 else f"agent{number}"
        row, line = re.search(
            rf"(?m)^(\d+)[\t:]({owner}:.*)$", done(agent.read(name)).text
        ).groups()
        # A full line moves up and a new one starts, which renumbers everyone below.
        new = (
            [line.replace(":", " had"), f"{owner}: {token};"]
            if len(line) > 60
            else [f"{line[:-1]} {token};"]
        )
        if agent.dialect == "legacy":
            result = agent.replace_lines(name, int(row), int(row), "\n".join(new))
        else:
            result = agent.change_lines(name, int(row), [line], new)
        if result.ok:
            acknowledged[name].add(token)
        else:
            assert owner == "everyone", result.text
            refusals += 1
    return acknowledged, refusals


def test_no_acknowledged_edit_is_lost_and_no_refused_one_lands(home, root, scale):
    owners = ["everyone", *(f"agent{number}" for number in range(AGENTS))]
    write_tree(root, dict.fromkeys(FILES, "".join(f"{owner}:;\n}}\n" for owner in owners)))
    each = scale(800, 10_000, wine=120) // AGENTS
    with ProcessPoolExecutor(AGENTS, get_context("spawn")) as pool:
        jobs = [pool.submit(work, home.path, root, number, each) for number in range(AGENTS)]
        results = [job.result() for job in jobs]
    for name in FILES:
        text = (root / name).read_text()
        expected = [token for acknowledged, _ in results for token in acknowledged[name]]
        assert sorted(re.findall(r"t\d+\.\d+", text)) == sorted(expected)
        assert re.findall(r"(?m)^(\w+):.*\n}$", text) == owners
    refusals = sum(refused for _, refused in results)
    print(f"\n{each * AGENTS} edits; {refusals} refused, all on the line that everyone edits")
