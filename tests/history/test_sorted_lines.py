"""An agent's lines stay its own when a real import sorter moves them."""

import re
import shutil
import subprocess
import sysconfig

import pytest

from tests.harness.agents import Agent, done
from tests.harness.git import commit_all, git
from tests.harness.history import ask, listed
from tests.harness.lsp import PluginEditor

RUFF = shutil.which("ruff", path=sysconfig.get_path("scripts"))
BODY = "\n\ndef main():\n    return 0\n"
TEXT = "import json\nimport os\nimport sys\n" + BODY
UNSORTED = "import sys\nimport os\nimport json\n" + BODY


class Project:
    def __init__(self, home, root, text=TEXT):
        self.home, self.root, self.file = home, root, root / "a.py"
        self.file.write_text(text)
        commit_all(root)
        self.agent = Agent(home, root, "apply_patch")

    def insert(self, above, *lines):
        return done(self.agent.change_lines("a.py", 0, [above], [above, *lines])).operation

    def sort(self):
        before = self.file.read_text()
        command = [RUFF, "check", "-qn", "--isolated", "--select", "I", "--fix", self.file]
        subprocess.run(command, check=True)
        assert self.file.read_text() != before

    def listed(self):
        return re.findall(r"(?m)^[-+](?![-+])(.*)", ask(self.home, self.root, "diff")["diff"])

    def undo(self, **selection):
        reply = ask(self.home, self.root, "undo", **selection)
        assert reply["ok"], reply["text"]
        return self.file.read_text()


@pytest.mark.parametrize("names", ["abc", "re", "re abc", "abc re", "abc zlib"])
@pytest.mark.parametrize(
    ("base", "above"), [(TEXT, "sys"), (UNSORTED, "json")], ids=["sorted", "unsorted"]
)
def test_sorted_imports_stay_listed_and_are_undone_and_redone(home, root, base, above, names):
    project, lines = Project(home, root, base), [f"import {name}" for name in names.split()]
    project.insert(f"import {above}", *lines)
    project.sort()
    text = project.file.read_text()
    assert (project.listed(), project.undo()) == (sorted(lines), TEXT)
    undo = ask(home, root, "log")["operations"][0]["id"]
    assert (project.undo(id=undo), project.listed()) == (text, sorted(lines))


def test_two_changes_that_are_sorted_together_are_undone_apart(home, root):
    project = Project(home, root)
    first = project.insert("import sys", "import re", "import abc")
    project.insert("import json", "import time", "import ast")
    project.sort()
    expected = "import ast\nimport json\nimport os\nimport sys\nimport time\n" + BODY
    assert project.undo(id=first) == expected


def test_one_of_two_sorted_imports_is_committed(own_home, root):
    project = Project(own_home, root)
    project.insert("import sys", "import re", "import abc")
    project.sort()
    project.listed()
    blob = git(root, "hash-object", "-w", "--stdin", input="import abc\n" + TEXT).strip()
    git(root, "update-index", "--cacheinfo", f"100644,{blob},a.py")
    git(root, "commit", "-m", "some")
    own_home.stop()
    assert (project.listed(), project.undo()) == (["import re"], "import abc\n" + TEXT)


def test_sorted_imports_go_and_come_with_a_stash_and_leave_with_a_commit(home, root):
    project = Project(home, root)
    change = project.insert("import sys", "import re", "import abc")
    project.sort()
    project.listed()
    git(root, "stash")
    assert project.listed() == []
    git(root, "stash", "pop")
    assert project.listed() == ["import abc", "import re"]
    commit_all(root)
    assert (project.listed(), project.undo(id=change)) == ([], TEXT)


@pytest.mark.parametrize("action", ["keep", "revert"])
def test_an_editor_lists_each_piece_of_a_change_and_acts_on_them_together(home, root, action):
    project = Project(home, root)
    project.insert("import sys", "import re", "import abc")
    project.sort()
    text = project.file.read_text()
    with PluginEditor(home) as editor:
        hunks = listed(editor, root)["a.py"]["hunks"]
        assert [hunk["startLine"] for hunk in hunks] == [0, 3]
        editor.request(f"ropewalk/{action}", {"uri": project.file.as_uri(), "hunk": hunks[1]["id"]})
        assert listed(editor, root) == {}
    assert project.file.read_text() == (text if action == "keep" else TEXT)


def test_a_file_that_is_seen_empty_while_it_is_rewritten(home, root):
    project = Project(home, root)
    project.insert("import sys", "import abc", "import zlib")
    project.file.write_text("")
    assert project.listed() == []
    project.file.write_text("import abc\n" + TEXT.replace("sys\n", "sys\nimport zlib\n"))
    assert (project.listed(), project.undo()) == (["import abc", "import zlib"], TEXT)
