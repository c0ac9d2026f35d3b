"""After an edit the scanner reads only a part, and finds what it would in the whole text."""

import argparse
import random
import textwrap
from collections import Counter
from pathlib import Path

import pytest

from ropewalk_buffers import Snapshot
from ropewalk_symbols.analysis import Analysis, without_grammar
from ropewalk_symbols.languages import language_of
from ropewalk_symbols.scanner import rescan
from ropewalk_symbols.scanner.scan import Scanner
from tests.symbols.random_edits import rescans
from tests.symbols.sources import encoded
from tests.symbols.test_declarations import BOTH, unmarked

ROOT = Path(__file__).parents[2]
CONDITIONALS = """
#ifdef A
int a(void) { return 1; }
int b, *c;
# if 0
int broken(void) {
# elif B
int d;
int e(void) {
#  if C
  if (d) {
#  else
  if (!d) {
#  endif
  }
}
# endif
/* Doc. */
#define F(x) (x)
int f;
#else
int g(a) int a; { return a; }
int h;
#endif
"""


def joined(pattern):
    return b"".join(path.read_bytes() for path in sorted(ROOT.glob(pattern)))[:30_000]


def repeated(text, size):
    return text * (size // len(text))


SAMPLES = {path: repeated(unmarked(text)[0], 3000) for path, text in BOTH.items()}
TEXTS = {path: encoded(text) for path, text in SAMPLES.items()} | {
    "real.py": Path(argparse.__file__).read_bytes().partition(b"\nclass FileType")[0][-30_000:],
    "real.ts": joined("editors/vscode/src/*.ts"),
    "real.lua": joined("editors/nvim/lua/**/*.lua"),
    "conditionals.c": encoded(repeated(CONDITIONALS, 4000)),
    "namespace.cpp": encoded(f"namespace n {{{repeated(CONDITIONALS, 13_000)}}}\n"),
    "class.py": encoded("class K:\n" + textwrap.indent(SAMPLES["a.py"] * 4, "    ")),
    "unbalanced.go": encoded(SAMPLES["a.go"] + "func f() {\n" + SAMPLES["a.go"]),
}


@pytest.mark.parametrize("path", TEXTS)
def test_a_rescan_is_a_scan_of_the_whole(path, scale):
    outcomes = Counter()
    edits = rescans(random.Random(path), language_of(path), TEXTS[path], scale(40, 2000))
    for outcome, change in edits:
        assert outcome != "different", change
        outcomes[outcome] += 1
    assert outcomes["reused"] > outcomes.total() / 3


@pytest.mark.parametrize("path", TEXTS)
def test_a_statement_is_the_same_in_a_part_as_in_the_whole(path, scale):
    language, rope, rng = language_of(path), Snapshot(TEXTS[path]).rope, random.Random(path)
    whole = Scanner(language, TEXTS[path])
    scan = whole.scan()
    for _ in range(scale(12, 500)):
        offset = rope.line_start(rng.randrange(rope.line_count))
        part, expected = (
            each and (each.decorated, each.start, each.end, each.sure)
            for each in (
                rescan.statement_on(language, scan, rope, offset),
                whole.statement_on(offset),
            )
        )
        assert part == expected, offset


def analysis(path, snapshot):
    return Analysis(path, snapshot, without_grammar(language_of(path)))


@pytest.mark.parametrize(
    ("path", "before", "item", "after"),
    [
        ("top.c", "#ifndef A\n", "#if B\nint f{}(void) {{ return 0; }}\n#endif\n", "#endif\n"),
        ("inside.cpp", "namespace n {\n", "int f{}() {{ return 0; }}\n", "}\n"),
        ("inside.py", "class K:\n", "    def f{}():\n        return 0\n", ""),
        ("inside.js", "(function () {\n", "  function f{}() {{ return 0; }}\n", "})();\n"),
        ("broken.go", "func g() {\n", "func f{}() {{\n\treturn 0\n}}\n", ""),
    ],
)
def test_a_second_edit_scans_a_small_part(monkeypatch, path, before, item, after):
    snapshot = Snapshot(encoded(before + "".join(map(item.format, range(5000))) + after))
    found = analysis(path, snapshot).find("f2500", None)
    snapshot = snapshot.replace(found.name_start, found.name_end, b"renamed")
    read = []
    monkeypatch.setattr(rescan, "Scanner", lambda *of: read.append(of[1]) or Scanner(*of))
    warm = [analysis(path, snapshot).find(name, None) for name in ("f0", "renamed", "f4999")]
    assert 0 < len(b"".join(read)) < len(snapshot.rope) / 5
    cold = [each for each in analysis(f"cold/{path}", snapshot).outline() if each.name[0] in "fr"]
    assert warm == [cold[0], cold[2500], cold[4999]]


@pytest.mark.parametrize(
    ("path", "item", "opener", "closer"),
    [
        ("a.c", "int f{};\n", "/*", "*/"),
        ("a.cpp", "int f{};\n", 'R"x(', ')x"'),
        ("a.py", "f{} = 1\n", '"""', '"""'),
        ("a.go", "var f{} int\n", "`", "`"),
        ("a.js", "let f{};\n", "`", "`"),
        ("a.rs", "fn f{}() {{}}\n", 'r#"', '"#'),
        ("a.lua", "local f{}\n", "--[[", "]]"),
        ("a.sh", "f{}() {{ :; }}\n", "cat <<END", "END"),
    ],
)
@pytest.mark.parametrize("opener_first", [True, False])
def test_a_comment_or_string_can_be_closed_from_far_away(path, item, opener, closer, opener_first):
    snapshot = Snapshot(encoded("".join(map(item.format, range(100)))))
    for line, text in [(25, opener), (75, closer)][:: 1 if opener_first else -1]:
        analysis(path, snapshot).outline()
        offset = snapshot.rope.line_start(line)
        snapshot = snapshot.replace(offset, offset, encoded(text + "\n"))
    names = {each.name for each in analysis(path, snapshot).outline()}
    assert names & {"f10", "f50", "f90"} == {"f10", "f90"}


def test_a_new_header_changes_what_its_whole_body_declares():
    before = Snapshot(b"namespace n {\n%b}\n" % b"".join(b"f%d = 1;\n" % n for n in range(3000)))
    assert len(analysis("header.ts", before).outline()) == 1
    assert len(analysis("header.ts", before.replace(0, 9, b"class")).outline()) == 3001
