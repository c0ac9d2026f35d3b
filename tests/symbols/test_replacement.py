import pytest

from ropewalk_buffers import Change, Rope
from ropewalk_symbols import SymbolError
from tests.symbols.sources import encoded, source

PY = "class A:\n    # Doc.\n    @old(1,\n         2)\n    def f(self): pass\n"
RS = "#[inline]\n/// Doc.\npub fn f() {}\n"
GO = "package p\nconst (\n\ta = iota\n\tb\n\tc\n)\n"
JS = "export const a = 1, f = 2, c = 3;\n"

# The file, its text, the symbol, the new text, the result, and a word from the notes.
CASES = [
    ("a.py", PY, "f", "def f(): 1\n", PY.replace("f(self): pass", "f(): 1"), "Kept its decorators"),
    ("a.py", PY, "f", "    def f(): 1", PY.replace("f(self): pass", "f(): 1"), "Kept its doc"),
    ("a.py", PY, "f", "@new\n    def f(): 1", "class A:\n    # Doc.\n    @new\n    def f(): 1\n",
     "Replaced its decorators"),
    ("a.py", PY, "f", "    # New.\n    def f(self): pass", PY.replace("Doc", "New"), "Replaced its doc"),
    ("a.py", PY, "f", "    # N.\n    @n\n    def f(): 1", "class A:\n    # N.\n    @n\n    def f(): 1\n", ""),
    ("a.py", PY, "f", "# Gone.", "class A:\n    # Gone.\n", "Removed its decorators"),
    ("a.py", PY, "f", "", "class A:\n", "Deleted its doc comment and decorators"),
    ("a.py", "def f():\n    1  # a\n    # b\n# c\n", "f", "def f(): 2", "def f(): 2\n# c\n", ""),
    ("a.py", 'def f():\n    """Doc."""\n', "f", "def f(): 2", "def f(): 2\n", "docstring"),
    ("a.py", "f = 1  # a\n", "f", "f = 2", "f = 2  # a\n", ""),
    ("a.py", "f = 1  # a\n", "f", "f = 2  # b", "f = 2  # b\n", ""),
    ("a.py", "#!/bin/python\nf = 1\n", "f", "", "#!/bin/python\n", ""),
    ("a.py", "# Copyright us\nf = 1\n", "f", "", "# Copyright us\n", ""),
    ("a.py", "# Apart.\n\nf = 1\n", "f", "", "# Apart.\n", ""),
    ("a.py", "a = 1\nf = 1", "f", "", "a = 1", ""),
    ("a.py", "a = 1; f = 1; c = 1\n", "f", "", "a = 1; c = 1\n", ""),
    ("a.py", "a, f = 1, 2\n", "f", "a, f = 1, 3", "a, f = 1, 3\n", ""),
    ("a.py", "# \udcff\n\nf = '\udcfe'\n", "f", "f = 1", "# \udcff\n\nf = 1\n", ""),
    ("a.rs", RS, "f", "/// New.\nfn f() {}", "/// New.\n#[inline]\nfn f() {}\n", "Kept its decorators"),
    ("a.rs", RS, "f", "#[cold]\nfn f() {}", "/// Doc.\n#[cold]\nfn f() {}\n", "Kept its doc"),
    ("a.rs", "//! Crate.\nfn f() {}\n", "f", "", "//! Crate.\n", ""),
    ("a.go", "// Doc.\n//go:noinline\nfunc f() {}\n", "f", "// New.\nfunc f() {}",
     "// New.\n//go:noinline\nfunc f() {}\n", "Kept its decorators"),
    ("a.go", GO, "a", "const a = iota + 1", GO.replace("iota", "iota + 1"), "group"),
    ("a.go", GO, "b", "", GO.replace("\tb\n", ""), "iota"),
    ("a.js", JS, "f", "export const f = 9;", JS.replace("2", "9"), "group"),
    ("a.js", JS, "f", "f = 9", JS.replace("2", "9"), "group"),
    ("a.js", JS, "f", "f = a in b", JS.replace("2", "a in b"), "group"),
    ("a.js", JS, "a", "", "export const f = 2, c = 3;\n", ""),
    ("a.js", JS, "c", "", "export const a = 1, f = 2;\n", ""),
    ("a.js", "let f = 1\n;(g)()\n", "f", "let f = 2", "let f = 2\n;(g)()\n", ""),
    ("a.js", "var a = 1,\n  f = 2;\n", "f", "", "var a = 1;\n", ""),
    ("a.js", "/** D. */\nexport const f = () => 1;\n", "f", "export const f = 2;",
     "/** D. */\nexport const f = 2;\n", "Kept"),
    ("a.js", "x = {\n  f() {},\n  g: 1,\n};\n", "f", "f(a) {},", "x = {\n  f(a) {},\n  g: 1,\n};\n", ""),
    ("a.ts", "@a\nexport class f {}\n", "f", "@b()\nexport class f {}", "@b()\nexport class f {}\n", ""),
    ("a.ts", "export @a class f {}\n", "f", "class f {}", "class f {}\n", "drops @a"),
    ("A.java", "class A { @B int f() {} }", "f", "long f() {}", "class A { @B long f() {} }", "Kept"),
    ("a.c", "static int a, *f;\n", "f", "static int *f = 0;", "static int a, *f = 0;\n", "group"),
    ("a.c", "struct f { int x; };\n", "f", "struct f {};", "struct f {};\n", ""),
    ("a.json", '{\n "a": 1,\n "f": 2\n}', "f", "", '{\n "a": 1\n}', ""),
    ("a.json", '{\n "f": 1,\n "b": 2\n}', "f", "", '{\n "b": 2\n}', ""),
    ("a.yml", "- f: 1\n  b: 2\n", "f", "", "- b: 2\n", ""),
    ("a.md", "# f\na\n## g\nb\n\n# h\n", "f", "# f\nc\n", "# f\nc\n\n# h\n", ""),
    ("a.html", "<script>let f = 1</script>", "f", "let f = 2", "<script>let f = 2</script>", ""),
    ("a.html", "<script>let f = 1</script>", "f", "", "<script></script>", ""),
    ("a.js", "function f() {\n  g(\n}\n", "f", "function f() {}", "function f() {}\n", "scanner"),
]  # fmt: skip


