"""Moving and deleting a declaration, with the blank lines that a formatter would leave."""

import ast
import subprocess
import sys

import pytest

from tests.harness.agents import DIALECTS, Agent, done, refused
from tests.harness.home import tree, write_tree
from tests.harness.lsp import PluginEditor

MODULE = '''\
import os

LIMIT = 1
OTHER = 2


# About first.
@decorated
def first():
    def inner():
        return 1

    return inner
    # A last remark.


class Middle:
    def a(self):
        return """one
        two"""

    # About b.
    def b(self):
        pass

    def c(self):
        pass


LONE = 3


def last():
    return first()
'''
SYMBOLS = ["LIMIT", "OTHER", "first", "inner", "Middle", "a", "b", "c", "LONE", "last"]


def formatted(text):
    command = [sys.executable, "-m", "ruff", "format", "--isolated", "-"]
    return subprocess.check_output(command, input=text)


@pytest.mark.parametrize("symbol", SYMBOLS)
@pytest.mark.parametrize("there", [None, "import re\n", "def there():\n    pass\n\n\n"])
def test_a_formatter_finds_nothing_to_change(call, root, symbol, there):
    write_tree(root, {"a.py": MODULE} | ({"b.py": there} if there else {}))
    before = tree(root)
    done(call("move", path="a.py", symbol=symbol, to="b.py"))
    after = tree(root)
    assert all(formatted(text) == text for text in after.values())
    assert sorted(b" ".join(after.values()).split()) == sorted(b" ".join(before.values()).split())
    arrived = ast.dump(ast.parse(after["b.py"]).body[-1])
    assert repr(symbol) in arrived
    assert arrived in ast.dump(ast.parse(MODULE))
    done(call("undo"))
    assert tree(root) == before
    done(call("delete", path="a.py", symbol=symbol))
    assert tree(root)["a.py"] == after["a.py"]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_comments_and_decorators_go_along_and_no_text_is_sent(home, root, dialect):
    write_tree(root, {"a.py": MODULE})
    text = done(Agent(home, root, dialect).call("move", "a.py", symbol="first", to="p/b.py")).text
    moved = MODULE[MODULE.index("# About first") : MODULE.index("\n\nclass")]
    assert tree(root)["p/b.py"] == moved.encode()
    assert "inner" not in text
    assert "a.py still has `first` at line" in text


@pytest.mark.parametrize(
    ("name", "text", "left", "moved"),
    [
        ("a.ts", "a();\n\n/** F. */\nexport const f = 1; // one\n\nb();\n", "a();\n\nb();\n",
         "/** F. */\nexport const f = 1; // one\n"),
        ("a.go", "package p\n\n// F.\nfunc f() {}\n", "package p\n", "// F.\nfunc f() {}\n"),
        ("a.rs", "mod m {\n    fn g() {}\n\n    /// F.\n    #[inline]\n    fn f() {\n        1\n    }\n}\n",
         "mod m {\n    fn g() {}\n}\n", "/// F.\n#[inline]\nfn f() {\n    1\n}\n"),
        ("a.cpp", "namespace n {\nstruct f {};\n\nint g;\n}\n", "namespace n {\nint g;\n}\n", "struct f {};\n"),
        ("a.md", "# a\n\n## f\n\ntext\n\n## g\n", "# a\n\n## g\n", "## f\n\ntext\n"),
        ("a.py", "a = 1\n\n\ndef f(): ...", "a = 1", "def f(): ...\n"),
    ],
)  # fmt: skip
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_other_languages_and_line_endings(call, root, name, text, left, moved, ending):
    def stored(each):
        return each.replace("\n", ending).encode("utf-8-sig")

    write_tree(root, {name: stored(text)})
    done(call("move", path=name, symbol="f", to=f"new/{name}"))
    assert tree(root) == {name: stored(left), f"new/{name}": stored(moved)}


