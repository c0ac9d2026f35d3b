"""What a moved declaration needs in its new file, and where a member goes."""

import pytest

from tests.harness.agents import done
from tests.harness.home import tree, write_tree
from tests.harness.lsp import PluginEditor


def imports_in(text):
    return [line.strip() for line in text.splitlines() if line.startswith("  ")]


@pytest.mark.parametrize(
    ("suffix", "text", "needed"),
    [
        ("py", "from __future__ import annotations\nimport os.path, re\nimport json as j\nimport sys\n"
         "from m import (\n    a,  # one, two\n    b as c,\n    d,\n    E,\n)\n\ndef g():\n    import late\n\n"
         "@c\ndef f(x: 'E'):\n    import late\n    from n import E\n    # sys\n    return os.sep, f'{j}', x.a, 're', late\n",
         ["from __future__ import annotations", "import os.path", "import json as j", "from m import (b as c, E)"]),
        ("py", "lazy import json, re\nlazy from m import a, b\nfrom lazy import c\n\ndef f():\n    return json, b, c\n",
         ["lazy import json", "lazy from m import b", "from lazy import c"]),
        ("ts", "import D, {\n  a,\n  b as c,\n  type T\n} from './m'\nimport * as all from 'all'\n"
         "import E, { g } from 'e'\nimport { no } from 'no'\nconst { p, q: r } = require('r')\n\n"
         "function f(t: T) { return [...c, `${all.x}`, E, r] }\n",
         ["import {b as c, type T } from './m'", "import * as all from 'all'", "import E from 'e'",
          "const {q: r } = require('r')"]),
        ("go", 'package p\n\nimport (\n\t"fmt"\n\t"os"\n\n\tx "a/b" // c\n\t"c/yaml.v3"\n)\nimport "io"\n\n'
         "func f() { fmt.Print(x.A, yaml.B, io.EOF) }\n",
         ['import ("fmt"; x "a/b"; "c/yaml.v3")', 'import "io"']),
        ("rs", "use std::{fmt::{self, Debug}, io::{Read, Write}, rc::Rc};\nuse a::*;\nuse b::No;\n\n"
         "fn f(r: Rc<u8>) -> fmt::Result {}\n", ["use std::{fmt::{self }, rc::Rc};", "use a::*;"]),
        ("java", "import a.List;\nimport a.Map;\nimport static b.C.max;\n\nclass f { List l = max(); }\n",
         ["import a.List;", "import static b.C.max;"]),
        ("php", "<?php\nuse A\\{B, C};\nuse D\\E;\n\nfunction f(C $c) {}\n", ["use A\\{C};"]),
        ("cs", "using System;\n\nclass f {}\n", ["using System;"]),
        ("c", '#include "a.h"\n\nvoid f() {}\n', ['#include "a.h"']),
    ],
)  # fmt: skip
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_the_answer_has_the_imports_that_it_needs(call, root, suffix, text, needed, ending):
    write_tree(root, {f"a.{suffix}": text.replace("\n", ending).encode()})
    answer = done(call("move", path=f"a.{suffix}", symbol="f", to=f"b.{suffix}")).text
    assert [s.replace(" ", "") for s in imports_in(answer)] == [s.replace(" ", "") for s in needed]


@pytest.mark.parametrize("dry_run", [False, True])
def test_the_answer_names_what_is_left_to_mend(call, root, dry_run):
    files = {
        "a.py": "import os\nimport re\nfrom b import there\n\nTOP = re.I\nOTHER = 1\n\n\n"
        "def moved():\n    return os, re, there, TOP\n",
        "b.py": "import re\n\n\ndef there():\n    import os\n",
        "doc.md": "See a.moved.\n",
        "user.py": "# moved\nfrom a import moved\n\nmoved()\n",
        "none.py": "unmoved = 1\n",
    }
    write_tree(root, files)
    text = done(call("move", path="a.py", symbol="moved", to="b.py", dry_run=dry_run)).text
    assert imports_in(text) == [
        "import os",
        "user.py:2: from a import moved",
        "doc.md:1: See a.moved.",
    ]
    assert "a.py declares: TOP." in text
    assert "no longer uses: os, there." in text


def test_nothing_is_to_mend_within_a_package(call, root):
    go = "package p\n\nfunc f() { g() }\n\nfunc g() { f() }\n"
    write_tree(root, {"a.go": go, "c.go": "package p\n\nvar h = f\n"})
    assert "\n" not in done(call("move", path="a.go", symbol="f", to="b.go")).text


