"""The disk changes under unsaved work, and Neovim or the daemon comes and goes."""

import os
import random
import threading

import pytest

from tests.editors.nvim.driver import Neovim
from tests.editors.nvim.steps import corner_note, explanation, opened, press, replace, try_replace
from tests.harness.agents import rewrite
from tests.harness.home import ROPEWALK, wait_until

TEXT = "one\ntwo\nthree\nRETRIES = 3\n"


@pytest.mark.parametrize("noticed_by", ["the daemon", "the save", "a shell command"])
def test_a_formatter_run_is_one_undo_step_and_the_save_asks_nothing(start, root, noticed_by):
    nvim = start(terminal=True)
    (link := root.with_name("link")).symlink_to(root)
    file = opened(nvim, (link if noticed_by == "the daemon" else root) / "a.txt", TEXT)
    press(nvim, "A typed<Esc>")
    merged = "one typed\ntwo\nTHREE\nRETRIES = 3\nend\n"
    formatter = "sed -i -e s/three/THREE/ -e '$aend' a.txt"
    if noticed_by == "the save":
        nvim.type(f':call system("{formatter}") | write\r')
    else:
        if noticed_by == "the daemon":
            file.write_text(merged.replace(" typed", ""))
        else:
            nvim.type(f":silent !{formatter}\r:checktime\r")
        wait_until(lambda: nvim.text() == merged)
        press(nvim, "u")
        assert nvim.text() == TEXT.replace("one", "one typed")
        nvim.type("\x12:write\r")  # CTRL-R
    wait_until(lambda: file.read_text() == merged)
    wait_until(lambda: b"written" in nvim.drawn)
    assert b"WARNING" not in nvim.drawn and b"W12" not in nvim.drawn


def test_undoing_past_a_merge_to_the_saved_text_does_not_hide_the_disk(nvim, root):
    file = opened(nvim, root / "a.txt", TEXT)
    press(nvim, "A typed<Esc>")
    rewrite(file, "three", "THREE")
    wait_until(lambda: "THREE" in nvim.text())
    press(nvim, "uu")
    nvim.settle()
    press(nvim, "GA more<Esc>:write<CR>")
    assert file.read_text() == "one\ntwo\nTHREE\nRETRIES = 3 more\n"


def test_a_file_that_is_moved_from_under_unsaved_work_is_told_at_once(nvim, root):
    file = opened(nvim, root / "a.txt", TEXT)
    press(nvim, "A typed<Esc>")
    file.rename(root / "b.txt")
    assert "a.txt was moved or deleted" in wait_until(lambda: explanation(nvim))[0]


def test_a_save_without_autocommands_is_not_merged_back(nvim, agent, root):
    file = opened(nvim, root / "a.txt", TEXT)
    press(nvim, "A typed<Esc>Gosaved, and then deleted<Esc>")
    nvim.settle()
    nvim.command("noautocmd write | $delete")
    replace(agent, file, "= 3", "= 5")
    assert nvim.text() == "one typed\ntwo\nthree\nRETRIES = 5\n"


def test_a_conflict_is_shown_at_once_and_the_save_still_asks(start, agent, root):
    nvim = start(terminal=True)
    file = opened(nvim, root / "a.txt", TEXT)
    press(nvim, "A typ")
    rewrite(file, "one", "ONE")
    assert "a.txt has changed on disk" in wait_until(lambda: explanation(nvim))[0]
    press(nvim, "ed<Esc>")
    assert corner_note(nvim) == "Conflict with the disk: :Ropewalk diff"
    assert try_replace(agent, file, "two", "2").code == "editor_conflict"
    nvim.type(":write\r")
    wait_until(lambda: b"WARNING" in nvim.drawn)
    nvim.type("n\r")
    nvim.type(":Ropewalk diff\r")
    wait_until(lambda: nvim.option("diff"))
    assert nvim.text("ropewalk://disk/a.txt") == file.read_text() == TEXT.replace("one", "ONE")
    press(nvim, "ggdo")
    wait_until(lambda: not corner_note(nvim))
    replace(agent, file, "two", "2")


