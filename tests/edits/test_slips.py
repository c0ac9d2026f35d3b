"""A model's slips in new text are refused by name, and land if the retry insists."""

import json
import re

import pytest

from tests.harness.agents import DIALECTS, Agent, done, refused, viewer
from tests.harness.home import tree, write_tree

CODE = ["function f() {", "\ta();", "\tb();", "\tc();", "\td();", "}", "", "function g() {}"]
TEXT = "".join(f"{line}\n" for line in CODE)


def rows(sign, lines):
    return "".join(f"{sign}{line}\n" for line in lines)


def ways(new, tag):
    """Every way to put `new` in place of the first six lines of `a.js`: dialect, tool, arguments."""
    old, text, whole = "\n".join(CODE[:6]), "\n".join(new), rows("", [*new, *CODE[6:]])
    hunk, path = rows("-", CODE[:6]) + rows("+", new), {"path": "a.js"}
    commands = {
        "old_str": {"command": "str_replace", "old_str": old, "new_str": text},
        "anchors": {
            "command": "str_replace",
            "start_anchor": "function f",
            "end_anchor": "\n}",
            "new_str": text,
        },
        "patch": {"command": "patch", "patch": f"@@\n{hunk}"},
    }
    patches = {
        "envelope": f"*** Begin Patch\n*** Update File: a.js\n@@\n{hunk}*** End Patch",
        "git diff": f"--- a/a.js\n+++ b/a.js\n@@ -1,6 +1,{len(new)} @@\n{hunk}",
    }
    return {
        **{name: ("edit_file", "edit_file", path | each) for name, each in commands.items()},
        **{name: ("apply_patch", "apply_patch", {"patch": each}) for name, each in patches.items()},
        "oldText": ("exact", "Edit", path | {"edits": [{"oldText": old, "newText": text}]}),
        "oldString": ("legacy", "edit", path | {"edits": [{"oldString": old, "newString": text}]}),
        "lines": (
            "legacy",
            "edit",
            path | {"edits": [{"startLine": 1, "endLine": 6, "content": text}]},
        ),
        "PUT": ("hashline", "edit", {"patch": f"[a.js#{tag}]\nPUT 1.=6:\n{rows('+', new)}"}),
        "write_file": ("edit_file", "write_file", path | {"content": whole}),
        "write": ("hashline", "write", path | {"content": whole}),
    }


def insisting(arguments, refusal):
    """The arguments, changed as the refusal's own words say."""
    if line := re.search(r"the line `(.+)` added at the end of the patch", refusal):
        return {"patch": f"{arguments['patch']}\n{line[1]}"}
    return arguments | json.loads(f"{{{re.search(r'the added argument (.+)[.]', refusal)[1]}}}")


CHANGED = [line.replace("d()", "e()") for line in CODE[:6]]
SLIPS = {
    "elision": (["function f() {", "\t// ... existing code ...", "\te();", "}"], "placeholder"),
    "tab numbers": ([f"{n}\t{line}" for n, line in enumerate(CHANGED, 1)], "line numbers"),
    "colon numbers": ([f"{n}:{line}" for n, line in enumerate(CHANGED, 1)], "line numbers"),
    "marks": ([line.replace("\t", "^I") + "$" for line in CHANGED], "whitespace marks"),
    "end marks": ([f"{line}$" for line in CHANGED], "whitespace marks"),
    "header": (["[a.js#1A2B]", *CHANGED], "header"),
}


@pytest.mark.parametrize("way", ways([], ""))
@pytest.mark.parametrize("slip", SLIPS)
def test_each_slip_in_each_way_is_refused_until_the_call_insists(home, root, slip, way):
    write_tree(root, {"a.js": TEXT})
    (new, name), dialect = SLIPS[slip], ways([], "")[way][0]
    agent = viewer(home, root / "a.js", dialect)
    _, tool, arguments = ways(new, agent.tags.get(str(root / "a.js")))[way]
    for _ in range(2):  # the same call again, as a parallel agent might send it, is no consent
        text = refused(agent.client.call(tool, arguments), "slip")
        assert name in text
        assert tree(root) == {"a.js": TEXT.encode()}
    done(agent.client.call(tool, insisting(arguments, text)))
    assert (root / "a.js").read_text() == rows("", [*new, *CODE[6:]])


