import random
import re
import textwrap
import warnings
from pathlib import Path

import pytest

from ropewalk_buffers import Change, Snapshot, Splice
from ropewalk_symbols import Source, SyntaxProblem, SyntaxReport
from ropewalk_symbols.analysis import Analysis
from ropewalk_symbols.languages import language_of
from ropewalk_symbols.parsing.trees import TREES
from tests.benchmarks.symbols.breakages import MISTAKES
from tests.symbols.sources import checked, encoded, swap

PY = "def f():\n    a = 1\n    b = 2\n"
MACROS = "EXPORT int API f(void) {\n  each(a, b) { g(); }\n}\n"

# The file, its text, what is replaced by what, and the line of the new error if there is one.
CASES = [
    ("a.py", PY, "1", "(1", 2),
    ("a.py", PY, "    b", "      b", 3),
    ("a.py", PY, "    a", "      a", 3),
    ("a.py", PY, "    b", "\tb", 3),
    ("a.py", PY, "    b = 2", "return", 3),
    ("a.py", PY, "1", "'\\d' is 1", None),
    ("a.py", PY, "1", "'\udcff'", None),
    ("a.py", PY, "1", "1\0", 2),
    ("a.py", PY, "f()", "f[T: int]()", None),
    ("a.py", PY, "a = 1", "type A[T] = list[T]", None),
    ("a.py", PY, "1", 'f"{d["k"]}"', None),
    ("a.py", PY, "1", 't"{a}"', None),
    ("a.py", PY, "a = 1", "try: a\n    except A, B: pass", None),
    ("a.py", PY, "def", "lazy import a.b as c\nlazy from . import (d,\n  e)\ndef", None),
    ("a.py", PY, "def", "if a: lazy import b; lazy import c\nelse:\n    lazy import d\ndef", None),
    ("a.py", PY, "def", "from lazy import a\nlazy = 'é'; lazy import b\ndef", None),
    ("a.py", PY, "def", "lazy from a import *\ndef", 1),
    ("a.py", PY, "def", "lazy from __future__ import annotations\ndef", 1),
    ("a.py", PY, "def", "try: a\nexcept A: b\nelse:\n    lazy import c\ndef", 4),
    ("a.py", PY, "def", "class A: lazy import b\ndef", 1),
    ("a.py", PY, "a = 1", "if a:\n        lazy import b", 3),
    ("a.py", PY, "1", "[*c for c in d], {**c for c in d}, g(  # c\r\n*c(1, 2) for c in d)", None),
    ("a.py", PY, "1", "f'é{[*c for c in d]}'", None),
    ("a.py", PY, "1", "{**c\n if c else e for c in d}", None),
    ("a.py", PY, "1", '[*f"{c},{c}:".split() for c in d], {**not c for c in d}', None),
    ("a.py", PY, "1", "[*c or () for c in d]", 2),
    ("a.py", PY, "1", "[*c if c else e for c in d]", 2),
    ("a.py", PY, "1", "[*(c or ()) for c in d if c], g(*c or () for c in d)", None),
    ("a.py", PY, "def", "x: lazy import a\ndef", 1),
    ("a.py", PY, "a = 1", "match a:\n        case {+1: a, -1: b}: pass", None),
    ("a.py", PY, "a = 1", "match a:\n        case {+1: a, 1: b}: pass", 3),
    ("a.py", PY, "1", "[**c for c in d]", 2),
    ("a.py", PY, "1", "[*c, d for c in d]", 2),
    ("a.py", PY, "1", "[*c for c in d], (*c)", 2),
    ("a.py", PY, "a = 1", "match a:\n        case +1 | [+2.0+1j, {+3: A(b=+4)}]: pass", None),
    ("a.py", PY, "a = 1", "match a:\n        case +b: pass", 3),
    ("a.py", "lazy import a\n" + PY, "    b", "      b", 4),
    ("a.py", "lazy import a\r\n" + PY.replace("\n", "\r\n"), "2", "(2", 4),
    ("a.py", "type A = int\n" + PY, "    b", "      b", 4),
    ("a.py", "# coding: latin-1\n" + PY, "1\n    b", "'é'\n    b", None),
    ("a.py", "x = = 0\n" + PY, "1", "3", None),
    ("a.py", "x = = 0\n" + PY * 9 + "c = )\n", "= =", "=", None),
    ("a.py", "x = = 0\n" + PY * 9 + "def g():\n    c = 3\n", "3", "(3", 30),
    ("a.js", "f(1);\ng(2);\n", "2)", "2", 2),
    ("a.js", "f(1;\ng(2);\n", "2", "3", None),
    ("a.js", "f(1;\ng(2);\n", "1", "1)", None),
    ("a.ts", "interface A {\n  (a: 1): B\n}\n", "B", "B\n  <T>(t: T): T", None),
    ("a.js", "f(1);\n", "f(1)", "import source w from './a.wasm'", None),
    ("a.js", "f(1);\n", "f(1)", "import source w v from './a.wasm'", 1),
    ("a.ts", "import source from 'a';\nf(1);\n", "f(1)", "import defer * as b from 'b'", None),
    ("a.ts", "f(1);\n", "f(1)", "for (using a of b) {}\nfor (await using a of b) {}", None),
    ("a.jsx", "x = <p a b />;", "b", 'class="b"', None),
    ("a.go", "package p\nfunc f() {\n}\n", "f()", "f(", 2),
    ("a.c", "int f(void) {\n  return 1;\n}\n", "1;", "1", 2),
    ("a.c", "int f(void) {\n  return 1;\n}\n", "int f", "EXPORT int API f", None),
    ("a.c", MACROS, "g();", "g() h()", None),
    ("a.c", MACROS, "g();", "g(;", 2),
    ("a.c", MACROS, "g();", "g('(');", None),
    ("a.json", '{\n"a": 1,\n"b": 2\n}', "1,", "1", 3),
    ("a.json", '{\n"a": 1\n}', "1\n", "1,", 2),
    ("a.json", '{\n"a": 1\n}', "1", "1 // one", None),
    ("tsconfig.json", '{\n"a": 1\n}', "1", "1, /* one */", None),
    ("a.kt", "val a = 1\nb", "b", "@A(", 2),
    ("a.toml", "a = 1\n", "1", '"1', 1),
    ("a.yml", "a: 1\n", "1", "[1", 1),
    ("a.html", "<p>(</p>\n<script>\nf(1);\n</script>", "1)", "1", 3),
    ("a.html", "<p>a</p>\n<script>\nf(1);\n</script>", "a<", "(\n<", None),
    ("a.html", "<script>\nf(1);\n</script>", "1", "{{ a|b }}", None),
    ("a.md", "# a\n", "a", "(", None),
    ("a.txt", "a\n", "a", "(", None),
]


