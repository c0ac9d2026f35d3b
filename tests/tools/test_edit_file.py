import hashlib
import os

import pytest

from tests.harness.agents import Agent, done, refused
from tests.harness.home import tree

TEXT = "one\ntwo\nthree\n"


@pytest.fixture
def agent(home, root):
    (root / "a.txt").write_text(TEXT)
    return Agent(home, root)


@pytest.mark.parametrize(
    ("before", "command", "fields", "after"),
    [
        ("aaa", "str_replace", {"old_str": "aa", "new_str": "b", "occurrence": 2}, "ab"),
        ("a x b x", "str_replace", {"start_anchor": "a", "end_anchor": "x", "new_str": ""}, " b x"),
        ("x a x", "str_replace", {"start_anchor": "a", "end_anchor": "x", "new_str": "!"}, "x !"),
        (
            "a\r\nb\r\n",
            "str_replace",
            {"old_str": "a\nb", "new_str": "a\r\nc\nd"},
            "a\r\nc\r\nd\r\n",
        ),
        ("a\nb", "insert", {"insert_line": 2, "new_str": "c\n"}, "a\nb\nc"),
        ("a\r\nb", "insert", {"insert_line": "2", "new_str": "c\nd"}, "a\r\nb\r\nc\r\nd"),
        ("a\r\nb\n", "insert", {"insert_line": 1, "new_str": "c"}, "a\r\nc\r\nb\n"),
        ("", "insert", {"insert_line": 0, "new_str": "a"}, "a\n"),
        ("a\nb\nc\n", "insert", {"insert_after_anchor": "a\nb\n", "new_str": "x"}, "a\nb\nx\nc\n"),
        ("a\nbc\n", "insert", {"insert_before_anchor": "c", "new_str": "x"}, "a\nx\nbc\n"),
        (
            "a\n",
            "str_replace",
            {
                "old_str": "a",
                "new_str": "b",
                "patch": "",
                "view_range": [],
                "insert_line": 0,
                "symbol": None,
            },
            "b\n",
        ),
    ],
)
def test_edits(agent, root, before, command, fields, after):
    (root / "a.txt").write_bytes(before.encode())
    done(agent.read("a.txt"))
    result = done(agent.command(command, "a.txt", **fields))
    assert (root / "a.txt").read_bytes() == after.encode()
    assert result.text.endswith(
        f"[revision sha256:{hashlib.sha256(after.encode()).hexdigest()[:12]}]"
    )


@pytest.mark.parametrize(
    ("command", "fields", "code", "names"),
    [
        ("rewrite", {}, "bad_arguments", "command"),
        ("str_replace", {"old_str": "one"}, "bad_arguments", "new_str"),
        ("str_replace", {"needle": "one", "new_str": ""}, "bad_arguments", "needle"),
        ("str_replace", {"old_str": "", "new_str": "x"}, "bad_arguments", "old_str"),
        ("str_replace", {"old_str": 1, "new_str": "x"}, "bad_arguments", "old_str"),
        ("str_replace", {"old_str": "one", "new_str": "\ud83d"}, "bad_arguments", "surrogate"),
        ("str_replace", {"old_str": "one", "new_str": "\0"}, "binary_file", "NUL"),
        (
            "str_replace",
            {"old_str": "one", "start_anchor": "o", "new_str": ""},
            "bad_arguments",
            "combined",
        ),
        ("str_replace", {"start_anchor": "one", "new_str": ""}, "bad_arguments", "end_anchor"),
        (
            "str_replace",
            {"start_anchor": "two", "end_anchor": "one", "new_str": ""},
            "not_found",
            "not after",
        ),
        ("str_replace", {"old_str": "t", "new_str": ""}, "ambiguous", "line 3"),
        (
            "str_replace",
            {"old_str": "t", "new_str": "", "occurrence": 10**30},
            "not_found",
            "line 3",
        ),
        (
            "str_replace",
            {"old_str": "one", "new_str": "", "revision": "abc"},
            "bad_arguments",
            "revision",
        ),
        (
            "str_replace",
            {"old_str": "one", "new_str": "", "revision": "abcdef"},
            "stale_revision",
            "1\tone",
        ),
        ("insert", {"insert_line": 4, "new_str": "x"}, "bad_range", "3 lines"),
        (
            "insert",
            {"insert_line": 1, "new_str": "x", "old_str": "one"},
            "bad_arguments",
            "old_str",
        ),
        ("insert", {"new_str": "x"}, "bad_arguments", "insert_line"),
        ("view", {"view_range": [3, 2]}, "bad_arguments", "view_range"),
        ("view", {"view_range": [4, -1]}, "bad_range", "3 lines"),
        ("view", {"file_path": "b.txt"}, "bad_arguments", "Two different paths"),
        ("undo_edit", {}, "nothing_to_undo", "a.txt"),
    ],
)
def test_refusals_name_the_cause(agent, root, command, fields, code, names):
    done(agent.read("a.txt"))
    assert names in refused(agent.command(command, "a.txt", **fields), code)
    assert tree(root) == {"a.txt": TEXT.encode()}


