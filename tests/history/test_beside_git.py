"""What a person expects of review and undo beside git and other writers, in both interfaces."""

import re
import subprocess

import pytest

from tests.harness.agents import Agent, done, refused, rewrite
from tests.harness.git import commit_all, git
from tests.harness.history import listed
from tests.harness.home import tree, wait_until, write_tree
from tests.harness.lsp import PluginEditor

TEXT = """\
import os


def ready(job):
    check(job)
    return False


def valid(job):
    return True


def last():
    return 0
"""
EDITED = TEXT.replace("return False", "return job.done")


class Terminal:
    def __init__(self, home, root, _):
        self._run = lambda *arguments: home.run(*arguments, cwd=root)

    def added(self):
        """The lines that await review."""
        return re.findall(r"(?m)^\+(?!\+\+)(.*)", self._run("diff").stdout)

    def names(self):
        return " ".join(re.findall(r"(?m)^@@.*@@(.*)", self._run("diff").stdout))

    def revert(self, session, *options):
        ran = self._run("undo", ".", "--session", session, *(f"--{each}" for each in options))
        return not ran.returncode, ran.stdout + ran.stderr

    def keep(self, session):
        assert not self._run("keep", "--session", session).returncode


class Editor:
    def __init__(self, _, root, editor):
        self._root, self._editor = root, editor

    def _hunks(self):
        return [
            (n, h) for n, file in listed(self._editor, self._root).items() for h in file["hunks"]
        ]

    def added(self):
        return [
            line
            for name, hunk in self._hunks()
            if hunk["startLine"] < hunk["endLine"]
            for line in (self._root / name)
            .read_text()
            .splitlines()[hunk["startLine"] : hunk["endLine"]]
        ]

    def names(self):
        return " ".join(
            f"{hunk['agent']}, changed since by {hunk['changedBy']}"
            if hunk["changedBy"]
            else hunk["agent"]
            for _, hunk in self._hunks()
        )

    def revert(self, session, *options):
        params = {"session": session, **dict.fromkeys(options, True)}
        reply = self._editor.request("ropewalk/revert", params)["result"]
        return reply["ok"], reply["text"] + " --rest" * reply.get("hasRest", False)

    def keep(self, session):
        assert self._editor.request("ropewalk/keep", {"session": session})["result"]["ok"]


@pytest.fixture(scope="module")
def editor(home):
    with PluginEditor(home) as plugin:
        yield plugin


@pytest.fixture(params=[Terminal, Editor])
def person(request, home, root, editor):
    return request.param(home, root, editor)


@pytest.fixture
def file(root):
    write_tree(root, {"a.py": TEXT, "b.py": TEXT})
    commit_all(root)
    return root / "a.py"


@pytest.fixture
def agent(home, root, file):
    robin = Agent(home, root, "apply_patch", agent="robin")
    robin.session = robin.client.session
    robin.first = change(robin, "a.py", "    return False", "    return job.done")
    return robin


def change(agent, name, old, new):
    return done(agent.change_lines(name, 0, old.split("\n"), new.split("\n"))).operation


def test_committed_work_leaves_review_and_only_an_explicit_undo_takes_it(
    home, root, file, agent, person
):
    commit_all(root)
    assert person.added() == []
    assert not person.revert(agent.session)[0]
    assert "committed" in home.run("undo", cwd=root).stderr
    rewrite(file, "return 0", "return 1")
    assert "It was committed" in home.run("undo", agent.first, cwd=root).stdout
    assert file.read_text() == TEXT.replace("return 0", "return 1")


def test_a_commit_of_some_hunks_leaves_the_others(root, file, agent, person):
    git(root, "add", "a.py")
    change(agent, "a.py", "    return 0", "    return 1")
    git(root, "commit", "-qm", "some")
    assert person.added() == ["    return 1"]
    assert person.revert(agent.session)[0]
    assert file.read_text() == EDITED


def test_a_commit_of_some_lines_of_one_edit_leaves_the_others(root, file, agent, person):
    change(agent, "b.py", "import os", "import os\nimport re\nimport sys")
    whole = (root / "b.py").read_text()
    rewrite(root / "b.py", "import sys\n", "")
    commit_all(root)
    (root / "b.py").write_text(whole)
    assert person.added() == ["import sys"]
    assert person.revert(agent.session)[0]
    assert git(root, "status", "--short") == ""


