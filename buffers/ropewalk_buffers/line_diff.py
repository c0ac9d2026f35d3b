"""Line differences between two texts."""

from bisect import bisect_left
from collections import Counter

from rapidfuzz.distance import Indel, Postfix, Prefix

from ropewalk_buffers.position_map import LineRegion

# The longest common subsequence needs one bit for each pair of lines.
_MOST_PAIRS = 200_000_000


def split_lines(text: bytes) -> list[bytes]:
    """Lines with their endings, where only LF ends a line."""
    if b"\r" not in text:
        return text.splitlines(keepends=True)
    *ended, last = text.split(b"\n")
    return [line + b"\n" for line in ended] + ([last] if last else [])


def count_lines(text: bytes) -> int:
    """Lines in a text, an unterminated last one included."""
    return text.count(b"\n") + (text[-1:] not in (b"", b"\n"))


def diff_lines(old: bytes, new: bytes) -> list[LineRegion]:
    """The line ranges that differ. Lines that occur once on each side are matched first."""
    if not old or not new:
        return [LineRegion(0, count_lines(old), 0, count_lines(new))] if old or new else []
    head = old.rfind(b"\n", 0, int(Prefix.similarity(old, new))) + 1
    tail = min(int(Postfix.similarity(old, new)), len(old) - head, len(new) - head)
    tail_line = old.find(b"\n", len(old) - tail)
    tail = len(old) - tail_line - 1 if tail_line >= 0 else 0
    skipped = old.count(b"\n", 0, head)
    before, after = (
        split_lines(old[head : len(old) - tail]),
        split_lines(new[head : len(new) - tail]),
    )
    if before == after:
        return []
    if not before or not after or len(before) == len(after) == 1:
        return [LineRegion(skipped, skipped + len(before), skipped, skipped + len(after))]
    numbers: dict[bytes, int] = {}
    left = [numbers.setdefault(line, len(numbers)) for line in before]
    right = [numbers.setdefault(line, len(numbers)) for line in after]
    hunks: list[LineRegion] = []
    a = b = 0
    for i, j in [*_landmarks(left, right), (len(left), len(right))]:
        if i > a or j > b:
            hunks += _between_landmarks(left[a:i], right[b:j], skipped + a, skipped + b)
        a, b = i + 1, j + 1
    return hunks


def similarity(old: bytes, new: bytes) -> float:
    """The share of the longer text's lines that the other has too, in any order."""
    left, right = Counter(old.splitlines()), Counter(new.splitlines())
    return (left & right).total() / max(left.total(), right.total()) if old or new else 1.0


def _landmarks(left: list[int], right: list[int]) -> list[tuple[int, int]]:
    """The longest ordered run of lines that occur exactly once on each side."""
    left_counts, right_counts = Counter(left), Counter(right)
    places = {line: j for j, line in enumerate(right) if right_counts[line] == 1}
    pairs = [(i, places[n]) for i, n in enumerate(left) if n in places and left_counts[n] == 1]
    ends: list[int] = []
    lengths = []
    for _, j in pairs:
        length = bisect_left(ends, j)
        ends[length : length + 1] = [j]
        lengths.append(length)
    run, wanted = [], len(ends) - 1
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == wanted:
            run.append(pair)
            wanted -= 1
    return run[::-1]


def _between_landmarks(left: list[int], right: list[int], a: int, b: int) -> list[LineRegion]:
    if left == right:
        return []
    if len(left) * len(right) > _MOST_PAIRS:
        return [LineRegion(a, a + len(left), b, b + len(right))]
    hunks = []
    i = j = 0
    for block in Indel.editops(left, right).as_matching_blocks():
        if block.a > i or block.b > j:
            hunks.append(LineRegion(a + i, a + block.a, b + j, b + block.b))
        i, j = block.a + block.size, block.b + block.size
    return hunks
