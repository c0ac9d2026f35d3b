"""Which edits count as committed, and whose lines are whose after git or a person moved them."""

import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from ropewalk.workspace.tracking import git as tracking
from tests.harness.agents import Agent, done, rewrite
from tests.harness.git import commit_all, git
from tests.harness.history import ask
from tests.harness.home import wait_until, write_tree


def function(name, *more):
    body = [f"{name}_{n} = {n}" for n in range(1, 5)]
    return f"def {name}():\n" + "".join(f"    {line}\n" for line in [*body, *more]) + "\n\n"


A, B, C, D = (function(name, "return 0") for name in "abcd")
TEXT = A + B + C + D


class Project:
    def __init__(self, home, root):
        self.home, self.root, self.file = home, root, root / "a.py"
        self.agent = Agent(home, root)
        write_tree(root, {"a.py": TEXT, "other.txt": "other\n"})
        commit_all(root)

    def edit(self, old, new):
        done(self.agent.read("a.py"))
        return done(self.agent.replace("a.py", old, new)).operation

    def git(self, command):
        return git(self.root, *command.split())

    def commit(self, text):
        """Commits a text for the file, and leaves the file as it is."""
        blob = git(self.root, "hash-object", "-w", "--stdin", input=text).strip()
        self.git(f"update-index --cacheinfo 100644,{blob},a.py")
        self.git("commit -m some")

    def person(self, old, new):
        rewrite(self.file, old, new)
        return self.listed()

    def listed(self):
        diff = ask(self.home, self.root, "diff")["diff"]
        return ["".join(line) for line in re.findall(r"(?m)^([-+])(?![-+]) *(.*)", diff)]

    def undo(self, **selection):
        return ask(self.home, self.root, "undo", **selection)


@pytest.fixture
def project(home, root):
    return Project(home, root)


@pytest.mark.parametrize("last", ["    third\n", ""], ids=["replaced", "deleted"])
def test_undoing_a_committed_edit_does_not_list_the_line_beneath_it(project, last):
    project.edit("a_2 = 2", "first")
    project.commit(project.file.read_text())
    project.edit("first", "second")
    change = project.edit("    second\n", last)
    project.commit(project.file.read_text().replace("d_4", "elsewhere"))
    project.undo(id=change)
    assert ("second" in project.file.read_text(), project.listed()) == (True, [])


def test_an_edit_that_was_committed_and_taken_out_again_is_listed_when_redone(project):
    change = project.edit("a_2 = 2", "mine")
    commit_all(project.root)
    undo = project.undo(id=change)["operation"]
    commit_all(project.root)
    project.undo(id=undo)
    assert project.listed() == ["-a_2 = 2", "+mine"]


@pytest.mark.parametrize("replaced", ["", "    b_2 = 2\n"])
def test_a_deletion_of_an_uncommitted_line_outlasts_a_commit_of_other_lines(project, replaced):
    project.person("    b_1 = 1\n" + replaced, "    b_1 = 1\n    precious\n")
    project.edit("    precious\n", "")
    project.commit(TEXT.replace("d_4", "elsewhere"))
    assert project.listed() == ["-precious"]
    commit_all(project.root)
    assert project.listed() == []


def test_a_deletion_of_a_line_that_replaced_a_committed_one_is_committed_alone(project):
    project.person("b_2 = 2", "precious")
    project.edit("    precious\n", "")
    project.edit("d_2 = 2", "later")
    project.commit(TEXT.replace("    b_2 = 2\n", "").replace("a_1", "elsewhere"))
    assert project.listed() == ["-d_2 = 2", "+later"]


def test_a_deletion_inside_an_uncommitted_block_goes_and_comes_with_a_stash(project):
    project.person(C, function("new") + C)
    project.edit("    new_2 = 2\n", "")
    project.git("stash")
    assert project.listed() == []
    project.git("commit --allow-empty -m nothing")
    project.git("stash pop")
    assert project.listed() == ["-new_2 = 2"]


