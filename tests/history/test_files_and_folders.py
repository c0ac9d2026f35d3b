"""Review and undo where a file has taken a folder's place, or a folder a file's."""

import shutil

import pytest

from tests.harness.agents import Agent, done
from tests.harness.history import ask
from tests.harness.home import tree, write_tree

SWAPS = pytest.mark.parametrize(
    ("old", "new"), [("a", "a/x"), ("a", "a/b/x"), ("a/x", "a"), ("a/b/x", "a")]
)


def swap(home, root, old, new, how="Delete File: {}\n"):
    write_tree(root, {old: "old\n"})
    agent = Agent(home, root, "apply_patch")
    done(agent.apply(f"*** {how.format(old)}"))
    shutil.rmtree(root / "a", ignore_errors=True)
    done(agent.apply(f"*** Add File: {new}\n+new\n"))
    return agent.client.session


@SWAPS
@pytest.mark.parametrize("how", ["Delete File: {}\n", "Update File: {}\n*** Move to: away\n"])
def test_one_undo_takes_back_a_swap(home, root, old, new, how):
    session = swap(home, root, old, new, how)
    swapped = tree(root)
    assert sorted(file["path"] for file in ask(home, root, "diff")["files"]) == sorted([old, new])
    reply = ask(home, root, "undo", session=session)
    assert (reply["ok"], tree(root)) == (True, {old: b"old\n"}), reply
    assert f"Change {reply['operation'] - 1} undid the rest first, in {new}" in reply["text"]
    assert "Left as" not in reply["text"]
    for undo in (reply["operation"], reply["operation"] - 1):
        assert ask(home, root, "undo", id=undo)["ok"]
    assert tree(root) == swapped


@pytest.mark.parametrize(
    ("old", "new", "theirs", "cause"),
    [("a", "a/x", "a/y", "a is now a folder"), ("a/x", "a", "a", "folder a, which is now a file")],
)
def test_a_swap_with_a_persons_work_in_it_is_refused_whole(home, root, old, new, theirs, cause):
    session = swap(home, root, old, new)
    write_tree(root, {theirs: "theirs\n"})
    before = tree(root)
    reply = ask(home, root, "undo", session=session)
    assert (reply["code"], tree(root)) == ("undo_conflict", before)
    assert cause in reply["text"]


def test_an_edit_in_a_folder_that_a_person_replaced_by_a_file(home, root):
    agent = Agent(home, root)
    done(agent.write("a/b/x", "new\n"))
    done(agent.write("other", "new\n"))
    shutil.rmtree(root / "a")
    write_tree(root, {"a": "theirs\n"})
    assert ask(home, root, "undo", session=agent.client.session)["ok"]
    assert tree(root) == {"a": b"theirs\n"}
