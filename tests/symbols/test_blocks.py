import pytest

from ropewalk_symbols import BlockExtent, SymbolError
from tests.symbols.sources import source

PY = """# Doc.
@one
@two(
)
def f(a):
    x = 1
    if a:
        y = [
            1,
        ]
    else:
        pass

    return x
"""
TS = """class A {
  /** Doc. */
  @one
  @two
  f() {
    if (a) {
      b();
    } else {
      c();
    }
  }
}
"""
RS = "/// Doc.\n#[a]\nfn f() {\n    g();\n}\n"

# The file, its text, a line, and the block's lead, first and last line if there is one.
BOTH = [
    ("a.py", PY, 2, (1, 2, 14)),
    ("a.py", PY, 5, (1, 5, 14)),
    ("a.py", PY, 6, None),
    ("a.py", PY, 7, (7, 7, 12)),
    ("a.py", PY, 8, (8, 8, 10)),
    ("a.py", PY, 10, None),
    ("a.py", PY, 13, None),
    ("a.py", PY, 1, None),
    ("a.py", PY, 0, None),
    ("a.py", PY, 99, None),
    ("a.ts", TS, 1, (1, 1, 12)),
    ("a.ts", TS, 3, (2, 3, 11)),
    ("a.ts", TS, 5, (2, 5, 11)),
    ("a.ts", TS, 6, (6, 6, 10)),
    ("a.ts", TS, 7, None),
    ("a.rs", RS, 2, (1, 2, 5)),
    ("a.rs", RS, 3, (1, 3, 5)),
    ("a.go", "func f() {\n\ta()\n\tb()\n}\n", 2, None),
    ("a.rb", "def f\n  a\n  b\nend\n", 1, (1, 1, 4)),
    ("a.rb", "def f\n  a\n  b\nend\n", 2, None),
    ("a.lua", "function f()\n  a()\n  b()\nend\n", 2, None),
    ("a.css", "a {\n  color: red;\n}\n", 1, (1, 1, 3)),
    ("a.js", "function f() {\n  g(\n}\nfunction h() {\n}\n", 1, (1, 1, 3)),
]
GRAMMAR_ONLY = [
    ("a.py", PY, 3, (1, 3, 14)),
    ("a.py", PY, 11, (11, 11, 12)),
    ("a.ts", TS, 8, (8, 8, 10)),
    ("A.java", "class A {\n  @B\n  void f() {\n  }\n}\n", 2, (2, 2, 4)),
    ("A.java", "class A {\n  @B\n  void f() {\n  }\n}\n", 3, (2, 3, 4)),
    ("a.cs", "class A {\n  [B]\n  void f() {\n  }\n}\n", 2, (2, 2, 4)),
    ("a.md", "# A\ntext\n## B\nmore\n\n# C\n", 1, (1, 1, 4)),
    ("a.md", "# A\n```\ncode\n```\n", 2, (2, 2, 4)),
    ("a.json", '{\n "a": [\n  1\n ],\n "b": 2\n}', 2, (2, 2, 4)),
    ("a.yml", "a:\n  b: 1\nc: 2\n", 1, (1, 1, 2)),
    ("a.yml", "a: 1\nc: 2\n", 1, None),
    ("a.toml", "[a]\nb = 1\n\n[c]\n", 1, (1, 1, 2)),
    ("a.html", "<ul>\n<li>a</li>\n</ul>\n<script>\nif (a) {\n}\n</script>\n", 1, (1, 1, 3)),
    ("a.html", "<ul>\n<li>a</li>\n</ul>\n<script>\nif (a) {\n}\n</script>\n", 5, (5, 5, 6)),
]


@pytest.mark.parametrize(
    ("path", "text", "line", "expected", "grammar"),
    [(*case, True) for case in BOTH + GRAMMAR_ONLY] + [(*case, False) for case in BOTH],
    ids=lambda value: str(value)[:10],
)
def test_block(path, text, line, expected, grammar):
    file = source(path, text, grammar=grammar)
    if expected:
        block = file.block(line)
        assert block == BlockExtent(*expected, block.scanned)
        assert block.scanned or grammar
    else:
        with pytest.raises(SymbolError) as refusal:
            file.block(line)
        assert refusal.value.code == "no_block"


def test_a_block_that_never_closes_is_refused():
    with pytest.raises(SymbolError) as refusal:
        source("a.js", "function f() {\n  g();\n\nfunction h() {\n}\n").block(1)
    assert refusal.value.code == "unsure_boundary"
