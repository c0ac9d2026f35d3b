"""`move`, `delete`, their undo and a listing in Django, through each interface."""

import shutil
from functools import partial

from tests.benchmarks.speed.operations import through_cli, through_mcp, through_python
from tests.benchmarks.speed.timing import Timing, print_head, print_row, timed
from tests.benchmarks.symbols.corpus import installed
from tests.harness.git import commit_all, git
from tests.harness.home import Home

_SIGNING, _FOLDER = "django/core/signing.py", "django/db"
_CHANGES = {
    "`move` a file": ("move", {"path": _SIGNING, "to": "django/signing.py"}),
    "`move` a class": ("move", {"path": _SIGNING, "symbol": "Signer", "to": "django/signer.py"}),
    "`move` a folder of 120 files": ("move", {"path": _FOLDER, "to": "django/database"}),
    "`delete` a file": ("delete", {"path": _SIGNING}),
    "`delete` a folder of 120 files": ("delete", {"path": _FOLDER}),
}


def refactors(run):
    interfaces = {"MCP": through_mcp, "Python": through_python, "CLI": through_cli}
    print_head("Other refactors in Django, each with its undo", ["Call", *interfaces])
    with run.scratch() as (root, stack):
        unwanted = shutil.ignore_patterns("__pycache__")
        shutil.copytree(installed("pypi:django==5.1") / "django", root / "django", ignore=unwanted)
        commit_all(root)
        home = stack.enter_context(Home(root.parent / "home"))
        calls = [stack.enter_context(each(home, root, "exact")) for each in interfaces.values()]
        rounds = range(run.rounds(7))
        listings = ([timed(partial(call, "search", {})) for _ in rounds] for call in calls)
        print_row(["List the project", *map(Timing.of, listings)])
        for label, change in _CHANGES.items():
            times = [
                [(timed(partial(call, *change)), timed(partial(call, "undo", {}))) for _ in rounds]
                for call in calls
            ]
            assert not git(root, "status", "--porcelain")
            for name, side in ((label, 0), ("Its undo", 1)):
                print_row([name, *(Timing.of([pair[side] for pair in own]) for own in times)])