def test_reverting_a_later_line_spares_a_committed_file(root, agent, person):
    done(agent.write("new.py", "x = 1\ny = 2\n"))
    commit_all(root)
    change(agent, "new.py", "y = 2", "y = 2\nz = 3")
    assert person.added() == ["z = 3"]
    assert person.revert(agent.session)[0]
    assert (root / "new.py").read_text() == "x = 1\ny = 2\n"


def test_a_persons_change_to_a_committed_line_is_not_the_agents(root, file, agent, person):
    commit_all(root)
    rewrite(file, "job.done", "job.over")
    assert person.added() == []


@pytest.mark.parametrize("command", ["checkout .", "restore .", "reset --hard"])
@pytest.mark.parametrize("dirty", [False, True], ids=["clean", "over a person's work"])
def test_discarded_work_leaves_and_is_not_undone(home, root, agent, person, command, dirty):
    if dirty:
        rewrite(root / "b.py", "import os", "import mine")
    change(agent, "b.py", "import mine" if dirty else "import os", "import re\nimport sys")
    git(root, *command.split())
    assert person.added() == []
    person.revert(agent.session)
    for arguments in (["--session", agent.session], [agent.first], []):
        assert "Already gone" in home.run("undo", *arguments, cwd=root).stdout
    assert "Already gone" in done(agent.undo("a.py")).text
    assert git(root, "status", "--short") == ""


@pytest.mark.parametrize("pulled", [False, True])
def test_stashed_work_leaves_and_comes_back(home, root, file, agent, person, pulled):
    done(agent.write("new.py", "x = 1\n"))
    git(root, "stash", "-u")
    assert person.added() == []
    home.run("undo", "--session", agent.session, cwd=root)
    assert {entry["status"] for entry in home.json("log", cwd=root)} == {"done"}
    if pulled:
        rewrite(file, "import os", "import re")
        commit_all(root)
    git(root, "stash", "pop")
    assert person.added() == ["    return job.done", "x = 1"]
    assert person.revert(agent.session)[0]
    assert git(root, "status", "--short") == ""


@pytest.mark.parametrize("leaving", ["stash", "commit"])
@pytest.mark.parametrize("looked", [False, True])
def test_another_branchs_text_is_never_touched(home, root, person, leaving, looked):
    write_tree(root, {"a.py": TEXT, "old.py": "x = 1\n"})
    commit_all(root)
    git(root, "checkout", "-qb", "other")
    theirs = TEXT.replace("import os", "import os\nimport re").replace("return False", "return 2")
    write_tree(root, {"a.py": theirs, "new.py": "unrelated = 1\n"})
    git(root, "rm", "-q", "old.py")
    commit_all(root)
    git(root, "checkout", "-q", "main")
    agent = Agent(home, root, "apply_patch")
    change(agent, "a.py", "import os", "import os\nimport re")
    change(agent, "a.py", "    return False", "    return True")
    done(agent.apply("*** Update File: old.py\n*** Move to: new.py\n"))
    before = tree(root)
    git(root, "stash", "-u") if leaving == "stash" else commit_all(root)
    assert not looked or person.added() == []
    git(root, "checkout", "-q", "other")
    assert person.added() == []
    for options in ([], ["--force"]):
        home.run("undo", "--session", agent.client.session, *options, cwd=root)
        assert git(root, "status", "--short") == ""
    git(root, "checkout", "-q", "main")
    if leaving == "stash":
        git(root, "stash", "pop")
        assert person.added()[:2] == ["import re", "    return True"]
    assert (root / "a.py").read_bytes() == before["a.py"]
    assert not home.run("undo", "--session", agent.client.session, cwd=root).returncode
    assert sorted(path.name for path in root.glob("*.py")) == ["a.py", "old.py"]
    assert (root / "a.py").read_text() == TEXT


def test_work_survives_a_rebase_committed_or_not(home, root, file, agent, person):
    git(root, "checkout", "-qb", "topic")
    commit_all(root)
    git(root, "checkout", "-q", "main")
    rewrite(file, "import os", "import upstream")
    commit_all(root, "upstream")
    git(root, "checkout", "-q", "topic")
    change(agent, "a.py", "    return 0", "    return 1")
    git(root, "rebase", "--autostash", "main")
    assert person.added() == ["    return 1"]
    assert "It was committed" in home.run("undo", "--session", agent.session, cwd=root).stdout
    assert file.read_text() == TEXT.replace("import os", "import upstream")