@pytest.mark.parametrize("ending", ["\n", "\r\n"], ids=["LF", "CRLF"])
@pytest.mark.parametrize(("path", "text", "symbol", "new", "result", "note"), CASES)
def test_replaces(path, text, symbol, new, result, note, ending):
    text, new, result = (each.replace("\n", ending) for each in (text, new, result))
    file = source(path, text)
    replacement = file.replace(file.find(symbol), encoded(new))
    assert bytes(Change(replacement.splices).apply(Rope(encoded(text)))) == encoded(result)
    assert note in " ".join(replacement.notes)


@pytest.mark.parametrize(
    ("path", "text", "symbol", "new", "says"),
    [
        ("a.py", "a, f = 1, 2\n", "f", "f = 3", "together with a"),
        ("a.py", "a = f = 1\n", "f", "", "together with a"),
        ("a.go", "package p\nvar a, f int\n", "f", "var f string", "together with a"),
        ("a.go", GO, "a", "", "gives its value"),
        ("a.c", "typedef struct f {} g;\n", "f", "", "together with g"),
        ("a.c", "int a, f;\n", "f", "long f;", "shares `int`"),
        ("a.js", JS, "f", "let f = 1;", "shares `export const`"),
        ("a.js", JS, "f", "function f() {}", "shares `export const`"),
        ("a.js", "let f = 1; let g;\n", "f", "let f; // no value", "comment would hide"),
    ],
)
def test_refuses_to_damage_a_sibling(path, text, symbol, new, says):
    file = source(path, text)
    with pytest.raises(SymbolError, match=says):
        file.replace(file.find(symbol), encoded(new))
