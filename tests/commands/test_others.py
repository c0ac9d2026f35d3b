"""What people, other agents and git do during a command is not the command's."""

import pytest

from tests.harness.agents import Agent, done, viewer
from tests.harness.commands import Shell, picture, sh
from tests.harness.git import commit_all
from tests.harness.history import ask
from tests.harness.lsp import PlainEditor, PluginEditor


def words(file):
    """The lines that the fixture did not write."""
    return [line for line in file.read_text().splitlines() if not line[-1].isdigit()]


@pytest.mark.parametrize("closes", [True, False])
def test_a_save_between_two_of_its_changes(home, shell, closes):
    a, b = shell.root / "a.txt", shell.root / "b.txt"
    with PluginEditor(home) as editor:
        editor.load(a)
        editor.load(b)
        with shell.running():
            sh(shell.root, "sed -i 's/a 2/first/' a.txt")
            editor.reload(a.as_uri())
            for file in (a, b):
                editor.type(file, f"{file.stem} 6", "person\n")
                editor.save(file.as_uri())
                editor.discard(file) if closes else editor.settle()
            sh(shell.root, "sed -i 's/a 9/second/' a.txt")
        assert (shell.changed(), len(shell.log())) == ({"a.txt"}, 1)
        assert words(a) == ["first", "person", "second"]
        shell.undo()
        assert words(a) == words(b) == ["person"]


def test_a_save_that_its_editor_has_not_announced(home, shell):
    file = shell.root / "a.txt"
    with PlainEditor(home) as editor:
        editor.load(file)
        with shell.running():
            editor.type(file, "a 6", "person\n")
            file.write_text(editor.text(file))
    assert shell.log() == []


def test_a_change_beneath_unsaved_typing(home, shell):
    file = shell.root / "a.txt"
    with PluginEditor(home) as editor:
        editor.load(file)
        editor.type(file, "a 6", "person\n")
        shell.run("sed -i 's/a 2/shell/' a.txt")
        done(viewer(home, shell.root / "a.txt", "exact").replace("a.txt", "a 10", "other"))
        assert "shell" in editor.text(file)
        shell.undo()
        editor.save(file.as_uri())
        assert words(file) == ["person", "other"]


def test_a_command_that_cannot_have_changed_a_file_is_not_blamed(shell):
    with shell.running("sed -i s/1/one/ a.txt && sleep 5; cat b.txt"):
        sh(shell.root, "sed -i s/1/one/ a.txt; echo person >> b.txt; echo person > new")
    assert shell.changed() == {"a.txt"}


def test_another_agents_edits_between_its_changes(home, shell):
    other, file = viewer(home, shell.root / "a.txt", "exact"), shell.root / "a.txt"
    with shell.running():
        sh(shell.root, "sed -i 's/a 2/first/' a.txt")
        done(other.replace("a.txt", "a 6", "other"))
        done(other.write("new.txt", "other\n"))
        done(
            Agent(home, shell.root, "apply_patch").apply(
                "*** Update File: b.txt\n*** Move to: c.txt\n@@\n-b 0\n+moved\n"
            )
        )
        sh(shell.root, "sed -i 's/a 9/second/' a.txt")
    assert shell.changed() == {"a.txt"}
    shell.undo()
    assert words(file) == words(shell.root / "new.txt") == ["other"]
    done(other.undo("a.txt"))
    assert words(file) == []


def test_a_review_in_the_middle_does_not_split_its_change(home, shell):
    done(viewer(home, shell.root / "a.txt", "exact").replace("a.txt", "a 6", "other"))
    done(viewer(home, shell.root / "b.txt", "exact").replace("b.txt", "b 6", "other"))
    with shell.running():
        sh(shell.root, "cp a.txt ../a; : > a.txt; mv b.txt ../b")
        assert ask(home, shell.root, "diff")["ok"]
        sh(shell.root, "sed 's/a 2/shell/' ../a > a.txt; mv ../b c.txt")
    files = {(file["path"], file["kind"], file["added"]) for file in shell.log()[0]["files"]}
    assert files == {("a.txt", "rewrite", 1), ("b.txt", "move", 0)}
    shell.undo(id=shell.log()[2]["id"])
    assert words(shell.root / "a.txt") == ["shell"]


@pytest.mark.parametrize("inner_root", ["", "src"])
def test_overlapping_commands_each_get_their_own(home, shell, inner_root):
    other = Shell(home, shell.root / inner_root, "other", "second")
    with shell.running("make all"):
        sh(shell.root, "echo early >> src/app.py")
        with other.running("sed -i s/1/2/ */app.py app.py"):
            sh(shell.root, "sed -i s/1/2/ src/app.py; echo make > src/made")
        with other.running("ls -R"):
            sh(shell.root, "echo make >> a.txt; rm src/deep/empty")
        sh(shell.root, "echo late >> src/app.py")
    assert shell.changed() == {"src/app.py", "src/made", "a.txt", "src/deep/empty"}
    shell.undo()
    assert (shell.root / "src/app.py").read_text() == "def main():\n    return 2\n"
    other.undo()
    assert (shell.root / "src/app.py").read_text() == "def main():\n    return 1\n"