def test_a_partial_commit_beside_lines_that_a_stash_once_took(project):
    project.person("    b_2 = 2\n    b_3 = 3\n", "    x\n    y\n")
    project.edit("b_1 = 1\n", "b_1 = 1\n    mine\n")
    project.git("stash")
    assert project.listed() == []
    project.git("stash pop")
    project.commit(TEXT.replace("b_1 = 1\n", "b_1 = 1\n    mine\n"))
    assert project.listed() == []


@pytest.mark.parametrize("new", ["    mine\n", ""], ids=["replaced", "deleted"])
def test_an_edit_in_a_moved_block_is_committed_without_the_move(project, new):
    project.edit("d_2 = 2", "later")
    project.person(A + B + C, B + C + A)
    project.edit("    a_2 = 2\n", new)
    project.commit(TEXT.replace("    a_2 = 2\n", new))
    assert project.listed() == ["-d_2 = 2", "+later"]


def test_a_block_that_moves_to_where_its_stashed_copy_was_is_not_that_copy(project):
    project.person(D, A.replace("def a", "def twin") + D)
    project.edit("twin():\n    a_1 = 1", "twin():\n    stashed")
    project.git("stash")
    project.edit("a_1 = 1", "mine")
    block = A.replace("a_1 = 1", "mine")
    assert project.person(block + B + C, B + C + block) == ["-a_1 = 1", "+mine"]
    project.undo()
    assert project.file.read_text() == B + C + A + D


def test_moving_a_committed_block_does_not_bring_back_its_stashed_copy(project):
    shared = A.replace("a_2 = 2", "b_2 = 2")
    project.person(A, shared)
    commit_all(project.root)
    project.person(D, shared.replace("def a", "def twin") + D)
    project.edit("twin():\n    a_1 = 1\n    b_2 = 2", "twin():\n    a_1 = 1\n    stashed")
    project.listed()
    project.git("stash")
    project.edit("a_1 = 1\n    b_2 = 2", "a_1 = 1\n    mine")
    commit_all(project.root)
    block = A.replace("a_2 = 2", "mine")
    assert project.person(block + B + C, B + C + block) == []


def test_a_persons_repeat_of_an_undone_deletion_reads_as_its_redo(project):
    project.edit("    a_2 = 2\n", "")
    project.undo()
    assert project.person("    a_2 = 2\n", "") == ["-a_2 = 2"]


def test_a_deletion_that_left_the_file_as_in_head_leaves_with_the_next_commit(project):
    project.person("b_1 = 1\n", "b_1 = 1\n    precious\n")
    change = project.edit("    precious\n", "")
    assert project.listed() == ["-precious"]
    write_tree(project.root, {"other.txt": "changed\n"})
    commit_all(project.root)
    assert project.listed() == []
    project.undo(id=change)
    assert "precious" in project.file.read_text()


@pytest.mark.parametrize("commits", [False, True])
@pytest.mark.parametrize(
    ("theirs", "mine"),
    [
        (("b_1 = 1", "theirs"), ("b_2 = 2\n", "b_2 = 2\n    b_2 = 2\n")),
        (("\ndef b", "# theirs\ndef b"), ("\n# theirs", "\n\n# theirs")),
        (("def b():", "def theirs():"), ("\n\ndef theirs", "\ndef theirs")),
        (("a_2 = 2", "a_2 = 2  # theirs"), ("c_2 = 2\n", "c_2 = 2\n    a_2 = 2\n")),
        (("    a_2 = 2\n", ""), ("c_2 = 2\n", "c_2 = 2\n    a_2 = 2\n")),
    ],
    ids=["copy", "blank", "deleted blank", "changed elsewhere", "deleted elsewhere"],
)
def test_a_discard_leaves_no_line_of_gits_to_an_agent(project, theirs, mine, commits):
    rewrite(project.file, *theirs)
    change = project.edit(*mine)
    project.git("checkout .")
    assert project.listed() == []
    assert project.person("d_4 = 4", "later") == []
    if commits:
        commit_all(project.root)
    assert "Already gone" in project.undo(id=change)["text"]
    assert project.file.read_text() == TEXT.replace("d_4 = 4", "later")


