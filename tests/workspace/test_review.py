"""The hunks that editors mark, keep and revert."""

import pytest

from tests.harness.agents import Agent, done, viewer
from tests.harness.home import tree, wait_until, write_tree
from tests.harness.lsp import PluginEditor

TEXT = "".join(f"line {number}\n" for number in range(1, 21))


def changes(editor, root):
    files = editor.request("ropewalk/changes", {"folders": [root.as_uri()]})["result"]["files"]
    return {file["uri"].rpartition("/")[2]: file for file in files}


def marks(editor, root, name="a"):
    hunks = changes(editor, root).get(name, {"hunks": []})["hunks"]
    return [(hunk["startLine"], hunk["endLine"], hunk["before"]) for hunk in hunks]


def act(editor, verb, **target):
    reply = editor.request(f"ropewalk/{verb}", target)["result"]
    assert reply["ok"], reply["text"]


@pytest.mark.parametrize("asked", ["after every step", "at the end", "after a restart"])
def test_marks_follow_typing_and_merge_edits_of_one_place(own_home, root, asked):
    file, agent = root / "a", Agent(own_home, root, "exact")
    file.write_text(TEXT)
    with PluginEditor(own_home) as editor:
        editor.load(file)
        for step in (
            lambda: done(agent.replace(file, "line 5\n", "five\n5\n")),
            lambda: editor.type(file, "line 1\n", "top\n"),
            lambda: done(agent.replace(file, "five", "FIVE")),
            lambda: done(agent.replace(file, "line 10\n", "")),
            lambda: done(agent.replace(file, "line 15", "fifteen")),
            lambda: editor.type(file, "teen", "-"),
            lambda: editor.type(file, "line 6", "next to it "),
        ):
            step()
            if asked == "after every step":
                changes(editor, root)
        editor.save(file.as_uri())
        editor.settle()
        if asked == "after a restart":
            own_home.kill()
        with PluginEditor(own_home) as second:
            assert marks(second, root) == [
                (5, 7, "line 5\n"),
                (11, 11, "line 10\n"),
                (15, 16, "line 15\n"),
            ]
            original = second.request("ropewalk/original", {"uri": file.as_uri()})["result"]["text"]
            assert original == "top\n" + TEXT.replace("line 6", "next to it line 6")


def test_hunks_of_one_call_are_kept_and_reverted_apart(home, root):
    file, agent = root / "a", Agent(home, root, "exact")
    file.write_text(TEXT)
    done(agent.write("other", "x\n"))
    done(
        agent.call(
            "Edit",
            file,
            edits=[{"oldText": f"line {n}\n", "newText": f"{n}\n"} for n in (3, 9, 15)],
        )
    )
    with PluginEditor(home) as editor:
        editor.load(file)
        first, second, _ = (hunk["id"] for hunk in changes(editor, root)["a"]["hunks"])
        act(editor, "keep", uri=file.as_uri(), hunk=first)
        act(editor, "revert", uri=file.as_uri(), hunk=second)
        assert marks(editor, root) == [(14, 15, "line 15\n")]
        act(editor, "revert", session=agent.client.session)
        assert changes(editor, root) == {}
        assert tree(root) == {"a": TEXT.replace("line 3\n", "3\n").encode()}
        assert editor.text(file) == file.read_text()
    done(agent.undo(file))
    assert file.read_text() == TEXT


def test_a_mark_goes_and_comes_back_with_the_editors_own_undo_and_redo(home, root):
    file = root / "a"
    file.write_text(TEXT)
    done(Agent(home, root, "exact").replace(file, "line 5", "five"))
    with PluginEditor(home) as editor:
        editor.load(file)
        for old, new, expected in [
            ("five", "line 5", []),
            ("line 5", "five", [(4, 5, "line 5\n")]),
        ]:
            editor.type(file, "\n", new, replacing=old)
            assert marks(editor, root) == expected
        editor.request("shutdown")


@pytest.mark.parametrize("asked_before", [True, False])
def test_deleted_lines_that_a_person_put_back_are_not_doubled(home, root, asked_before):
    file, agent = root / "a", Agent(home, root, "exact")
    file.write_text(TEXT)
    with PluginEditor(home) as editor:
        editor.load(file)
        done(agent.replace(file, "line 5\n", ""))
        assert not asked_before or marks(editor, root) == [(4, 4, "line 5\n")]
        editor.type(file, "line 6", "line 5\n")
        assert marks(editor, root) == []
        done(agent.undo(file))
        assert editor.text(file) == TEXT
        editor.request("shutdown")


