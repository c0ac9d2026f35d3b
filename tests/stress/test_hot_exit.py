"""Windows leave and come back in random ways, as VS Code's do, and no key or edit is lost."""

import itertools
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from ropewalk_buffers import Change, Splice
from tests.harness.agents import Agent
from tests.harness.home import wait_until
from tests.harness.lsp import RestoringEditor

START = "\nbetween\n#end\n"


class Profile:
    """What outlives a window: its backup, with the text that the file had when it was loaded."""

    def __init__(self, file):
        self.file = file
        self.backup = None


class Window(RestoringEditor):
    """Has one file. Once it `is_lost`, only its extension is left, which can do nothing."""

    def __init__(self, home, profile):
        self.profile, self.file, self.uri = profile, profile.file, profile.file.as_uri()
        self.is_lost = False
        super().__init__(home)

    @property
    def is_unsaved(self):
        return self.uri in self.dirty

    def show(self, typed=""):
        """Opens the file. `typed` comes before the extension has started."""
        with self.lock:
            if self.uri not in self.texts:
                backup = self.profile.backup
                text, self.loaded = backup or (self.file.read_text(),) * 2
                self.files[self.uri] = self.file
                self.open(self.uri, text.replace("\n", f"{typed}\n", 1))
                self.report(self.uri, dirty=bool(backup or typed))

    def press(self, key):
        with self.lock:
            end = bytes(self.texts[self.uri]).index(b"\n")
            self.change(self.uri, Change([Splice(end, end, key.encode())]))

    def back_up(self):
        with self.lock:
            if self.is_unsaved:
                self.profile.backup = self.text(self.file), self.loaded

    def save_unless_warned(self):
        holds_disk = self.request("ropewalk/willSave", {"uri": self.uri})["result"]["holdsDisk"]
        with self.lock:
            if self.is_unsaved and (holds_disk or self.file.read_text() == self.loaded):
                self.save(self.uri)

    def give_way(self):
        self.notify("ropewalk/windowLost", {})
        self.leave()

    def report(self, uri, *, dirty):
        if not dirty:
            self.profile.backup, self.loaded = None, self.text(self.file)
        super().report(uri, dirty=dirty)

    def handle(self, message):
        with self.lock:
            if self.is_lost and "id" in message:  # an error, since silence would take seconds
                self.send({"id": message["id"], "error": {"code": -32603, "message": "lost"}})
            elif message["method"] == "ropewalk/offerDraft" and not self.is_lost:
                self.show()
            else:
                super().handle(message)


class Trial:
    """The person adds to the first line, each key a new character. The agent adds last lines."""

    def __init__(self, home, root, seed):
        self.home, self.file, self.chance = home, root / "a.txt", random.Random(seed)
        self.file.write_text(START)
        self.profile, self.agent = Profile(self.file), Agent(home, root, "legacy")
        self.typed, self.acknowledged, self.unknown = "", [], set()
        self.numbers, self.editing = itertools.count(), threading.Lock()
        self.windows, self.story = [], []

    def key(self):
        self.typed += chr(0x4E00 + len(self.typed))
        return self.typed[-1]

    def edit(self):
        with self.editing:
            line = f"#{next(self.numbers)}"
            result = self.agent.replace(self.file, "#end", f"{line}\n#end")
            if result.ok:
                self.acknowledged.append(line)
            elif result.code == "uncertain":
                self.unknown.add(line)

    def choose(self, *choices):
        self.story.append(choice := self.chance.choice(choices))
        return choice

    def work(self, window, most):
        steps = {
            "type": lambda: window.press(self.key()),
            "edit": self.edit,
            "back up": window.back_up,
            "save": window.save_unless_warned,
        }
        for _ in range(self.chance.randint(0, most)):
            steps[self.choose(*["type", "edit"] * 4, *["back up"] * 2, "save")]()

    def arrive(self, start=None):
        self.windows.append(window := Window(self.home, self.profile))
        start = start or self.choose("shown", "shown", "typed in", "shown late")
        if start != "shown late":
            window.show(self.key() if start == "typed in" else "")
        window.notify("ropewalk/ready", {})
        window.settle()
        window.show()
        window.settle()
        return window

    def replace(self, window):
        """Gives the next window."""
        end = self.choose("closed", "killed", "lost", "lost")
        with window.lock:
            window.is_lost = True
        if end != "lost":
            window.leave(politely=end == "closed")
        for _ in range(self.chance.randint(0, 2)):
            self.edit()
        successor = self.arrive()
        if end == "lost":
            self.work(successor, 3)
            self.story.append("gave way")
            window.give_way()
        return successor

    def run(self, departures):
        window = self.arrive()
        for _ in range(departures):
            self.work(window, 6)
            window = self.replace(window)
        return window

    def known_lines(self, text):
        return [line for line in text.split("\n") if line not in self.unknown]

    def expected_lines(self):
        return [self.typed, "between", *self.acknowledged, "#end", ""]

    def expect_nothing_lost(self, window):
        window.press(self.key())
        expected = self.expected_lines()
        with suppress(AssertionError):  # the next check says more
            wait_until(lambda: self.known_lines(window.text(self.file)) == expected)
        window.save_unless_warned()
        assert self.known_lines(self.file.read_text()) == expected, self.story
        told = [each["outcome"] for w in self.windows for each in w.sent("ropewalk/diskChanged")]
        assert "conflict" not in told, self.story


