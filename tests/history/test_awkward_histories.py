"""Review and undo around partial commits, merges, conversions and other awkward histories."""

import os

import pytest

from tests.harness.agents import Agent, done, rewrite
from tests.harness.commands import Shell
from tests.harness.git import commit_all, git, try_git
from tests.harness.history import ask, listed
from tests.harness.home import wait_until, write_tree
from tests.harness.lsp import PluginEditor

TEXT = "".join(f"line {n}\n" for n in range(1, 21))
EDITED = TEXT.replace("line 5\n", "five\n")
MOVE = "*** Update File: a.txt\n*** Move to: {}\n@@\n-line 5\n+five\n"


class Project:
    def __init__(self, home, root):
        self.home, self.root, self.file = home, root, root / "a.txt"
        self.agent = Agent(home, root, "apply_patch", agent="A")
        write_tree(root, {"a.txt": TEXT, "b.txt": TEXT.replace("line", "row")})

    def change(self, old="line 5", new="five"):
        lines = old.split("\n"), new.split("\n") if new else []
        return done(self.agent.change_lines("a.txt", 0, *lines)).operation

    def apply(self, body):
        return done(self.agent.apply(body)).operation

    def git(self, command):
        return git(self.root, *command.split())

    def commit(self, message="next"):
        commit_all(self.root, message)

    def diff(self):
        return ask(self.home, self.root, "diff")["diff"]

    def undo(self, **selection):
        return ask(self.home, self.root, "undo", **selection)

    def assert_all_committed(self):
        awaiting = self.diff()
        reply = self.undo()
        assert (awaiting, self.git("status --short"), reply.get("code")) == ("", "", "committed")

    def conflict(self, command):
        self.git("checkout -b f")
        rewrite(self.file, "line 5", "F")
        self.commit("f")
        self.git("checkout main")
        rewrite(self.file, "line 5", "M")
        self.commit("m")
        assert not try_git(self.root, command, "f")
        return self.file.read_text().split("\n")[4:9]


@pytest.fixture
def project(home, root):
    project = Project(home, root)
    project.commit("first")
    return project


@pytest.fixture
def editor(home):
    with PluginEditor(home) as plugin:
        yield plugin


def test_one_of_two_replaced_lines_is_committed(project):
    project.change("line 5\nline 6", "five\nsix")
    whole = project.file.read_text()
    rewrite(project.file, "five", "line 5")
    project.commit()
    project.file.write_text(whole)
    project.undo()
    assert project.git("diff") == ""


def test_a_committed_deletion_of_a_committed_creation(project):
    project.apply("*** Add File: n.txt\n+n\n")
    project.commit()
    project.apply("*** Delete File: n.txt\n")
    project.commit("gone")
    project.assert_all_committed()


@pytest.mark.parametrize("command", ["merge", "rebase"])
def test_a_committed_resolution_leaves_review(project, command):
    lines = project.conflict(command)
    project.change("\n".join(lines), f"{lines[1]}\n{lines[3]}" if command == "rebase" else "M")
    project.git("add .")
    project.git(f"-c core.editor=true {command} --continue")
    project.assert_all_committed()


def test_a_resolution_is_undone_by_id(project):
    change = project.change("\n".join(project.conflict("merge")), "MF")
    project.git("commit -a --no-edit")
    assert "It was committed" in project.undo(id=change)["text"]


@pytest.mark.parametrize("kind", ["mixed", "utf-16", "filter"])
def test_text_that_git_converts_leaves_review(project, kind):
    attribute, data = {
        "mixed": (
            "text",
            TEXT.replace("line 20\n", "line 20\r\n").replace("5\n", "5\r\n").encode(),
        ),
        "utf-16": ("text working-tree-encoding=UTF-16", TEXT.encode("utf-16")),
        "filter": ("filter=x", TEXT.encode()),
    }[kind]
    project.git("config filter.x.clean rev")
    project.git("config filter.x.smudge rev")
    write_tree(project.root, {".gitattributes": f"a.txt {attribute}\n", "a.txt": data})
    project.commit()
    agent = Agent(project.home, project.root)
    done(agent.read("a.txt"))
    done(agent.replace("a.txt", "line 5", "five"))
    project.commit("edit")
    project.assert_all_committed()


def test_stash_pop_under_autocrlf(project):
    project.git("config core.autocrlf true")
    project.change()
    project.git("stash")
    project.diff()
    project.git("stash pop")
    assert "+five" in project.diff()


def test_only_the_deletion_of_a_move_is_committed(project):
    project.apply(MOVE.format("c.txt"))
    project.git("commit -am next")
    project.undo()
    assert [f.read_text() for f in project.root.glob("[ac].txt")] in ([TEXT], [EDITED])


def test_a_rename_that_leaves_a_shim(project):
    project.change()
    git(project.root, "mv", "a.txt", "c.txt")
    project.file.write_text("from c import *\n")
    assert "b/c.txt" in project.diff()