@pytest.mark.parametrize(("path", "text", "old", "new", "line"), CASES)
def test_only_new_errors_are_reported(path, text, old, new, line):
    before = Snapshot(encoded(text))
    with warnings.catch_warnings(record=True) as shown:
        warnings.simplefilter("always")
        report = checked(path, before, swap(before, old, new))
    assert [problem.line for problem in report.problems[:1]] == [line] * bool(line)
    assert report.skipped is None
    assert not shown


def test_a_new_file_is_checked():
    report = checked("new.py", Snapshot(b""), Change([Splice(0, 0, b"a = 1\r\nb = (\r\n")]))
    assert report == SyntaxReport([SyntaxProblem(2, "'(' was never closed", "b = (")])


def test_a_long_line_is_cut_around_its_error():
    before = Snapshot(b"f(1);" * 2000 + b"g(2);" + b"f(1);" * 2000)
    (problem,) = checked("long.js", before, swap(before, "2)", "2")).problems
    assert "g(2;" in problem.text
    assert len(problem.text) <= 200


LARGE = {
    "large.js": ("(() => {\n", "  function f#(a) {\n    return g(a, #);\n  }\n", "})();\n"),
    "large.py": ("class A:\n", "    def f#(a):\n        return g(a, #)\n\n", ""),
    "large.json": ("[\n", '  {\n    "a": [0, #]\n  },\n', "  0\n]\n"),
}


def large(path: str, items: int) -> Snapshot:
    head, item, tail = LARGE[path]
    return Snapshot(encoded(head + "".join(item.replace("#", str(n)) for n in range(items)) + tail))


@pytest.mark.parametrize("warm", [False, True], ids=["cold", "warm"])
@pytest.mark.parametrize("path", LARGE)
def test_a_large_file_is_checked_edit_after_edit(path, warm):
    snapshot, key = large(path, 12_000), f"{warm}/{path}"
    if warm:
        Source(key, snapshot).block(2)
    for item in range(1000, 9000, 97):
        broken = swap(snapshot, f", {item}" + "])"[path != "large.json"], f", [{item})")
        line = snapshot.rope.line_of(broken.splices[0].start) + 1
        assert checked(key, snapshot, broken).problems[0].line == line
        start = broken.splices[0].start
        fine = Change([Splice(start, start, b", 1")])
        assert checked(key, snapshot, fine) == SyntaxReport([])
        snapshot = snapshot.apply(fine)


def test_an_edit_may_complete_one_far_away():
    first = large("large.js", 3000)
    opening = swap(first, "  function f10(", "  if (a) {\n  function f10(")
    assert checked("far.js", first, opening).problems
    second = first.apply(opening)
    assert not checked("far.js", second, swap(second, "function f2900(", "} function f(")).problems