@pytest.mark.parametrize("spelling", ["{}", "sha256:{}", "[revision sha256:{}]", "{:.6}"])
def test_a_first_edit_needs_a_view_or_the_revision(agent, root, spelling):
    first = agent.replace("a.txt", "two", "2")
    assert "2\ttwo" in refused(first, "not_read")
    refused(agent.replace("a.txt", "two", "2"), "not_read")
    done(agent.replace("a.txt", "two", "2", revision=spelling.format(first.revision)))
    done(agent.replace("a.txt", "one", "1"))
    assert (root / "a.txt").read_text() == "1\n2\nthree\n"


def test_a_dry_run_and_an_idle_edit_leave_no_trace(agent, root):
    done(agent.read("a.txt", 1, 1))
    before = os.stat(root / "a.txt")
    preview = done(agent.replace("a.txt", "two", "2", dry_run=True))
    assert "-two\n+2\n" in preview.text
    assert "No change" in done(agent.replace("a.txt", "two", "two")).text
    assert os.stat(root / "a.txt").st_ctime_ns == before.st_ctime_ns
    refused(agent.undo("a.txt"), "nothing_to_undo")
    assert done(agent.replace("a.txt", "two", "2")).revision == preview.revision


def test_only_new_syntax_errors_are_reported_and_they_come_first(agent, root):
    done(agent.write("a.py", "def f():\n    return 1\n\n\ndef g():\n    return 2\n"))
    refused(agent.replace("a.py", "return 1", "return (1", validate_syntax=True), "syntax_error")
    broken = done(agent.replace("a.py", "return 1", "return = 1"))
    assert broken.text.startswith("New syntax error in a.py, line 2")
    assert broken.syntax_errors[0]["line"] == 2
    assert not done(
        agent.replace("a.py", "return 2", "return 3", validate_syntax=True)
    ).syntax_errors


def test_a_one_line_edit_has_a_small_answer(agent, root):
    for width in (20, 50, 100, 150):
        (root / "a.txt").write_text("".join(f"<{n}> {'x' * width}\n" for n in range(99)))
        done(agent.read("a.txt"))
        assert len(done(agent.replace("a.txt", "<50>", "fifty")).text) <= 600


def test_overwriting_needs_every_row_seen_or_the_revision(agent, root):
    done(agent.read("a.txt", 1, 2))
    first = agent.write("a.txt", "new\n")
    assert "3\tthree" in refused(first, "not_read")
    done(agent.write("a.txt", "new\n", revision=first.revision))
    done(agent.write("a.txt", "newer"))
    assert (root / "a.txt").read_text() == "newer"


@pytest.mark.parametrize(
    ("before", "content", "after"),
    [
        (b"\xef\xbb\xbfa\r\n", "b\nc\n", b"\xef\xbb\xbfb\r\nc\r\n"),
        (b"a\r\n", "b\r\nc\n", b"b\r\nc\n"),
        (b"\xef\xbb\xbfa\n", "\ufeffb\n", b"\xef\xbb\xbfb\n"),
        ("a\n".encode("utf-16"), "é\n", "é\n".encode("utf-16")),
    ],
)
def test_a_write_keeps_the_files_format(agent, root, before, content, after):
    (root / "a.txt").write_bytes(before)
    done(agent.read("a.txt"))
    done(agent.write("a.txt", content))
    assert (root / "a.txt").read_bytes() == after


def test_literal_line_endings_translate_nothing(home, root):
    (root / "a.txt").write_bytes(b"a\r\nb\r\n")
    agent = Agent(home, root, literal_line_endings=True)
    assert done(agent.read("a.txt")).text.startswith("1\ta\r\n")
    refused(agent.replace("a.txt", "a\nb", "x"), "not_found")
    done(agent.replace("a.txt", "a\r\n", "a\n"))
    assert (root / "a.txt").read_bytes() == b"a\nb\r\n"
