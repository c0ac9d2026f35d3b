import re

import pytest

from ropewalk_buffers import Snapshot
from ropewalk_symbols import SymbolError
from ropewalk_symbols.analysis import Analysis
from ropewalk_symbols.languages import language_of
from tests.symbols.sources import source

GO = "package p\ntype Run int\nfunc (s *Server) Run() {}\nfunc (c Client) Run() {}\n"
MANY = "".join(f"class C{n}:\n    def run(self): pass\n" for n in range(40))


@pytest.mark.parametrize(
    ("path", "text", "selector", "kind", "line"),
    [
        ("a.go", GO, "Server.Run", None, 3),
        ("a.go", GO, "Server::Run", None, 3),
        ("a.go", GO, "(*Server).Run", None, 3),
        ("a.go", GO, "Run@4", None, 4),
        ("a.go", GO, "Run", "type", 2),
        ("a.go", GO, "Client.Run", "function", 4),
        ("a.py", MANY, "C7.run", None, 16),
        ("a.py", "def größe(): pass\n", "größe", None, 1),
        ("a.rs", "struct A;\nimpl A {}\n", "A", None, 1),
        ("a.rs", "struct A;\nimpl A {}\n", "impl A", None, 2),
        ("A.java", "class A {\n A() {}\n}", "A", None, 1),
        ("A.java", "class A {\n A() {}\n}", "A.A", None, 2),
        ("a.c", "int f(void);\nint f(void) {}\n", "f", None, 2),
        ("a.c", "int f(void);\nint f(void) {}\n", "f@1", None, 1),
        ("a.c", "typedef struct a { int x; } a;\n", "a", None, 1),
        ("a.cpp", "struct A {};\nbool A::operator==(A b) {}\n", "A::operator==", None, 2),
        ("a.json", '{"a": {"name": 1},\n"name": 2}', "name", None, 2),
        ("a.yml", "a:\n  - b: 1\n  - b: 2\n", "a[1].b", None, 3),
        ("a.md", "# Top\n## Set up, fast\n", "## Set up, fast", None, 2),
    ],
)
def test_selects(path, text, selector, kind, line):
    assert source(path, text).find(selector, kind).first_line == line


@pytest.mark.parametrize(
    ("path", "text", "selector", "code", "says"),
    [
        (
            "a.py",
            "from x import run\nrun()\n# def run\n'def run'",
            "run",
            "symbol_not_found",
            "None",
        ),
        ("a.py", "def load_all(): pass\n", "loadall", "symbol_not_found", "load_all"),
        ("a.py", "def f():\n    local = 1\n", "local", "symbol_not_found", "f (function"),
        ("a.py", "f =\ng = 1\n", "f", "unsure_boundary", "line 1"),
        ("a.go", GO, "Run@1", "symbol_not_found", "Server.Run"),
        ("a.go", GO, "", "symbol_not_found", "Run"),
        ("a.js", "function f() {\n  if (a) {\n  g(\n", "f", "unsure_boundary", "line 1"),
        (
            "a.c",
            "#if A\nint f(int a) {\n#else\nint f() {\n#endif\n}\n",
            "f",
            "unsure_boundary",
            "2",
        ),
    ],
)
def test_refuses(path, text, selector, code, says):
    with pytest.raises(SymbolError, match=re.escape(says)) as refusal:
        source(path, text).find(selector)
    assert refusal.value.code == code


@pytest.mark.parametrize(
    ("path", "text", "name", "count"),
    [
        ("a.go", GO, "Run", 3),
        ("a.js", "class A { get x() {} set x(v) {} }", "x", 2),
        ("a.py", "def f(): pass\nclass A:\n    def f(self): pass\n", "f", 2),
    ],
)
def test_each_listed_selector_picks_another_declaration(path, text, name, count):
    with pytest.raises(SymbolError) as refusal:
        source(path, text).find(name)
    assert refusal.value.code == "ambiguous_symbol"
    selectors = re.findall(r"line \d+, \w+: (.+)", str(refusal.value))
    assert len({source(path, text).find(selector) for selector in selectors}) == count


@pytest.mark.parametrize(
    ("path", "text", "name"),
    [
        ("a.py", "class A:\n    def f(self):\n        if a:\n            HERE\n", "A.f"),
        ("a.py", "def f():\n    pass\nHERE\n", None),
        ("a.go", "func (s *S) Run() {\n\tHERE\n}\n", "S.Run"),
        ("a.c", "static int\nrun(void)\n{\nout:\n  HERE;\n}\n", "run"),
        ("a.ts", "export class A {\n  async f(\n    a,\n  ) {\n    HERE\n  }\n}\n", "A.f"),
        ("a.json", '{"a": {"b": "HERE"}}', "a.b"),
        ("a.py", "def f():\n" + "    pass\n" * 4000 + "    HERE\n", "f"),
    ],
)
def test_enclosing(path, text, name, monkeypatch):
    monkeypatch.setattr("ropewalk_symbols.declarations.enclosing._SECONDS", 60)
    analysis = Analysis(path, Snapshot(text.encode()), language_of(path))
    assert analysis.enclosing([text.index("HERE")]) == [name]
