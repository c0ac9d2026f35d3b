"""Completion gives the same text beside an agent as without one."""

import random
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.editors.nvim.steps import opened, press, replace
from tests.harness.home import wait_until

WORDS = "calculateTotal calculateTax calculator uniqueName"
TEXT = f"top\n{WORDS}\nhere\nbelow\nend"
# The keys that open a menu, and those that choose from it.
OPENINGS = ["calc<C-n>", "calculateT<C-n>", "calc<C-p>", "calc<C-n><C-n>", "uniq<C-n>"]
OPENINGS += ["calc<C-n><C-p>", "calc<C-n><Down>", "calc<C-n><C-p>ulateT"]
CHOICES = ["<C-y>", "<C-n><C-y>", "<C-p><C-y>", "<C-e>", "<CR>", "(", "<C-n><C-n>x"]
FUNCTION = """
function Complete(finds_start)
  return finds_start == 1 and vim.fn.col(".") - 1 or { "first", "second" }
end
vim.o.completefunc = "v:lua.Complete"
"""


def press_one_by_one(nvim, keys):
    """A key that is waiting would cut the search for completions short."""
    for key in re.findall("<[^>]+>|[^<]+", keys):
        nvim.api("nvim_input", key)
        nvim.command("redraw")


def agent_edit(agent, file, number):
    place = ("top", "below", "top", "end")[number % 4]
    replace(agent, file, place, f"{place}\n# {number}")


@pytest.mark.parametrize("options", ["", "menuone,noselect", "menuone,noinsert"])
def test_completions_among_edits_give_the_text_that_they_give_alone(
    start, agent, root, scale, options
):
    count, chance = scale(8 if options else 24, 60 if options else 200), random.Random(options)
    rounds = [(OPENINGS[n % len(OPENINGS)], chance.choice(CHOICES)) for n in range(count)]
    texts = []
    for name in ("alone.txt", "beside.txt"):
        nvim = start(terminal=True, config=f"vim.o.completeopt = '{options}'" * bool(options))
        file = opened(nvim, root / name, TEXT)
        press(nvim, "3Go")
        for number, (opening, choice) in enumerate(rounds):
            press_one_by_one(nvim, opening)
            if name == "beside.txt":
                agent_edit(agent, file, number)
            press_one_by_one(nvim, f"{choice};<CR>")
        texts.append(nvim.lines())
    alone, beside = texts
    assert [line for line in beside if not line.startswith("#")] == alone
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
