"""`edit_file`'s insert at the end of a file, and beside a declaration."""

import pytest

from tests.harness.agents import Agent, done, refused, rewrite

NEW = "/*new*/\n"
# The file, with `<` and `>` on lines of their own where text goes before and after the symbol.
PLACES = {
    "a.py": "x = 1\n\n<\n# Why.\n@cached\ndef f():\n    pass\n\n    # the end\n>\n\n# Of g.\ng = 1\n",
    "b.py": "class A:\n<\n    @property\n    def f(self):\n        return 1  # one\n>\n    y = 2\n",
    "a.rs": "<\n/// One.\n///\n/// Two.\n#[inline]\npub fn f() {}\n>\n/// Of g.\nfn g() {}\n",
    "a.ts": "let x;\n<\n/**\n * Doc.\n */\nexport const f = () => {\n}; // done\n>\n",
    "a.go": "package a\r\n\r\n<\r\n// f does it.\r\nfunc f() {\r\n}\r\n>\r\n",
    "a.json": '{\n<\n  "f": [\n    1\n  ],\n>\n  "g": 2\n}\n',
}


@pytest.mark.parametrize(("side", "mark"), [("before", "<"), ("after", ">")])
@pytest.mark.parametrize("name", PLACES)
def test_beside_a_symbol(home, root, name, side, mark):
    lines = PLACES[name].splitlines(True)
    (root / name).write_bytes("".join(n for n in lines if n.strip() not in ("<", ">")).encode())
    agent = Agent(home, root)
    done(agent.read(name))
    done(agent.command("insert", name, new_str=NEW, **{f"insert_{side}_symbol": "f"}))
    kept = [line for line in lines if line.strip() not in {"<", ">"} - {mark}]
    expected = [n.replace(mark, NEW.strip()) if n.strip() == mark else n for n in kept]
    assert (root / name).read_bytes() == "".join(expected).encode()


@pytest.mark.parametrize("side", ["before", "after"])
def test_a_symbol_that_shares_its_line_or_is_missing_is_refused(home, root, side):
    (root / "a.js").write_text("class A { f() {} }\n")
    agent, field = Agent(home, root), f"insert_{side}_symbol"
    done(agent.read("a.js"))
    text = refused(agent.command("insert", "a.js", new_str="g() {}", **{field: "f"}), "ambiguous")
    assert f"other code {side} it" in text
    refused(agent.command("insert", "a.js", new_str="x", **{field: "h"}), "symbol_not_found")
    assert (root / "a.js").read_text() == "class A { f() {} }\n"


@pytest.mark.parametrize(("before", "after"), [("", "z\n"), ("a", "a\nz"), ("a\r\n", "a\r\nz\r\n")])
def test_minus_one_is_the_end(home, root, before, after):
    (root / "a").write_bytes(before.encode())
    agent = Agent(home, root)
    done(agent.read("a"))
    done(agent.insert_after("a", -1, "z"))
    assert (root / "a").read_bytes() == after.encode()


def test_the_end_is_below_what_someone_else_has_appended(home, root):
    (root / "a").write_text("a\n")
    agent = Agent(home, root)
    done(agent.read("a"))
    rewrite(root / "a", "a\n", "a\ntheirs\n")
    done(agent.insert_after("a", -1, "z"))
    assert (root / "a").read_text() == "a\ntheirs\nz\n"