def test_a_change_to_the_same_line_is_named_and_can_be_forced_and_redone(
    home, root, file, agent, person
):
    rewrite(file, "job.done", "job.done  # why")
    rewrite(file, "import os", "import mine")
    later = file.read_text()
    assert person.names().strip() == "robin, changed since by someone outside Ropewalk"
    ok, text = person.revert(agent.session)
    assert (
        not ok and "a.py, line 6" in text and "someone outside" in text and "return False" in text
    )
    assert "job.done  # why" in refused(agent.undo("a.py"), "undo_conflict")
    assert file.read_text() == later
    assert person.revert(agent.session, "force")[0]
    assert file.read_text() == TEXT.replace("import os", "import mine")
    home.run("undo", home.json("log", cwd=root)[0]["id"], cwd=root)
    assert (file.read_text(), person.added()) == (later, ["    return job.done  # why"])


def test_a_persons_lines_inside_an_agents_are_not_the_agents(file, agent, person):
    change(agent, "a.py", "import os", "import os\nimport a\nimport c")
    rewrite(file, "import c", "import b\nimport c")
    assert person.added() == ["import a", "import c", "    return job.done"]


COPY = "def again(job):\n    check(job)\n    return job.done\n\n\n"


@pytest.mark.parametrize("by", ["an agent", "a person"])
@pytest.mark.parametrize("before", ["def ready", "def valid", "def last"])
@pytest.mark.parametrize("touched", ["", "check(job)", "job.done"])
def test_a_copy_is_never_taken_for_the_original(home, root, file, agent, by, before, touched):
    text = EDITED.replace(touched, "other()") if touched else EDITED
    text = text.replace(before, COPY + before)
    if by == "a person":
        file.write_text(text)
    else:
        other = Agent(home, root, "exact")
        done(other.read("a.py"))
        done(other.write("a.py", text))
    result = agent.undo("a.py")
    assert COPY in file.read_text()
    assert result.ok == (touched != "job.done"), result.text
    undone = re.sub(r"(def ready.*\n.*\n    return) job.done", r"\1 False", text)
    assert file.read_text() == undone


def test_an_exact_copy_beside_its_original_is_a_conflict(file, agent):
    block = COPY.replace("again", "ready")
    rewrite(file, block, block * 2)
    assert "either could be the original" in refused(agent.undo("a.py"), "undo_conflict")


def test_an_edit_moves_with_its_block(file, agent, person):
    block = COPY.replace("again", "ready")
    file.write_text(EDITED.replace(block, "") + "\n\ndef more():\n    a = 1\n    b = 2\n")
    file.write_text(file.read_text().replace("def last", block + "def last"))
    expected = file.read_text().replace("job.done", "False")
    assert person.added() == ["    return job.done"]
    assert person.revert(agent.session)[0]
    assert file.read_text() == expected


@pytest.mark.parametrize(
    "how", ["git mv a.py lib/c.py", "mv a.py lib/c.py", "rm -rf .git; mv a.py lib/c.py"]
)
@pytest.mark.parametrize("edited", ["", "by a person", "by the agent"])
def test_review_and_undo_follow_a_renamed_file(root, agent, person, how, edited):
    subprocess.run(f"mkdir lib; {how}", shell=True, cwd=root, check=True)
    if edited == "by a person":
        rewrite(root / "lib/c.py", "import os", "import mine")
    elif edited:
        change(agent, "lib/c.py", "    return 0", "    return 1")
    assert person.added()[0] == "    return job.done"
    assert person.revert(agent.session)[0]
    expected = TEXT.replace("import os", "import mine") if edited == "by a person" else TEXT
    assert (root / "lib/c.py").read_text() == expected
    assert not (root / "a.py").exists()


def test_a_copy_of_a_deleted_file_is_not_taken_for_it(root, agent):
    done(agent.write("new.py", TEXT))
    subprocess.run("cp new.py backup.py; rm new.py", shell=True, cwd=root, check=True)
    assert "Already gone" in done(agent.undo("new.py")).text
    assert (root / "backup.py").read_text() == TEXT


