"""Comments, lengths and line endings that once made a symbol edit change the wrong text."""

import pytest

from ropewalk_buffers import Snapshot
from ropewalk_symbols import SymbolError
from tests.symbols.sources import checked, source, swap
from tests.symbols.test_slips import replaced

DECLARATIONS = {
    "a.rs": ("", "pub fn g() {\n}\n", ["///", "//", "/**"]),
    "a.c": ("", "void g(void) {\n}\n", ["///", "//!", "/**", "/*!"]),
    "a.cpp": ("", "void g() {\n}\n", ["///", "//!", "/*!"]),
    "a.cs": ("", "class g {\n}\n", ["///", "/**"]),
    "a.java": ("", "class g {\n}\n", ["///", "/**"]),
    "a.go": ("package p\n\n", "func g() {\n}\n", ["//", "/*"]),
    "a.js": ("", "function g() {\n}\n", ["//", "/**"]),
    "a.ts": ("", "function g() {\n}\n", ["///", "/**"]),
    "a.kt": ("", "fun g() {\n}\n", ["//", "/**"]),
    "a.swift": ("", "func g() {\n}\n", ["///", "/**"]),
    "a.scala": ("", "class g {\n}\n", ["//", "/**"]),
    "a.php": ("<?php\n\n", "function g() {\n}\n", ["//", "#", "/**"]),
    "a.dart": ("", "class g {\n}\n", ["///"]),
    "a.zig": ("", "fn g() void {\n}\n", ["///"]),
    "a.lua": ("", "function g()\nend\n", ["--", "---"]),
    "a.py": ("", "def g():\n    pass\n", ["#"]),
    "a.rb": ("", "def g\nend\n", ["#"]),
    "a.sh": ("", "g() {\n  ls\n}\n", ["#"]),
    "a.yml": ("", "g:\n  a: 1\n", ["#"]),
    "a.toml": ("", "[g]\na = 1\n", ["#"]),
}


@pytest.mark.parametrize("ending", ["\n", "\r\n"], ids=["LF", "CRLF"])
@pytest.mark.parametrize(
    ("path", "mark"), [(path, mark) for path, row in DECLARATIONS.items() for mark in row[2]]
)
def test_a_doc_comment_with_an_empty_line_is_one_comment(path, mark, ending):
    top, declaration, _ = DECLARATIONS[path]
    doc = f"{mark} One.\n\n Two. */\n" if "*" in mark else f"{mark} One.\n{mark}\n{mark} Two.\n"
    text = (top + doc + declaration).replace("\n", ending)
    # The blank line above goes too, as nothing follows it now.
    assert replaced(path, text, "") == top.replace("\n\n", ending)
    assert source(path, text).block(top.count("\n") + 4).lead_line == top.count("\n") + 1


@pytest.mark.parametrize("grammar", [True, False])
def test_a_doc_comment_that_the_compiler_attaches_reaches_over_a_blank_line(grammar):
    text = "// Apart.\n\n/// One.\n\n/// Two.\n\nfn g() {}\n"
    assert source("a.rs", text, grammar=grammar).find("g").lead == text.index("/// One")


@pytest.mark.parametrize("ending", ["\n", "\r\n"], ids=["LF", "CRLF"])
@pytest.mark.parametrize("shift", range(5))
def test_yaml_past_32768_lines(shift, ending):
    items = "".join(f"k{n}:\n  a: 1\n  b: |\n    x\n    y\n" for n in range(6700))
    text = ("# top\n" * shift + "\n" + items + "a: 1\n").replace("\n", ending)
    file = source(f"{shift}{len(ending)}.yml", text)
    assert file.find("a").start == text.rindex("a: 1")
    for number in (3275, 3276, 6552, 6553, 6554, 6699):
        found = file.find(f"k{number}.b")
        assert found.first_line == shift + 5 * number + 4
        assert text[found.start : found.end] == ending.join(["b: |", "    x", "    y"])


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.rb", "def g\r 1\rend\rdef h\r 2\rend\r"),
        ("a.rb", "def g\r 1\rend\rdef h\r 2\rend\r\n"),
        ("a.py", "g = 1 # one\rh = 2\r"),
        ("a.md", "# g\ra\r# h\rb\r"),
        ("a.js", "let a;\nlet b;\nlet g; // one\rlet h;\n"),
    ],
)
def test_cr_endings_are_named_and_not_misread(path, text):
    with pytest.raises(SymbolError, match="CR alone"):
        replaced(path, text, "")


def test_a_cr_in_a_literal_or_on_another_line_is_no_obstacle():
    assert replaced("a.go", "var h = 1\r\r\nvar g = `\r`\n", "") == "var h = 1\r\r\n"


def test_the_syntax_check_does_not_pass_a_file_that_it_misreads():
    before = Snapshot(b"// a\rf(1);\rg();\rh();\r")
    assert "CR alone" in checked("a.js", before, swap(before, "1)", "1")).skipped
