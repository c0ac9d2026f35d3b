"""Completion gives the same text beside an agent as without one."""

import random
import re
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice

import pytest

from tests.editors.nvim.steps import opened, press, replace
from tests.harness.home import wait_until

WORDS = "calculateTotal calculateTax calculator uniqueName"
TEXT = f"top\n{WORDS}\nhere\nbelow\nend"
# The keys that open a menu, and those that choose from it.
OPENINGS = ["calc<C-n>", "calculateT<C-n>", "calc<C-p>", "calc<C-n><C-n>", "uniq<C-n>"]
OPENINGS += [
    "calc<C-n><C-p>",
    "calc<C-n><Down>",
    "calc<C-n><C-p>ulateT",
    "calc<C-n><C-p>ulateT<C-n>",
]
CHOICES = ["<C-y>", "<C-n><C-y>", "<C-p><C-y>", "<CR>", "(", "<C-n><C-n>x", "<C-e>"]
FUNCTION = """
function Complete(finds_start)
  return finds_start == 1 and vim.fn.col(".") - 1 or { "first", "second" }
end
vim.o.completefunc = "v:lua.Complete"
"""


def press_one_by_one(nvim, keys, pause=lambda: 0):
    """A key that is waiting would cut the search for completions short."""
    for key in re.findall("<[^>]+>|[^<]+", keys):
        nvim.api("nvim_input", key)
        nvim.command("redraw")
        time.sleep(pause())


def agent_edit(agent, file, number, delay=0):
    time.sleep(delay)
    place = ("top", "below", "top", "end")[number % 4]
    replace(agent, file, place, f"{place}\n# {number}")


@pytest.mark.parametrize(
    ("options", "edits_come"),
    [
        ("", "at the menu"),
        ("", "at any time"),
        ("completeopt=menuone,noselect", "at the menu"),
        ("completeopt=menuone,noinsert", "at the menu"),
        ("autocomplete", "at any time"),
    ],
)
def test_completions_among_edits_give_the_text_that_they_give_alone(
    start, agent, root, scale, options, edits_come
):
    count, chance = scale(9, 126 if options else 200), random.Random(15)
    # In 126 rounds, each opening meets each choice and an edit above.
    rounds = list(islice(zip(cycle(OPENINGS), cycle(CHOICES)), count))
    texts = []
    for name in ("alone.txt", "beside.txt"):
        nvim = start(terminal=True, config=f"vim.cmd('silent! set {options}')" * bool(options))
        file = opened(nvim, root / name, TEXT)
        press(nvim, "3Go")
        for number, (opening, choice) in enumerate(rounds):
            closing = f"{choice};<CR>"
            if name == "alone.txt":
                press_one_by_one(nvim, opening + closing)
            elif edits_come == "at the menu":
                press_one_by_one(nvim, opening)
                agent_edit(agent, file, number)
                press_one_by_one(nvim, closing)
            else:
                with ThreadPoolExecutor() as pool:
                    edit = pool.submit(agent_edit, agent, file, number, chance.uniform(0, 0.2))
                    press_one_by_one(nvim, opening + closing, lambda: chance.expovariate(12))
                    edit.result()
        texts.append(nvim.lines())
    alone, beside = texts
    typed = [line for line in beside if not line.startswith("#")]
    pieces = ("\n".join(lines).split(";") for lines in (typed, alone))
    differing = [each for each in zip(rounds, *pieces, strict=False) if each[1] != each[2]]
    assert typed == alone, "\n".join(map(str, differing))
    assert sum(line.startswith("#") for line in beside) == count


def test_an_edit_waits_for_a_menu_that_cannot_be_opened_again(start, agent, root):
    nvim = start(terminal=True, config=FUNCTION)
    file = opened(nvim, root / "a.txt", "top\n")
    nvim.lua("""
        local completion = require("ropewalk.completion")
        local is_in_the_way = completion.is_in_the_way
        completion.is_in_the_way = function(...)
          vim.g.asked = (vim.g.asked or 0) + 1
          return is_in_the_way(...)
        end
    """)
    press(nvim, "o<C-x><C-u>")
    with ThreadPoolExecutor() as pool:
        edit = pool.submit(replace, agent, file, "top\n", "top\nmore\n")
        wait_until(lambda: nvim.lua("return vim.g.asked or 0") > 10)  # past the usual retries
        press(nvim, "<C-n><C-y>;")
        edit.result()
    assert sorted(nvim.lines()) == ["more", "second;", "top"]


def test_an_insert_below_the_last_line_leaves_the_cursor(nvim, agent, root):
    file = opened(nvim, root / "a.txt", "first\ntotal =")
    press(nvim, "GA 1")
    replace(agent, file, "first\ntotal = 1", "FIRST\ntotal = 1\nagent line")
    press(nvim, "23")
    assert nvim.lines() == ["FIRST", "total = 123", "agent line"]
