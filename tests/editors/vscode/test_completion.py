"""Suggestions, closing brackets and the cursor behave as they do with no agent."""

import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.editors.vscode.harness.calls import call, read, replace

WORDS = ["calculateTotal", "calculateVolume", "formatAddress", "formatBalance"]
START = f"#top\n{' '.join(WORDS)}\n\n#bottom\n#end"
# Where an agent adds a line: the text that it quotes, and what it puts there.
PLACES = [("#top", "#{}\n#top"), ("#bottom", "#{}\n#bottom"), ("#end", "#{}\n#end")]


def complete(window, rng, pause_ms):
    """Types a call by choosing the first or second suggestion, and says how the line then reads."""
    first, steps = rng.choice([0, 2]), rng.randrange(2)
    letter, *others = WORDS[first][: rng.randint(3, 6)]
    window.keyboard.type(letter)
    # A slow window that is typed at before its list has come suggests the half-typed word itself.
    expect(window.suggestion).to_be_visible()
    window.keyboard.type("".join(others), delay=pause_ms)
    expect(window.suggestion).to_contain_text(WORDS[first][:6])
    expect(window.page.locator(".suggest-widget .monaco-list-row")).to_have_count(2)
    for _ in range(steps):
        window.press("ArrowDown")
    time.sleep(rng.random() * pause_ms / 300)  # a glance at the list
    window.press(rng.choice(["Enter", "Tab"]))
    window.keyboard.type('("', delay=pause_ms)
    window.keyboard.type('");\n', delay=pause_ms)
    return f'{WORDS[first + steps]}("");\n'


@pytest.mark.trial
def test_completions_among_edits_give_the_text_that_they_give_alone(window, agent, opened, scale):
    count = scale(8, 200)

    def session(name, count, edit, pause_ms):
        file = opened(name, START)
        window.go_to_line(3)
        rng, lines = random.Random(1), []
        with ThreadPoolExecutor(1) as thread:
            for number in range(count):
                editing = thread.submit(edit, file, number)
                lines.append(complete(window, rng, pause_ms))
                editing.result()
        window.save()
        text = file.read_text()
        window.close_everything()
        return text, START.replace("\n\n", f"\n{''.join(lines)}\n")

    def add_line(file, number):
        time.sleep(random.Random(number).random() * 0.6)
        if number % 4 < len(PLACES):
            old, new = PLACES[number % 4]
            replace(agent, file, old, new.format(number))
        else:
            replace(agent, file, last[0], f"{last[0]}\n#{number}.")
            last[0] = f"#{number}."

    last = ["#end"]
    alone, expected = session("alone.py", scale(3, 12), lambda *_: None, pause_ms=0)
    assert alone == expected
    text, expected = session("shared.py", count, add_line, pause_ms=40)
    shared = text.split("\n")

    added = [line for line in shared if line.strip("#.").isdigit()]
    assert sorted(int(line.strip("#.")) for line in added) == list(range(count))
    assert "\n".join(line for line in shared if line not in added) == expected
    print(f"{count} completions among {count} edits")


def test_a_list_that_is_left_open_does_not_block_the_agent(window, agent, opened):
    file = opened("notes.py", START)
    window.go_to_line(3)
    window.type("calculateT")
    expect(window.suggestion).to_contain_text("calculateTotal")
    replace(agent, file, "#top", "#new\n#top")
    expect(window.suggestion).to_contain_text("calculateTotal")
    window.press("Enter")
    window.expect_text("#new\n" + START.replace("\n\n", "\ncalculateTotal\n"))


def test_a_list_that_was_dismissed_stays_closed(window, agent, opened):
    file = opened("notes.py", START)
    window.go_to_line(3)
    window.type("calcul")
    expect(window.suggestion).to_be_visible()
    window.press("Escape")
    replace(agent, file, "#top", "#new\n#top")
    read(agent, file)
    window.press("Enter")
    window.expect_text("#new\n" + START.replace("\n\n", "\ncalcul\n\n"))


@pytest.mark.parametrize("ending", ["\n", "\r\n"], ids=["LF", "CRLF"])
def test_lines_added_below_the_last_leave_the_cursor_on_it(window, agent, opened, ending):
    file = opened("notes.py", f"if ready:{ending}    total = ")
    window.press("Control+End")
    window.type("1")
    added = "\n\tagent line $1 ${2:x} \\$ }\n  more"
    both = [
        {"oldString": "if ready:", "newString": "if ready:\n  \tfirst"},
        {"oldString": "total = 1", "newString": f"total = 1{added}"},
    ]
    result = call(agent, "edit", {"path": str(file), "edits": both})
    assert result.ok, result.text
    window.type("23")
    window.save()
    expected = f"if ready:\n  \tfirst\n    total = 123{added}"
    assert file.read_bytes().decode() == expected.replace("\n", ending)
