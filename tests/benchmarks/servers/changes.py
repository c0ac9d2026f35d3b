"""The hunks between two releases, one edit each: is every error that is told true, and new?"""

import random
import sys
import tempfile
from difflib import SequenceMatcher
from pathlib import Path

from tests.benchmarks.servers.projects import count_like, is_among, told
from tests.harness.agents import done
from tests.harness.home import write_tree
from tests.harness.servers import await_servers

COLUMNS = ["Changes", "With errors told", "Errors told", "Not in a fresh run", "There before"]
_CHANGES = {"ty": 500, "tsc": 380, "gopls": 120}


def _versions(project):
    """Each file's name and text after one more hunk. The files come in a random order."""
    old, new = project.files(newer=False), project.files()
    for name in random.Random(1).sample(sorted(new), len(new)):
        a, b = (files[name].decode().splitlines(keepends=True) for files in (old, new))
        for tag, _, a_end, _, b_end in SequenceMatcher(None, a, b, autojunk=False).get_opcodes():
            if tag != "equal":
                yield name, "".join(b[:b_end] + a[a_end:])


def changes(project, share):
    wanted = round(_CHANGES[project.command[0]] * share)
    made = telling = errors = untrue = old = 0
    files = project.files(newer=False) | project.settings
    with (
        project.checked_out(newer=False) as (root, home, agent),
        tempfile.TemporaryDirectory() as spare,
    ):
        after = None
        for name, text in _versions(project):
            if made == wanted:
                break
            revision = done(agent.call("read", {"path": name, "limit": 1})).revision
            result = _write(agent, name, text, revision)
            await_servers(home)
            found = told(result, root)
            for _ in range(3):  # a late error has to be confirmed, which may itself come late
                found += told(agent.call("read", {"path": name, "limit": 1}), root)
                await_servers(home)
            before, after, made = after, None, made + 1
            if found:
                if before is None:
                    write_tree(Path(spare), files)
                    before = project.faults(Path(spare).resolve())
                after, telling, errors = project.faults(root), telling + 1, errors + len(found)
            for fault in found:
                is_true = is_among(fault, after)
                is_old = is_true and count_like(fault, after) <= count_like(fault, before)
                untrue, old = untrue + (not is_true), old + is_old
                if is_old or not is_true:
                    print(
                        f"change {made}, {name}: {'old' if is_old else 'untrue'}: {fault}",
                        flush=True,
                    )
            files[name] = text
            if not made % 20:
                print(
                    project.label, made, telling, errors, untrue, old, file=sys.stderr, flush=True
                )
    return [made, telling, errors, untrue, old], made == wanted and not untrue and not old


def _write(agent, name, text, revision):
    arguments = {"path": name, "content": text, "revision": revision}
    result = agent.call("write", arguments)
    if result.code == "slip":
        token = result.text.partition('"insist": "')[2].partition('"')[0]
        result = agent.call("write", arguments | {"insist": token})
    return done(result)