def test_a_call_that_stands_alone_can_insist_but_only_on_its_own_text(home, root):
    # no session, so nothing links the retry to the refusal but the token
    write_tree(root, {"a.js": TEXT})

    def call(arguments):
        return home.run("call", "Edit", "--dialect", "exact", json.dumps(arguments), cwd=root)

    first, other = (ways(SLIPS[slip][0], "")["oldText"][2] for slip in ("elision", "marks"))
    refusal = call(first).stdout
    assert call(insisting(other, refusal)).returncode == 1
    assert call(insisting(first, refusal)).returncode == 0
    assert "existing code" in (root / "a.js").read_text()


@pytest.mark.parametrize(
    ("dialect", "tool", "arguments"),
    [
        ("legacy", "edit", {"symbol": "f", "content": "\n".join(SLIPS["elision"][0])}),
        (
            "edit_file",
            "edit_file",
            {"command": "replace_symbol", "symbol": "f", "new_str": "\n".join(SLIPS["elision"][0])},
        ),
        ("edit_file", "edit_file", {"command": "insert", "insert_line": 2, "new_str": "^Ix();$"}),
        ("edit_file", "edit_file", {"command": "insert", "insert_line": 2, "new_str": "3\tx();"}),
        ("legacy", "edit", {"appendContent": "9\tx();\n10\ty();\n"}),
        ("legacy", "write", {"content": f"{TEXT}[revision sha256:0123456789ab]\n"}),
        ("legacy", "write", {"content": "x = 1... [cut: the line has 60,000 bytes]\n"}),
        ("legacy", "write", {"path": "new.py", "content": "1\timport os\n2\t\n3\tos.sync()\n"}),
        ("hashline", "write", {"path": "new.js", "content": "[a.js#1A2B]\n1:x();\n"}),
    ],
)
def test_slips_in_symbols_inserts_appends_and_new_files(home, root, dialect, tool, arguments):
    write_tree(root, {"a.js": TEXT})
    client, arguments = viewer(home, root / "a.js", dialect).client, {"path": "a.js"} | arguments
    text = refused(client.call(tool, arguments), "slip")
    assert tree(root) == {"a.js": TEXT.encode()}
    done(client.call(tool, insisting(arguments, text)))


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "line",
    [
        "# ... rest of the code unchanged ...",
        "// ...existing code...",
        "/* … */",
        "// ...",
        "/* rest of the function remains the same */",
        "<!-- existing content unchanged -->",
        "{/* ... other props ... */}",
        "-- (rest of file unchanged)",
        "// Rest of the methods go here",
        "// existing code",
        "# keep existing implementation",
        "# previous code...",
        "// ... (omitted for brevity)",
        "// other methods unchanged",
        "[... rest of the document ...]",
        "... rest of file unchanged ...",
        "pass  # ... same as before",
        "e(); // rest unchanged",
        "// ... a(), b() and c() unchanged ...",
        "// a() and b() remain the same",
        "// ... `a` and `b` unchanged ...",
        "// ... (keep a() and b() as they are)",
        "// (no changes to the rest of the file)",
        "// Everything below is unchanged",
        "// code continues as before",
        "REM ... existing code ...",
        "' ... existing code ...",
    ],
)
def test_forms_of_elision(home, root, line, ending):
    write_tree(root, {"a.js": TEXT.replace("\n", ending)})
    new = rows("", [CODE[0], f"\t{line}", *CODE[4:]])
    refused(viewer(home, root / "a.js").write("a.js", new), "slip")


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.js", TEXT, TEXT.replace("\tb();", "\t// ... existing code ...\n\tb();")),
        ("a.js", TEXT, TEXT.replace("a();", "const { x,\n...rest\n} = y;")),
        ("a.js", TEXT, TEXT.replace("a();", "// Wait for the rest of the data...\n\tw();")),
        ("a.js", TEXT, TEXT.replace("a();", "// The value remains unchanged.\n\tw();")),
        ("a.js", TEXT, TEXT.replace("a();", "tail = s.slice(1); // rest of the line")),
        ("a.js", TEXT, TEXT.replace("a();", "return false; // unchanged")),
        ("a.js", TEXT, TEXT.replace("a();", "old = read(); /* previous content */")),
        ("a.md", "n | name\n", "n | name\n1 | one\n2 | two\n"),
        ("a.js", TEXT, TEXT.replace("a();", "/^Item$/.test(x);")),
        ("a.js", "// ... existing code ...\na();\n", "// ... existing code ...\nb();\n"),
        ("a.py", "def f():\n    a()\n    b()\n    c()\n", "def f():\n    ...\n"),
        ("a.py", "x = {\n}\n", "x = {\n    2: 'a',\n    3: 'b',\n}\n"),
        ("a.tsv", "1\tone\n2\ttwo\n", "1\tone\n2\tTWO\n3\tthree\n"),
        ("a.tsv", "id\tname\n", "id\tname\n1\tone\n2\ttwo\n"),
        ("a.tsv", None, "1\tone\n2\ttwo\n"),
        ("a.yaml", None, "1: one\n2: two\n"),
        ("patterns", "^a$\n", "^a$\n^b$\n^c$\n"),
        ("patterns", None, "^Import$\n\\.py$\n^b$\n"),
        ("a.md", "Text\n", "$x = 1$\n$y = 2$\n"),
        ("a.md", "Text\n", "A read gives:\n```\n[src/b.py#1A2B]\n1:x\n```\n"),
    ],
)
def test_text_that_only_looks_like_a_slip_lands(home, root, name, before, after):
    agent = Agent(home, root)
    if before is not None:
        write_tree(root, {name: before})
        done(agent.call("read_file", name))
    done(agent.write(name, after))
    assert (root / name).read_text() == after


