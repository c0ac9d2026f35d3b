"""`replace`: the same bytes as sed, as one change, and never over what its session has not seen."""

import json
import subprocess

import pytest

from tests.harness.agents import DIALECTS, Agent, done, refused
from tests.harness.git import commit_all, git
from tests.harness.home import tree, write_tree
from tests.harness.index import index_of
from tests.harness.lsp import PluginEditor
from tests.harness.mcp import bridge

TEXT = "def old(a, b):\n\n    return old_x + old(b, a)  # é old, éold\nxx old"


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_has_it_and_one_undo_takes_it_back(home, root, dialect):
    write_tree(root, {"a.py": "old = 1\n", "d/b.md": "old old\n", "c": "new\n"})
    before, agent = tree(root), Agent(home, root, dialect)
    result = done(agent.client.call("replace", {"old": "old", "new": "new", "expect": 3}))
    assert result.text.startswith("Replaced 3 matches in 2 files:\na.py (1)\n  1: new = 1\n")
    assert tree(root) == {"a.py": b"new = 1\n", "d/b.md": b"new new\n", "c": b"new\n"}
    done(agent.undo("d/b.md"))
    assert tree(root) == before


@pytest.mark.parametrize(
    ("arguments", "script"),
    [
        ({"old": "old", "new": r"\1&$1"}, r"s/old/\\1\&$1/g"),
        ({"old": "old", "new": "né", "word": True}, r"s/\bold\b/né/g"),
        ({"old": "OLD", "new": "", "ignore_case": True}, "s/OLD//gi"),
        ({"old": "old(", "new": "f(\n", "word": True}, r"s/\bold\(/f(\n/g"),
        ({"old": r"\((\w), (\w)\)", "new": r"(\2, \$\1)", "regex": True}, r"s/\((\w), (\w)\)/(\2, $\1)/g"),
        ({"old": "^", "new": "> ", "regex": True}, "s/^/> /"),
        ({"old": "$", "new": ";", "regex": True}, "s/$/;/"),
        ({"old": ".*", "new": "-", "regex": True}, "s/.*/-/g"),
        ({"old": "a|old", "new": "_", "regex": True, "word": True}, r"s/\b(a|old)\b/_/g"),
    ],
)  # fmt: skip
def test_every_form_of_a_file_gets_seds_result(call, root, arguments, script):
    def forms(text):
        crlf = text.replace("\n", "\r\n")
        return {
            "lf": text.encode(),
            "ended": f"{text}\n".encode(),
            "crlf": f"{crlf}\r\n".encode(),
            "bom": text.encode("utf-8-sig"),
            "utf16": crlf.encode("utf-16"),
        }

    write_tree(root, forms(TEXT))
    sed = subprocess.check_output(
        ["sed", "-E", script], input=TEXT.encode(), env={"LC_ALL": "C.UTF-8"}
    )
    done(call("replace", **arguments))
    assert tree(root) == forms(sed.decode())


def test_lines_of_a_crlf_file_are_quoted_with_lf(call, root):
    write_tree(root, {"a": b"a\r\nb\r\nc\r\na\r\nb\r\n", "mixed": b"a\nb\r\n"})
    done(call("replace", old="a\nb", new="x\ny\nz"))
    assert tree(root) == {"a": b"x\r\ny\r\nz\r\nc\r\nx\r\ny\r\nz\r\n", "mixed": b"x\ny\nz\r\n"}