def test_the_one_of_two_equal_lines_that_a_change_leaves_is_not_undone(project):
    project.edit("b_2 = 2\n", "b_2 = 2\n    b_2 = 2\n")
    project.person("b_1 = 1\n    b_2 = 2\n", "theirs\n")
    project.undo()
    assert project.file.read_text() == TEXT.replace("b_1 = 1", "theirs")


def test_a_deleted_bracket_that_returns_with_its_neighbour_is_not_doubled(project):
    project.person("b_2 = 2", "b_2 = [\n        1,\n    ]")
    commit_all(project.root)
    project.person("d_4 = 4", "stays")
    expected = project.file.read_text()
    project.person("  1,", "  2,")
    change = project.edit("    ]\n", "")
    assert project.person("  2,\n", "  1,\n    ]\n") == []
    project.undo(id=change)
    assert project.file.read_text() == expected


def test_an_edit_follows_a_block_that_is_moved_back(project):
    project.edit("d_2 = 2", "kept")
    project.person(A + B + C, B + C + A)
    project.edit("a_2 = 2", "mine")
    block = A.replace("a_2 = 2", "mine")
    assert project.person(B + C + block, block + B + C)[:2] == ["-a_2 = 2", "+mine"]
    project.undo()
    assert project.file.read_text() == TEXT.replace("d_2 = 2", "kept")


@pytest.mark.parametrize("order", ["cbad", "dbac", "dbca"])
def test_an_edit_follows_a_block_whose_place_another_moved_block_takes(project, order):
    def text(names):
        return "".join(function(n, *[f"{n}({k})" for k in range(9 * (n == "b"))]) for n in names)

    project.file.write_text(text("abcd"))
    commit_all(project.root)
    project.edit("a_2 = 2", "mine")
    project.file.write_text(text(order).replace("a_2 = 2", "mine"))
    assert project.listed() == ["-a_2 = 2", "+mine"]
    project.undo()
    assert project.file.read_text() == text(order)


def test_a_copied_line_whose_original_is_rewritten_has_not_moved(project):
    project.edit("d_2 = 2", "mine")
    block = D.replace("d_2 = 2", "mine")
    copy = block.replace("def d", "def twin")
    text = copy + A + block.replace("mine", "theirs") + B + C
    project.file.write_text(text)
    project.undo()
    assert project.file.read_text() == text


def test_lines_added_beside_a_reformatted_one_are_not_the_agents(project):
    project.edit("a_2 = 2", "f(x,y)")
    listed = project.person("f(x,y)\n", "f(\n        x, y\n    )\n    theirs\n")
    assert listed == ["-a_2 = 2", "+f(", "+x, y", "+)"]


def test_a_repository_made_anew_with_as_long_a_log(project):
    project.edit("a_2 = 2", "mine")
    log = project.root / ".git/logs/HEAD"
    length = log.stat().st_size
    shutil.rmtree(project.root / ".git")
    commit_all(project.root)
    assert (log.stat().st_size, project.listed()) == (length, [])


@pytest.mark.parametrize("how", ["--squash", "--no-commit --no-ff"])
def test_text_that_a_merge_has_staged_is_not_a_discarded_edit(project, how):
    project.git("checkout -b theirs")
    project.person("a_2 = 2", "same")
    commit_all(project.root)
    project.git("checkout main")
    change = project.edit("a_2 = 2", "same")
    project.git("checkout .")
    assert project.listed() == []
    project.git(f"merge {how} theirs")
    assert project.listed() == []
    assert "came from git" in project.undo(id=change)["text"]
    project.edit("d_2 = 2", "mine")
    assert project.listed() == ["-d_2 = 2", "+mine"]