def pytest_generate_tests(metafunc):
    option = metafunc.config.getoption
    first, end = (option("--seeds") or ("0:200" if option("--stress") else "0:6")).split(":")
    if "seed" in metafunc.fixturenames:
        metafunc.parametrize("seed", range(int(first), int(end)))


def test_departures_lose_no_key_and_no_edit(home, root, seed):
    trial, stop = Trial(home, root, seed), threading.Event()

    def keep_editing():
        while seed % 2 and not stop.wait(0.02):
            trial.edit()

    try:
        with ThreadPoolExecutor(1) as thread:
            editing = thread.submit(keep_editing)
            try:
                window = trial.run(departures=6)
            finally:
                stop.set()
            editing.result()
        trial.expect_nothing_lost(window)
    finally:
        for each in trial.windows:
            each.close()


@pytest.mark.parametrize("has_backup", [False, True])
@pytest.mark.parametrize("keeping", [Window.back_up, Window.save_unless_warned])
@pytest.mark.parametrize("is_lost_too", [False, True])
def test_a_lost_window_gives_way_after_its_successor(home, root, has_backup, keeping, is_lost_too):
    trial = Trial(home, root, 0)
    try:
        first = trial.arrive("shown")
        first.press(trial.key())
        trial.edit()
        if has_backup:
            first.back_up()
        first.press(trial.key())
        trial.edit()
        first.is_lost = True
        second = trial.arrive("shown")
        second.press(trial.key())
        keeping(second)
        second.press(trial.key())
        second.settle()
        second.is_lost = True
        if is_lost_too:
            third = trial.arrive("shown")
            second.give_way()
            first.give_way()
        else:
            second.leave()
            first.give_way()
            third = trial.arrive("shown")
        trial.edit()
        trial.expect_nothing_lost(third)
    finally:
        for each in trial.windows:
            each.close()


@pytest.mark.parametrize("conflicts", [False, True])
def test_the_offer_to_save_comes_back_with_an_agents_edit(home, root, conflicts):
    trial = Trial(home, root, 0)

    def wait_until_told(news):
        wait_until(lambda: news in trial.agent.read(trial.file).text)

    try:
        first = trial.arrive("shown")
        first.press(trial.key())
        trial.edit()
        first.back_up()
        first.leave()
        wait_until_told("editor was closed")
        if conflicts:  # a save would overwrite this
            trial.file.write_text(f"other{START}")
        second = trial.arrive("shown")
        wait_until_told("restored your unsaved edits")
        second.settle()
        assert bool(second.sent("ropewalk/offerSave")) != conflicts
    finally:
        for each in trial.windows:
            each.close()
