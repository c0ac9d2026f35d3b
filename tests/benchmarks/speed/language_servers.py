"""What a language server adds to an edit, and a rename in Django beside Serena's."""

import shutil
import statistics
import subprocess
import time
from contextlib import ExitStack
from functools import partial
from itertools import count, pairwise

from tests.benchmarks.speed.timing import figure, interleaved, print_head, print_row, timed
from tests.benchmarks.symbols.corpus import installed
from tests.harness.home import Home
from tests.harness.mcp import Mcp, bridge
from tests.harness.servers import INSTALLED, await_servers, home_with_servers

_DJANGO = "pypi:django==5.2.7"
_FILE, _SYMBOL = "django/utils/functional.py", "cached_property"
_SERENA_SERVERS = {
    "ty": ("python_ty", INSTALLED / "python/bin/ty"),
    "pyright": ("python", INSTALLED / "pyright/node_modules/.bin/pyright-langserver"),
}


def _django(folder):
    shutil.copytree(installed(_DJANGO) / "django", folder / "django")
    # Or the servers would take it for an ignored part of our own project.
    (folder / "pyproject.toml").write_text('[project]\nname = "django"\nversion = "5"\n')
    subprocess.run(["git", "init", "-q", folder], check=True)
    return folder


class _Ours:
    def __init__(self, root, stack):
        self.home = stack.enter_context(Home(root.parent / "home"))
        self.home.env["ROPEWALK_SERVER_PATH"] = str(INSTALLED / "python/bin")
        self.began = time.perf_counter()
        self.mcp = stack.enter_context(bridge(self.home, root, "exact"))

    def rename(self, old, new):
        return self.mcp.call("rename", {"path": _FILE, "symbol": old, "new_name": new})


class _Serena:
    """With its dashboard and its usage report off."""

    def __init__(self, root, stack, server):
        (language, program), home = _SERENA_SERVERS[server], root.parent / f"serena-{server}"
        (root / ".serena").mkdir()
        (root / ".serena/project.yml").write_text(
            f"project_name: x\nlanguage_servers: [{language}]\n"
        )
        (home / ".serena").mkdir(parents=True)
        (home / ".serena/serena_config.yml").write_text(
            "web_dashboard: false\nagent_interface: tools\nlog_level: 40\nprojects: []\n"
            f"ls_specific_settings: {{{language}: {{ls_path: {program}}}}}\n"
        )
        node = shutil.which("node").removesuffix("/node")
        env = {
            "HOME": str(home),
            "PATH": f"{node}:/usr/bin:/bin",
            "SERENA_USAGE_REPORTING": "false",
        }
        command = [INSTALLED / "serena/bin/serena", "start-mcp-server", "--project", root]
        self.began = time.perf_counter()
        self.mcp = stack.enter_context(Mcp(command, root, env))

    def rename(self, old, new):
        arguments = {"name_path": old, "relative_path": _FILE, "new_name": new}
        return self.mcp.call("rename_symbol", arguments)


def _files_with(root, word):
    return sum(word.encode() in path.read_bytes() for path in root.glob("django/**/*.py"))


def rename(run):
    """One contender at a time, so that none's background work slows another."""
    columns = ["Tool", "From launch to the first rename's end", "First rename", "Warm", "Files"]
    print_head(f"Renaming {_SYMBOL} in Django 5.2.7, over MCP", columns)
    contenders = {"Ropewalk, ty": _Ours}
    contenders |= {f"Serena, {s}": lambda *a, s=s: _Serena(*a, s) for s in _SERENA_SERVERS}
    for label, start in contenders.items():
        with run.scratch() as (root, _), ExitStack() as stack:
            tool, times, files, launch = start(_django(root), stack), [], set(), 0
            names = [_SYMBOL, *(f"remembered{n}x" for n in range(run.rounds(6)))]
            for old, new in pairwise(names):
                times.append(timed(lambda t=tool, a=old, b=new: t.rename(a, b)))
                launch = launch or (time.perf_counter() - tool.began) * 1000
                files.add(_files_with(root, new))
                time.sleep(1)
            warm = statistics.median(times[1:])
            print_row([label, *map(figure, (launch, times[0], warm)), ", ".join(map(str, files))])


def new_errors(run):
    print_head("An edit in Django 5.2.7, over MCP", ["Edit", "No server", "With ty"])
    with run.scratch() as (root, stack):
        homes = [Home(root.parent / "plain"), home_with_servers(root.parent / "served")]
        sessions = [
            (home, stack.enter_context(bridge(home, _django(root / name), "exact")))
            for name, home in zip("ab", map(stack.enter_context, homes), strict=True)
        ]
        cases = {
            "In a body, 490 lines": ("django/utils/text.py", "x[0].upper()", "x[0].lower()"),
            "In a body, 2,700 lines": (
                "django/db/models/query.py",
                "REPR_OUTPUT_SIZE + 1",
                "REPR_OUTPUT_SIZE + 2",
            ),
            "A signature with callers": (
                "django/utils/text.py",
                "def capfirst(x",
                "def capfirst(y, x",
            ),
        }
        for label, case in cases.items():
            contenders = [_toggling(home, mcp, *case) for home, mcp in sessions]
            print_row([label, *interleaved(contenders, run.rounds(20), warm_up=2)])
        asking = partial(sessions[1][1].call, "references", {"path": _FILE, "symbol": _SYMBOL})
        print_row([f"`references` to {_SYMBOL}", "", *interleaved([lambda: asking], run.rounds(7))])
        silent = '[servers.silent]\ncommand = ["/bin/sleep", "600"]\nlanguages = {".py" = "python"}'
        (sessions[1][0].path / "settings.toml").write_text(silent)
        contents = ({"path": f"new{n}.py", "content": "x = 1\n"} for n in range(20))
        times = [timed(partial(sessions[1][1].call, "write", each)) for each in contents]
        print(f"\nWith a server that never answers, the slowest of 20 writes: {figure(max(times))}")


def _toggling(home, mcp, path, old, new):
    """Each turn makes a text that the server has not seen, so that no answer comes from a cache."""
    turns, texts = count(1), [old]

    def prepare():
        assert mcp.call("read", {"path": path, "limit": 1})[0]
        await_servers(home)
        turn = next(turns)
        texts.append((new if turn % 2 else old) + " " * turn)
        edits = [{"oldText": texts[-2], "newText": texts[-1]}]
        return lambda: mcp.call("Edit", {"path": path, "edits": edits})

    return prepare
