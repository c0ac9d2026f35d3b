"""No text hurts the daemon, and an answer that was cut short says so."""

import os
import random
import subprocess
import sys
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import suppress

import psutil
import pytest

from ropewalk_buffers import Change, Snapshot, Splice
from ropewalk_symbols import Source, SymbolError
from ropewalk_symbols.isolation.process import WorkerProcess
from tests.harness.agents import Agent, done, refused
from tests.harness.home import wait_until
from tests.harness.lsp import PlainEditor
from tests.symbols.odd_inputs import KNOWN, SUFFIXES, calls, odd_text
from tests.symbols.sources import checked, source

ODD = KNOWN | {f"a{suffix}": odd_text(random.Random(suffix), 2000) for suffix in SUFFIXES}
REFUSALS = {"too_large", "symbol_not_found", "ambiguous_symbol", "unsure_boundary", "no_block"}


def workers(home):
    return workers_of(psutil.Process(home.status()["pid"]))


def workers_of(parent):
    """Its other children, such as git, come and go."""
    found = []
    for child in parent.children():
        with suppress(psutil.NoSuchProcess):
            found += [child] * ("ropewalk_symbols.isolation.worker" in child.cmdline())
    return found


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("name", ODD)
def test_an_odd_text_gets_answers_from_the_same_daemon(home, root, name):
    done(Agent(home, root).write("first.py", "a = 1\n"))
    pid = home.status()["pid"]
    for label, call in calls(home, root, name, ODD[name]):
        code, answer = call()
        assert "internal error" not in answer.lower()
        expected = {"write": {"ok"}, "edit": {"ok"}, "ambiguous": {"ambiguous"}}
        assert code in expected.get(label, {"ok", "error", "slip", *REFUSALS}), (label, answer)
    assert home.status()["pid"] == pid


def test_an_outline_that_is_given_up_says_so(home, root):
    (root / "a.c").write_text("/* a\n" * 200_000)
    assert "too much time" in refused(Agent(home, root).call("outline", "a.c"), "too_large")


def test_the_place_for_a_moved_symbol_is_found_within_the_limits():
    with pytest.raises(SymbolError, match="too much time"):
        source("a.c", "/* a\n" * 200_000).addition("function", b"void f() {}\n")


def test_a_file_that_crashes_its_grammar_is_scanned(monkeypatch):
    monkeypatch.setattr("ropewalk_symbols.isolation.pool.job_seconds", lambda _: 60)
    assert source("A.java", KNOWN["generics.java"]).find("A").scanned


def test_memory_is_limited(monkeypatch):
    monkeypatch.setattr("ropewalk_symbols.isolation.pool.job_seconds", lambda _: 60)
    names = "{" + f'"{"a" * 2000}":{{' * 31
    text = names + ",".join(f'"{n}":1' for n in range(20_000)) + "}" * 32
    with pytest.raises(SymbolError, match="cannot be read") as refusal:
        source("wide.json", text).outline()
    assert refusal.value.code == "too_large"
    assert "memory" in str(refusal.value)


@pytest.mark.parametrize(
    ("path", "text"),
    [("a.json", "[" * 500_000 + "]" * 499_999), ("a.py", "a = " + "-" * 20_000 + "1 1")],
    ids=["json", "python"],
)
def test_a_compiler_that_gives_up_does_not_pass_the_edit(path, text):
    report = checked(path, Snapshot(b""), Change([Splice(0, 0, text.encode())]))
    assert "nested too deeply" in report.skipped


def test_a_text_without_a_tree_is_not_said_to_have_no_declarations():
    with pytest.raises(SymbolError, match="gave up"):
        source("deep.yml", "".join(" " * depth + "a:\n" for depth in range(600))).outline()


def test_an_edit_of_a_file_too_large_to_send_is_checked_in_place():
    before = Snapshot(b"f(1);\n" * 3_000_000)
    (problem,) = checked("huge.js", before, Change([Splice(6_000_002, 6_000_002, b"(")])).problems
    assert problem.line == 1_000_001


def test_an_editor_is_told_when_symbols_are_left_out(home, root):
    (root / "a.json").write_text("{" + ",".join(f'"é{n}":{{"a":1}}' for n in range(6000)) + "}")
    with PlainEditor(home) as editor:
        editor.load(root / "a.json")
        document = {"textDocument": {"uri": (root / "a.json").as_uri()}}
        symbols = editor.request("textDocument/documentSymbol", document)["result"]
        assert "2,000 are left out" in str(editor.received)
    assert symbols[-1]["name"] == "é5999"
    start = (root / "a.json").read_text().index('"é5999"')
    assert symbols[-1]["location"]["range"]["start"] == {"line": 0, "character": start}


def test_others_are_served_while_a_worker_is_stuck(own_home, root):
    """Either call may be the first to reach the worker."""
    agents = {name: Agent(own_home, root) for name in "ab"}
    done(agents["a"].write("a.py", "a = 1\n"))
    (root / "b.py").write_text("b = 1\n")
    (worker,) = workers(own_home)
    worker.suspend()
    with ThreadPoolExecutor() as pool:
        calls = {pool.submit(agents[name].call, "outline", f"{name}.py"): name for name in agents}
        try:
            (served,), (stuck,) = wait(calls, return_when=FIRST_COMPLETED)
        finally:
            worker.resume()
        for call in (served, stuck):
            assert f"variable {calls[call]}" in done(call.result()).text


def test_a_killed_worker_is_replaced_and_none_outlives_the_daemon(own_home, root):
    agent = Agent(own_home, root)
    done(agent.write("a.py", "a = 1\n"))
    (first,) = workers(own_home)
    first.kill()
    wait_until(lambda: has_ended(first))
    assert "never closed" in done(agent.replace("a.py", "1", "(1")).text
    (second,) = workers(own_home)
    own_home.kill()
    wait_until(lambda: has_ended(second))


def test_a_worker_that_is_still_dying_does_not_cost_an_answer(monkeypatch):
    """For a moment after a kill, the system does not tell of the end, and counts CPU time."""
    monkeypatch.setattr(WorkerProcess, "has_exited", lambda _: False)
    monkeypatch.setattr(WorkerProcess, "job_cpu", 0.02)
    before, change = Snapshot(b"a = 1\n"), Change([Splice(4, 4, b"(")])
    for _ in range(4):
        assert checked("dying.py", before, change).problems
        for worker in workers_of(psutil.Process()):
            worker.kill()
    assert not Source("dying.py", before).find("a").scanned


def test_a_grammar_that_failed_to_load_is_tried_again(tmp_path):
    broken = tmp_path / "tree_sitter_toml.py"
    broken.write_text("raise ImportError")
    script = f"""
import os
from ropewalk_buffers import Snapshot
from ropewalk_symbols import Source, SymbolError
source = Source("a.toml", Snapshot(b"a = 1"))
try:
    source.outline()
except SymbolError as error:
    print(error)
os.remove({str(broken)!r})
print("found", source.find("a").name)
"""
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    output = subprocess.check_output([sys.executable, "-c", script], env=env, text=True)
    assert "TOML grammar is not installed, or failed to load" in output
    assert "found a" in output


def test_a_check_that_is_begun_does_not_hold_up_other_calls():
    before, change = Snapshot(b"a = 1\n"), Change([Splice(4, 4, b"(")])
    report = Source("begun.py", before).begin_check(before.apply(change), change)
    assert Source("begun.py", before).find("a").first_line == 1
    assert report().problems[0].message == "'(' was never closed"
