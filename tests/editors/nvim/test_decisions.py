"""Keep All, conflicts and their ways out, taking a revert back, and a list that agents keep busy."""

import random
import re
import threading

import pytest

from tests.editors.nvim.steps import explanation, opened, patch, press, replace
from tests.editors.nvim.test_review import LINES, listed, open_list, wait_for_signs
from tests.harness.agents import rewrite
from tests.harness.home import tree, wait_until, write_tree

FILES = {"a.txt": LINES, "gone.txt": "gone\n", "old.txt": "moved\n"}
RUN = ["*** Update File: a.txt", "@@", "-line 2", "+two", "*** Add File: made.txt", "+made"]
RUN += ["*** Delete File: gone.txt", "*** Update File: old.txt", "*** Move to: new.txt"]


@pytest.fixture
def before(nvim, home, root):
    """The files before a run that edits, creates, deletes and moves."""
    write_tree(root, FILES)
    files = tree(root)
    assert patch(home, root, *RUN).ok
    nvim.settle()
    return files


def test_next_change_goes_through_all_files_from_anywhere(nvim, before):
    def visit(direction):
        nvim.command(f"Ropewalk {direction}")
        return nvim.command("echo expand('%') line('.')")

    visited = [visit("next") for _ in range(5)]
    assert visited == ["a.txt 2", "gone.txt 1", "made.txt 1", "new.txt 1", "a.txt 2"]
    open_list(nvim)
    assert visit("previous") == "new.txt 1"
    press(nvim, ":Ropewalk diff<CR>")
    wait_until(lambda: nvim.option("diff"))
    assert nvim.text("ropewalk://before/old.txt") == "moved\n"


def test_a_deletion_is_reverted_where_next_change_shows_it(nvim, root, before):
    press(nvim, ":Ropewalk next<CR>:Ropewalk next<CR>:Ropewalk revert<CR>")
    wait_until(lambda: nvim.text() == "gone\n")
    assert (root / "gone.txt").read_text() == "gone\n"


def test_a_reverted_run_is_taken_back_and_then_all_is_kept(nvim, home, root, before):
    after = tree(root)
    open_list(nvim)
    rows = listed(nvim)
    for command in (":Ropewalk revert run", "ggVG:Ropewalk revert"):
        press(nvim, f"{command}<CR>")
        wait_until(lambda: listed(nvim) == [] and "reverted" in nvim.command("1messages"))
        assert tree(root) == before
        press(nvim, ":Ropewalk unrevert<CR>")
        wait_until(lambda: sorted(listed(nvim)) == rows)
        assert tree(root) == after
    press(nvim, ":Ropewalk keepall<CR>")
    wait_until(lambda: listed(nvim) == [])
    assert (tree(root), home.run("diff", cwd=root).stdout) == (after, "")


@pytest.mark.parametrize("choice", ["force", "rest"])
def test_a_conflict_is_explained_whole_and_offers_its_ways_out(nvim, root, before, choice):
    rewrite(root / "a.txt", "two", "TWO")
    after = tree(root)
    press(nvim, ":Ropewalk revert run<CR>")
    lines = wait_until(lambda: explanation(nvim))
    assert lines[0] == "Cannot revert: in a.txt, line 2 changed since, by someone outside Ropewalk."
    assert lines[1:4] == ["Before the edit, the text there was:", "line 2", "It now reads:"]
    assert [line.split()[1] for line in lines[-2:]] == ["force", "rest"]
    assert tree(root) == after
    press(nvim, f":Ropewalk {choice}<CR>")
    kept = {"a.txt": after["a.txt"]} if choice == "rest" else {}
    wait_until(lambda: "reverted" in nvim.command("1messages"))
    assert tree(root) == before | kept
    press(nvim, ":Ropewalk unrevert<CR>")
    wait_until(lambda: "taken back" in nvim.command("1messages"))
    assert tree(root) == after


def test_a_conflict_in_another_project_has_its_whole_path(nvim, home, root):
    (other := root.with_name("other")).mkdir()
    files = [opened(nvim, folder / "a.txt", LINES) for folder in (root, other)]
    for file in files:
        replace(home.connect(file.parent, "legacy", session="in both"), file, "line 2", "two")
        rewrite(file, "two", "TWO")
    wait_for_signs(nvim, "TWO")
    press(nvim, ":Ropewalk revert run<CR>")
    told = " ".join(wait_until(lambda: explanation(nvim)))
    assert any(f" {file}" in told for file in files), told


def test_a_mark_says_who_has_changed_it_since(nvim, agent, root):
    file = opened(nvim, root / "a.txt", LINES)
    replace(agent, file, "line 2", "two")
    wait_for_signs(nvim, "two")
    press(nvim, "2GA more<Esc>")
    open_list(nvim)
    assert listed(nvim) == ["a.txt:2 robin +1 -1, changed since by the person in Neovim"]


def test_each_action_in_a_busy_list_is_on_its_own_row_or_on_nothing(nvim, agent, root, scale):
    count, chance, done = scale(25, 200), random.Random(15), threading.Event()
    names = [f"file{number:03}.txt" for number in range(count + 10)]
    noise = [f"file{number:03}-busy.txt" for number in range(0, count, 5)]
    write_tree(root, dict.fromkeys([*names, *noise], "old\n"))
    for name in names:
        replace(agent, name, "old", "new")

    def keep_busy():
        while not done.wait(0.02):  # rows come and go all over the list
            name = random.choice(noise)
            was = (root / name).read_text()
            if was == "old\n":
                agent.call(
                    "edit", {"path": name, "edits": [{"oldString": was, "newString": "x\n"}]}
                )
            else:
                agent.call("undo", {"path": name})

    nvim.settle()
    open_list(nvim)
    (thread := threading.Thread(target=keep_busy)).start()
    decided = {}
    try:
        for name in chance.sample(names, count):
            verb = decided[name] = chance.choice(["keep", "revert"])
            press(nvim, "gg")
            row = next(n for n, line in enumerate(nvim.lines(), 1) if line.startswith(name))
            # The person has seen the row, and takes a while to get there and to type the command.
            for keys in (f"{row}G", ":Ropewalk ", f"{verb}<CR>"):
                done.wait(chance.uniform(0, 0.05))
                nvim.type(keys)
            wait_until(lambda name=name: not any(re.match(name, line) for line in nvim.lines()))
    finally:
        done.set()
        thread.join()
    assert {name for name in names if (root / name).read_text() == "old\n"} == {
        name for name, verb in decided.items() if verb == "revert"
    }
    left = {row.partition(":")[0] for row in listed(nvim)} - set(noise)
    assert left == set(names) - set(decided)


def test_a_row_whose_change_has_gone_does_nothing(nvim, agent, root):
    write_tree(root, {"a.txt": "a\n", "b.txt": "b\n"})
    replace(agent, "a.txt", "a", "A")
    replace(agent, "b.txt", "b", "B")
    nvim.settle()
    open_list(nvim)
    assert agent.call("undo", {"path": "a.txt"}).ok
    wait_until(lambda: "no longer" in listed(nvim)[0])
    for scope in ("", "file", "run"):
        assert "no change to review here" in nvim.command(f"Ropewalk revert {scope}")
    assert (root / "b.txt").read_text() == "B\n"
