"""The cache may never show through: a warm answer is the cold one, on any thread."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ropewalk_buffers import Change, Snapshot, Splice
from ropewalk_symbols import Source, SymbolError
from ropewalk_symbols.analysis import Analysis
from ropewalk_symbols.isolation.process import WorkerProcess
from ropewalk_symbols.languages.python import PYTHON
from ropewalk_symbols.parsing.trees import TREES, TreeCache
from tests.symbols.sources import checked, encoded
from tests.symbols.test_declarations import BOTH, GRAMMAR_ONLY, unmarked

SAMPLES = {path: encoded(unmarked(text)[0]) for path, text in (BOTH | GRAMMAR_ONLY).items()}
DEBRIS = [*(bytes([byte]) for byte in b"(){}[]\"'`#@,;=\n\r\f\x01\xff "), b"", b"/*", b"x"]
FRESH = itertools.count()


@settings(max_examples=400)
@given(st.sampled_from(sorted(SAMPLES)), st.data())
def test_damaged_text_gets_the_same_answers_warm_and_cold(path, data):
    snapshot = Snapshot(SAMPLES[path])
    for _ in range(3):
        start = data.draw(st.integers(0, len(snapshot.rope)))
        end = min(start + data.draw(st.integers(0, 4)), len(snapshot.rope))
        change = Change([Splice(start, end, data.draw(st.sampled_from(DEBRIS)))])
        checked(path, snapshot, change)
        snapshot = snapshot.apply(change)
    warm, cold = Source(path, snapshot), Source(f"{next(FRESH)}/{path}", snapshot)
    assert warm.outline() == cold.outline()
    warm.enclosing(list(range(-1, len(snapshot.rope) + 9, 7)))
    for each in warm.outline():
        assert 0 <= each.lead <= each.start < each.end <= len(snapshot.rope)
        for text in (b"", b"// c\n@d\nx"):
            with suppress(SymbolError):
                Change(warm.replace(each, text).splices).apply(snapshot.rope)
    for line in range(1, snapshot.rope.line_count + 1):
        with suppress(SymbolError):
            block = warm.block(line)
            assert block.lead_line <= line < block.last_line <= snapshot.rope.line_count


def test_threads_with_different_snapshots_of_one_path():
    base = Snapshot(b"".join(b"def f%d():\n    pass\n" % n for n in range(300)))

    def first_line(blank_lines: int) -> int:
        snapshot = base.replace(0, 0, b"\n" * blank_lines)
        return Source("shared.py", snapshot).find("f0").first_line

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(first_line, range(200))) == list(range(1, 201))


def functions(count):
    return Snapshot(b"".join(b"def f%d():\n    return 1\n" % n for n in range(count)))


def replace_symbol(path, before, name, text):
    _, replacement = Source(path, before).find_and_replace(name, None, text)
    after = before.apply(change := Change(replacement.splices))
    assert not Source(path, before).check(after, change).problems
    return after


@pytest.fixture
def asked(monkeypatch):
    """Each question that a worker gets, with that worker."""
    questions, ask = [], WorkerProcess.ask

    def noting(worker, question, seconds):
        questions.append((worker, question))
        ask(worker, question, seconds)

    monkeypatch.setattr(WorkerProcess, "ask", noting)
    return questions


@pytest.mark.parametrize("count", [100, 12_000], ids=["small", "large"])
def test_a_tree_is_updated_between_two_symbol_edits(tmp_path, asked, count):
    path = str(tmp_path / "a.py")
    after = replace_symbol(path, functions(count), "f7", b"def g():\n\n    return 2")
    assert Source(path, after).find("f8").first_line == 18
    mine = [(worker, question) for worker, question in asked if question.path == path]
    assert [each.method for _, each in mine] == ["find_and_replace", "check", "parse", "find"]
    assert mine[2][1].snapshot is after
    assert len({worker for worker, _ in mine}) == 1


def test_an_edit_that_did_not_land_leaves_no_trace_in_the_tree(tmp_path):
    path, before = str(tmp_path / "a.py"), functions(100)
    replace_symbol(path, before, "f7", b"def g():\n\n    return 2")
    assert Source(path, before).outline() == Source(f"cold{path}", before).outline()


def test_a_file_is_parsed_after_its_second_edit_by_text_and_not_after_others(tmp_path, asked):
    path, snapshot = str(tmp_path / "a.py"), functions(300)
    for _ in range(4):
        checked(path, snapshot, change := Change([Splice(21, 21, b"1")]))
        snapshot = snapshot.apply(change)
    methods = [question.method for _, question in asked if question.path == path]
    assert methods == ["check", "check", "parse", "check", "check"]


def test_many_files_that_are_edited_in_turn_are_not_parsed(tmp_path, asked):
    for number in [*range(20)] * 2:
        checked(str(tmp_path / f"{number}.py"), functions(300), Change([Splice(21, 21, b"1")]))
    assert {each.method for _, each in asked if each.path.startswith(str(tmp_path))} == {"check"}


def test_an_updated_tree_is_not_parsed_again(tmp_path, monkeypatch):
    path, before = str(tmp_path / "a.py"), functions(100)
    Analysis(path, before, PYTHON).parse()
    Analysis(path, after := before.replace(4, 6, b"g"), PYTHON).parse()
    monkeypatch.delattr("ropewalk_symbols.parsing.trees.parse")
    assert TREES.exact(path, PYTHON, after).tree.root_node.end_byte >= len(after.rope) - 1


def test_the_least_recently_used_tree_goes_first():
    trees, snapshot = TreeCache(memory=2_000_000), Snapshot(b"a = 1\n" * 1000)
    first, second = (trees.exact(path, PYTHON, snapshot) for path in "ab")
    assert trees.exact("a", PYTHON, snapshot) is first
    trees.exact("c", PYTHON, snapshot)
    assert trees.exact("a", PYTHON, snapshot) is first
    assert trees.exact("b", PYTHON, snapshot) is not second


def test_a_tree_that_would_not_fit_is_not_built():
    assert TreeCache(memory=2_000_000).exact("a", PYTHON, Snapshot(b"a = 1\n" * 100_000)) is None