@pytest.mark.parametrize("form", ["{} | {}", "{:05}| {}", "L{}: {}"])
def test_the_numbers_of_hosts_own_views_are_slips_too(home, root, form):
    write_tree(root, {"a.js": TEXT})
    new = rows("", [form.format(*each) for each in enumerate(CODE, 1)])
    assert "line numbers" in refused(viewer(home, root / "a.js").write("a.js", new), "slip")


@pytest.mark.parametrize("new", ["function g() { /* unchanged */ }", "g = [ // existing code"])
def test_a_remark_in_place_of_one_line_s_body_is_a_slip(home, root, new):
    write_tree(root, {"a.js": "function g() { a(); }\n"})
    refused(viewer(home, root / "a.js").write("a.js", f"{new}\n"), "slip")


def test_one_marked_line_is_a_slip_only_after_a_view_with_marks(home, root):
    write_tree(root, {"a": "a\nb\n", "b": "a\nb\n"})
    agent = Agent(home, root)
    done(agent.call("read_file", "a"))
    refused(agent.replace("a", "b", "B$"), "slip")
    done(agent.command("view", "b"))
    done(agent.replace("b", "b", "B$"))


def test_a_stub_with_dots_lands(home, root):
    write_tree(root, {"a.js": TEXT})
    agent, stub = viewer(home, root / "a.js", "edit_file"), "function f() {\n\t// ...\n}"
    done(agent.command("replace_symbol", "a.js", symbol="f", new_str=stub))


LINES = [f"line {number}" for number in range(1, 9)]
EDITS = {
    "changed": (["line 3"], ["three"]),
    "added": (["line 3"], ["line 3", "new"]),
    "removed": (["line 3", "line 4"], ["line 3"]),
    "indented": (["line 3"], ["  line 3"]),
}


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("own", ["line 2", "line 8"])
def test_a_write_that_takes_back_an_edit_is_refused(home, root, dialect, edit, own):
    write_tree(root, {"f": rows("", LINES)})
    agent, (old, new) = Agent(home, root, dialect), EDITS[edit]
    done(agent.read("f"))
    done(agent.change_lines("f", 3, old, new))
    edited, stale = (root / "f").read_text(), rows("", LINES).replace(own, "mine")
    text = refused(agent.write("f", stale), "slip")
    assert "take back" in text
    assert (root / "f").read_text() == edited
    done(agent.write("f", stale, **insisting({}, text)))
    assert (root / "f").read_text() == stale


