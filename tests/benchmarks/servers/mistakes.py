"""Seeded mistakes: how many that the command line reports are in the edit's own answer."""

import json
import random
import re
import statistics
import tempfile
import time
from pathlib import Path

from tests.benchmarks.servers.projects import Fault, added, is_among, told
from tests.harness.agents import done
from tests.harness.home import write_tree
from tests.harness.servers import INSTALLED, await_servers, edit

COLUMNS = ["Mistakes", "In the edit's own answer", "Edit, median ms", "Slowest"]
# Each is a pattern for one line, and what to put for its match.
_KINDS = [
    (r"(?<=return )([a-z]\w+)(?=[.(;\n])", r"\1z"),
    (r"(?<=[=] )([a-z][\w.]*\(\w+)\)", r"\1, 1, 2, 3, 4)"),
    (r'^(?:import \w+|from \S+ import \w+|import \{.*;|\t"[\w/.]+")\n', ""),
]


def seeded(project, count):
    """Edits, each with the errors that it adds. Finding them takes long, so they are kept."""
    kept = INSTALLED / f"mistakes-{project.command[0]}-{count}.json"
    if not kept.exists():
        kept.write_text(json.dumps(_find(project, count)))
    return json.loads(kept.read_text())


def _find(project, count):
    """One run of the command line judges a mistake in each of up to 40 files."""
    files, found = {name: data.decode() for name, data in project.files().items()}, []
    kinds = [_candidates(files, *kind) for kind in _KINDS]
    with tempfile.TemporaryDirectory() as folder:
        write_tree(root := Path(folder).resolve(), files | project.settings)
        before = project.faults(root)
        for number, candidates in enumerate(kinds, 1):
            while len(found) < count * number // len(kinds):
                assert candidates, "the project has too few places for this kind of mistake"
                batch = dict(list({each[0]: each for each in candidates}.items())[:40])
                candidates[:] = [each for each in candidates if each not in batch.values()]
                write_tree(root, {n: files[n].replace(old, new) for n, old, new in batch.values()})
                faults = added(before, project.faults(root))
                write_tree(root, {name: files[name] for name in batch})
                for name, old, new in batch.values():
                    if own := [fault for fault in faults if fault.path == name]:
                        found.append((name, old, new, own))
                del found[count * number // len(kinds) :]
    return found


def _candidates(files, pattern, replacement):
    """Each file's name, a unique text of it and its wrong form, in a random order."""
    found = []
    for name, text in files.items():
        for match in re.finditer(pattern, text, re.MULTILINE):
            low, high = start, end = match.span()
            if not text[text.rfind("\n", 0, start) + 1 :].lstrip().startswith(("*", "//", "#")):
                while text.count(text[low:high]) > 1:
                    low, high = max(low - 20, 0), high + 20
                wrong = text[low:start] + match.expand(replacement) + text[end:high]
                found.append((name, text[low:high], wrong))
    return random.Random(1).sample(found, len(found))


def mistakes(project, share):
    """Each edit follows a read of its file, and a pause in which the server can finish."""
    cases, hits, times = seeded(project, round(100 * share)), 0, []
    with project.checked_out() as (root, home, agent):
        for name, old, new, faults in cases:
            done(agent.call("read", {"path": name}))
            await_servers(home)
            began = time.perf_counter()
            result = edit(agent, name, old, new)
            times.append((time.perf_counter() - began) * 1000)
            expected = [Fault(*each) for each in faults]
            unparsed = {each["line"] for each in result.syntax_errors} & {f.line for f in expected}
            if unparsed or any(is_among(fault, expected) for fault in told(result, root)):
                hits += 1
            else:
                print(f"missed after {times[-1]:.0f} ms: {faults[0]} {told(result, root)[:1]}")
            done(agent.call("undo", {}))
    cells = [len(cases), hits, f"{statistics.median(times):.0f}", f"{max(times):.0f}"]
    return cells, hits >= 0.98 * len(cases)