@pytest.mark.parametrize("both", [False, True], ids=["one edited", "both edited"])
def test_files_that_swap_names_are_followed(project, both):
    os.utime(other := project.root / "b.txt", (1, 1))
    first = project.change()
    second = both and project.apply("*** Update File: b.txt\n@@\n-row 7\n+seven\n")
    project.file.rename(project.root / "spare")
    other.rename(project.file)
    (project.root / "spare").rename(other)
    listed = [line for line in project.diff().splitlines() if line[0] == "+"]
    assert listed == [*["+++ b/a.txt", "+seven"] * both, "+++ b/b.txt", "+five"]
    for change in filter(None, [first, second]):
        assert project.undo(id=change)["ok"]
    assert (other.read_text(), project.file.read_text()) == (TEXT, TEXT.replace("line", "row"))


@pytest.mark.parametrize("more", ["", "mine\n"])
def test_a_file_that_was_replaced_unwatched_follows_its_folder(own_home, root, more):
    (folder := root / "old").mkdir()
    project = Project(own_home, folder)
    project.agent = Agent(own_home, root, "apply_patch")
    project.apply("*** Update File: old/a.txt\n@@\n-line 5\n+five\n")
    own_home.stop()
    with project.file.open():  # so that the new file has another inode
        project.file.unlink()
        project.file.write_text(EDITED + more)
    assert "+five" in project.diff()
    folder.rename(root / "new")
    assert "+five" in ask(own_home, root, "diff")["diff"]


@pytest.mark.parametrize("by_tool", [False, True])
def test_a_command_changes_a_file_that_was_renamed_while_no_daemon_ran(own_home, root, by_tool):
    project = Project(own_home, root)
    project.commit()
    project.change()
    own_home.stop()
    project.git("mv a.txt c.txt")
    only = {"paths": [str(root / "c.txt")], "tool": "Edit"} if by_tool else {}
    Shell(own_home, root).run("echo more >> c.txt", **only)
    assert {"+five", "+more"} <= set(project.diff().splitlines())


@pytest.mark.parametrize("by_tool", [False, True])
def test_a_command_changes_a_file_that_was_renamed_a_moment_ago(home, root, by_tool):
    project, shell = Project(home, root), Shell(home, root)
    project.commit()
    project.change()
    shell.run("true")
    (root / "a.txt").rename(root / "c.txt")
    only = {"paths": [str(root / "c.txt")], "tool": "Edit"} if by_tool else {}
    shell.run("echo more >> c.txt", **only)
    assert {"+five", "+more"} <= set(project.diff().splitlines())


def test_a_file_that_is_rewritten_whole_is_not_followed_to_its_backup(project):
    change, backup = project.change(), project.root / "a.txt.bak"
    (new := project.root / "new").write_text("other text\n")
    project.file.rename(backup)
    new.rename(project.file)
    project.undo(id=change)
    assert backup.read_text() == EDITED


@pytest.mark.parametrize("new", ["five", ""], ids=["replaced", "deleted"])
def test_committed_edits_stay_out_of_review_once_the_file_is_untracked(project, new):
    project.change(new=new)
    project.commit()
    project.change("line 9", "nine")
    project.git("rm --cached a.txt")
    project.git("commit -m untrack")
    changed = [line for line in project.diff().splitlines()[3:] if line[0] in "+-"]
    assert changed == ["-line 9", "+nine"]


def test_a_listed_symlink_is_undone_by_its_path(project):
    (project.root / "l").symlink_to("a.txt")
    project.commit()
    agent = Agent(project.home, project.root, "hashline")
    done(agent.read("l"))
    done(agent.patch("l", "MV m"))
    assert project.home.run("undo", "m", cwd=project.root).returncode == 0


def test_an_unreadable_file_does_not_refuse_a_folders_undo(project):
    project.change()
    project.apply("*** Add File: n.txt\n+n\n")
    project.file.unlink()
    project.file.mkdir()
    assert project.undo(path=str(project.root))["ok"]


def test_added_and_removed_in_two_commits(project):
    project.change("line 5", "line 5\nnew")
    project.commit()
    project.change("new", "")
    project.commit("gone")
    project.assert_all_committed()


def test_a_diff_from_a_subfolder_says_what_it_left_out(project):
    change = project.apply("*** Add File: s/n.txt\n+n\n*** Add File: top.txt\n+n\n")
    ran = project.home.run("diff", change, cwd=project.root / "s")
    assert "top.txt" in ran.stdout + ran.stderr


def test_a_new_file_at_a_deleted_path_is_said_to_be_one(project):
    project.apply("*** Delete File: a.txt\n")
    project.file.write_text("mine\n")
    assert "line 1 changed since" not in project.undo()["text"]


@pytest.mark.parametrize("commands", [["reset HEAD~"], ["rm -f --cached a.txt", "commit -m x"]])
def test_lines_that_head_loses_otherwise_are_restored(project, commands):
    rewrite(project.file, "line 5", "mine")
    project.commit("wip")
    project.change("mine", "five")
    for command in commands:
        project.git(command)
    project.undo()
    assert project.file.read_text() == TEXT.replace("line 5", "mine")


