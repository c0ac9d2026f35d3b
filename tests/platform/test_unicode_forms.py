"""`root` must be on a disk that folds Unicode form and case."""

import os

import pytest

from tests.harness.agents import Agent, done
from tests.harness.history import ask
from tests.harness.home import write_tree
from tests.harness.lsp import PluginEditor

COMPOSED, DECOMPOSED = "caf\u00e9.py", "cafe\u0301.py"


@pytest.mark.parametrize(
    ("stored", "asked"),
    [
        (COMPOSED, DECOMPOSED),
        (DECOMPOSED, COMPOSED.upper()),
        ("\ud55c/1", "\u1112\u1161\u11ab/1"),  # Hangul has no case
        ("Папка/Файл", "папка/файл"),
    ],
)
def test_an_edit_under_another_form_goes_to_the_unsaved_buffer(home, root, stored, asked):
    write_tree(root, {stored: "a = 1\n"})
    with PluginEditor(home) as editor:
        editor.load(root / stored, unsaved="a = 1\ntyped = 0\n")
        agent = Agent(home, root)
        done(agent.read(asked))
        done(agent.replace(asked, "a = 1", "a = 2"))
        assert editor.text(root / stored) == "a = 2\ntyped = 0\n"
        assert (root / stored).read_text() == "a = 1\n"


def test_a_rename_of_form_alone_lands_and_is_undone(home, root):
    write_tree(root, {DECOMPOSED: "a\n"})
    done(Agent(home, root).call("move", DECOMPOSED, to=COMPOSED))
    assert os.listdir(root) == [COMPOSED]
    assert ask(home, root, "undo")["ok"]
    assert os.listdir(root) == [DECOMPOSED]
