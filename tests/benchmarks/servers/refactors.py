"""Renames and moves: does the checker's count grow without the answer's saying so?"""

import os
import random
import re
import tempfile
from pathlib import Path

from tests.harness.agents import done
from tests.harness.home import tree, write_tree
from tests.harness.lsp import PluginEditor

COLUMNS = [
    *("Renames", "Moves", "Across unsaved text", "Refused", "No error added"),
    *("Errors added, and said", "Errors added in silence", "Undone exactly"),
]
_DECLARATION = re.compile(
    r"^(?:\s*def|class|export (?:function|class|interface)|func(?: \(.*?\))?|type) ([A-Za-z]\w{3,})",
    re.M,
)
_SAYS_SO = re.compile("(may be|is) incomplete|Imports were not")


def _calls(project, root, share):
    """For each call, a word that the files which it concerns have, its tool and its arguments."""
    chooser, names = random.Random(1), project.sources(root)
    declared = [
        (name, found[1], text.count("\n", 0, found.end()) + 1)
        for name in names
        for text in [(root / name).read_text()]
        for found in _DECLARATION.finditer(text)
    ]
    for name, symbol, line in chooser.sample(declared, round(17 * share)):
        yield (
            symbol,
            "rename",
            {"path": name, "symbol": symbol, "line": line, "new_name": f"{symbol}Two"},
        )
    modules = [name for name in names if "__init__" not in name]
    for number, name in enumerate(chooser.sample(modules, round(7 * share))):
        folder, (stem, extension) = os.path.dirname(name), os.path.splitext(os.path.basename(name))
        to = os.path.join(folder, *["moved"] * (number % 2), f"{stem}two{extension}")
        yield stem, "move", {"path": name, "to": to}


def refactors(project, share):
    """The first call meets a cold server. Every third has an unsaved buffer among its files."""
    unsaved = refused = clean = said = silent = undone = 0
    with project.checked_out() as (root, home, agent), PluginEditor(home) as editor:
        original, count = tree(root), len(project.faults(root))
        calls = list(_calls(project, root, share))
        for number, (word, tool, arguments) in enumerate(calls):
            users = [
                n
                for n in project.sources(root)
                if re.search(
                    rf"import.*\b{word}\b|\b{word}\(|from.*\b{word}\b", original[n].decode()
                )
            ]
            buffers = {
                n: f"{project.comment} typed\n{original[n].decode()}"
                for n in users[-1:]
                if number % 3 == 0
            }
            for name, text in buffers.items():
                editor.load(root / name, unsaved=text)
            if tool == "rename" and arguments["path"] in buffers:
                arguments["line"] += 1
            result = agent.call(tool, arguments)
            if result.ok:
                shown = {name: editor.text(root / name) for name in buffers}
                with tempfile.TemporaryDirectory() as copy:
                    write_tree(Path(copy), tree(root) | shown)
                    has_grown = len(project.faults(Path(copy).resolve())) > count
                says_so = bool(_SAYS_SO.search(result.text))
                clean, said = clean + (not has_grown), said + (has_grown and says_so)
                silent, unsaved = silent + (has_grown and not says_so), unsaved + len(buffers)
                if has_grown:
                    print(f"errors added:\n{result.text[:700]}", flush=True)
                done(agent.call("undo", {}))
            else:
                refused += 1
                print(f"refused: {result.text[:300]}", flush=True)
            kept = all(editor.text(root / name) == text for name, text in buffers.items())
            undone += kept and tree(root) == original
            for name in buffers:
                editor.discard(root / name)
    renames = round(17 * share)
    cells = [renames, len(calls) - renames, unsaved, refused, clean, said, silent, undone]
    return cells, not silent and undone == len(calls)
