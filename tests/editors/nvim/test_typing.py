"""An agent edits a buffer while keys keep arriving through the terminal."""

import itertools
import random
import threading
import time
from collections import Counter

from tests.editors.nvim.steps import opened
from tests.harness.home import wait_until

KINDS = ("by_text", "by_line", "by_symbol")
# 150 words a minute, and a key held down.
HUMAN_PAUSE, FRANTIC_PAUSE = 0.08, 0.004
GUARD_OFF = 'require("ropewalk.guard").objection = function() end'


def program(typed, by_text, by_line, by_symbol):
    """Typing moves the text target along its line, and the symbol down."""
    return (
        f"by_line = {by_line}\n"
        f'notes = """{typed}|by_text {by_text}|"""\n'
        f"def by_symbol():\n    return {by_symbol}\n"
    )


class Typist(threading.Thread):
    def __init__(self, nvim, pause):
        super().__init__()
        self.nvim, self.pause, self.typed, self.done = nvim, pause, "", threading.Event()

    def run(self):
        for key in itertools.cycle("naïve 🙂 keys go in\r"):
            self.nvim.type(key)
            self.typed += key.replace("\r", "\n")
            if self.done.wait(self.pause):
                return


def arguments(kind, old, new):
    if kind == "by_text":
        return {"edits": [{"oldString": f"|by_text {old}|", "newString": f"|by_text {new}|"}]}
    if kind == "by_line":
        return {"edits": [{"startLine": 1, "endLine": 1, "content": f"by_line = {new}"}]}
    return {"symbol": "by_symbol", "content": f"def by_symbol():\n    return {new}"}


def race(nvim, agent, root, pause, edits, *, kinds=KINDS, gives_up=False, tries=1):
    """What was typed, the text that it and the acknowledged edits should give, and outcomes."""
    values, outcomes = dict.fromkeys(KINDS, 0), Counter()
    file = opened(nvim, root / "race.py", program("", **values))
    nvim.command("setlocal noautoindent indentexpr= indentkeys=")
    nvim.type("2Gf|i")
    wait_until(lambda: nvim.api("nvim_get_mode")["mode"] == "i")
    assert agent.call("read", {"path": str(file)}).ok
    typist, chance = Typist(nvim, pause), random.Random(0)
    typist.start()
    try:
        for number, kind in zip(range(1, edits + 1), itertools.cycle(kinds)):
            call = {"path": str(file)} | arguments(kind, values[kind], number)
            for _ in range(tries):
                result = agent.call("edit", call)
                outcomes[result.code or "landed"] += 1
                if result.code not in ("busy", "editor_busy"):
                    break
            if result.ok:
                values[kind] = number
            elif gives_up:
                break
            time.sleep(chance.uniform(0, pause / 2))  # so that keys meet edits at every stage
    finally:
        typist.done.set()
        typist.join()
    nvim.type("\x1c\x0e")  # CTRL-\ CTRL-N, which comes after every key
    wait_until(lambda: nvim.api("nvim_get_mode")["mode"] == "n")
    print(f"{len(typist.typed)} keys, {dict(outcomes)}")
    return typist.typed, program(typist.typed, **values), outcomes


def test_edits_succeed_and_nothing_is_lost_at_a_human_speed(start, agent, root, scale):
    nvim = start(terminal=True)
    # On a loaded machine an attempt can outlast the pause between keys, and is then refused.
    _, expected, outcomes = race(nvim, agent, root, HUMAN_PAUSE, edits := scale(150, 500), tries=5)
    assert nvim.text() == expected
    assert outcomes["landed"] == edits >= outcomes.total() * 0.9, outcomes


def test_nothing_is_lost_under_frantic_typing(start, agent, root, scale):
    nvim = start(terminal=True)
    _, expected, outcomes = race(nvim, agent, root, FRANTIC_PAUSE, scale(60, 500))
    assert nvim.text() == expected
    # On a loaded machine Neovim falls seconds behind such keys, which is answered as a stall.
    assert outcomes["landed"], outcomes
    assert set(outcomes) <= {"landed", "busy", "editor_busy", "uncertain"}, outcomes


def test_the_same_race_mangles_the_text_without_the_guard(start, agent, root):
    nvim = start(terminal=True)
    nvim.lua(GUARD_OFF)
    # Every key moves the target of this kind, so nearly every stale edit does harm.
    for _ in range(10):
        nvim.command("bwipeout!")
        typed, expected, _ = race(
            nvim, agent, root, FRANTIC_PAUSE, 500, kinds=["by_text"], gives_up=True
        )
        if is_mangled := f'"""{typed}|by_text ' not in nvim.text():
            break
    assert is_mangled and nvim.text() != expected
