"""Errors in a text, and which of them a change is to blame for."""

from ropewalk_buffers import Change, Rope
from ropewalk_symbols.lexical.lines import shown
from ropewalk_symbols.values import ByteRange, Fault, SyntaxProblem

_MOST_PROBLEMS = 5
_SHOWN_BYTES = 200
UNPARSED = "this does not parse"


def blamed(old: list[Fault], new: list[Fault], change: Change, after: Rope) -> list[Fault]:
    """The `new` faults that the change made, rather than kept, moved or uncovered."""
    if not old:
        return new
    moved = [(change.map(fault.start), change.map(fault.end, after=True)) for fault in old]
    edited = [_whole_lines(after, region[2:]) for region in change.regions()]
    if len(new) <= len(old) and any(_touches(span, edited) for span in moved):
        return []  # an attempt at a repair, and no worse than before
    return [
        fault for fault in new if not _touches(fault[:2], moved) and _touches(fault[:2], edited)
    ]


def problems(faults: list[Fault], change: Change, after: Rope) -> list[SyntaxProblem]:
    """The first few faults, one a line."""
    edits = [region.new_start for region in change.regions()]
    edited = [_whole_lines(after, region[2:]) for region in change.regions()[:1]]
    hint = ""
    if len(edits) == 1 and not any(_touches(fault[:2], edited) for fault in faults):
        hint = f", since the edit at line {after.line_of(edits[0]) + 1}"
    by_line: dict[int, SyntaxProblem] = {}
    for start, end, message in faults:
        # A parser that gives up on a long stretch says little; the edit in it is the best lead.
        offset = next((edit for edit in edits if start <= edit <= end), start)
        offset = min(offset if message == UNPARSED else start, max(len(after) - 1, 0))
        line = after.line_of(offset)
        first = max(after.line_start(line), offset - _SHOWN_BYTES * 3 // 4)
        text = after.slice(first, min(after.line_start(line + 1), first + _SHOWN_BYTES))
        problem = SyntaxProblem(line + 1, message + hint, shown(text.rstrip(b"\r\n")))
        by_line.setdefault(line, problem)
        if len(by_line) == _MOST_PROBLEMS:
            break
    return [by_line[line] for line in sorted(by_line)]


def _whole_lines(rope: Rope, span: ByteRange) -> ByteRange:
    """With a line more on each side, where a parser often first notices."""
    return rope.line_start(rope.line_of(span[0]) - 1), rope.line_start(rope.line_of(span[1]) + 2)


def _touches(span: ByteRange, others: list[ByteRange]) -> bool:
    return any(span[0] <= end and start <= span[1] for start, end in others)
