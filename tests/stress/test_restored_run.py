"""A run whose files git has restored is not undone a second time."""

import random
import sysconfig
from itertools import islice
from pathlib import Path

from tests.harness.agents import Agent, done
from tests.harness.git import commit_all, git
from tests.harness.history import ask
from tests.harness.home import write_tree


def real_files():
    library = Path(sysconfig.get_path("stdlib"))
    for path in sorted(library.rglob("*.py")):
        data = path.read_bytes()
        if (
            data.isascii()
            and b"\r" not in data
            and 30 < data.count(b"\n") < 3000
            and b"KEY" not in data
        ):
            yield data


def test_undoing_a_run_that_git_has_discarded_changes_nothing(own_home, root, scale):
    how_many, seed = scale(100, 2000), scale(0, random.randrange(10**9))
    draw = random.Random(seed)
    print(f"\nSeed {seed}")
    files = {f"{n % 50}/{n}.py": data for n, data in enumerate(islice(real_files(), how_many))}
    write_tree(root, files)
    commit_all(root)
    agent = Agent(own_home, root, "legacy")
    for name, data in files.items():
        lines = data.decode().split("\n")
        # A third of the files have a person's uncommitted line, so HEAD's text is a new one to us.
        if draw.random() < 1 / 3:
            lines[draw.randrange(20)] += "  # mine"
            (root / name).write_text("\n".join(lines))
        for number in sorted(draw.sample(range(1, 28, 2), 3), reverse=True):
            line = lines[number - 1]
            new = draw.choice([f"{line}\nimport os", f"{line}\n{line}\n", "", f"{line} # edited"])
            done(agent.read(name, number, number))
            agent.replace_lines(name, number, number, new)
    edited = len(git(root, "status", "--short").splitlines())
    git(root, "checkout", ".")
    listed = ask(own_home, root, "diff")["files"]
    reply = ask(own_home, root, "undo", session=agent.client.session)
    damaged = git(root, "status", "--short").splitlines()
    print(
        f"\n{edited} files edited and restored: {len(listed)} listed, {len(damaged)} changed by undo"
    )
    assert (edited, listed, damaged) == (how_many, [], [])
    assert reply["ok"] and "Already gone" in reply["text"], reply["text"]
