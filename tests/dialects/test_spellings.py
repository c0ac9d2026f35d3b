"""Arguments in the shape of another tool's."""

import json

import pytest

from ropewalk.dialects.registry import DIALECTS
from tests.harness.agents import Agent, done, refused
from tests.harness.home import tree

TEXT = "x = 1\ny = 1\n"
ONE, BOTH = "x = 2\ny = 1\n", "x = 2\ny = 2\n"
PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n-x = 1\n+x = 2\n*** End Patch"
CLAUDE = {"file_path": "a.py", "old_string": "x = 1", "new_string": "x = 2"}
EVERY = {"file_path": "a.py", "old_string": "1", "new_string": "2"}
REPLACEMENTS = {
    "Claude Code": (CLAUDE | {"replace_all": False}, ONE),
    "Claude Code, all": (EVERY | {"replace_all": True}, BOTH),
    "MultiEdit": (
        {
            "file_path": "a.py",
            "edits": [
                {"old_string": "x = 1", "new_string": "x = 2"},
                {"old_string": "y = 1", "new_string": "y = 2", "replace_all": True},
            ],
        },
        BOTH,
    ),
    "text editor": ({"path": "a.py", "old_str": "x = 1", "new_str": "x = 2"}, ONE),
    "opencode": (
        {"filePath": "a.py", "oldString": "1", "newString": "2", "replaceAll": True},
        BOTH,
    ),
    "pi": ({"path": "a.py", "oldText": "x = 1", "newText": "x = 2"}, ONE),
    "a deletion": ({"path": "a.py", "oldText": "x = 1\n", "newText": ""}, "y = 1\n"),
    "Gemini": (CLAUDE | {"instruction": "Raise x.", "expected_replacements": 1}, ONE),
    "Gemini, all": (EVERY | {"instruction": "Raise both.", "allow_multiple": True}, BOTH),
    "a dry run": (
        {"path": "a.py", "edits": [{"oldText": "x", "newText": "z"}], "dryRun": True},
        TEXT,
    ),
    "both spellings": (CLAUDE | {"old_str": "x = 1", "newText": "", "path": None}, ONE),
}


@pytest.fixture
def call(home, root):
    """Calls a dialect's edit tool, or another, after a read of a.py."""
    (root / "a.py").write_text(TEXT)

    def send(dialect, arguments, tool=None):
        agent = Agent(home, root, dialect)
        done(agent.read("a.py"))
        return agent.client.call(tool or DIALECTS[dialect].edit.name, arguments)

    return send


@pytest.mark.parametrize("dialect", ["edit_file", "legacy", "exact"])
@pytest.mark.parametrize(("arguments", "after"), REPLACEMENTS.values(), ids=REPLACEMENTS)
def test_a_replacement_lands_in_any_spelling(call, root, dialect, arguments, after):
    done(call(dialect, arguments))
    assert tree(root) == {"a.py": after.encode()}


@pytest.mark.parametrize(
    ("dialect", "arguments", "changed"),
    [
        ("apply_patch", {"input": PATCH, "explanation": "Raise x."}, {"a.py": ONE}),
        ("apply_patch", {"patchText": PATCH}, {"a.py": ONE}),
        ("apply_patch", {"command": PATCH}, {"a.py": ONE}),
        ("apply_patch", {"command": ["apply_patch", PATCH]}, {"a.py": ONE}),
        ("edit_file", {"path": "a.py", "diff": "@@\n-x = 1\n+x = 2"}, {"a.py": ONE}),
        ("edit_file", {"command": "create", "path": "n", "file_text": "n\n"}, {"n": "n\n"}),
        ("edit_file", {"command": "create", "path": "n", "file_text": ""}, {"n": ""}),
        ("edit_file", {"path": "a.py", "content": ONE}, {"a.py": ONE}),
        (
            "edit_file",
            {"command": "insert", "path": "a.py", "insert_line": 0, "insert_text": "w = 0\n"},
            {"a.py": "w = 0\n" + TEXT},
        ),
        ("edit_file", {"path": "a.py", "insert_line": 0, "new_str": "w"}, {"a.py": "w\n" + TEXT}),
        ("edit_file", {"path": "a.py", "symbol": "x", "new_str": "x = 2"}, {"a.py": ONE}),
        (
            "legacy",
            {"path": "a.py", "start_line": 1, "end_line": 1, "content": "x = 2"},
            {"a.py": ONE},
        ),
    ],
)
def test_other_forms_land(call, root, dialect, arguments, changed):
    done(call(dialect, arguments))
    assert tree(root) == {name: text.encode() for name, text in ({"a.py": TEXT} | changed).items()}


@pytest.mark.parametrize(
    ("tool", "arguments", "answer"),
    [
        ("search", {"pattern": "x = 1", "-n": True, "output_mode": "content"}, "] x = 1"),
        ("search", {"pattern": "x.=", "literal": False, "-C": 1}, "2- y = 1"),
        ("search", {"pattern": "x.=", "literal": True}, "No matches"),
        ("search", {"query": "X", "caseSensitive": False}, "] x = 1"),
        ("search", {"query": "1", "output_mode": "files_with_matches"}, "a.py (2)"),
        ("replace", {"pattern": "(x)", "replacement": r"\1\1", "regex": True}, "1: xx = 1"),
        ("replace", EVERY | {"replace_all": True}, "Replaced 2 matches"),
        ("replace", CLAUDE | {"replace_all": False}, "Replaced 1 match"),
        ("move", {"from": "a.py", "dest": "b.py"}, "Moved a.py to b.py"),
        ("delete", {"path": "a.py", "recursive": True}, "Deleted a.py"),
    ],
)
def test_other_tools_options_for_searches_and_refactors(call, tool, arguments, answer):
    assert answer in done(call("exact", arguments, tool)).text


