"""Search beside ripgrep, and recording a command beside a shadow git, in real trees."""

import os
import random
import re
import shlex
import shutil
import subprocess
import time
from contextlib import closing
from functools import partial

import psutil

from ropewalk.bridge.connection import Connection
from tests.benchmarks.speed.operations import through_mcp, through_python
from tests.benchmarks.speed.timing import Timing, figure, print_head, print_row, timed
from tests.benchmarks.symbols.corpus import installed
from tests.harness.git import git
from tests.harness.home import Home
from tests.harness.index import index_of

TREES = {
    "Django": [("pypi:django==5.1", "django")],
    "Ansible": [("pypi:ansible==9.13.0", "ansible_collections")],
    "Boost, Django, npm": [
        ("conda:libboost-headers=1.86", "include/boost"),
        ("pypi:django==5.1", "django"),
        ("conda:nodejs=22", "lib/node_modules/npm"),
    ],
}
_LINE = re.compile(r"([A-Za-z_]\w{2,}) ([A-Za-z_]\w{7,})(?=[(:])")
# Each kind of query, from two neighbouring words of a random line.
_QUERIES = {
    "A name": lambda _, name: {"query": name},
    "A name, in any case": lambda _, name: {"query": name.upper(), "ignore_case": True},
    "Two words": lambda word, name: {"query": f"{word} {name}"},
    r"Regex: `word\s+\w*name\b`": lambda word, name: {
        "query": rf"{word}\s+\w*{name[1:]}\b",
        "regex": True,
    },
    "Regex: two names": lambda word, name: {"query": f"{name}|{word}_{name}s", "regex": True},
    r"Regex with no word: `\d{N}-\d\d`": lambda _, name: {
        "query": rf"[0-9]{{{len(name) % 4 + 2}}}-[0-9][0-9]",
        "regex": True,
    },
    r"Regex with no word: `[ \t]{N,}$`": lambda _, name: {
        "query": rf"[ \t]{{{len(name) % 3 + 1},}}$",
        "regex": True,
    },
}


def search(run):
    print_head("Search", ["Tree (files)", "Query", "Ropewalk", "ripgrep", "ripgrep / Ropewalk"])
    for label, root, stack in _trees(run):
        words = _words(root)
        for kind, pause in {"The first, at once": 0, "The first, 5 s into a session": 5}.items():
            firsts = [_first_search(root, words, pause) for _ in range(run.rounds(5))]
            _print_ratio([label, kind], *map(Timing.of, zip(*firsts, strict=True)))
        home = stack.enter_context(Home(root.parent / "home"))
        call = stack.enter_context(through_mcp(home, root, "exact"))
        daemon = psutil.Process(call("read", {"path": ".git/HEAD"}) and home.status()["pid"])
        before = daemon.memory_info().rss
        call("search", {"query": "first"})
        start, _ = time.monotonic(), index_of(home, root)
        built, grown = time.monotonic() - start, daemon.memory_info().rss - before
        for kind, query in _QUERIES.items():
            rounds = run.rounds(5 if "no word" in kind else 21)
            times = [_side_by_side(call, root, query(*next(words))) for _ in range(rounds)]
            _print_ratio([label, kind], *map(Timing.of, zip(*times, strict=True)))
        print_row(
            [label, f"Indexed {built:.1f} s after the first, in {grown >> 20} MB", "", "", ""]
        )


def _first_search(root, words, pause):
    """The Python client has nothing indexed ahead, and an MCP session has."""
    interface = through_mcp if pause else through_python
    with Home(root.parent / "first") as home, interface(home, root, "exact") as call:
        call("read", {"path": ".git/HEAD"})  # so that the daemon is up
        time.sleep(pause)
        return _side_by_side(call, root, _QUERIES["A name"](*next(words)))


