"""Random edits of a text, after each of which a rescan is compared with a scan of the whole."""

import re

from ropewalk_buffers import Change, Snapshot, Splice
from ropewalk_symbols.scanner.rescan import rescanned
from ropewalk_symbols.scanner.scan import Scanner

PAIRS = [
    *(("{", "}"), ("(", ")"), ("[", "]"), ("/*", "*/"), ('"', '"'), ("'", "'"), ("`", "`")),
    *(('"""', '"""'), ("'''", "'''"), ("`${", "}`"), ('R"x(', ')x"'), ('r#"', '"#'), ('@"', '"')),
    *(("--[[", "]]"), ("[=[", "]=]"), ("<<END\n", "\nEND\n"), ("\n=begin\n", "\n=end\n")),
    *(("\n#if 0\n", "\n#endif\n"), ("\n#if A\n", "\n#else\n"), ("\n#else\n{\n", "\n}\n#endif\n")),
    *(("namespace n {\n", "}\n"), ("class K {\n", "}\n"), ("f(function() {\n", "});\n")),
]
DEBRIS = [
    "// c\n",
    "# c\n",
    "/** d */\n",
    "@d\n",
    "\\",
    ";",
    ",",
    " = ",
    "\n",
    "    ",
    "/",
    "else ",
]
_WORD = re.compile(rb"\w+")


def random_change(rng, text):
    """Mostly what keeps code whole, and otherwise what opens or closes something."""

    def line_start(offset):
        return text.rfind(b"\n", 0, offset) + 1

    def place():
        offset = rng.randrange(len(text) + 1)
        return line_start(offset) if rng.random() < 0.7 else offset

    def inserted(offset, piece):
        return Splice(offset, offset, piece.encode())

    start, kind = place(), rng.randrange(8)
    near = line_start(start + rng.choice([1, 40, 200, 2000]))
    end = min(max(near, start), len(text))
    if kind < 2:
        words = [_WORD.search(text, place()) for _ in range(rng.choice([1, 1, 4]))]
        ends = {word.end() for word in words if word}
        return Change(inserted(offset, "x" * rng.randrange(1, 9)) for offset in ends)
    if kind == 2:
        return Change([Splice(start, end, b"")])
    if kind == 3:
        return Change([Splice(at := rng.choice([start, place()]), at, text[start:end])])
    if kind == 4:
        return Change([inserted(start, rng.choice(DEBRIS))])
    if kind == 5:
        return Change([inserted(start, rng.choice(rng.choice(PAIRS)))])
    edges = sorted([start, end if kind == 6 else place()])
    return Change(map(inserted, edges, rng.choice(PAIRS), strict=False))


def rescans(rng, language, text, count):
    """For each edit, `reused`, `scanned anew` or `different`, and the edit.

    Edits pile up, each rescan building on the last, until the text is set back now and then.
    """
    first = snapshot, scan = Snapshot(text), Scanner(language, text).scan()
    for _ in range(count):
        change = random_change(rng, bytes(snapshot.rope))
        snapshot = snapshot.apply(change)
        whole = Scanner(language, bytes(snapshot.rope)).scan()
        scan = rescanned(language, scan, change.regions(), snapshot.rope)
        yield "scanned anew" if scan is None else "reused" if scan == whole else "different", change
        scan = scan or whole
        if rng.random() < (0.05 if whole.is_balanced and whole.is_closed else 0.4):
            snapshot, scan = first
