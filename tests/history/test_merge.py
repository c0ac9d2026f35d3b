"""Three-way merges, against a plain model in which every line has a name of its own."""

from hypothesis import example, given, settings
from hypothesis import strategies as st

from ropewalk.history.merge import Overlap, merge
from ropewalk.workspace.editors.edit_shapes import change_for_editor
from ropewalk_buffers import Delta, Snapshot

ROWS = 12
ACTIONS = ["keep", "keep", "keep", "change", "delete", "insert"]
SIDES = st.lists(st.sampled_from(ACTIONS), min_size=ROWS, max_size=ROWS)


def lines(row, action, who):
    own, new = f"row {row}\n", f"{who} {action} {row}\n"
    return {"keep": own, "change": new, "delete": "", "insert": new + own}[action]


def text(actions, who):
    return Snapshot("".join(lines(*each, who) for each in enumerate(actions)).encode())


@settings(max_examples=300)
@given(SIDES, SIDES)
def test_a_merge_has_both_sides_or_is_an_overlap(ours, theirs):
    merged = merge(text(["keep"] * ROWS, ""), text(ours, "we"), text(theirs, "they"))
    rows = [[row for row, each in enumerate(side) if each != "keep"] for side in (ours, theirs)]
    if isinstance(merged, Overlap):
        assert any(abs(a - b) <= 1 for a in rows[0] for b in rows[1])
        return
    expected = []
    for row, (our, their) in enumerate(zip(ours, theirs, strict=True)):
        assert not our == their == "change"
        new = {*lines(row, our, "we").splitlines(), *lines(row, their, "they").splitlines()}
        is_gone = {our, their} & {"change", "delete"}
        expected += new - {f"row {row}"} if is_gone else new
    found = bytes(merged.rope).decode().splitlines()
    assert sorted(found) == sorted(expected)
    assert found == sorted(found, key=lambda line: int(line.split()[-1]))


@given(SIDES, st.integers(0, ROWS - 1))
def test_a_change_that_both_sides_made_is_made_once(side, cut):
    base, whole = text(["keep"] * ROWS, ""), text(side, "we")
    part = text([*side[:cut], *["keep"] * (ROWS - cut)], "we")
    for ours, theirs in ((whole, part), (part, whole)):
        merged = merge(base, ours, theirs)
        if isinstance(merged, Overlap):
            assert "keep" not in side[cut - 1 : cut + 1]
        else:
            assert merged.rope == whole.rope


@settings(max_examples=300)
@given(SIDES, st.booleans(), st.booleans(), st.sampled_from([b"\n", b"\r\n"]), st.booleans())
def test_no_range_sent_to_an_editor_covers_a_line_that_stays(side, ended, ends, ending, appends):
    old = bytes(text(["keep"] * ROWS, "").rope).replace(b"\n", ending)
    new = (bytes(text(side, "we").rope) + b"below\n" * appends).replace(b"\n", ending)
    old, new = old if ended else old.rstrip(), new if ends else new.rstrip()
    before = Snapshot(old)
    change = change_for_editor(Delta(before, Snapshot(new)))
    assert bytes(change.apply(before.rope)) == new
    for row in (row for row, action in enumerate(side) if action in ("keep", "insert")):
        first = old.index(b"row %d" % row)
        last = first + len(b"row %d" % row)
        for start, end, put in change:
            assert end <= first or start >= last
            assert start != last or not put or put.startswith(ending)


SPLICES = st.tuples(st.integers(0, 9), st.integers(0, 1), st.text("ac\n", max_size=4))


@settings(max_examples=300)
@given(st.text("ab\n", max_size=8), st.lists(SPLICES, max_size=3))
@example("a\nb", [(3, 0, "\nc"), (1, 0, "\nc")])
def test_the_ranges_give_the_text_after_any_series_of_changes(start, changes):
    before = after = Snapshot(start.encode())
    for place, length, put in changes:
        size = len(after.rope)
        after = after.replace(min(place, size), min(place + length, size), put.encode())
    assert change_for_editor(Delta(before, after)).apply(before.rope) == after.rope