def shell_commands(run):
    columns = ["Tree (files)", "Command", "Ropewalk", "Shadow git", "Git / Ropewalk"]
    print_head("Shell commands", columns)
    for label, root, stack in _trees(run):
        home = stack.enter_context(Home(root.parent / "home"))
        connection = stack.enter_context(closing(Connection.open(str(home.path))))
        recorders = [_Recorder(connection, root), _ShadowGit(root)]
        files = [path for path in _files(root) if path.suffix in (".py", ".hpp")]
        files = [path for path in files if path.stat().st_size]
        random.Random(1).shuffle(files)
        firsts = (Timing.of([_recorded(each, root, [])]) for each in recorders)
        _print_ratio([label, "The first"], *firsts)
        for kind, size in (("`true`", 0), ("`sed -i`, 1 file", 1), ("`sed -i`, 20 files", 20)):
            times = [[], []]
            for _ in range(run.rounds(21)):
                chosen = [files.pop() for _ in range(size)]
                for own, each in zip(times, recorders, strict=True):
                    own.append(_recorded(each, root, chosen))
            _print_ratio([label, kind], *map(Timing.of, times))


def _trees(run):
    for name in run.trees:
        with run.scratch() as (scratch, stack):
            root = scratch.resolve()
            for package, folder in TREES[name]:
                shutil.copytree(installed(package) / folder, root / os.path.basename(folder))
            # Ignored files stay untracked, or ripgrep would cover other files than git does.
            for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "all"]):
                git(root, *command)
            yield f"{name} ({len(_files(root)):,})", root, stack


def _files(root):
    return [root / name for name in git(root, "ls-files", "-z").split("\0")[:-1]]


def _words(root):
    draw, files = random.Random(1), _files(root)
    while True:
        if found := _LINE.findall(draw.choice(files).read_text("ascii", "replace")):
            yield draw.choice(found)


def _side_by_side(call, root, query):
    """The times of a search and of ripgrep's, which must count the same matches."""
    flags = ["-F"] * (not query.get("regex")) + ["-i"] * query.get("ignore_case", False)
    ripgrep = [installed("conda:ripgrep=15") / "bin/rg", "--hidden", "-g", "!.git", *flags]
    ask = partial(subprocess.run, cwd=root, stdin=subprocess.DEVNULL, capture_output=True)
    answers = []
    # Ripgrep goes first, as after a first search it would share the machine with the indexing.
    theirs = timed(lambda: ask([*ripgrep, "-ne", query["query"]]).stdout)
    ours = timed(lambda: answers.append(call("search", query)) or answers[0])
    counted = ask([*ripgrep, "-UI", "--count-matches", "-e", query["query"]]).stdout
    found, total = int(answers[0][1].split()[0].replace(",", "")), sum(map(int, counted.split()))
    assert found == total or (found < total and "secret" in answers[0][1]), (query, found, total)
    return ours, theirs


def _recorded(recorder, root, files):
    """The time that a recorder takes before and after a command. It must name the right files."""
    command = ["sed", "-i", "$G", *map(str, files)] if files else ["true"]
    changed = []
    os.sync()
    taken = timed(lambda: recorder.begin(shlex.join(command)))
    subprocess.run(command, check=True)
    taken += timed(lambda: changed.extend(recorder.end()) or True)
    assert {root / path for path in changed} == set(files), (recorder, changed, files)
    return taken


class _Recorder:
    def __init__(self, connection, root):
        self._request = connection.request
        self._params = {"session": "bench", "roots": [str(root)], "wait": 600}

    def begin(self, command):
        return self._request("ropewalk/beginCommand", self._params | {"command": command})["ok"]

    def end(self):
        answer = self._request("ropewalk/endCommand", self._params)
        return [file["path"] for file in answer.get("files", ())]


class _ShadowGit:
    """A repository of its own for the same work tree, as agent hosts keep for their checkpoints."""

    def __init__(self, root):
        self._root, self._folder = root, root.parent / "shadow.git"
        subprocess.run(["git", "init", "-q", "--bare", self._folder], check=True)

    def begin(self, _command):
        self._before = self._snapshot()
        return True

    def end(self):
        if (after := self._snapshot()) == self._before:
            return []
        return self._git("diff-tree", "-r", "-z", "--name-only", self._before, after).split("\0")[
            :-1
        ]

    def _snapshot(self):
        self._git("add", "-A")
        return self._git("write-tree").strip()

    def _git(self, *arguments):
        command = ["git", "--git-dir", self._folder, "--work-tree", self._root, *arguments]
        return subprocess.check_output(
            command, cwd=self._root, text=True, stderr=subprocess.DEVNULL
        )


def _print_ratio(cells, ours, theirs):
    print_row([*cells, ours, theirs, f"{figure(theirs.median / ours.median)}x"])