def test_text_that_would_crash_a_parser_is_kept_from_it():
    deep = b"".join(b" " * depth + b"a:\n" for depth in range(600))
    assert checked("deep.yml", Snapshot(b""), Change([Splice(0, 0, deep)])).skipped


def test_a_check_that_cannot_run_says_so():
    before = Snapshot(b"f(1);" * 4_000_000)
    report = checked("huge.js", before, Change([Splice(10_000_000, 10_000_000, b"(")]))
    assert report == SyntaxReport([], "the file is too large to parse")


@pytest.mark.parametrize(
    ("head", "old", "new", "line"),
    [
        ("import a\nimport b\nimport c\n", "t a", "t z", None),
        ("import a\nimport b\nimport c\n", "t a", "t (a", 1),
        ('"Doc."\nfrom __future__ import annotations\n', '"Doc."', "import a", 2),
        ('s = """\none\ntwo\nthree\nfour\n"""\n', "one", 'one"""', 6),
    ],
)
def test_the_first_edit_near_the_top_of_a_file(tmp_path, head, old, new, line):
    before = Snapshot(encoded(head + PY * 40))
    report = checked(str(tmp_path / "a.py"), before, swap(before, old, new))
    assert [problem.line for problem in report.problems] == ([line] if line else [])


ROOT = Path(__file__).parents[2]
REAL = [
    Path(textwrap.__file__),
    ROOT / "symbols/ropewalk_symbols/scanner/statements.py",
    ROOT / "tests/benchmarks/symbols/oracle.go",
    max(ROOT.glob("editors/vscode/src/*.ts"), key=lambda path: path.stat().st_size),
]


@pytest.mark.parametrize("file", REAL, ids=lambda path: path.suffix)
def test_a_first_edit_gets_the_same_report_without_a_tree(tmp_path, file, scale):
    before, draw, spared = Snapshot(file.read_bytes()), random.Random(1), 0
    language, parsed = language_of(file.name), str(tmp_path / file.name)
    Analysis(parsed, before, language).parse()
    for turn, (pattern, replacements) in enumerate([*MISTAKES.values()] * scale(8, 200)):
        if places := list(re.finditer(pattern, bytes(before.rope))):
            place, unseen = draw.choice(places), f"{turn}{parsed}"
            splices = [(*place.span(), place.expand(draw.choice(replacements)))]
            first = Analysis(unseen, before, language).check(splices)
            assert first == Analysis(parsed, before, language).check(splices), splices
            spared += not TREES.has(unseen, language)
    assert spared


@pytest.mark.parametrize(
    ("path", "text", "old", "new"),
    [
        ("a.php", "<?php\n" + "f();\n" * 900 + "g(1);\n" + "f();\n" * 9, "(1)", "(1"),
        ("a.sh", "cat <<eof\n" + "f\n" * 2000 + "eof\n" + "f\n" * 9, "\neof", "\neo"),
    ],
    ids=["php", "bash"],
)
def test_a_first_edit_is_judged_with_what_opens_its_kind_of_text(tmp_path, path, text, old, new):
    before = Snapshot(encoded(text))
    assert checked(str(tmp_path / path), before, swap(before, old, new)).problems


FILLER = "".join(f"            value_{number} = {number}\n" for number in range(30))
NESTED = f"""\
class A:
    async def f(self):
        first = 1
        if first:
{FILLER}\
            last = 1
        for each in first:
{FILLER}\
            middle = 1
{FILLER}\
            if each:
                continue
{FILLER}\
        await first
        after = 1
"""


@pytest.mark.parametrize("has_tree", [False, True])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("            last", "last"),
        ("            last", "    last"),
        ("            last", "        last"),
        ("middle = 1", "middle = 1\n        if first:"),
        ("middle = 1", "middle = 1\n            if first: pass"),
        ("async def", "def"),
        ("f(self", "g(self"),
        ("for each in", "if"),
        ("for each in", "while"),
    ],
)
def test_an_edit_is_judged_with_the_lines_whose_nesting_it_changes(
    tmp_path, has_tree, ending, old, new
):
    text, new = (each.replace("\n", ending) for each in (PY * 200 + NESTED + PY * 200, new))
    before, path = Snapshot(encoded(text)), str(tmp_path / "a.py")
    change = swap(before, old, new).tightened(before.rope)
    analysis = Analysis(path, before, language_of(path))
    if has_tree:
        analysis.parse()
    expected = []
    try:
        compile(text.replace(old, new), path, "exec")
    except SyntaxError as error:
        expected = [error.lineno]
    assert [problem.line for problem in analysis.check(change.splices)] == expected
