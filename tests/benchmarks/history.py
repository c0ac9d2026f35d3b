"""What history costs as it grows, through the command line and an editor: `make bench-history`."""

import statistics
import tempfile
import time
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


def costs(files, edits):
    """`edits` small edits, each of another line, spread evenly over `files` files."""
    with Home() as home, tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        text = "".join(f"value_{n} = {n}\n" for n in range(max(10_000 // files, 100)))
        write_tree(root, {f"{n}.py": text for n in range(files)})
        commit_all(root)
        agent = Agent(home, root, "exact")
        for n in range(edits):
            done(agent.replace(f"{n % files}.py", f"value_{n // files * 2} =", f"edited_{n} ="))

        def command(*arguments):
            assert home.run(*arguments, cwd=root).returncode == 0

        row = [milliseconds(lambda: command("diff"))]
        row.append(statistics.median(milliseconds(lambda: command("diff")) for _ in range(5)))
        with PluginEditor(home) as editor:
            row.append(
                statistics.median(milliseconds(lambda: listed(editor, root)) for _ in range(5))
            )
        return [*row, milliseconds(lambda: command("undo", "--session", agent.client.session))]


if __name__ == "__main__":
    print("| Edits | Files | First `diff` | `diff` | An editor's list | `undo --session` |")
    print("|---|---|---|---|---|---|")
    for files, edits in [(1, 5), (1, 500), (1, 5000), (500, 500)]:
        print(
            f"| {edits:,} | {files} | "
            + " | ".join(f"{each:,.0f}" for each in costs(files, edits))
            + " |"
        )
