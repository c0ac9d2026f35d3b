"""What history costs as it grows, through the command line and an editor: `make bench-history`."""

import base64
import random
import statistics
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from tests.harness.agents import Agent, done
from tests.harness.git import commit_all
from tests.harness.history import listed
from tests.harness.home import Home, write_tree
from tests.harness.lsp import PluginEditor


def milliseconds(work):
    started = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - started)


@contextmanager
def repository(files):
    with Home() as home, tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        write_tree(root, files)
        commit_all(root)
        yield home, root


def timed_command(home, root, *arguments):
    return milliseconds(lambda: home.run(*arguments, cwd=root, check=True))


def costs(files, edits):
    """`edits` small edits, each of another line, spread evenly over `files` files."""
    text = "".join(f"value_{n} = {n}\n" for n in range(max(10_000 // files, 100)))
    with repository({f"{n}.py": text for n in range(files)}) as (home, root):
        agent = Agent(home, root, "exact")
        for n in range(edits):
            done(agent.replace(f"{n % files}.py", f"value_{n // files * 2} =", f"edited_{n} ="))
        command = partial(timed_command, home, root)
        row = [command("diff"), statistics.median(command("diff") for _ in range(5))]
        with PluginEditor(home) as editor:
            row.append(
                statistics.median(milliseconds(lambda: listed(editor, root)) for _ in range(5))
            )
        return [*row, command("undo", "--session", agent.client.session)]


def diff_after_reformat():
    """`diff` after a formatter has changed every other one of 40,000 lines, in milliseconds"""
    text = "".join(f"value_{n}={n}\nother_{n} = {n}\n" for n in range(20_000))
    with repository({"a.txt": text}) as (home, root):
        done(Agent(home, root, "exact").replace("a.txt", "other_500 =", "edited ="))
        path = root / "a.txt"
        path.write_text(path.read_text().replace(" = ", "=").replace("=", " = "))
        return timed_command(home, root, "diff")


def scattered_undo():
    """`undo` of one call that changed every fourth of 300,000 lines, in milliseconds"""
    text = "".join(f"{'other' if n % 4 else 'value'}_{n} = {n}\n" for n in range(300_000))
    with repository({"a.txt": text}) as (home, root):
        agent = Agent(home, root)
        done(agent.read("a.txt"))
        done(agent.replace("a.txt", "value_", "edited_", replace_all=True))
        return timed_command(home, root, "undo")


def journal_of_long_line():
    """The journal after eleven small edits of a 5 MB line of random letters, in kB"""
    noise = base64.b64encode(random.Random(1).randbytes(3_750_000)).decode()
    line = "".join(f"<{n}>{noise[n * 450_000 :][:450_000]}" for n in range(12))
    with repository({"a.txt": line}) as (home, root):
        agent = Agent(home, root, "exact")
        for number in range(11):
            done(agent.replace("a.txt", f"<{number}>", f"[{number}]"))
        return sum(path.stat().st_size for path in home.path.glob("journal*")) / 1000


if __name__ == "__main__":
    print("| Edits | Files | First `diff` | `diff` | An editor's list | `undo --session` |")
    print("|---|---|---|---|---|---|")
    for files, edits in [(1, 5), (1, 500), (1, 5000), (500, 500)]:
        print(
            f"| {edits:,} | {files} | "
            + " | ".join(f"{each:,.0f}" for each in costs(files, edits))
            + " |"
        )
    print("\n| Large files | |\n|---|---|")
    for measure in (diff_after_reformat, scattered_undo, journal_of_long_line):
        print(f"| {measure.__doc__} | {measure():,.0f} |")
