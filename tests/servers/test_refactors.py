"""`rename`, `references`, and the imports that `move` mends. The server is a scripted one."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from tests.harness.adapters import Adapter
from tests.harness.agents import done, refused
from tests.harness.home import tree, wait_until, write_tree
from tests.harness.lsp import PluginEditor
from tests.harness.servers import edit, places, rename

LIB = "def total(items):\n    return old(items)\n"
APP = "from lib import total\n\ntotal(2)\n"
RENAME = "textDocument/rename"


@pytest.fixture(autouse=True)
def project(root):
    write_tree(root, {"lib.py": LIB, "app.py": APP})


def renamed(files):
    return {name: data.replace(b"total", b"sum_of") for name, data in files.items()}


def test_a_rename_is_one_change_that_is_undone_whole(agent, root):
    write_tree(root, {"crlf.py": 'x = "😀"; total(1)\r\ntotal(2)', "bom.py": "\ufefftotal(3)\n"})
    before = tree(root)
    preview = done(rename(agent, "lib.py", "total", "sum_of", dry_run=True))
    assert preview.text.startswith("Would rename total to sum_of in 6 places in 4 files")
    assert tree(root) == before
    result = done(rename(agent, "lib.py", "total", "sum_of"))
    assert result.text.split("\n") == [
        "Renamed total to sum_of in 6 places in 4 files: app.py (2), bom.py (1), crlf.py (2), lib.py (1).",
        "The name total is left nowhere.",
    ]
    assert tree(root) == renamed(before)
    done(agent.call("undo", {}))
    assert tree(root) == before


def test_what_is_left_is_listed_by_kind(agent, root):
    other = 'thing.total()\nx = "the total"  # total of all\nsubtotal = 1\n'
    write_tree(root, {"other.py": other, "README.md": "Call `total`.\n", ".env": "total=1\n"})
    assert done(rename(agent, "lib.py", "total", "sum_of")).text.split("\n")[-9:] == [
        "The rename may be incomplete. The name total is left:",
        "In code, as other symbols or as uses that toy could not follow (1):",
        "  other.py:1: thing.total()",
        "In strings (1):",
        '  other.py:2: x = "the total"  # total of all',
        "In comments (1):",
        '  other.py:2: x = "the total"  # total of all',
        "In files of other kinds (1):",
        "  README.md:1: Call `total`.",
    ]


def test_a_name_on_a_line(agent, root):
    assert "add the `line`" in refused(rename(agent, "lib.py", "items", "rows"), "symbol_not_found")
    assert "Lines that do: 1, 2." in refused(
        rename(agent, "lib.py", "items", "x", line=9), "not_found"
    )
    done(rename(agent, "lib.py", "items", "rows", line=2))
    assert (root / "lib.py").read_text() == LIB.replace("items", "rows")
    edit(agent, "app.py", "total(2)", "total(x.total)")
    refused(rename(agent, "app.py", "total", "sum_of", line=3), "ambiguous")


def test_an_old_error_is_not_new_under_a_new_name(agent, root):
    assert places(done(rename(agent, "lib.py", "old", "older", line=2)), root) == []


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("a b", "bad_arguments"),
        ("", "bad_arguments"),
        ("a.b", "bad_arguments"),
        ("class", "syntax_error"),
    ],
)
def test_a_bad_new_name_changes_nothing(agent, root, name, code):
    before = tree(root)
    refused(rename(agent, "lib.py", "total", name), code)
    assert tree(root) == before


def test_a_new_name_that_is_in_use_is_remarked_on(agent):
    assert (
        "items was a name in lib.py already" in done(rename(agent, "lib.py", "total", "items")).text
    )


def test_without_a_server_the_refusal_points_to_text(home, root):
    agent = home.connect(root, "exact")
    assert "`replace`" in refused(rename(agent, "lib.py", "total", "sum_of"), "no_server")
    assert "`search`" in refused(
        agent.call("references", {"path": "lib.py", "symbol": "total"}), "no_server"
    )
    done(agent.call("move", {"path": "lib.py", "to": "core.py"}))
    assert tree(root) == {"core.py": LIB.encode(), "app.py": APP.encode()}


def test_a_rename_reaches_unsaved_text_and_leaves_it_unsaved(toy, agent, root):
    with PluginEditor(toy.home) as editor:
        editor.load(root / "app.py", unsaved="# typed\n" + APP + "total(5)\n")
        done(rename(agent, "lib.py", "total", "sum_of"))
        assert editor.text(root / "app.py") == ("# typed\n" + APP + "total(5)\n").replace(
            "total", "sum_of"
        )
        assert (root / "app.py").read_text() == APP


def test_a_line_that_changed_unseen_is_shown_first(agent, root):
    done(agent.call("read", {"path": "app.py"}))
    write_tree(root, {"app.py": APP + "total(9)\n"})
    before = tree(root)
    refusal = rename(agent, "lib.py", "total", "sum_of")
    assert not refusal.ok
    assert "total(9)" in refusal.text
    done(rename(agent, "lib.py", "total", "sum_of", insist="seen"))
    assert tree(root) == renamed(before)


@pytest.mark.parametrize("changed", ["app.py", "lib.py"])
def test_a_file_that_changes_while_the_server_works_is_asked_about_again(toy, agent, root, changed):
    toy.order(hang=[RENAME])
    with ThreadPoolExecutor() as pool:
        call = pool.submit(rename, agent, "lib.py", "total", "sum_of")
        wait_until(lambda: toy.received(RENAME))
        write_tree(root, {changed: "x = 1; total(0)\n" + (root / changed).read_text()})
        before = tree(root)
        toy.order()
        done(call.result())
    assert tree(root) == renamed(before)


def test_a_server_that_answers_from_half_an_index_is_asked_again(toy, agent, root):
    toy.order(partial_for=1.5)
    before = tree(root)
    done(rename(agent, "lib.py", "total", "sum_of"))
    assert tree(root) == renamed(before)


def test_a_rename_says_so_if_indexing_never_ends(toy, agent):
    toy.configure(timeout_seconds=8)
    begin = {"method": "$/progress", "params": {"token": 1, "value": {"kind": "begin"}}}
    toy.order(partial_for=600, announce=[begin])
    text = done(rename(agent, "lib.py", "total", "sum_of")).text
    assert "toy was still indexing. The rename may be incomplete." in text
    assert "  app.py:3: total(2)" in text


def test_references(agent, root):
    write_tree(root, {"other.py": "thing.total()  # total\n"})
    assert done(agent.call("references", {"path": "lib.py", "symbol": "total"})).text.split(
        "\n"
    ) == [
        "total is declared or used in 3 places in 2 files:",
        "app.py",
        "  1: from lib import total",
        "  3: total(2)",
        "lib.py",
        "  1: def total(items):",
        "In code, as other symbols or as uses that toy could not follow (1):",
        "  other.py:1: thing.total()  # total",
    ]


def test_a_move_mends_importers_in_the_same_change(agent, root):
    files = {"pkg/util.py": "from util import x\ny = 1\n", "use.py": "from util import y\r\n"}
    write_tree(root, files | {"setup.cfg": "entry = pkg.util:main\n"})
    before = tree(root)
    done(agent.call("read", {"path": "pkg/util.py"}))
    assert done(agent.call("move", {"path": "pkg/util.py", "to": "pkg/core.py"})).text.split(
        "\n"
    ) == [
        "Moved pkg/util.py to pkg/core.py.",
        "Updated imports in 2 files: pkg/util.py, use.py.",
        "The old path is left:",
        "In files of other kinds (1):",
        "  setup.cfg:1: entry = pkg.util:main",
    ]
    assert (root / "use.py").read_bytes() == b"from core import y\r\n"
    assert "Someone else" not in edit(agent, "pkg/core.py", "core import x", "core import z").text
    done(agent.call("undo", {}))
    done(agent.call("undo", {}))
    assert tree(root) == before


def test_a_move_says_when_the_server_cannot_mend(toy, agent, root):
    toy.order(capabilities={"workspace": {}})
    result = done(agent.call("move", {"path": "lib.py", "to": "lib.txt"}))
    assert "Imports were not updated: toy cannot update imports." in result.text
    assert places(result, root) == ["app.py:3"]


def test_under_a_host_a_rename_needs_its_files_approved(toy, root):
    host, before = Adapter(toy.home, root), tree(root)
    call = {
        "tool": "rename",
        "arguments": {"path": "lib.py", "symbol": "total", "new_name": "sum_of"},
    }
    paths = host.request("callTool", **call, preview=True)["paths"]
    assert not host.request("callTool", **call, approved=paths, writes=paths[:1])["ok"]
    assert tree(root) == before
    assert host.request("callTool", **call, approved=paths, writes=paths)["ok"]
    assert tree(root) == renamed(before)


def test_under_a_host_nothing_is_told_of_a_hidden_file(toy, root):
    write_tree(root, {"hidden.py": "def private():\n    thing.total()\n", "notes.md": "total\n"})
    write_tree(root, {"pkg/mod.py": "", "hidden.md": "pkg/mod\n"})
    call = partial(Adapter(toy.home, root).call_tool, denied=[*root.glob("hidden.*")])
    for tool, more in (("references", {}), ("rename", {"new_name": "x"})):
        told = call(tool, {"path": "hidden.py", "symbol": "privat", **more})["text"]
        assert "denied by a rule" in told and "private" not in told
    found = call("references", {"path": "lib.py", "symbol": "total"})["text"]
    assert "app.py" in found and "hidden" not in found
    left = call("rename", {"path": "lib.py", "symbol": "total", "new_name": "sum_of"})["text"]
    assert "notes.md:1" in left and "hidden" not in left
    moved = call("move", {"path": "pkg/mod.py", "to": "pkg/new.py"})
    assert moved["ok"] and "hidden" not in moved["text"]


def test_a_use_inside_a_string_is_code(agent, root):
    write_tree(root, {"other.py": 'f"{row.total()}"\nf"{{total}} total {1}"\n"{total}"\n'})
    assert done(rename(agent, "lib.py", "total", "sum_of")).text.split("\n")[1:5] == [
        "The rename may be incomplete. The name total is left:",
        "In code, as other symbols or as uses that toy could not follow (1):",
        '  other.py:1: f"{row.total()}"',
        "In strings (2):",
    ]


def test_ignored_code_is_searched_for_what_is_left(agent, root):
    write_tree(root, {".gitignore": "local.*\n", "local.py": "x.total()\n", "local.log": "total"})
    assert done(rename(agent, "lib.py", "total", "sum_of")).text.split("\n")[1:] == [
        "The rename may be incomplete. The name total is left:",
        "In code, as other symbols or as uses that toy could not follow (1):",
        "  local.py:1: x.total()",
    ]


def test_a_rename_tells_of_the_code_that_it_could_not_search(toy, agent, root):
    hidden = ["vault.py", "made/a.py", "node_modules/a.py", "__pycache__/a.pyc", ".env"]
    write_tree(root, dict.fromkeys(hidden, "x.total()\n") | {"logo.png": b"\0"})
    write_tree(root, {".gitignore": "made/\nnode_modules/\n__pycache__/\n"})
    settings = toy.home.path / "settings.toml"
    settings.write_text('deny = ["vault.py"]\n' + settings.read_text())
    assert done(rename(agent, "lib.py", "total", "sum_of")).text.split("\n")[1:] == [
        "The name total is left in no file that was searched.",
        "Not searched: 1 ignored (made/); 1 secret or denied.",
    ]