@pytest.mark.parametrize("edit", EDITS)
def test_a_write_that_keeps_the_edit_or_follows_a_whole_read_lands(home, root, edit):
    write_tree(root, {"f": rows("", LINES)})
    agent = viewer(home, root / "f")
    done(agent.change_lines("f", 3, *EDITS[edit]))
    done(agent.write("f", (root / "f").read_text().replace("line 2", "mine")))
    done(agent.read("f", 1, 4))
    refused(agent.write("f", rows("", LINES)), "slip")
    done(agent.read("f", 5, 20))
    done(agent.write("f", rows("", LINES)))


def test_a_write_may_revise_an_edit_or_replace_everything(home, root):
    write_tree(root, {"f": rows("", LINES)})
    agent = viewer(home, root / "f")
    done(agent.replace("f", "line 3", "three"))
    done(agent.write("f", rows("", LINES).replace("line 3", "THREE")))
    done(agent.replace("f", "line 5", "line 5\nnew"))
    done(agent.write("f", "something else\n"))


def test_a_write_may_finish_a_move_that_an_edit_began(home, root):
    write_tree(root, {"f": rows("", LINES)})
    agent = viewer(home, root / "f")
    done(agent.replace("f", "line 2\n", ""))
    done(agent.write("f", rows("", [LINES[0], *LINES[2:], "line 2"])))


def test_edits_on_top_of_each_other_are_not_taken_back(home, root):
    write_tree(root, {"f": rows("", LINES)})
    agent = viewer(home, root / "f")
    done(agent.replace("f", "line 8\n", "line 8\nfirst\n"))
    done(agent.replace("f", "first", "second"))
    refused(agent.write("f", rows("", [*LINES, "mine"])), "slip")


def test_a_revision_vouches_for_its_own_edit_but_not_for_an_earlier_one(home, root):
    write_tree(root, {"f": rows("", LINES)})
    agent = viewer(home, root / "f")
    done(agent.replace("f", "line 1", "theirs"))
    revision = done(agent.replace("f", "line 8", "mine")).revision
    kept = rows("", ["theirs", *LINES[1:]])
    done(
        agent.client.call(
            "write", {"path": "f", "content": kept, "revision": revision}, preview=True
        )
    )
    refusal = agent.write("f", rows("", LINES), revision=revision)
    assert "1\ttheirs" in refused(refusal, "slip")
    done(agent.write("f", rows("", LINES), revision=refusal.revision))


COMPOSED, DECOMPOSED = "caf\u00e9", "cafe\u0301"


@pytest.mark.parametrize("form", ["{}.md", "docs/{}/a.md"])
@pytest.mark.parametrize(("has", "given"), [(COMPOSED, DECOMPOSED), (DECOMPOSED, COMPOSED)])
def test_no_twin_is_made_of_a_name_in_another_unicode_form(home, root, form, has, given):
    files = {form.format(has): b"a\n", "other": b"x\n"}
    write_tree(root, files)
    agent = Agent(home, root, "apply_patch")
    moved = agent.apply(f"*** Update File: other\n*** Move to: {form.format(given)}\n")
    refused(moved, "slip")
    text = refused(agent.write(form.format(given), "b\n"), "slip")
    assert tree(root) == files
    assert json.loads(re.search(r'"[^"]+"', text)[0]) == form.format(has)


def test_a_file_may_be_moved_to_the_other_form_of_its_name(home, root):
    write_tree(root, {DECOMPOSED: "a\n"})
    agent = Agent(home, root, "apply_patch")
    done(agent.apply(f"*** Update File: {DECOMPOSED}\n*** Move to: {COMPOSED}\n"))
    assert tree(root) == {COMPOSED: b"a\n"}