def test_created_deleted_and_moved_files(home, root):
    files, agent = {"gone": "gone\n", "from": TEXT}, Agent(home, root, "apply_patch")
    write_tree(root, files)
    done(agent.change_lines("from", 0, ["line 5"], ["five"]))
    done(
        agent.apply(
            "*** Add File: new\n+new\n*** Delete File: gone\n*** Update File: from\n*** Move to: to\n"
        )
    )
    with PluginEditor(home) as editor:
        found = changes(editor, root)
        assert {name: file["kind"] for name, file in found.items()} == {
            "new": "created",
            "gone": "deleted",
            "to": "moved",
        }
        assert marks(editor, root, "to") == [(4, 5, "line 5\n")]
        act(editor, "revert", uri=found["to"]["uri"], hunk=found["to"]["hunks"][0]["id"])
        assert (root / "to").read_text() == TEXT
        for file in found.values():
            act(editor, "revert", uri=file["uri"])
        assert changes(editor, root) == {}
    assert tree(root) == {name: text.encode() for name, text in files.items()}


@pytest.mark.parametrize(("agent", "left"), [(0, "line 5\nadded\n"), (1, "five\n")])
def test_one_agents_part_of_a_shared_hunk_is_reverted(home, root, agent, left):
    write_tree(root, {"a": TEXT})
    agents = [Agent(home, root, "exact") for _ in range(2)]
    done(agents[0].replace(root / "a", "line 5\n", "five\n"))
    done(agents[1].replace(root / "a", "five\n", "five\nadded\n"))
    with PluginEditor(home) as editor:
        file = changes(editor, root)["a"]
        (hunk,) = file["hunks"]
        session = hunk["sessions"][agent]["id"]
        act(editor, "revert", uri=file["uri"], hunk=hunk["id"], session=session)
    assert (root / "a").read_text() == TEXT.replace("line 5\n", left)


def test_a_revert_of_a_run_is_taken_back_and_awaits_review_again(home, root):
    write_tree(root, {"a": TEXT, "gone": "gone\n", "old": "old\n"})
    patch = (
        "*** Update File: a\n@@\n-line 5\n+five\n*** Delete File: gone\n"
        "*** Add File: sub/new\n+new\n*** Update File: old\n*** Move to: moved\n"
    )
    before = tree(root)
    done(Agent(home, root, "apply_patch").apply(patch))
    with PluginEditor(home) as editor:
        after, listing = tree(root), changes(editor, root)
        original = editor.request("ropewalk/original", {"uri": (root / "moved").as_uri()})
        assert original["result"]["movedFrom"] == (root / "old").as_uri()
        run = listing["a"]["sessions"][0]["id"]
        reverted = editor.request("ropewalk/revert", {"session": run})["result"]
        assert (tree(root), changes(editor, root)) == (before, {})
        assert reverted["summary"].startswith("Reverted change")
        act(editor, "unrevert", operation=reverted["operation"])
        assert (tree(root), changes(editor, root)) == (after, listing)
        for operation in (reverted["operation"], listing["a"]["through"]):
            again = editor.request("ropewalk/unrevert", {"operation": operation})["result"]
            assert (again["ok"] and "operation" in again, tree(root)) == (False, after)


@pytest.mark.parametrize("agents_root", ["the project", "/"])
def test_a_conflict_names_its_file_and_keeps_its_lines(home, root, agents_root):
    file = root / "a"
    file.write_text(TEXT)
    agent = Agent(home, "/" if agents_root == "/" else root, "exact")
    done(agent.replace(file, "line 5\n", "five\n"))
    file.write_text(TEXT.replace("line 5\n", "FIVE\n"))
    with PluginEditor(home) as editor:
        reply = editor.request("ropewalk/revert", {"uri": file.as_uri()})["result"]
    name = file if agents_root == "/" else "a"
    assert reply["summary"].startswith(f"Cannot revert: in {name}, line 5 changed since")
    assert reply["text"].splitlines()[:3] == [
        reply["summary"],
        "Before the edit, the text there was:",
        "line 5",
    ]


def test_a_rename_that_an_editors_own_question_finds_is_announced(home, root):
    (file := root / "old.txt").write_text("one\ntwo\nthree\n")
    with PluginEditor(home) as editor:
        done(viewer(home, file).replace("old.txt", "two", "TWO"))
        file.rename(new := root / "new.txt")
        # This comes before the watcher's look, which then finds nothing at the old path.
        editor.request("ropewalk/changes", {"uris": [file.as_uri()]})
        wait_until(lambda: new.as_uri() in str(editor.sent("ropewalk/changesUpdated")), 5)