@pytest.mark.parametrize(
    ("arguments", "code", "says"),
    [
        ({"expect": 3}, "unexpected_count", "2 matches in 2 files:\na (1)\nlatin (1)"),
        ({"old": "gone"}, "not_found", "No match for `old` in 2 files"),
        ({"old": "ol", "word": True}, "not_found", "whole word"),
        ({"old": "o[l]d"}, "not_found", "pass `regex` true"),
        ({"old": "old  text", "path": "a"}, "not_found", "1\told text"),
        ({"glob": "*.rs"}, "not_found", "`glob` matches no file"),
        ({"old": ""}, "bad_arguments", "empty"),
        ({"old": "(", "regex": True}, "bad_arguments", "not a valid regex"),
        ({"old": "(old)", "new": "$1s", "regex": True}, "bad_arguments", r"Write \1"),
        ({"old": "(old)", "new": r"\2", "regex": True}, "bad_arguments", "template"),
        ({"new": "né"}, "encoding", "latin has bytes that are not UTF-8"),
        ({"new": "\0"}, "binary_file", "NUL"),
        ({"path": ".."}, "outside_roots", "outside"),
        ({"path": "missing"}, "file_not_found", "does not exist"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_no_file(call, root, arguments, code, says):
    write_tree(root, files := {"a": b"old text\n", "latin": b"old caf\xe9\n"})
    assert says in refused(call("replace", **{"old": "old", "new": "new"} | arguments), code)
    assert tree(root) == files


def test_what_a_search_skips_and_hosts_settings_are_left_and_told_of(call, root):
    write_tree(root, {".gitignore": "out\n", "a": "old\n", ".mcp.json": '"old"', "i": b"\x89\0old"})
    commit_all(root)
    write_tree(root, {".env": "old\n", "out/o": "old\n", "../outside": "old\n"})
    (root / "link").symlink_to("../outside")
    before = tree(root.parent)
    text = done(call("replace", old="old", new="new")).text
    assert tree(root.parent) == before | {"project/a": b"new\n"}
    for part in ("1 binary", "1 ignored", "1 secret", "1 symlink", "protected: .mcp.json"):
        assert part in text
    for path in (".env", ".mcp.json"):
        refused(call("replace", old="old", new="new", path=path), "protected_path")


def test_a_dry_run_gives_the_paths_and_the_diff_and_writes_nothing(call, root):
    write_tree(root, {f"{number:03}": "old\nolder\n" for number in range(60)})
    commit_all(root)
    result = done(call("replace", old="old", new="new", dry_run=True))
    assert result.text.startswith("Would replace 120 matches in 60 files:")
    assert "inside longer words, which `word` would leave: older." in result.text
    assert not git(root, "status", "--porcelain")
    assert [file.path for file in result.files] == [f"{root}/{number:03}" for number in range(60)]
    subprocess.run(["git", "apply"], input=result.diff.encode(), cwd=root, check=True)
    assert {path.read_text() for path in root.glob("0*")} == {"new\nnewer\n"}


def test_unsaved_text_is_replaced_in_its_buffer(home, call, root):
    write_tree(root, {"open": "one\n", "closed": "old\n"})
    with PluginEditor(home) as editor:
        editor.load(root / "open")
        editor.type(root / "open", "one", "old ")
        assert "open: " in done(call("replace", old="old", new="new", expect=2)).text
        assert editor.text(root / "open") == "new one\n"
        assert tree(root) == {"open": b"one\n", "closed": b"new\n"}
        done(call("undo"))
        assert editor.text(root / "open") == "old one\n"
        editor.request("shutdown")


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("regex", [False, True])
def test_matches_that_someone_else_wrote_are_shown_first(home, root, dialect, regex):
    agent, gap = Agent(home, root, dialect), "-\n" * 20
    for name in "ab":
        write_tree(root, {name: f"old\n{gap}"})
        done(agent.read(name))
        write_tree(root, {name: f"old\nold {name}1\n{gap}old {name}2\n"})
    before, arguments = tree(root), {"old": "old", "new": "new", "regex": regex}
    text = refused(agent.client.call("replace", arguments | {"insist": "seen"}), "unseen_change")
    assert all(f"old {place}" in text for place in ("a1", "a2", "b1", "b2"))
    assert '"insist": "seen"' in text
    assert tree(root) == before
    done(agent.client.call("replace", arguments | {"insist": "seen"}))
    assert tree(root) == {name: text.replace(b"old", b"new") for name, text in before.items()}


def test_someone_elses_change_beside_a_match_is_kept_and_told_of(call, root):
    write_tree(root, {"a": "old(1)\nx\n"})
    done(call("read_file", path="a"))
    write_tree(root, {"a": "old(2)\ny\n"})
    assert "a: Someone else changed" in done(call("replace", old="old", new="new")).text
    assert tree(root) == {"a": b"new(2)\ny\n"}


def test_it_shows_no_line_so_it_allows_no_overwrite(call, root):
    write_tree(root, {"a": "old\nrest\n"})
    done(call("replace", old="old", new="new"))
    assert not call("write_file", path="a", content="gone\n").ok
    done(call("edit_file", command="str_replace", path="a", old_str="rest", new_str="more"))


def test_a_new_syntax_error_is_reported_in_any_of_the_files(call, root):
    write_tree(root, {f"{n}.py": "x = [old]\n" for n in range(9)} | {"5.py": "def old(): pass\n"})
    result = done(call("replace", old="old", new="a.b"))
    assert [error["path"] for error in result.syntax_errors] == [f"{root}/5.py"]


def test_a_rename_of_26_lines_in_8_files_is_short_through_mcp(home, root):
    line = "    result = format_filename(context.params[name], shorten=True)\n"
    counts = [6, 5, 4, 3, 3, 2, 2, 1]
    write_tree(
        root, {f"src/package/module_{i}.py": f"def f():\n{line * n}" for i, n in enumerate(counts)}
    )
    rename, spent = {"old": "format_filename", "new": "display_path", "word": True}, 0
    with bridge(home, root) as server:
        for arguments in (rename | {"dry_run": True}, rename | {"expect": 26}):
            ok, text = server.call("replace", arguments)
            assert ok, text
            spent += len(json.dumps(arguments)) + len(text)
    assert b"".join(tree(root).values()).count(b"display_path") == 26
    assert spent <= 1500


def test_the_command_line_needs_no_session(home, root):
    write_tree(root, {"a": "old\n"})
    for tool, arguments, after in [
        ("replace", {"old": "old", "new": "new"}, {"a": b"new\n"}),
        ("move", {"path": "a", "to": "b"}, {"b": b"new\n"}),
        ("delete", {"path": "b"}, {}),
    ]:
        assert home.run("call", tool, json.dumps(arguments), cwd=root).returncode == 0
        assert tree(root) == after
    for _ in range(3):
        assert home.run("undo", cwd=root).returncode == 0
    assert tree(root) == {"a": b"old\n"}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_tool_list_stays_short(home, root, dialect):
    with bridge(home, root, dialect) as server:
        tools = server.request("tools/list")["result"]["tools"]
    assert {"replace", "rename", "references", "move", "delete", "undo"} <= {
        tool["name"] for tool in tools
    }
    assert len(json.dumps(tools)) < 8000


@pytest.mark.parametrize("dialect", DIALECTS)
def test_an_undo_in_many_files_only_names_them(home, root, dialect):
    before = {f"f{number:02}.txt": b"one\nold\nthree\n" for number in range(50)}
    write_tree(root, before)
    agent = Agent(home, root, dialect)
    done(agent.read("f00.txt"))
    done(agent.client.call("replace", {"old": "old", "new": "new"}))
    undone = done(agent.client.call("undo", {}))
    assert tree(root) == before
    assert undone.text.startswith("Undone.\nEdited 50 files: f")
    assert len(undone.text) < 300
    assert len(undone.files) == undone.diff.count("\n+old\n") == 50
    assert "Someone else" not in done(agent.change_lines("f00.txt", 2, ["old"], ["mine"])).text


def test_every_file_of_many_has_its_syntax_checked(call, root):
    write_tree(root, {f"f{n:02}.py": "x = old\n" if n % 13 else "old = 1\n" for n in range(40)})
    errors = done(call("replace", old="old", new="None")).syntax_errors
    assert [each["path"][-6:] for each in errors] == ["f00.py", "f13.py", "f26.py", "f39.py"]


def test_a_misplaced_glob_is_explained(call, root):
    write_tree(root, {"src/app/a.py": "old\n"})
    assert "`**/`" in refused(call("replace", old="old", new="", glob="app/*.py"), "not_found")
    assert "`glob`" in refused(call("replace", old="old", new="", path="*.py"), "file_not_found")


def test_a_long_quote_that_misses_is_explained_in_the_one_file_that_it_can_mean(call, root):
    write_tree(root, {"a.py": "for x in xs:\n\t\tlog(x)\n\t\tsave(x)\n", "b.py": "save(x)\n"})
    text = refused(call("replace", old="\tlog(x)\n\tsave(x)", new="\ta()\n\tb()"), "not_found")
    assert "is not in a.py" in text
    assert "1 tab short as well" in text


@pytest.mark.parametrize("others", [0, 250])
def test_a_file_whose_encoding_may_hide_a_match_is_named(home, call, root, others):
    files = {"new.txt": "café\n", "old.txt": "café\n".encode("cp1252")}
    write_tree(root, files | {f"more/{n}": "x\n" for n in range(others)})
    assert "UTF-8" not in done(call("search", query="absent")).text
    if others:
        index_of(home, root)
    assert "(old.txt)" in done(call("search", query="café")).text
    assert "not UTF-8" in done(call("replace", old="café", new="bar")).text


def test_longer_words_beyond_ascii_are_named(call, root):
    write_tree(root, {"a": "caf café\n"})
    assert "would leave: café." in done(call("replace", old="caf", new="x")).text


def test_a_list_of_globs_is_told_its_form(call, root):
    write_tree(root, {"a.js": "x\n"})
    assert "braces" in refused(call("replace", old="x", new="y", glob="*.js,*.py"), "not_found")
