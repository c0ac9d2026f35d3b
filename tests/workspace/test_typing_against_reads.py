"""A read must never make a plain client's unsaved typing count as saved."""

import threading
from concurrent.futures import ThreadPoolExecutor

from tests.harness.agents import Agent, done, refused
from tests.harness.lsp import PlainEditor

TEXT = "one\ntwo\nthree\n"


def test_a_thousand_rounds_lose_no_dirty_state(own_home, root):
    file, stop, lost = root / "a.txt", threading.Event(), []
    file.write_text(TEXT)
    judge, *readers = (Agent(own_home, root, "exact") for _ in range(4))

    def read_on(agent):
        reads = 0
        while not stop.is_set():
            reads += agent.read(file).ok
        return reads

    with PlainEditor(own_home) as editor, ThreadPoolExecutor(len(readers)) as pool:
        editor.load(file)
        reading = [pool.submit(read_on, agent) for agent in readers]
        try:
            for turn in range(1000):
                editor.type(file, "two", "typed ")
                if "typed two" not in done(judge.read(file)).text:
                    lost.append(turn)
                editor.type(file, "two", "", replacing="typed ")  # it equals the file again
        finally:
            stop.set()
        assert lost == []
        assert all(each.result() for each in reading)
        assert "unsaved" not in done(judge.read(file)).text


def test_a_save_without_did_save_is_noticed_and_later_typing_is_kept(home, root):
    file, agent = root / "a.txt", Agent(home, root, "exact")
    file.write_text(TEXT)
    with PlainEditor(home, {"capabilities": {}}) as editor:
        editor.load(file)
        editor.type(file, "one", "saved ")
        file.write_text(editor.text(file))
        assert "unsaved" not in done(agent.read(file)).text
        editor.type(file, "two", "typed ")
        refused(agent.replace(file, "three", "3"), "unsaved_buffer")
        file.write_text(editor.text(file))
        done(agent.replace(file, "three", "3"))
        done(agent.replace(file, "3", "III"))
    assert file.read_text() == "saved one\ntyped two\nIII\n"