def test_a_committed_move_over_a_deleted_file(project):
    project.apply("*** Delete File: b.txt\n")
    project.apply(MOVE.format("b.txt"))
    project.commit()
    project.assert_all_committed()


def test_keep_takes_both_files_that_share_a_path(project):
    project.apply("*** Delete File: b.txt\n")
    project.apply(MOVE.format("b.txt"))
    assert ask(project.home, project.root, "accept")["files"] == ["b.txt"]
    assert project.diff() == ""


@pytest.mark.parametrize("whole_run", [False, True])
def test_log_and_undo_work_inside_a_folder_that_a_file_was_moved_to(project, whole_run):
    change = project.change()
    (folder := project.root / "new").mkdir()
    project.git("mv a.txt new")
    assert "+five" in ask(project.home, folder, "diff")["diff"]
    assert [each["id"] for each in ask(project.home, folder, "log")["operations"]] == [change]
    (run,) = ask(project.home, folder, "log", sessions=True)["sessions"]
    assert ask(project.home, folder, "undo", session=run["session"] if whole_run else None)["ok"]
    assert (folder / "a.txt").read_text() == TEXT


@pytest.mark.parametrize(
    ("first", "old", "new", "theirs", "without"),
    [
        ("a\nb", "b", "b\nc", "a\nb\nc\nd\n", "a\nb\nd\n"),
        ("a\r\nb", "b", "b\nc", "a\r\nb\r\nc\r\nd\r\n", "a\r\nb\r\nd\r\n"),
        ("a\nb\nc\n", "c\n", "", "a\nb", "a\nb\nc\n"),
    ],
)
def test_a_diff_joins_no_lines_at_a_missing_newline(project, first, old, new, theirs, without):
    project.file.write_bytes(first.encode())
    agent = Agent(project.home, project.root)
    done(agent.read("a.txt"))
    done(agent.replace("a.txt", old, new))
    project.file.write_bytes(theirs.encode())
    git(project.root, "apply", "-R", input=project.diff())
    assert project.file.read_bytes() == without.encode()


def test_a_refused_redo_is_not_called_an_undo_of_the_first_change(project):
    project.change()
    undo = project.undo()["operation"]
    rewrite(project.file, "line 5", "mine")
    assert project.undo(id=undo)["text"].startswith("Cannot undo: in a.txt, line 5 changed")


def test_a_committed_deletion_and_creation(project):
    project.apply("*** Delete File: a.txt\n")
    project.apply("*** Add File: a.txt\n+new\n")
    project.commit()
    project.assert_all_committed()


def test_a_reworded_commit(project):
    change = project.change()
    project.commit("wip")
    editors = "sequence.editor=sed -i 1s/pick/reword/", "core.editor=sed -i 1s/wip/good/"
    git(project.root, "-c", editors[0], "-c", editors[1], "rebase", "-i", "HEAD~")
    project.undo(id=change)
    assert project.file.read_text() == TEXT


def test_revert_anyway_spares_what_was_not_listed(project, editor):
    project.change()
    rewrite(project.file, "five", "mine")
    hunk = listed(editor, project.root)["a.txt"]["hunks"][0]["id"]
    done(
        Agent(project.home, project.root, "apply_patch").change_lines(
            "a.txt", 0, ["mine"], ["later"]
        )
    )
    editor.request("ropewalk/revert", {"uri": project.file.as_uri(), "hunk": hunk, "force": True})
    assert "later" in project.file.read_text()


def test_an_unsaved_edit_follows_a_rename(project, editor):
    editor.load(project.file)
    editor.type(project.file, "line 15", "mine\n")
    project.change()
    text = editor.text(project.file)
    renamed = project.file.rename(project.root / "c.txt")
    editor.discard(project.file)
    editor.load(renamed, unsaved=text)
    assert list(listed(editor, project.root)) == ["c.txt"]


def test_an_editor_hears_of_a_new_repositorys_commit(home, root, editor):
    project = Project(home, root)
    project.change()
    wait_until(lambda: editor.sent("ropewalk/changesUpdated"))
    editor.received.clear()
    project.commit()
    wait_until(lambda: editor.sent("ropewalk/changesUpdated"))


def test_an_empty_hunk_id_is_no_hunk(project, editor):
    project.change()
    editor.request("ropewalk/revert", {"uri": project.file.as_uri(), "hunk": ""})
    assert project.file.read_text() == EDITED


def test_a_revert_of_discarded_work_says_so(project):
    project.change()
    project.git("checkout .")
    assert "gone" in project.undo(path=str(project.file))["text"]


def test_a_revert_that_the_editor_undoes_awaits_review_again(project, editor):
    project.change()
    editor.load(project.file)
    uri = project.file.as_uri()
    assert editor.request("ropewalk/revert", {"uri": uri})["result"]["ok"]
    editor.type(project.file, "\nline 6", "five", replacing="line 5")
    assert len(editor.request("ropewalk/changes", {"uris": [uri]})["result"]["files"]) == 1
    editor.request("shutdown")