@pytest.mark.parametrize(
    ("command", "left"), [("mv new.py moved.py", []), ("rm new.py; : > moved.py", ["moved.py"])]
)
def test_an_empty_file_is_followed_only_if_it_was_moved(home, root, command, left):
    agent = Agent(home, root)
    change = done(agent.write("new.py", "")).operation
    ask(home, root, "log")
    subprocess.run(f"sleep 0.02; {command}", shell=True, cwd=root, check=True)
    ask(home, root, "undo", id=change)
    assert [path.name for path in root.iterdir()] == left


def test_a_git_that_never_answers_is_given_up(project, tmp_path, monkeypatch):
    write_tree(tmp_path, {"bin/git": "#!/bin/sh\nexec sleep 600\n"})
    (tmp_path / "bin/git").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    monkeypatch.setattr(tracking, "_SECONDS", 0.05)
    with tracking.Repositories() as repositories, pytest.raises(TimeoutError):
        repositories.of(str(project.file)).blob("HEAD", [str(project.file)])


def test_a_slow_git_holds_up_no_other_project(own_home, tmp_path):
    stop, reached = tmp_path / "slow/stop", tmp_path / "reached"
    wait = f'while [ -e stop ]; do : > "{reached}"; sleep 0.02; done'
    shim = f'case "$*" in *" log "*) {wait};; esac\nexec {shutil.which("git")} "$@"'
    write_tree(tmp_path, {"bin/git": f"#!/bin/sh\n{shim}\n"})
    (tmp_path / "bin/git").chmod(0o755)
    own_home.env["PATH"] = f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"
    assert own_home.run("start").returncode == 0
    write_tree(tmp_path, {"slow/a.py": "", "other/a.py": ""})
    slow, other = (Project(own_home, tmp_path / name) for name in ("slow", "other"))
    for project in (slow, other):
        project.edit("a_2 = 2", "edited")
    stop.touch()
    with ThreadPoolExecutor() as pool:
        try:
            slow.git("commit -qam edited")
            waiting = pool.submit(own_home.run, "diff", cwd=slow.root)
            wait_until(reached.exists)
            other.git("commit -qam edited")
            assert own_home.run("diff", cwd=other.root, timeout=20).returncode == 0
            assert not waiting.done()
        finally:
            stop.unlink()
    assert waiting.result().returncode == 0


@pytest.mark.parametrize("edited", ["b", "c"])
@pytest.mark.parametrize("length", [1, 5, 9])
def test_a_commit_of_one_line_after_a_new_block_took_a_moved_ones_place(project, length, edited):
    """A diff may take either block for the one that moved, and not the same in both directions."""
    moved = function("b", *(f"more_{n} = 0" for n in range(length)), "return 0")
    passed = function("c", *(f"other_{n} = 0" for n in range(5)), "return 0")
    project.commit(head := A + moved + passed + D)
    project.file.write_text(A + function("new") + passed + moved + D)
    project.edit(old := f"{edited}_2 = 2", "edited")
    project.commit(head.replace(old, "edited"))
    assert project.listed() == []


def upstream_commit(project, old, new):
    other = project.root.with_name("other")
    project.git(f"clone -q . {other}")
    rewrite(other / "a.py", old, new)
    commit_all(other)
    return other.as_uri()


def test_amending_a_pulled_commit_does_not_make_its_text_the_agents(project):
    url = upstream_commit(project, "a_2 = 2", "same")
    change = project.edit("a_2 = 2", "same")
    for command in ("checkout .", f"pull {url} main", "commit --amend -m reworded"):
        project.git(command)
    assert "came from git" in project.undo(id=change)["text"]
    assert project.file.read_text() == TEXT.replace("a_2 = 2", "same")


@pytest.mark.parametrize("amends", [0, 2])
def test_a_commit_is_still_undone_after_a_pull_that_rebases_from_a_url(project, amends):
    url = upstream_commit(project, "d_2 = 2", "theirs")
    change = project.edit("a_2 = 2", "mine")
    project.git("commit -am mine")
    project.git(f"pull --rebase {url} main")
    for number in range(amends):
        project.git(f"commit --amend -m {number}")
    assert "It was committed" in project.undo(id=change)["text"]
    assert project.file.read_text() == TEXT.replace("d_2 = 2", "theirs")
