"""What the screen shows, and what Revert does, once git and others have changed the file.

`pytest -s` prints each screen.
"""

import pytest

from tests.editors.nvim.steps import press, replace
from tests.editors.nvim.test_review import LINES, listed, open_list
from tests.harness.agents import rewrite
from tests.harness.git import commit_all, git
from tests.harness.home import wait_until

EDITED = LINES.replace("line 2", "two").replace("line 8", "eight")
TWO, EIGHT = "▎ two robin +1 -1", "▎ eight robin +1 -1"


@pytest.fixture
def nvim(start):
    return start(terminal=True)


@pytest.fixture
def file(nvim, agent, root):
    """A committed file, open and saved, in which an agent has changed two lines."""
    (file := root / "a.txt").write_text(LINES)
    commit_all(root)
    nvim.open(file.name)
    replace(agent, file, "line 2", "two")
    replace(agent, file, "line 8", "eight")
    sees(nvim, marked=[TWO, EIGHT])
    return file


def sees(nvim, *words, marked=None):
    """Waits for a screen with these words, and on which just these rows are marked."""
    screen = ""

    def is_shown():
        nonlocal screen
        screen = nvim.screen()
        rows = [row for row in screen.splitlines() if row.startswith("▎")]
        flowed = " ".join(screen.replace("│", " ").split())
        return marked in (None, rows) and all(each in flowed for each in words)

    try:
        wait_until(is_shown)
    finally:
        print(f"\n{screen}\n{'=' * 80}")


def revert(nvim, scope):
    press(nvim, f":Ropewalk revert {scope}<CR>")


def test_a_commit_of_one_hunk_leaves_review_and_is_spared(nvim, root, file):
    git(root, "add", "-p", input="s\ny\nn\n")
    git(root, "commit", "-qm", "one hunk")
    sees(nvim, marked=[EIGHT])
    revert(nvim, "file")
    sees(nvim, "reverted", marked=[])
    assert file.read_text() == LINES.replace("line 2", "two")


@pytest.mark.parametrize("discard", ["checkout .", "restore .", "reset --hard"])
def test_a_discard_leaves_nothing_to_revert(nvim, root, file, discard):
    git(root, *discard.split())
    sees(nvim, "line 2", marked=[])
    revert(nvim, "file")
    sees(nvim, "it is already gone, committed, kept or undone.")
    assert file.read_text() == nvim.text() == LINES


def test_a_buffer_without_autoread_is_not_reloaded(nvim, root, file):
    nvim.command("set noautoread")
    git(root, "restore", ".")
    sees(nvim, marked=[])
    assert nvim.text() == EDITED


def test_a_stash_leaves_and_comes_back(nvim, root, file):
    git(root, "stash")
    sees(nvim, "line 2", marked=[])
    git(root, "stash", "pop")
    sees(nvim, marked=[TWO, EIGHT])
    revert(nvim, "run")
    sees(nvim, "reverted", marked=[])
    assert file.read_text() == LINES


@pytest.mark.parametrize("command", ["rebase --autostash other", "pull --autostash . other"])
def test_hunks_come_along_to_another_branch_whose_text_is_nobodys(nvim, root, file, command):
    git(root, "stash")
    git(root, "switch", "-qc", "other")
    rewrite(file, "line 5", "from git")
    commit_all(root)
    git(root, "switch", "-q", "main")
    git(root, "stash", "pop")
    git(root, *command.split())
    sees(nvim, "from git", marked=[TWO, EIGHT])
    revert(nvim, "file")
    sees(nvim, "reverted", marked=[])
    assert file.read_text() == LINES.replace("line 5", "from git")


def test_a_formatter_and_a_person_change_other_lines(nvim, file):
    rewrite(file, "line 5", "formatted")
    sees(nvim, "formatted", marked=[TWO, EIGHT])
    press(nvim, "ggOtyped<Esc>")
    revert(nvim, "file")
    sees(nvim, "reverted", marked=[])
    assert nvim.text() == "typed\n" + LINES.replace("line 5", "formatted")


def test_a_person_changes_the_same_line(nvim, file):
    press(nvim, "2GA more<Esc>")
    marked = ["▎ two more robin +1 -1, changed since by the person in Neovim", EIGHT]
    sees(nvim, marked=marked)
    revert(nvim, "hunk")
    sees(nvim, "line 2 changed since, by the person in Neovim", "Revert anyway")
    press(nvim, ":Ropewalk force<CR>")
    wait_until(lambda: "reverted" in nvim.command("1messages"))
    sees(nvim, marked=[EIGHT])
    assert nvim.text() == LINES.replace("line 8", "eight")
    press(nvim, ":Ropewalk unrevert<CR>")
    sees(nvim, "taken back", marked=marked)


def test_a_copy_is_the_persons(nvim, file):
    press(nvim, ":1,3copy $<CR>")
    sees(nvim, "line 9 line 1 two line 3", marked=[TWO, EIGHT])
    revert(nvim, "file")
    sees(nvim, "reverted", marked=[])
    assert nvim.text() == LINES + "line 1\ntwo\nline 3\n"


@pytest.mark.parametrize("how", ["git mv", "mv", "the editor"])
def test_review_follows_a_rename(nvim, root, file, how):
    moved = root / "b.txt"
    if how == "git mv":
        git(root, "mv", file, moved)
    elif how == "mv":
        file.rename(moved)
    else:
        press(nvim, ":silent lua vim.lsp.util.rename('a.txt', 'b.txt')<CR>")
    open_list(nvim)
    wait_until(lambda: listed(nvim) == ["b.txt:2 robin +1 -1", "b.txt:8 robin +1 -1"])
    press(nvim, "<CR>")
    sees(nvim, "b.txt", marked=[TWO, EIGHT])
    revert(nvim, "file")
    sees(nvim, "reverted", marked=[])
    assert (moved.read_text(), file.exists()) == (LINES, False)


@pytest.mark.parametrize(
    ("keys", "left", "marked"),
    [
        ("run\r1", "line 2\nmore", ["▎ more wren +1"]),
        ("run\r2", "two", [TWO, EIGHT]),
        ("hunk", "line 2", [EIGHT]),
    ],
)
def test_two_agents_share_a_hunk(nvim, home, root, file, keys, left, marked):
    replace(home.connect(root, "legacy", agent="wren"), file, "two\n", "two\nmore\n")
    sees(nvim, marked=["▎ two robin and wren +2 -1", "▎ more", EIGHT])
    nvim.type(f"2G:Ropewalk revert {keys}\r")
    wait_until(lambda: file.read_text().startswith(f"line 1\n{left}\nline 3"))
    sees(nvim, "reverted", marked=marked)


def test_one_file_of_a_run_conflicts(nvim, agent, root, file):
    (other := root / "b.txt").write_text("old\n")
    replace(agent, other, "old", "new")
    other.write_text("newer\n")
    revert(nvim, "run")
    sees(nvim, "in b.txt, line 1 changed since", "Revert the rest", marked=[TWO, EIGHT])
    assert file.read_text() == EDITED
    press(nvim, ":Ropewalk rest<CR>")
    sees(nvim, "b.txt", marked=[])
    assert (file.read_text(), other.read_text()) == (LINES, "newer\n")