METHOD = '    /** F. */\n    String f() {\n\n        return """\n  x""";\n    }\n'


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("class B {\n    int g;\n}\n", f"class B {{\n    int g;\n\n{METHOD}}}\n"),
        ("class B {}\n// }\n", f"class B {{\n{METHOD}}}\n// }}\n"),
        ("class B {\n\n}\nclass C {}", f"class B {{\n{METHOD}}}\nclass C {{}}"),
        ("class C {\n    class D {}\n}\n", f"class C {{\n    class D {{}}\n\n{METHOD}}}\n"),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_method_goes_into_the_class(call, root, before, after, ending):
    files = {"A.java": f"class A {{\n{METHOD}}}\n", "B.java": before}
    write_tree(root, {name: text.replace("\n", ending).encode() for name, text in files.items()})
    original = tree(root)
    assert " to class " in done(call("move", path="A.java", symbol="f", to="B.java")).text
    assert tree(root)["B.java"] == after.replace("\n", ending).encode()
    done(call("undo"))
    assert tree(root) == original


@pytest.mark.parametrize(
    ("suffix", "frame", "member"),
    [
        ("cs", "namespace N\n{\n  class %s\n  {\n    int g;\n%s  }\n}\n", "    int f { get; }\n"),
        ("ts", "export class %s {\n\tg = 1\n%s}\n", "\tf() {}\n"),
        ("php", "<?php\nclass %s\n{\n    public $g;\n%s}\n", "    public function f() {}\n"),
    ],
)
def test_members_of_other_languages(call, root, suffix, frame, member):
    files = {f"a.{suffix}": frame % ("A", member), f"b.{suffix}": frame % ("B", "")}
    write_tree(root, files)
    done(call("move", path=f"a.{suffix}", symbol="f", to=f"b.{suffix}"))
    assert (root / f"b.{suffix}").read_text() == frame % ("B", f"\n{member}")


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("a.java", "class A {\n  void f() {}\n}\n", "Put it in a class"),
        ("a.py", "class A:\n  x = 1\n  def f(self): ...\n", "inside class A, and is now at top"),
        ("a.cpp", "namespace n {\nint f() {}\n}\n", "inside namespace n, and is now at top"),
    ],
)
def test_leaving_a_scope_is_said(call, root, name, text, said):
    write_tree(root, {name: text})
    assert said in done(call("move", path=name, symbol="f", to=f"new_{name}")).text


MAIN = "# Run.\nif __name__ == '__main__':\n    f()\n"
DEFAULT = "#ifndef X\n#define X\n#endif\nint g;\n#ifdef TEST\nint t;\n#endif\n"


@pytest.mark.parametrize(
    ("suffix", "text", "before", "after"),
    [
        ("py", "def f(): ...\n", f"g = 1\n\n{MAIN}", f"g = 1\n\n\ndef f(): ...\n\n\n{MAIN}"),
        ("py", "def f(): ...\n", MAIN, f"def f(): ...\n\n\n{MAIN}"),
        ("h", "int f;\n", "// B.\n#ifndef B\n#define B\n#if X\n#endif\n#endif // B\n",
         "// B.\n#ifndef B\n#define B\n#if X\n#endif\n\nint f;\n\n#endif // B\n"),
        ("c", "int f;\n", DEFAULT, f"{DEFAULT}\nint f;\n"),
        ("toml", "f = 1\n", "g = 2\n\n# T.\n[t]\nx = 1\n", "g = 2\nf = 1\n\n# T.\n[t]\nx = 1\n"),
        ("toml", "[f]\nx = 1\n", "[t]\nx = 1\n", "[t]\nx = 1\n[f]\nx = 1\n"),
        ("cs", "namespace N {\n  class f {}\n}\n", "namespace N {\n  class g {}\n}\n",
         "namespace N {\n  class g {}\n\n  class f {}\n}\n"),
        ("cpp", "namespace n {\nint f;\n}\n", "namespace n {\nint g;\n}  // n\n",
         "namespace n {\nint g;\n\nint f;\n}  // n\n"),
    ],
)  # fmt: skip
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_it_lands_where_it_keeps_its_meaning(call, root, suffix, text, before, after, ending):
    write_tree(root, {f"a.{suffix}": text, f"b.{suffix}": before.replace("\n", ending).encode()})
    done(call("move", path=f"a.{suffix}", symbol="f", to=f"b.{suffix}"))
    assert tree(root)[f"b.{suffix}"] == after.replace("\n", ending).encode()


def test_unsaved_text_decides_the_place_and_the_needs(home, call, root):
    java = "import x.Y;\nimport x.Z;\n\nclass A {\n  Y f(Z z) {}\n}\n"
    write_tree(root, {"A.java": java, "B.java": "class B {\n}\n"})
    with PluginEditor(home) as editor:
        editor.load(root / "B.java")
        editor.type(root / "B.java", "class", "import x.Y;\n")
        text = done(call("move", path="A.java", symbol="f", to="B.java")).text
        assert imports_in(text) == ["import x.Z;"]
        assert editor.text(root / "B.java") == "import x.Y;\nclass B {\n    Y f(Z z) {}\n}\n"
        done(call("undo"))
        assert editor.text(root / "B.java") == "import x.Y;\nclass B {\n}\n"
        editor.request("shutdown")