@pytest.mark.parametrize(
    "second",
    [("    check(job)", "    check(job, 2)"), ("    return job.done", "    yield job.done")],
)
@pytest.mark.parametrize("first_undone", [0, 1])
def test_two_agents_in_one_hunk_are_both_named_and_undone_apart(
    home, root, file, agent, person, second, first_undone
):
    wren = Agent(home, root, "apply_patch", agent="wren")
    change(wren, "a.py", *second)
    assert person.names().strip() == "robin and wren"
    sessions = [agent.session, wren.client.session]
    assert person.revert(sessions.pop(first_undone))[0]
    left = (
        EDITED
        if first_undone
        else TEXT.replace(*(each.replace("job.done", "False") for each in second))
    )
    assert file.read_text() == left
    assert person.names().strip() == ("robin" if first_undone else "wren")
    assert person.revert(sessions.pop())[0]
    assert file.read_text() == TEXT


def test_a_run_with_one_conflict_is_refused_whole_and_its_rest_can_be_reverted(
    root, file, agent, person
):
    change(agent, "b.py", "    return 0", "    return 1")
    rewrite(file, "job.done", "mine")
    before = tree(root)
    ok, text = person.revert(agent.session)
    assert not ok and "--rest" in text and tree(root) == before
    ok, text = person.revert(agent.session, "rest")
    assert ok and "a.py" in text
    assert git(root, "status", "--short") == " M a.py\n"


def test_kept_work_leaves_review_and_stays(file, agent, person):
    person.keep(agent.session)
    change(agent, "a.py", "    return 0", "    return 1")
    assert person.added() == ["    return 1"]
    assert person.revert(agent.session)[0]
    assert file.read_text() == EDITED


@pytest.mark.parametrize("by_hunk", [False, True])
def test_keep_takes_only_what_was_listed(root, file, agent, editor, by_hunk):
    hunk = listed(editor, root)["a.py"]["hunks"][0]["id"]
    change(agent, "a.py", "    check(job)", "    unseen(job)")
    editor.request("ropewalk/keep", {"uri": file.as_uri(), "hunk": hunk if by_hunk else None})
    assert Editor(None, root, editor).added() == ["    unseen(job)"]


@pytest.mark.parametrize("command", ["commit -qam work", "checkout .", "mv a.py c.py"])
def test_an_editor_is_told_of_outside_changes(root, file, agent, editor, command):
    def told():
        updates = [m for m in editor.received if m["method"] == "ropewalk/changesUpdated"]
        return any(file.as_uri() in message["params"]["uris"] for message in updates)

    wait_until(told)
    editor.received.clear()
    git(root, *command.split())
    wait_until(told)


def test_no_list_is_cut_short(root, home, editor):
    agent = Agent(home, root, "apply_patch")
    done(agent.apply("".join(f"*** Add File: {number}.txt\n+x\n" for number in range(250))))
    (root / "7.txt").write_bytes(b"\0\xff")
    reply = editor.request("ropewalk/changes", {"folders": [root.as_uri()]})["result"]
    assert len(reply["files"]) == 249
    assert [each["uri"] for each in reply["skipped"]] == [(root / "7.txt").as_uri()]
    assert "7.txt is binary" in home.run("diff", cwd=root).stderr


def test_a_diff_applies_from_a_subfolder(home, root, agent):
    done(agent.write("sub/new.py", "x = 1\n"))
    commit_all(root)
    change(agent, "sub/new.py", "x = 1", "x = 2")
    diff = home.run("diff", cwd=root / "sub").stdout
    git(root / "sub", "apply", "-R", input=diff)
    assert (root / "sub/new.py").read_text() == "x = 1\n"


def test_the_commands_take_a_path_an_id_and_an_agents_name(home, root, agent):
    edit = '{"path": "b.py", "edits": [{"oldText": "return 0", "newText": "return 1"}]}'
    home.run(
        "call", "Edit", edit, "--dialect", "exact", "--agent", "wren", "--session", "w", cwd=root
    )
    assert home.run("diff", "b.py", "--stat", cwd=root).stdout == "b.py  +1 -1\n1 file  +1 -1\n"
    runs = home.run("log", "--sessions", cwd=root).stdout.splitlines()
    assert [line.split("  ")[2:] for line in runs] == [
        [name, "1 change in 1 file", "+1 -1"] for name in ("wren", "robin")
    ]
    assert "There are more" in home.run("log", "-n", 1, cwd=root).stderr
    assert "a.py" in home.run("keep", agent.first, cwd=root).stdout
    assert "b.py" in home.run("keep", "b.py", cwd=root).stdout
    assert home.run("diff", cwd=root).stdout == ""
    assert [entry["status"] for entry in home.json("log", cwd=root)] == ["kept", "kept"]
    assert home.run("keep", cwd=root).returncode == 1
