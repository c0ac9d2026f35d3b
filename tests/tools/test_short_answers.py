"""An answer shows where new text went, and does not repeat it."""

import pytest

from tests.harness.agents import DIALECTS, Agent, done

NEW = [f"value_{number} = compute({number})" for number in range(17)]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_only_the_ends_of_a_long_text_are_shown(home, root, dialect):
    (root / "a").write_text("top\nold\nbottom\n")
    agent = Agent(home, root, dialect)
    done(agent.read("a"))
    text = done(agent.change_lines("a", 2, ["old"], NEW)).text
    assert [line for line in NEW if line in text] == [NEW[0], NEW[-1]]
    assert "top" in text and "bottom" in text
    # The rows between count as seen all the same.
    done(agent.change_lines("a", 10, [NEW[8]], ["middle"]))
    assert (root / "a").read_text().split("\n")[8:11] == [NEW[7], "middle", NEW[9]]


def test_many_changes_are_named_by_their_lines(home, root):
    lines = [f"line {number} of a file that has many\n" for number in range(1, 101)]
    (root / "a").write_text("".join(lines))
    agent = Agent(home, root)
    done(agent.read("a"))
    text = done(agent.write("a", "".join(lines).replace("5 of", "5 in"))).text
    assert len(text) < 1200
    assert "(Also changed: lines 55, 65, 75, 85, 95.)" in text


@pytest.mark.parametrize("dialect", ["exact", "hashline"])
def test_an_undo_shows_the_text_that_is_back(home, root, dialect):
    (root / "a").write_text("\n".join(NEW) + "\n")
    agent = Agent(home, root, dialect)
    done(agent.read("a"))
    done(agent.change_lines("a", 1, NEW, ["gone"]))
    text = done(agent.undo("a")).text
    assert all(line in text for line in NEW)