def test_a_change_that_either_of_two_agents_may_have_made_is_in_neithers_run(home, shell):
    other, before = Shell(home, shell.root, "other", "second"), picture(shell.root)
    with shell.running("make all"), other.running("npm test"):
        sh(shell.root, "rm a.txt")
    assert "in neither's run" in other.answer["text"]
    (entry,) = shell.log()
    assert (entry["session"], entry["agent"]) == ("unsure", "robot or second")
    shell.undo(id=entry["id"])
    assert picture(shell.root) == before


def test_commands_of_one_session_overlap_without_ids(shell):
    for command in ("rm a.txt", "rm b.txt"):
        shell.begin(command)
    sh(shell.root, "rm a.txt b.txt")
    for name in ("a.txt", "b.txt"):
        shell.end(f"rm {name}")
        assert shell.changed() == {name}


OWN = "sed -i 's/^[ab] 7/own/' a.txt b.txt"
DIRTY = "sed -i 's/^[ab] 3/dirty/' a.txt b.txt; echo untracked > u"
GIT_WORK = [
    ("true", "git checkout -q other"),
    ("true", "git merge -q other"),
    ("true", "git pull -q . other"),
    ("git commit -q --allow-empty -m x", "git rebase -q other"),
    ("true", "git cherry-pick other"),
    ("true", "git clone -q . inner"),
    (DIRTY, "git checkout -q ."),
    (DIRTY, "git reset -q --hard"),
    (DIRTY, "git stash -q"),
    (DIRTY, "git stash -qu"),
    (DIRTY, "git checkout -qb new"),
    (DIRTY, "git checkout -qf other"),
    (f"{DIRTY}; rm latin.txt; git stash -qu", "git stash pop -q"),
    (f"{DIRTY}; git stash -q", "git stash apply -q"),
]


@pytest.fixture
def repository(shell):
    commit_all(shell.root)
    sh(
        shell.root,
        "git checkout -qb other; sed -i 's/a 0/theirs/' a.txt; git rm -q link; echo o > o",
    )
    commit_all(shell.root)
    sh(shell.root, "git checkout -q main")
    return shell.root


@pytest.mark.parametrize(
    ("setup", "work"),
    [
        *GIT_WORK,
        ("true", "git checkout -q other -- a.txt o"),
        (DIRTY, "git pull -q --rebase --autostash . other"),
        (f"{DIRTY}; git stash -q; git checkout -q other", "git stash pop -q"),
        ("sed -i 's/a 0/ours/' a.txt; git commit -qam x", "git merge other || true"),
    ],
)
@pytest.mark.parametrize("more", ["", "; env true"])
def test_what_git_puts_in_the_tree_is_nobodys(shell, repository, setup, work, more):
    sh(repository, setup)
    shell.run(work + more)
    assert shell.log() == []


@pytest.mark.parametrize(("setup", "work"), GIT_WORK)
@pytest.mark.parametrize("in_script", [True, False])
def test_a_change_after_a_checkout_is_only_that_change(shell, repository, setup, work, in_script):
    sh(repository, setup)
    if in_script and work in ("git checkout -q .", "git stash apply -q"):
        work = f"{work}; git reset -q --soft HEAD"  # only the command's text tells of these two
        in_script = False
    with shell.running("./script" if in_script else f"{work}; {OWN}"):
        sh(repository, work)
        expected = picture(repository)
        sh(repository, OWN)
    assert shell.changed() == {"a.txt", "b.txt"}
    shell.undo()
    assert picture(repository) == expected


@pytest.mark.parametrize(
    "command",
    [
        f"{OWN}; git add -A",
        f"{OWN}; rm u; chmod +x latin.txt; git status",
        f"git checkout -qb new; {OWN}; git rm -q link; git commit -qam x",
        f"{OWN}; git commit -qam x; git checkout -qb new",
        "git mv a.txt c.txt; git rm -q link; git clean -qf",
        "git diff main other -- o | git apply",
    ],
)
def test_its_own_changes_stay_its_own_beside_git(home, shell, repository, command):
    sh(repository, DIRTY)
    before = picture(repository)
    shell.run(command)
    assert bool(ask(home, repository, "diff")["diff"]) == ("commit" not in command)
    shell.undo()
    assert picture(repository) == before