@pytest.mark.parametrize("types", ["before", "after"])
def test_the_disk_changes_before_the_plugin_has_connected(start, root, tmp_path, types):
    wait = f"until [ -e {tmp_path}/go ]; do sleep 0.02; done; exec {ROPEWALK} lsp"
    nvim, file = start(command=("sh", "-c", wait)), root / "a.txt"
    file.write_text("RETRIES = 3\n")
    nvim.command("edit a.txt")
    press(nvim, "Otyped<Esc>" * (types == "before"))
    file.write_text("RETRIES = 5\n")
    (tmp_path / "go").touch()
    nvim.settle()
    press(nvim, "Otyped<Esc>" * (types == "after") + ":write<CR>")
    assert file.read_text() == "typed\nRETRIES = 5\n"


def test_typing_and_a_formatter_run_while_the_daemon_is_down(own_home, root, tmp_path):
    wait = f"while [ -e {tmp_path}/down ]; do sleep 0.02; done; exec {ROPEWALK} lsp"
    with Neovim(own_home, root, command=("sh", "-c", wait)) as nvim:
        file = opened(nvim, root / "a.txt", TEXT)
        (tmp_path / "down").touch()
        own_home.kill()
        wait_until(lambda: "offline" in nvim.lua("return require('ropewalk').status()"))
        press(nvim, "A typed<Esc>")
        rewrite(file, "= 3", "= 5")
        (tmp_path / "down").unlink()
        wait_until(lambda: nvim.text() == "one typed\ntwo\nthree\nRETRIES = 5\n")


@pytest.mark.parametrize("own_mapping", [False, True])
def test_one_key_saves_the_buffers_with_an_agents_edits(start, agent, root, own_mapping):
    nvim = start(config="vim.keymap.set('n', '<C-s>', 'gg')" * own_mapping)
    files = []
    for name in ("hidden.txt", "untouched.txt", "shown.txt"):
        files.append(opened(nvim, root / name, TEXT))
        press(nvim, "A typed<Esc>")
    for file in files[::2]:
        assert "one-key save" in replace(agent, file, "= 3", "= 5").text
    how = ":Ropewalk save" if own_mapping else "CTRL-S saves"
    wait_until(lambda: corner_note(nvim) == f"Ropewalk's edit is unsaved in 2 files: {how}")
    press(nvim, ":Ropewalk save<CR>" if own_mapping else "<C-s>")
    saved = "one typed\ntwo\nthree\nRETRIES = 5\n"
    assert [file.read_text() for file in files] == [saved, TEXT, saved]
    assert not corner_note(nvim)
    assert nvim.command("echo maparg('<C-s>', 'n')") == "gg" * own_mapping


@pytest.mark.parametrize("command", ["saveas", "file"])
def test_the_agent_is_told_the_buffers_new_name(nvim, agent, root, command):
    file = opened(nvim, root / "a.txt", TEXT)
    press(nvim, "A typed<Esc>")
    replace(agent, file, "= 3", "= 5")
    press(nvim, f":{command} b.txt<CR>")
    nvim.settle()
    told = agent.call("read", {"path": "a.txt"}).text
    assert f"as {root}/b.txt" in told and "discarded" not in told


@pytest.mark.parametrize(
    "keys",
    [
        "ggohalf<Cmd>preserve<CR> a line",
        "ggo<Cmd>preserve<CR>half a line",
        "ggofirst<CR>half<Cmd>preserve<CR> a line<CR>and one more",
        "ggocall()<Cmd>preserve<CR><Left>1<Esc>Goelse",
        "jddggOa<Esc>Gob<Cmd>preserve<CR>c<Esc>ggAd",
        "Ahalf<Cmd>preserve<CR> a line<CR>more",
    ],
)
def test_a_swap_file_from_between_two_reports_leaves_no_half_line(home, root, tmp_path, keys):
    with Neovim(home, root, swap=tmp_path) as nvim:
        opened(nvim, root / "a.txt", TEXT)
        press(nvim, "GA0<Esc>gg")  # or the plugin would write the swap file after the keys
        nvim.settle()
        press(nvim, keys)
        nvim.settle()
        typed = nvim.text()
        nvim.kill()
    with Neovim(home, root, swap=tmp_path) as nvim:
        nvim.command("silent! recover a.txt")
        wait_until(lambda: "Restored the last unsaved" in nvim.command("messages") + nvim.screen())
        assert nvim.text() == typed


