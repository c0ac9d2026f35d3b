from hypothesis import given
from hypothesis import strategies as st

from ropewalk_buffers import Change, LineSet, Splice

ranges = st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), max_size=5)


def members(spans):
    return {row for span in spans for row in range(*span)}


@given(ranges, ranges, st.lists(st.integers(0, 30), max_size=8), st.integers(0, 3))
def test_rows_behave_as_a_set(added, removed, cuts, size):
    rows, plain = LineSet().plus(added).minus(removed), members(added) - members(removed)
    assert members(rows) == plain
    for first, end in added:
        assert rows.covers(first, end) == (set(range(first, end)) <= plain)
        assert rows.meets(first, end) == bool(set(range(first, end)) & plain)
    spans = list(zip(sorted(cuts)[::2], sorted(cuts)[1::2], strict=False))
    change = Change(Splice(*span, b"x" * size) for span in spans)
    moved = {change.map(row, after=True) for row in plain - members(spans)}
    assert list(rows.through(change.regions())) == list(
        LineSet().plus((row, row + 1) for row in moved)
    )
