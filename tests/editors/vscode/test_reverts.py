"""A click acts on its own row, a conflict has ways round it, and a revert can be taken back."""

import itertools
import random
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from playwright.sync_api import expect

from tests.editors.vscode.harness.calls import patch, replace
from tests.harness.home import tree, wait_until, write_tree

LINES = "one\ntwo\nthree\nfour\nfive\nsix\n"

pytestmark = pytest.mark.usefixtures("side_bar")


@pytest.mark.trial
def test_clicks_beside_a_busy_agent_act_on_their_own_row(window, home, root, agent, opened, scale):
    names = ["a.txt", "b.txt"]
    write_tree(root, dict.fromkeys(names, "plain\n") | {"z-busy.txt": "0;\n"})
    active = opened("y-active.txt", "plain\n")
    replace(agent, active, "plain", "edited")
    busy, stop = home.connect(root, "legacy", agent="busy"), threading.Event()

    def keep_editing():
        for number in itertools.takewhile(lambda _: not stop.wait(0.05), itertools.count()):
            replace(busy, root / "z-busy.txt", f"{number};", f"{number + 1};")

    def is_edited(name):
        return (root / name).read_text() == "edited\n"

    rng, clicks, acted = random.Random(1), scale(10, 200), 0
    with ThreadPoolExecutor(1) as thread:
        editing = thread.submit(keep_editing)
        try:
            for _ in range(clicks):
                for name in itertools.filterfalse(is_edited, names):
                    replace(agent, root / name, "plain", "edited")
                expect(window.row(".txt")).to_have_count(4)
                name, other = rng.sample(names, 2)
                window.click_action_blindly(window.row(name), "Revert File", rng.randrange(80))
                with suppress(AssertionError):  # a click may come to nothing
                    acted += wait_until(lambda name=name: not is_edited(name), 3)
                if not is_edited(name):
                    expect(window.row(name)).to_have_count(0)
                assert is_edited(other) and is_edited(active.name)
        finally:
            stop.set()
        editing.result()
    print(f"{acted} of {clicks} clicks reverted their row, and the others nothing")
    assert acted > clicks // 2
    expect(window.notifications).to_have_count(0)


def test_a_revert_of_a_whole_run_is_taken_back(window, home, root, opened):
    write_tree(root, {"closed.txt": LINES, "doomed.txt": "doomed\n", "old.txt": "old\n"})
    opened("open.txt", LINES)
    before = tree(root)
    result = patch(
        home,
        root,
        *(f"*** Update File: {name}.txt\n@@\n-two\n+TWO" for name in ("open", "closed")),
        "*** Add File: fresh.txt\n+fresh",
        "*** Delete File: doomed.txt",
        "*** Update File: old.txt\n*** Move to: new.txt",
    )
    assert result.ok, result.text
    after = tree(root)
    window.click_action(window.row("fresh.txt"), "Revert File")
    window.click_action(window.row("4 files"), "Revert Agent's Run")
    expect(window.status).to_have_text("Ropewalk")
    assert tree(root) == before

    window.click(window.status_item("undoRevert"))
    expect(window.status).to_contain_text("4 files to review")
    window.command("Ropewalk: Undo Revert")
    expect(window.status).to_contain_text("5 files to review")
    assert tree(root) == after
    window.expect_marks(2)
    expect(window.row("5 files")).to_contain_text("patcher")

    window.command("Ropewalk: Keep All")
    expect(window.status).to_have_text("Ropewalk")
    assert tree(root) == after


def test_a_conflict_is_shown_whole_and_can_be_overruled(window, agent, opened):
    file = opened("notes.txt", LINES)
    replace(agent, file, "one\ntwo", "first\nsecond")
    window.press("Control+Home", "ArrowRight", "ArrowRight")
    window.type("12")
    expect(window.lenses).to_contain_text("changed since by")
    window.command("Ropewalk: Revert File")
    expect(window.notifications).to_contain_text([re.compile("notes.txt.*changed since")])
    window.click(window.button("Show Details"))
    wait_until(lambda: "\none\ntwo\n" in window.text() and "fi12rst" in window.text())
    window.picture("conflict")
    window.click(window.button("Revert Anyway"))
    window.tab("notes.txt").click()
    window.expect_text(LINES)
    window.click(window.status_item("undoRevert"))
    window.expect_text(LINES.replace("one\ntwo", "fi12rst\nsecond"))


def test_the_rest_of_a_run_is_reverted_around_a_conflict(window, root, agent):
    write_tree(root, {"a.txt": LINES, "b.txt": LINES})
    for name in ("a.txt", "b.txt"):
        replace(agent, root / name, "two", "TWO")
    (root / "b.txt").write_text(LINES.replace("two", "mine"))
    before = tree(root)
    window.click_action(window.row("2 files"), "Revert Agent's Run")
    expect(window.notifications).to_contain_text(["b.txt"])
    window.picture("one-file-of-a-run-conflicts")
    assert tree(root) == before
    window.click(window.button("Revert the Rest"))
    expect(window.status).to_contain_text("1 file to review")
    assert tree(root) == before | {"a.txt": LINES.encode()}


def test_a_run_is_reverted_only_where_it_was_listed(window, home, root, tmp_path):
    files = [root / "here.txt", tmp_path / "elsewhere.txt"]
    agent = home.connect([root, tmp_path], "legacy")
    for file in files:
        file.write_text(LINES)
        replace(agent, file, "two", "TWO")
    window.click_action(window.row("1 file"), "Revert Agent's Run")
    expect(window.status).to_have_text("Ropewalk")
    assert [file.read_text() for file in files] == [LINES, LINES.replace("two", "TWO")]


@pytest.mark.trial
def test_rows_open_and_take_verdicts_while_other_rows_come_and_go(window, home, root, agent, scale):
    names = ["a.txt", "b.txt"]
    write_tree(root, dict.fromkeys(names, "0\n"))
    stop, steps = threading.Event(), ["*** Add File: z.txt\n+z", "*** Delete File: z.txt"]

    def keep_creating():
        for step in itertools.takewhile(lambda _: not stop.wait(0.2), itertools.cycle(steps)):
            assert patch(home, root, step).ok

    with ThreadPoolExecutor(1) as thread:
        creating = thread.submit(keep_creating)
        try:
            for number, name in zip(range(scale(3, 12)), itertools.cycle(names)):
                replace(agent, root / name, (root / name).read_text(), f"{number + 1}\n")
                window.click(window.row(name))
                expect(window.page.locator(".tab.active")).to_contain_text(name)
                window.click_action(window.row(name), "Keep File")
        finally:
            stop.set()
        creating.result()
    expect(window.notifications).to_have_count(0)
