"""Undo keeps what others have done since, or refuses."""

import pytest

from tests.harness.agents import Agent, done, refused, rewrite, viewer

TEXT = "".join(f"line {number}\n" for number in range(1, 31))


@pytest.fixture
def file(root):
    (root / "a.py").write_text(TEXT)
    return root / "a.py"


@pytest.mark.parametrize(
    ("later", "undone"),
    [
        (("line 11", "eleven"), True),
        (("line 1\n", "top\n" * 9), True),
        (("ten", "ten # note"), False),
        (("ten", "TEN"), False),
    ],
)
def test_undo_keeps_later_work_or_refuses_and_stays(home, file, later, undone):
    before, agent = file.read_text(), viewer(home, file)
    done(agent.replace_lines(file, 10, 10, "ten"))
    rewrite(file, *later)
    if undone:
        done(agent.undo(file))
        assert file.read_text() == before.replace(*later, 1)
    else:
        assert "was:\nline 10" in refused(agent.undo(file), "undo_conflict")
        rewrite(file, *reversed(later))
        done(agent.undo(file))
        assert file.read_text() == before


def test_undo_does_not_mistake_a_copy_for_its_own_edit(home, file):
    body = "a\nb\nc\n{}\nd\ne\nf\n"
    file.write_text(body.format("old") + body.format("new"))
    agent = viewer(home, file)
    done(agent.replace(file, "old", "new"))
    rewrite(file, "new", "theirs")
    refused(agent.undo(file), "undo_conflict")


def test_undo_of_a_create_or_a_delete_overwrites_nothing(home, file):
    agent = viewer(home, file, "apply_patch")
    done(agent.apply("*** Add File: b\n+b\n"))
    done(agent.apply("*** Delete File: a.py\n"))
    for path in (file, file.with_name("b")):
        path.write_text("theirs\n")
        refused(agent.undo(path), "undo_conflict")
        assert path.read_text() == "theirs\n"


def test_undo_does_not_take_an_equal_line_of_another_function(home, file):
    file.write_text("def a():\n    x = 1\n    return x\n\n\ndef b():\n    y = 2\n    return y\n")
    agent = viewer(home, file)
    done(agent.replace(file, "return x", "return None"))
    rewrite(file, "return None", "return x + 1")
    rewrite(file, "return y", "return None")
    refused(agent.undo(file), "undo_conflict")


def test_undo_of_a_deletion_passes_a_change_nearby(home, file):
    text = "a b c d GONE }  e }  f ".replace(" ", "\n")
    file.write_text(text)
    agent = viewer(home, file)
    done(agent.replace(file, "GONE\n", ""))
    rewrite(file, "c\n", "c\ntheirs\n")
    done(agent.undo(file))
    assert file.read_text() == text.replace("c\n", "c\ntheirs\n")


def test_a_call_of_many_hunks_is_undone_after_an_outside_change(home, file):
    text = "".join(f"value {n}\n" + "old\n" * (n % 20 == 0) for n in range(40_000))
    file.write_text(text)
    agent = Agent(home, file.parent, "legacy")
    done(agent.replace(file, "old", "new", replaceAll=True))
    rewrite(file, "value 0", "# header\nvalue 0")
    done(agent.undo(file))
    assert file.read_text() == "# header\n" + text
