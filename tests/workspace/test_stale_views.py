"""When the file changed since the session saw it."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness.agents import Agent, done, refused, rewrite, viewer
from tests.harness.lsp import PluginEditor

TEXT = "".join(f"line {number}\n" for number in range(1, 31))
TWINS = "def f():\n    return 1\n\n\ndef g():\n    return 1\n"


@pytest.fixture
def file(root):
    (root / "a.py").write_text(TEXT)
    return root / "a.py"


def git(file, *arguments):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.invalid"]
    subprocess.run(["git", *identity, *arguments], cwd=file.parent, check=True, capture_output=True)


@pytest.mark.parametrize("who", ["agent", "editor", "sed", "git"])
@pytest.mark.parametrize("dialect", ["legacy", "hashline"])
def test_a_position_is_carried_and_an_unseen_change_is_not_overwritten(home, file, who, dialect):
    changed = TEXT.replace("line 2\n", "2a\n2b\n")
    agent, second = viewer(home, file, dialect), viewer(home, file, dialect)
    with PluginEditor(home) as editor:
        if who == "agent":
            done(Agent(home, file.parent, "exact").replace(file, "line 2\n", "2a\n2b\n"))
        elif who == "editor":
            editor.load(file)
            editor.type(file, "\nline 3", "2a\n2b", replacing="line 2")
            editor.save(file.as_uri())
        elif who == "sed":
            subprocess.run(["sed", "-i", r"s/^line 2$/2a\n2b/", file], check=True)
        else:
            file.write_text(changed)
            git(file, "init")
            git(file, "add", ".")
            file.write_text(TEXT)
            git(file, "checkout", ".")
        assert (
            "elsewhere since you saw it: lines 2-3"
            in done(agent.replace_lines(file, 20, 20, "twenty")).text
        )
        assert "2b" in refused(second.replace_lines(file, 1, 3, "lost"), "unseen_change")
    assert file.read_text() == changed.replace("line 20", "twenty")


def test_a_number_in_doubt_is_refused_with_the_current_numbers(home, file):
    agent = viewer(home, file)
    rewrite(file, "line 10\n", "line 10\nnew\n")
    done(agent.read(file, 25, 26))
    text = refused(agent.replace_lines(file, 20, 20, "x"), "stale_position")
    assert "21\tline 20" in text
    done(agent.replace_lines(file, 25, 25, "as shown since"))
    done(agent.replace_lines(file, 3, 3, "both agree"))
    expected = TEXT.replace("line 10\n", "line 10\nnew\n").replace("line 24", "as shown since")
    assert file.read_text() == expected.replace("line 3\n", "both agree\n")


@pytest.mark.parametrize("by", ["refusal", "search", "outline"])
def test_numbers_learnt_without_a_view_are_not_carried_again(home, file, by):
    agent = viewer(home, file)
    rewrite(file, "line 1\n", "a\nb\nc\n")
    {
        "refusal": lambda: agent.replace(file, "line 2", ""),
        "search": lambda: agent.call("search", file, query="line 20"),
        "outline": lambda: agent.call("outline", file),
    }[by]()
    result = agent.replace_lines(file, 22, 22, "twenty")
    assert result.ok == (by == "search")
    assert file.read_text() == TEXT.replace("line 1\n", "a\nb\nc\n").replace(
        "line 20", "twenty" if result.ok else "line 20"
    )


@pytest.mark.parametrize(
    ("command", "fields"),
    [
        ("replace_symbol", {"symbol": "f", "new_str": "def f():\n    return 3"}),
        (
            "str_replace",
            {
                "start_anchor": "def f",
                "end_anchor": "\n\n",
                "new_str": "def f():\n    return 3\n\n",
            },
        ),
    ],
)
def test_a_refusal_counts_as_seen_only_with_its_revision(home, file, command, fields):
    file.write_text(TWINS)
    agent = viewer(home, file, "edit_file")
    rewrite(file, "return 1", "return 2")
    for _ in range(2):
        refusal = agent.command(command, file, **fields)
        assert "2\t    return 2" in refused(refusal, "unseen_change")
    done(agent.command(command, file, revision=refusal.revision, **fields))
    assert file.read_text() == TWINS.replace("1", "3", 1)


def test_lines_taken_out_are_a_change_too(home, file):
    agent = viewer(home, file)
    rewrite(file, "line 5\n", "")
    done(agent.read(file, 4, 4))
    done(agent.read(file, 6, 30))
    refused(agent.replace_lines(file, 4, 6, "x"), "unseen_change")
    refused(agent.write(file, TEXT), "unseen_change")
    done(agent.read(file, 1, 5))
    done(agent.write(file, "x"))


def test_a_stale_number_never_hits_an_equal_row_of_another_function(home, file):
    file.write_text(TWINS)
    agent = viewer(home, file)
    swapped = TWINS.replace("f()", "h()").replace("g()", "f()").replace("h()", "g()")
    file.write_text(swapped)
    refused(agent.replace_lines(file, 6, 6, "    return 2"), "unseen_change")
    assert not agent.replace_lines(file, 6, 6, "    return 2").ok
    assert file.read_text() == swapped


def test_an_occurrence_is_carried_or_means_the_list_that_a_refusal_gave(home, file):
    file.write_text("a = 1\nb = 1\n" + TEXT)
    agent, other = viewer(home, file), viewer(home, file)
    rewrite(file, "a = 1", "z = 1\na = 1")
    done(other.read(file, 20, 21))
    assert "3. line 3" in refused(other.replace(file, "= 1", "= 3", occurrence=1), "stale_position")
    done(agent.replace(file, "= 1", "= 2", occurrence=2))
    done(other.replace(file, "= 1", "= 3", occurrence=1))
    assert file.read_text() == "z = 3\na = 1\nb = 2\n" + TEXT


def test_freshness_rests_on_content_not_on_time(home, file):
    agent = viewer(home, file)
    for number in range(50):
        os.utime(file)
        assert "elsewhere" not in done(agent.replace_lines(file, 1, 1, f"mine {number}")).text
        before = file.stat()
        file.write_text(file.read_text()[:-3] + f"{number:02}\n")
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert done(agent.read(file)).text.split("\n")[-2] == f"30\tline {number:02}"


@pytest.mark.parametrize("by", ["search", "outline", "refusal"])
def test_numbers_learnt_before_any_view_are_carried(home, file, by):
    file.write_text(TWINS)
    agent = Agent(home, file.parent, "legacy")
    {
        "search": lambda: agent.call("search", file.parent, query="def g"),
        "outline": lambda: agent.call("outline", file),
        "refusal": lambda: agent.replace(file, "def  g():", ""),
    }[by]()
    file.write_text("a\nb\nc\n" + TWINS)
    done(agent.replace_lines(file, 5, 5, "def h():"))
    assert file.read_text() == "a\nb\nc\n" + TWINS.replace("g()", "h()")


def test_after_a_restart_only_rows_shown_again_are_edited_by_number(own_home, file):
    agent = Agent(own_home, file.parent, "legacy")
    done(agent.read(file, encoding="cp1252"))
    own_home.stop()
    rewrite(file, "line 1\n", "theirs\nline 1\n")
    done(agent.replace(file, "line 25", "café"))
    assert not agent.replace_lines(file, 1, 1, "x").ok
    done(agent.read(file, 2, 2))
    done(agent.replace_lines(file, 2, 2, "1"))
    assert file.read_bytes() == ("theirs\n1\n" + TEXT[7:].replace("line 25", "café")).encode(
        "cp1252"
    )


def test_a_read_in_another_encoding_forgets_nothing(home, file):
    agent = viewer(home, file)
    rewrite(file, "line 1\n", "theirs\nline 1\n")
    done(agent.read(file, 25, 26, encoding="latin-1"))
    refused(agent.replace_lines(file, 1, 1, "x"), "stale_position")


def test_a_stale_last_line_is_not_taken_for_the_end(home, file):
    agent = viewer(home, file)
    rewrite(file, "line 1\n", "")
    done(agent.replace(file, "line 29", "29"))
    refused(agent.replace_lines(file, 30, 30, "x"), "stale_position")
    done(agent.read(file, 28, 40))
    done(agent.replace_lines(file, 30, 30, "x"))
    assert file.read_text().endswith("line 30\nx\n")


@pytest.mark.parametrize(("rounds", "places"), [(5, 1), (34, 18)])
def test_a_stale_last_line_stays_in_doubt_through_later_changes(home, file, rounds, places):
    agent, other = viewer(home, file), Agent(home, file.parent, "exact")
    done(other.replace(file, "line 1\n", ""))
    for _ in range(rounds):
        for number in range(10, 10 + places):
            done(other.replace(file, f"line {number}", f"line {number}!"))
        done(agent.replace(file, "line 29", "line 29!"))
    refused(agent.replace_lines(file, 30, 30, "x"), "stale_position")
    done(agent.read(file, 28, 40))
    done(agent.replace_lines(file, 30, 30, "x"))
    assert file.read_text().endswith("line 30\nx\n")


def test_a_stale_last_line_stays_in_doubt_through_a_restart(own_home, file):
    agent = viewer(own_home, file)
    own_home.stop()
    rewrite(file, "line 1\n", "")
    done(agent.replace(file, "line 29", "29"))
    refused(agent.replace_lines(file, 30, 30, "x"), "stale_position")


def test_the_line_of_a_selector_is_carried_or_means_the_refusals_list(home, file):
    classes = "class A:\n    def f(self): ...\n\nclass B:\n    def f(self): ...\n"
    file.write_text(classes)
    agent, other = viewer(home, file), viewer(home, file)
    file.write_text("import a\n" * 3 + classes)
    assert "line 5" in refused(
        other.call("edit", file, symbol="f", content="x"), "ambiguous_symbol"
    )
    done(agent.call("edit", file, symbol="f@5", content="def b(self): ..."))
    done(other.call("edit", file, symbol="f@5", content="def a(self): ..."))
    assert file.read_text() == "import a\n" * 3 + classes.replace("f(", "a(", 1).replace("f(", "b(")


@pytest.mark.parametrize(
    ("gone", "lands"), [("    drop()\n", False), ("@cache\n", False), ("x = 1\n", True)]
)
def test_a_symbol_edit_does_not_restore_what_was_deleted_at_its_edge(home, file, gone, lands):
    function = "@cache\ndef f():\n    keep()\n    drop()\n"
    file.write_text(f"import a\n\n{function}x = 1\n")
    agent = viewer(home, file)
    rewrite(file, gone, "")
    assert (
        agent.call("edit", file, symbol="f", content=function.replace("keep", "kept")).ok == lands
    )


def test_a_refusal_for_a_long_range_shows_the_change(home, file):
    file.write_text("".join(f"<{number}>\n" for number in range(3000)))
    agent, fields = (
        viewer(home, file, "edit_file"),
        {"start_anchor": "<0>", "end_anchor": "<2998>", "new_str": ""},
    )
    rewrite(file, "<2500>", "theirs")
    refusal = agent.command("str_replace", file, **fields)
    assert "2501\ttheirs" in refused(refusal, "unseen_change")
    done(agent.command("str_replace", file, revision=refusal.revision, **fields))


def test_a_changed_line_that_is_too_long_to_show_can_be_passed(home, file):
    agent = viewer(home, file, "edit_file")
    rewrite(file, "line 2\n", "x" * 60_000 + "\n")
    done(agent.read(file))
    done(agent.insert_after(file, 2, "new"))
    assert file.read_text().split("\n")[2] == "new"


def test_a_quoted_revision_outranks_an_older_list_of_matches(home, file):
    file.write_text("a foo\nb foo\n")
    agent = viewer(home, file, "edit_file")
    refused(agent.replace(file, "foo", "x"), "ambiguous")
    rewrite(file, "b", "B")
    refusal = agent.replace(file, "foo", "x", occurrence=2)
    done(agent.replace(file, "foo", "x", occurrence=2, revision=refusal.revision))
    assert file.read_text() == "a foo\nB x\n"


def test_a_preview_changes_nothing_about_the_call_that_follows(home, file):
    agent = viewer(home, file)
    rewrite(file, "line 1\n", "theirs\nline 1\n")
    arguments = {"path": file, "edits": [{"startLine": 20.0, "endLine": 20.0, "content": "x"}]}
    preview = done(agent.client.call("edit", arguments, preview=True))
    result = done(agent.client.call("edit", arguments))
    assert result.diff == preview.diff
    assert "elsewhere" in result.text


def test_a_parallel_read_is_not_taken_for_someone_elses_change(home, file):
    agent, editing = viewer(home, file), True

    def read():
        while editing:
            done(agent.read(file, 1, 2))

    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(read)
        results = [agent.replace_lines(file, 20, 20, f"{n}\n{n}") for n in range(100)]
        editing = False
        reading.result()
    assert not [result.text for result in results if not result.ok or "elsewhere" in result.text]


class BusyFile:
    """One agent works on the first 30 lines, and another all over the rest."""

    def __init__(self, home, file):
        file.write_text(TEXT + "".join(f"slot {number} = 0\n" for number in range(20)))
        self.file, self.agent = file, viewer(home, file)
        self.other, self.turn = Agent(home, file.parent, "exact"), 0

    def edit_by_text_after_the_other(self):
        for number in range(20):
            old, new = (f"slot {number} = {value}\n" for value in (self.turn, self.turn + 1))
            done(self.other.replace(self.file, old, new))
        self.turn += 1
        return done(self.agent.replace(self.file, "line 30", "line 30.")).text


def test_numbers_are_still_carried_after_edits_by_text_in_a_busy_file(home, file):
    busy = BusyFile(home, file)
    done(busy.other.replace(file, "line 3\n", "theirs\n"))
    for _ in range(3):
        assert "elsewhere since you saw it: many places" in busy.edit_by_text_after_the_other()
    assert "theirs" in refused(busy.agent.replace_lines(file, 2, 4, "lost"), "unseen_change")
    done(busy.agent.replace_lines(file, 10, 10, "ten"))
    assert file.read_text().startswith(
        TEXT.replace("line 3\n", "theirs\n").replace("line 10", "ten")[:-1]
    )


def test_a_session_that_has_forgotten_a_busy_file_overwrites_nothing_and_can_read_again(home, file):
    busy = BusyFile(home, file)
    done(busy.other.replace(file, "line 3\n", "theirs\n"))
    for _ in range(34):
        busy.edit_by_text_after_the_other()
    assert not busy.agent.replace_lines(file, 3, 3, "lost").ok
    assert not busy.agent.replace_lines(file, 10, 10, "ten").ok
    done(busy.agent.read(file, 10, 10))
    done(busy.agent.replace_lines(file, 10, 10, "ten"))
    assert "theirs\n" in file.read_text()
    assert "line 9\nten\nline 11\n" in file.read_text()


def test_a_long_run_of_typing_is_named_by_its_line(home, file):
    agent = viewer(home, file)
    with PluginEditor(home) as editor:
        editor.load(file)
        done(agent.read(file, 1, 30))
        for _ in range(40):
            editor.type(file, "\nline 6", "x")
        assert "since you saw it: line 5." in done(agent.replace(file, "line 30", "end")).text