@pytest.mark.parametrize(
    ("suffix", "above", "opening", "moved"),
    [
        ("go", "/*\npackage doc\n*/\npackage p // x\n", "package p\n", "func f() {}\n"),
        ("java", "package a.b;\n", "package a.b;\n", "class f {}\n"),
        ("kt", "package a.b\n", "package a.b\n", "fun f() {}\n"),
        ("scala", "package a.b\n", "package a.b\n", "class f {}\n"),
        ("cs", "namespace A.B;\n", "namespace A.B;\n", "class f {}\n"),
        ("php", "<?php\n", "<?php\n", "function f() {}\n"),
        ("php", "<?php\nnamespace A\\B;\n", "<?php\n\nnamespace A\\B;\n", "function f() {}\n"),
    ],
)
def test_a_new_file_opens_as_its_language_needs(call, root, suffix, above, opening, moved):
    write_tree(root, {f"a.{suffix}": f"{above}\n{moved}"})
    text = done(call("move", path=f"a.{suffix}", symbol="f", to=f"b.{suffix}")).text
    assert (root / f"b.{suffix}").read_text() == f"{opening}\n{moved}"
    assert f"b.{suffix} (line {len(opening.splitlines()) + 2})" in text


def test_another_folders_package_is_not_guessed(call, root):
    write_tree(root, {"a.go": "package p\n\nfunc f() {}\n"})
    text = done(call("move", path="a.go", symbol="f", to="q/b.go")).text
    assert "q/b.go needs its own line like `package p`" in text


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("<?php\ng();\n?>\n<p>\n", "<?php\ng();\n\nfunction f() {}\n?>\n<p>\n"),
        ("<?php\ng('?>');\n", "<?php\ng('?>');\n\nfunction f() {}\n"),
    ],
)
def test_moved_php_stays_inside_its_tags(call, root, before, after):
    write_tree(root, {"a.php": "<?php\nfunction f() {}\n", "b.php": before})
    assert "b.php (line 4)" in done(call("move", path="a.php", symbol="f", to="b.php")).text
    assert (root / "b.php").read_text() == after


def test_the_destination_keeps_its_own_format(call, root):
    write_tree(root, {"a.js": "let é = 1;\n", "b.js": "x();\r\ny();".encode("utf-16")})
    done(call("move", path="a.js", symbol="é", to="b.js"))
    assert tree(root) == {"a.js": b"", "b.js": "x();\r\ny();\r\n\r\nlet é = 1;".encode("utf-16")}


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ({"symbol": "nothing"}, "symbol_not_found"),
        ({"symbol": "b"}, "unsure_boundary"),
        ({"symbol": "d"}, "unsure_boundary"),
        ({"to": "./a.js"}, "bad_arguments"),
        ({"to": ".mcp.json"}, "protected_path"),
        ({"to": "b.vue"}, "unsure_boundary"),
        ({"to": "b.json"}, "unsure_boundary"),
        ({"to": "image"}, "binary_file"),
    ],
)
def test_a_refused_move_changes_neither_file(call, root, arguments, code):
    files = {"a.js": b"const a = 1,\n  b = 2;\nlet c; let d;\nlet e;\n", "image": b"\x89\0"}
    write_tree(root, files)
    refused(call("move", **{"path": "a.js", "symbol": "e", "to": "b.js"} | arguments), code)
    assert tree(root) == files


def test_unsaved_text_moves_but_is_shown_before_it_is_deleted(home, call, root):
    write_tree(root, {"a.py": "f = 1\ng = 2\nh = 3\n"})
    with PluginEditor(home) as editor:
        editor.load(root / "a.py")
        editor.type(root / "a.py", "1", "typed + ")
        editor.type(root / "a.py", "2", "precious + ")
        done(call("move", path="a.py", symbol="f", to="b.py"))
        assert (root / "b.py").read_text() == "f = typed + 1\n"
        assert "precious" in refused(call("delete", path="a.py", symbol="g"), "unseen_change")
        done(call("delete", path="a.py", symbol="g", insist="seen"))
        assert editor.text(root / "a.py") == "h = 3\n"
        editor.request("shutdown")


@pytest.mark.parametrize("symbol", ["", " "])
@pytest.mark.parametrize(("tool", "more"), [("delete", {}), ("move", {"to": "b.py"})])
def test_an_empty_symbol_does_not_stand_for_the_whole_file(call, root, tool, more, symbol):
    write_tree(root, {"a.py": "def f():\n    pass\n"})
    result = call(tool, path="a.py", symbol=symbol, **more)
    assert (result.code, list(tree(root))) == ("bad_arguments", ["a.py"])
    assert "leave it out" in result.text
