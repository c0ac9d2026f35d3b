import pytest
from hypothesis import given
from hypothesis import strategies as st

from ropewalk_buffers import (
    Change,
    Delta,
    OverlapError,
    Rope,
    Snapshot,
    Splice,
    decode,
    split_lines,
)

texts = st.lists(st.sampled_from([b"a", b"b", b"c\n", b"\n", b"\r\n"]), max_size=25).map(b"".join)


def draw_change(data, size):
    cuts = sorted(data.draw(st.lists(st.integers(0, size), max_size=12)))
    pairs = zip(cuts[::2], cuts[1::2], strict=False)
    return Change(Splice(start, end, data.draw(texts)[:6]) for start, end in pairs)


@given(texts, st.data())
def test_a_change_applies_and_maps_offsets(text, data):
    change, expected = draw_change(data, len(text)), text
    for start, end, new in reversed(change.splices):
        expected = expected[:start] + new + expected[end:]
    base = Rope(text, leaf_size=2)
    assert bytes(change.apply(base)) == expected
    assert bytes(change.tightened(base).apply(base)) == expected
    for offset in range(len(text)):
        if not any(start <= offset < end for start, end, _ in change):
            assert expected[change.map(offset, after=True)] == text[offset]


@given(texts, st.data())
def test_a_rebased_change_gives_both_changes(text, data):
    base, both = Rope(text), draw_change(data, len(text)).splices
    theirs, ours = Change(both[::2]), Change(both[1::2])
    expected = Change([*theirs, *ours]).apply(base)
    assert ours.rebase(theirs).apply(theirs.apply(base)) == expected


def test_overlap_is_an_error():
    with pytest.raises(OverlapError):
        Change([Splice(1, 1, b"x")]).rebase(Change([Splice(0, 2, b"")]))


@given(texts, st.data(), st.booleans())
def test_a_delta_rebuilds_the_new_text_and_carries_only_equal_lines(text, data, remembered):
    old = new = Snapshot(text)
    for _ in range(data.draw(st.integers(0, 5))):
        new = new.apply(draw_change(data, len(new.rope)))
    delta = Delta(old, new if remembered else Snapshot(new.rope))
    assert delta.minimal_change().apply(old.rope) == new.rope
    before, after = split_lines(text), split_lines(bytes(new.rope))
    for line, content in enumerate(before):
        if (moved := delta.carry(line, line + 1)) is not None:
            assert after[moved] == content
    for a, b, c, d in reversed(delta.hunks):
        before[a:b] = after[c:d]
    assert before == after


@pytest.mark.parametrize(
    ("old", "new", "line", "carried"),
    [
        ("a r b r", "x a r b r", 3, 4),
        ("a r b r", "a r c r", 3, 3),
        ("x a y", "x a a y", 1, None),
        ("x a a y", "x a y", 1, None),
        ("x a a y", "x a y", 2, None),
        ("a r b r z", "b r a r z", 3, None),
        ("r r r r", "h r r r r", 1, 2),
    ],
)
def test_a_diff_does_not_guess_among_repeated_lines(old, new, line, carried):
    before, after = (Snapshot(text.replace(" ", "\n").encode() + b"\n") for text in (old, new))
    assert Delta(before, after).carry(line, line + 1) == carried


def test_a_remembered_change_is_exact_among_repeated_lines():
    old = Snapshot(b"a\na\na\n")
    assert Delta(old, old.replace(2, 2, b"a\n")).carry(1, 2) == 2


def test_a_long_history_is_forgotten_from_its_far_end():
    snapshots = [Snapshot(b"")]
    for _ in range(9000):
        snapshots.append(snapshots[-1].replace(0, 0, b"x"))
    assert snapshots[-1].regions_since(snapshots[0]) is None
    assert snapshots[-1].regions_since(snapshots[-4001]) == [(0, 0, 0, 4000)]


@pytest.mark.parametrize(
    ("data", "encoding", "text"),
    [
        (b"\xef\xbb\xbfcaf\xc3\xa9", "cp1252", "café".encode()),
        (b"\xfe\xff\x00\xe9", "utf-8", "é".encode()),
        (b"caf\xe9", "iso8859-1", "café".encode()),
        (b"caf\xe9", "utf-8", b"caf\xe9"),
        ("表".encode("cp932"), "cp932", "表".encode()),
    ],
)
def test_a_file_decodes_and_encodes_back(data, encoding, text):
    decoded, file_format = decode(data, encoding)
    assert (decoded, file_format.encode(decoded)) == (text, data)
