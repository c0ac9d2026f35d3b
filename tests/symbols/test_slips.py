import pytest

from ropewalk_buffers import Change, Rope
from ropewalk_symbols import SymbolError
from tests.symbols.sources import source

PY = "def f():\n    return 1\n\ndef g():\n    return 2\n"
CART = "class Cart:\n    limit = 1\n    def g(self):\n        return 1\n"
JS = "class A {\n  f() {}\n  g() {\n    return 1;\n  }\n}\n"
TOP = "function g(a) {\n  return a;\n}\n"
JAVA = "class A {\n  int f;\n  int g() {\n    return 1;\n  }\n}\n"
GO = "package p\n\nfunc g() int {\n\treturn 1\n}\n"
YAML = "a:\n  g:\n    x: 1\n  h: 2\n"


def replaced(path, text, new, symbol="g"):
    file = source(path, text)
    splices = file.replace(file.find(symbol), new.encode()).splices
    return bytes(Change(splices).apply(Rope(text.encode()))).decode()


@pytest.mark.parametrize("ending", ["\n", "\r\n"], ids=["LF", "CRLF"])
@pytest.mark.parametrize(
    ("path", "text", "new", "says"),
    [
        ("a.py", PY, "    return 3", "bare body"),
        ("a.py", PY, "return g() + 1", "bare body"),
        ("a.py", PY, "x = 1\nreturn x", "bare body"),
        ("a.py", PY, "x = 1\nprint(x)", "bare body"),
        ("a.py", PY, "    x = 1\n", "indentation"),
        ("a.py", PY, "def inner(): pass\nreturn inner", "bare body"),
        ("a.py", "g = 1\n", "2", "bare value"),
        ("a.js", TOP, "{\n  return 2;\n}", "bare body"),
        ("a.js", TOP, "const b = a;\nlog(b);", "bare body"),
        ("a.js", "const g = 1;\n", "{ h() {} }", "bare value"),
        ("a.js", "const g = () => 1;\n", "() => 2", "whole declaration"),
        ("a.js", JS, "return 2;", "bare body"),
        ("A.java", JAVA, "return g(1);", "bare body"),
        ("a.go", GO, "\tx := 2\n\treturn x", "bare body"),
        ("a.rs", "fn g() -> u8 {\n    1\n}\n", "let a = 1;\na + 1", "bare body"),
        ("a.c", "int g(void) {\n  return 1;\n}\n", "int a = 1;\nreturn a;", "bare body"),
        ("a.rb", "def g\n  1\nend\n", "puts 2", "bare body"),
        ("a.sh", "g() {\n  ls\n}\n", "ls -l", "bare body"),
        ("a.vue", f"<script>\n{TOP}</script>\n", "return 2;", "bare body"),
        ("a.json", '{\n  "g": "1"\n}\n', '"2"', "the key too"),
        ("a.json", '{\n  "g": {"a": 1}\n}\n', '{"g": 2}', "the key too"),
        ("a.yml", YAML, "3", "the key too"),
        ("a.yml", "g:\n  x: 1\n  y: 2\n", "x: 5\ny: 2", "the key too"),
        ("a.json", '{\n  "g": {"x": 1}\n}\n', '"x": 2', "the key too"),
        ("a.toml", "g = 1\n", '"2"', "the key too"),
        ("a.toml", "[a]\nb = 1\n[g]\nx = 1\n", "x = 2", "the key too"),
        ("a.md", "# a\n## g\ntext\n", "other text\n### h\n", "the heading too"),
        ("a.py", CART, "def g(self):\n    return 0\n", "4 more spaces on each line"),
        ("a.py", CART, "@cached\ndef g(self):\n    return 0\n", "4 more spaces on each line"),
        ("a.py", CART, "def g(\n    self,\n):\n    return 0\n", "4 more spaces on each line"),
        ("a.py", CART, "  def g(self):\n      return 0\n", "2 more spaces"),
        ("a.py", CART, "\tdef g(self):\n\t\treturn 0\n", "4 spaces, not 1 tab"),
        ("a.py", PY, "    def g():\n        return 3", "4 fewer spaces"),
        ("a.yml", YAML, "g:\n  x: 2", "2 more spaces"),
        ("a.yml", YAML, "    x: 2", "2 fewer spaces"),
        ("a.yml", "- g:\n    x: 1\n", "g:\n  x: 2", "2 more spaces"),
        ("a.js", JS, "g() {\n  return 2;\n}", "2 more spaces"),
        ("a.rb", "class A\n  def g\n    1\n  end\nend\n", "def g\n  2\nend", "2 more spaces"),
    ],
)
def test_a_slip_is_refused_by_name(path, text, new, says, ending):
    with pytest.raises(SymbolError, match=says) as refusal:
        replaced(path, text.replace("\n", ending), new.replace("\n", ending))
    assert refusal.value.code == "slip"
    assert "quotes the old text or names its lines" in str(refusal.value)


@pytest.mark.parametrize(
    ("path", "text", "new"),
    [
        ("a.py", PY, "def renamed():\n    return 2"),
        ("a.py", PY, "def one(): pass\n\ndef two(): pass\n\nregister(two)"),
        ("a.py", PY, "class G:\n    pass"),
        ("a.py", PY, "h = partial(f)"),
        ("a.py", PY, "from other import g"),
        ("a.py", PY, "if new:\n    def g(): pass"),
        ("a.py", PY, "def renamed(:\n    return 2"),
        ("a.py", CART, "def h(self):\n        return '''\nflush\n'''"),
        ("a.py", CART, "    @property\n    def h(\n        self,\n    ):\n        return 0"),
        ("a.js", TOP, "export const h = (a) => {\n  return a;\n};"),
        ("a.js", TOP, "const a = 1, b = 2;"),
        ("a.js", TOP, "export { g } from './g';"),
        ("a.js", JS, "await() {\n    return 2;\n  }"),
        ("a.js", JS, "h = 1;"),
        ("a.js", JS, "    g() {\n      return 2;\n    }"),
        ("A.java", JAVA, "record H(int a) {}"),
        ("a.go", GO, "const (\n\ta = 1\n\tb = 2\n)"),
        ("a.go", GO, "func (s *S) h() {\n\t// ...\n}"),
        ("a.rs", "fn g() {}\n", "pub use other::g;"),
        ("a.rb", "class A\n  def g\n    @g\n  end\nend\n", "attr_reader :g"),
        ("a.json", '{\n  "g": "1"\n}\n', '"h": 2,\n  "i": 3'),
        ("a.yml", YAML, "g:\n  - 1"),
        ("a.yml", "g:\n  x: 1\n", "x:\n  x: 1"),
        ("a.yml", "g:\n  max: 1\n", "x: 1"),
        ("a.yml", YAML, "i: |\n    text\n  j: 1"),
        ("a.toml", "[g]\nx = 1\n", "[h]\nx = 2"),
        ("a.md", "# a\n## g\ntext\n", "## h\nother"),
    ],
)
def test_another_declaration_lands(path, text, new):
    assert new.strip() in replaced(path, text, new)