@pytest.mark.parametrize(
    ("tool", "arguments", "code"),
    [
        ("search", {"pattern": "*.py"}, "bad_arguments"),
        ("replace", {"pattern": "x.=", "new": ""}, "bad_arguments"),
        ("replace", {"old": "x", "new": "", "regex": True, "literal": True}, "bad_arguments"),
        ("replace", EVERY | {"replace_all": False}, "unexpected_count"),
        ("delete", {"path": "a.py", "recursive": False}, "bad_arguments"),
    ],
)
def test_options_that_may_mean_something_else_are_refused(call, root, tool, arguments, code):
    refused(call("exact", arguments, tool), code)
    assert (root / "a.py").read_text() == TEXT


def test_companions_take_other_spellings_too(call, root):
    done(call("exact", {"filePath": "n", "file_text": "n\n"}, "write"))
    assert (root / "n").read_text() == "n\n"
    assert "1\tn" in done(call("exact", {"absolute_path": str(root / "n")}, "read")).text
    assert "a.py" not in done(call("exact", {"query": "x", "include": "*.js"}, "search")).text
    for lines in ({"view_range": [2, -1]}, {"start_line": 2}, {"startLine": 2, "endLine": 2}):
        assert done(call("exact", {"path": "a.py", **lines}, "read")).text.startswith("2\ty = 1\n(")
    backwards = {"path": "a.py", "view_range": [2, 1]}
    assert "offset, limit" in refused(call("exact", backwards, "read"), "bad_arguments")
    done(call("exact", {"source": "n", "destination": "m"}, "move"))
    done(call("exact", {"old_string": "n", "new_string": "o", "file_path": "m"}, "replace"))
    assert (root / "m").read_text() == "o\n"
    paged = {"command": "view", "file_path": "a.py", "offset": 2, "limit": 1}
    assert done(call("edit_file", paged)).text.startswith("2\ty = 1\n(The file has 2 lines.)")


def test_hashline_takes_input(home, root):
    (root / "a.py").write_text(TEXT)
    agent = Agent(home, root, "hashline")
    tag = done(agent.read("a.py")).tag
    done(agent.client.call("edit", {"input": f"[a.py#{tag}]\nPUT 1:\n+x = 2"}))
    assert (root / "a.py").read_text() == ONE


def test_create_does_not_overwrite_what_was_not_read(home, root):
    (root / "a.py").write_text(TEXT)
    refused(Agent(home, root).command("create", "a.py", file_text="z\n"), "not_read")
    assert (root / "a.py").read_text() == TEXT


COMMANDS = "view, str_replace, insert, patch, replace_symbol, undo_edit."


@pytest.mark.parametrize(
    ("dialect", "arguments", "words"),
    [
        ("edit_file", {"command": "rewrite", "path": "a.py"}, COMMANDS),
        ("edit_file", {"path": "a.py"}, COMMANDS),
        ("edit_file", {"path": "a.py", "new_str": "z"}, COMMANDS),
        ("edit_file", {"path": "a.py", "symbol": "x", "new_str": ""}, COMMANDS),
        (
            "edit_file",
            {"command": "view"},
            "Missing `file_path`. The fields are: command, file_path,",
        ),
        ("edit_file", {"command": "view", "path": 1}, "`file_path`"),
        ("edit_file", {"command": "view", "path": "a.py", "rows": 1}, "validate_syntax, insist."),
        ("edit_file", {"command": "create", "path": "n"}, "write_file"),
        ("edit_file", CLAUDE | {"old_str": "y"}, "Two different values were given for `old_str`"),
        ("edit_file", CLAUDE | {"new_string": 2}, "`new_str`"),
        ("edit_file", EVERY | {"expected_replacements": 2}, "replace_all"),
        ("edit_file", EVERY | {"replace_all": True, "occurrence": 2}, "cannot be combined"),
        ("edit_file", CLAUDE | {"edits": [{"old_str": "y", "new_str": ""}]}, "cannot be combined"),
        ("exact", {"path": "a.py", "old_string": "x"}, "Missing `edits[0].newText`"),
        ("exact", {"path": "a.py", "edits": [{"find": "x"}]}, "are: oldText, newText."),
        ("exact", CLAUDE | {"edits": [{"oldText": "y", "newText": ""}]}, "beside `edits`"),
        ("exact", EVERY | {"replace_all": True, "expected_replacements": 1}, "Unknown field"),
        ("legacy", {"path": "a.py", "old_string": "x"}, "`newString` is missing"),
        ("legacy", {"path": "a.py", "text": "x"}, "are: filePath, symbol,"),
        ("apply_patch", {"command": ["rm", PATCH]}, "are: patch, insist."),
    ],
)
def test_an_error_speaks_as_the_schema_does(call, root, dialect, arguments, words):
    assert words in refused(call(dialect, arguments), "bad_arguments")
    assert tree(root) == {"a.py": TEXT.encode()}


def test_schemas_show_one_spelling():
    schemas = {name: json.dumps(dialect.edit.schema()) for name, dialect in DIALECTS.items()}
    for word in ("old_string", "file_text", "insert_text", "create", "patchText", "dryRun"):
        assert not any(word in schema for schema in schemas.values())
    assert "replaceAll" not in schemas["exact"]
    assert "edits" not in schemas["edit_file"]
