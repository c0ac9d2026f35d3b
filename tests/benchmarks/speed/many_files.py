"""One `replace` over many files of Django, beside the same edits by the MCP filesystem server."""

import re
import shutil
from itertools import cycle, product

from tests.benchmarks.speed.operations import through_mcp
from tests.benchmarks.speed.peers import FilesystemServer
from tests.benchmarks.speed.timing import figure, interleaved, print_head, print_row
from tests.benchmarks.symbols.corpus import installed
from tests.harness.git import commit_all
from tests.harness.home import Home, tree

_FILES = 85
_NAMES = {"A module": ("django.conf", "django.options"), "A variable": ("settings", "site_config")}


def many_files(run):
    columns = ["Renamed", "Files", "Ropewalk", "MCP filesystem server", "Peer / Ropewalk"]
    print_head(f"Rename in {_FILES} files", columns)
    for kind, (label, fresh) in product(
        _NAMES, {"Edited before": False, "Never edited": True}.items()
    ):
        with run.scratch() as (root, stack):
            home = stack.enter_context(Home(root.parent / "home"))
            (root / "ours").mkdir()
            call = stack.enter_context(through_mcp(home, root / "ours", "edit_file"))
            peer = stack.enter_context(FilesystemServer(root))
            ours, theirs = (
                _renames(root / each, _NAMES[kind], fresh) for each in ("ours", "theirs")
            )
            contenders = [_one_call(call, ours), _call_a_file(peer, theirs)]
            mine, other = interleaved(contenders, run.rounds(10), warm_up=1)
            assert _sources(root / "ours") == _sources(root / "theirs")
            print_row([kind, label, mine, other, f"{figure(other.median / mine.median)}x"])


def _renames(top, pair, fresh):
    """Each round's repository, old name and new name."""
    source = installed("pypi:django==5.1")
    paths = [p for p in sorted(source.rglob("*.py")) if pair[0] in p.read_text()][:_FILES]
    assert len(paths) == _FILES
    for number, names in enumerate(cycle([pair] if fresh else [pair, pair[::-1]])):
        if not (folder := top / str(number * fresh)).exists():
            for path in paths:
                (copy := folder / path.relative_to(source)).parent.mkdir(
                    parents=True, exist_ok=True
                )
                shutil.copy(path, copy)
            commit_all(folder)
        yield folder, *names


def _one_call(call, renames):
    """The agent has listed the project before, which reads no file."""

    def prepare():
        folder, old, new = next(renames)
        assert call("search", {})[0]
        return lambda: call("replace", {"old": old, "new": new, "path": str(folder)})

    return prepare


def _call_a_file(peer, renames):
    """The peer is told the files and their lines, and so does no search."""

    def prepare():
        folder, old, new = next(renames)
        calls = [
            {
                "path": str(path),
                "edits": [
                    {"oldText": line, "newText": line.replace(old, new)}
                    for line in re.findall(rf".*{re.escape(old)}.*\n", path.read_text())
                ],
            }
            for path in folder.rglob("*.py")
        ]
        return lambda: all(peer.call("edit_file", each)[0] for each in calls)

    return prepare


def _sources(top):
    return {name: text for name, text in tree(top).items() if name.endswith(".py")}
