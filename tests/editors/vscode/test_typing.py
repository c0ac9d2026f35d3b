"""An agent edits a buffer while real keystrokes go into it."""

import itertools
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.editors.vscode.harness.calls import attempt_replace, call, read
from tests.harness.home import wait_until

PROSE = "the quick brown fox\njumps over a lazy dog\n"


def source(typed="", text="", line="", symbol=""):
    """Every edit adds something, so that a later one cannot hide the loss of an earlier one."""
    return f'"""\n{typed}|{text}<end>\n"""\n{line}# slot\n{symbol}def slot():\n    pass\n'


class Race:
    """The person types just before the agent's text, and above its lines and its symbol."""

    def __init__(self, window, agent, file):
        self._window, self._agent, self._file = window, agent, file
        self.parts = dict.fromkeys(("typed", "text", "line", "symbol"), "")
        self.refusals = []

    def run(self, pause_ms, edits, until_uncertain=False):
        """The text as the person saves it in the end."""
        self._window.go_to_line(2)
        self._type("x")
        with ThreadPoolExecutor(1) as thread:
            editing = thread.submit(self._edit, edits, until_uncertain)
            for key in itertools.cycle(PROSE):
                if editing.done():
                    break
                self._type(key, pause_ms)
            editing.result()
        self._type("!")
        self._window.save()
        return wait_until(lambda: "!" in (saved := self._file.read_text()) and saved)

    def _type(self, key, pause_ms=0):
        self._window.write(key, pause_ms)
        self.parts["typed"] += key

    def _edit(self, edits, until_uncertain):
        ways = {"text": self._by_text, "line": self._by_line, "symbol": self._by_symbol}
        for number, way in zip(range(edits), itertools.cycle(ways)):
            added, result = ways[way](number)
            if result.ok:
                self.parts[way] += added
            else:
                self.refusals.append(result)
            if until_uncertain and result.code == "uncertain":
                return

    def _by_text(self, number):
        added = f"{number},"
        return added, attempt_replace(self._agent, self._file, "<end>", f"{added}<end>")

    def _by_line(self, number):
        added = f"line_{number} = {number}\n"
        line = int(re.search(r"(\d+)\W+# slot", read(self._agent, self._file))[1])
        edit = {"startLine": line, "endLine": line, "content": f"{added}# slot"}
        return added, call(self._agent, "edit", {"path": str(self._file), "edits": [edit]})

    def _by_symbol(self, number):
        added = f"def symbol_{number}(): ...\n"
        edit = {"symbol": "slot", "content": f"{added}def slot():\n    pass"}
        return added, call(self._agent, "edit", {"path": str(self._file), **edit})


@pytest.mark.trial
def test_every_keystroke_and_every_acknowledged_edit_survives(window, agent, opened, scale):
    edits = scale(60, 500)
    race = Race(window, agent, opened("race.py", source()))
    saved = race.run(pause_ms=100, edits=edits)
    keys = len(race.parts["typed"])
    print(f"{edits - len(race.refusals)} of {edits} edits succeeded during {keys} keystrokes")
    assert saved == source(**race.parts)
    assert len(race.refusals) <= 1 + edits // 100, race.refusals
    assert keys > edits // 10


def test_auto_save_may_join_the_race(window, agent, opened, workspace_settings):
    workspace_settings({"files.autoSave": "afterDelay", "files.autoSaveDelay": 50})
    race = Race(window, agent, opened("race.py", source()))
    saved = race.run(pause_ms=250, edits=50)
    assert saved == source(**race.parts), race.refusals
    assert len(race.refusals) <= 2, race.refusals
    expect(window.notifications).to_have_count(0)


def test_without_the_guard_the_same_race_mangles_the_text(window, agent, opened, tamper):
    tamper("strip_annotations")
    race = Race(window, agent, opened("race.py", source()))
    saved = race.run(pause_ms=100, edits=500, until_uncertain=True)
    print(f"Mangled after {len(race.parts['typed'])} keystrokes")
    assert saved != source(**race.parts)