@pytest.mark.parametrize("before", ["nothing", "a save", "an agent's edit"])
def test_a_crash_before_neovims_first_swap_loses_no_key(home, agent, root, tmp_path, before):
    with Neovim(home, root, swap=tmp_path) as nvim:
        file = opened(nvim, root / "a.txt", TEXT)
        if before == "a save":
            press(nvim, "Aold<Cmd>preserve<CR><Esc>jdd:write<CR>")
            nvim.settle()
        elif before == "an agent's edit":
            replace(agent, file, "= 3", "= 5")
        press(nvim, "ggofirst<CR>second")
        nvim.settle()
        typed = nvim.text()
        nvim.kill()
    with Neovim(home, root, swap=tmp_path) as nvim:
        nvim.command("silent! recover a.txt")
        wait_until(lambda: nvim.text() == typed, seconds=10)


class BusyAgent(threading.Thread):
    """Adds numbered lines above the last one, and notes those that it was told have landed."""

    def __init__(self, agent, file):
        super().__init__()
        self.agent, self.file, self.done = agent, file, threading.Event()
        self.landed, self.answers = [], []

    def run(self):
        while not self.done.wait(0.02):
            line = f"agent {len(self.answers)}"
            self.answers.append(result := try_replace(self.agent, self.file, "END", f"{line}\nEND"))
            self.landed += [line] * result.ok

    def wait_for_edits(self, count):
        wanted = len(self.landed) + count

        def has_landed():
            assert all(each.code != "editor_conflict" for each in self.answers[-1:])
            return len(self.landed) >= wanted

        try:
            wait_until(has_landed, seconds=60)
        except AssertionError as error:
            error.add_note(f"The last answer: {self.answers[-1].text}")
            raise


def test_quits_kills_and_restarts_lose_no_edit_and_no_key(own_home, root, tmp_path, scale):
    file, chance, typed = root / "a.txt", random.Random(15), []
    file.write_text("PERSON\n\nAGENT\nEND\n")
    busy = BusyAgent(own_home.connect(root, "legacy"), file)
    nvim = Neovim(own_home, root, swap=tmp_path)
    nvim.open(file)
    busy.start()
    try:
        for number in range(scale(5, 50)):
            event = ("kill", "quit", "restart the daemon", "kill twice", "reconnect")[number % 5]
            typed.append(line := f"typed {number}")
            moment = chance.randrange(len(line))
            press(nvim, "ggo")
            for index, key in enumerate(line):
                press(nvim, key)
                busy.done.wait(chance.uniform(0, 0.03))
                if index == moment and event == "restart the daemon":
                    own_home.kill()
                elif index == moment and event == "reconnect":
                    (relay,) = nvim.api("nvim_get_proc_children", nvim.pid)
                    os.kill(relay, 9)
            if event in ("restart the daemon", "reconnect"):
                press(nvim, "<Esc>")
                nvim.settle()
                busy.wait_for_edits(1)
                continue
            if event != "quit":  # a crash loses the keys that Neovim has told nobody of
                nvim.settle()
            busy.done.wait(chance.uniform(0, 0.1))
            for _ in range(1 + (event == "kill twice")):
                if event == "quit":
                    nvim.type("<Esc>:wq<CR>")
                    nvim.wait_for_exit()
                else:
                    nvim.kill()
                nvim.close()
                busy.wait_for_edits(chance.randint(0, 3))
                nvim = Neovim(own_home, root, swap=tmp_path)
                left = list(tmp_path.glob("*.sw?"))
                nvim.command("silent! recover a.txt" if left else "edit a.txt")
                # A kill in the midst of a swap file's write leaves Neovim's own marks.
                nvim.command("silent! keeppatterns global/^???/delete _")
                for swap in left:
                    swap.unlink()
                nvim.settle()
                busy.wait_for_edits(2)
        busy.done.set()
        busy.join()
        press(nvim, "<Esc>:write<CR>")
    finally:
        busy.done.set()
        nvim.close()
    print(f"{len(busy.landed)} of {len(busy.answers)} edits were acknowledged")
    print({each.code for each in busy.answers})
    expected = ["PERSON", *typed[::-1], "", "AGENT", *busy.landed, "END"]
    unknown = {f"agent {n}" for n, each in enumerate(busy.answers) if each.code == "uncertain"}
    assert [line for line in file.read_text().splitlines() if line not in unknown] == expected
