"""What the person sees in each host's terminal, and that its prompt and rewind still work."""

import pytest

from tests.editors.nvim.driver import Neovim
from tests.harness.git import commit_all
from tests.harness.home import wait_until, write_tree
from tests.hosts.own_tools import HOSTS, OwnTools

_READY = {"claude": "manual mode", "opencode": "Ask anything", "pi": "[Extensions]"}
_PROMPT = {"claude": "Do you want to", "opencode": "Permission required"}


def _answer(lab, terminal, shown, *keys):
    """Waits for the host's prompt with a text in it, and presses keys until it is gone."""
    if prompt := _PROMPT.get(lab.host):  # pi has none
        terminal.shows(prompt)
        terminal.shows(shown)
        terminal.press_until(lambda: prompt not in terminal.output(), *keys)


def _rewind(lab, terminal):
    if lab.host == "opencode":
        terminal.press_until(lambda: "reverted" in terminal.output(), "C-x", "u")
        return
    terminal.submit("/rewind")
    terminal.shows("(current)")
    terminal.press_until(lambda: "Restore code and" in terminal.output(), "Up", "Enter")
    terminal.press_until(lambda: "Restore code and" not in terminal.output(), "Enter")


@pytest.mark.parametrize("host", HOSTS)
def test_prompts_diffs_notices_and_rewind(host):
    with OwnTools(host) as lab:
        saved, unsaved, other = (lab.root / n for n in ("saved.py", "unsaved.txt", "other.txt"))
        write_tree(lab.root, {saved: "x = 1\n", unsaved: "one\n", other: "one\n"})
        commit_all(lab.root)
        if host == "opencode":
            lab.set_opencode_rules("ask")
        elif host == "claude":
            (lab.user / ".claude/settings.json").unlink()
        lab.ropewalk("install", host)
        asking = ["--permission-mode", "default"] if host == "claude" else []
        with lab.start_in_terminal(*asking) as terminal:
            terminal.shows(_READY[host])
            terminal.submit("go on")
            terminal.call(*lab.read(saved))
            terminal.send(lab.edit(saved, "x = 1", "x = 22"))
            _answer(lab, terminal, "x = 22", "Enter")
            assert "Edited saved.py" in terminal.result()
            terminal.shows("x = 22")

            with Neovim(lab.home, lab.root) as nvim:
                nvim.open(unsaved)
                nvim.command("normal! Gotyped")
                nvim.settle()
                terminal.call(*lab.read(unsaved))
                terminal.send(lab.edit(unsaved, "typed", "EDITED"))
                _answer(lab, terminal, "EDITED", "Enter")
                terminal.result()
                terminal.shows("EDITED")
                assert (nvim.lines(), unsaved.read_text()) == (["one", "EDITED"], "one\n")
            terminal.send(lab.companion("replace", old="one", new="REPLACED", path=str(other)))
            _answer(lab, terminal, "+REPLACED" if host == "claude" else "REPLACED", "Enter")
            terminal.result()
            assert other.read_text() == "REPLACED\n"

            terminal.send(lab.shell("touch made.txt"))
            if host != "pi":
                terminal.shows(_PROMPT[host])
                other.write_text("saved by the person, during the prompt\n")
            _answer(lab, terminal, "touch made.txt", "Enter")
            terminal.result()
            entry = lab.ropewalk("log", "--limit", 1)
            assert "touch made.txt" in entry and "other.txt" not in entry
            assert "stepped aside" not in terminal.output()

            lab.home.kill()
            terminal.call(*lab.read(saved))
            terminal.shows("daemon died")
            lab.home.kill()
            terminal.call(*lab.read(saved))
            assert terminal.output().count("daemon died") <= 1  # opencode's notice fades
            terminal.send()
            if host != "pi":  # which has no rewind for files
                terminal.shows("done")
                _rewind(lab, terminal)
                wait_until(lambda: saved.read_text() == "x = 1\n")
