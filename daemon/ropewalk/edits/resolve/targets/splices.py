"""Places that a program has found in the current text, such as the matches of a regex."""

from ropewalk.edits.lines import rows_of
from ropewalk.edits.refusal import Problem, Refusal
from ropewalk.edits.request import Splices
from ropewalk.edits.resolve.numbering import Numbering
from ropewalk_buffers import LineSet, Splice

_MOST_SHOWN = 100


def guarded_splices(numbering: Numbering, target: Splices) -> list[Splice]:
    """The splices, unless they meet unseen changes. One refusal then shows all of those."""
    rope, problems = numbering.file.snapshot.rope, list[Problem]()
    if target.guarded:
        for rows in dict.fromkeys(rows_of(rope, start, end) for start, end, _ in target.splices):
            try:
                numbering.guard(*rows)
            except Refusal as refusal:
                problems += refusal.problems
            if len(problems) >= _MOST_SHOWN:
                break
    if problems:
        shown = LineSet().plus(rows for problem in problems for rows in problem.rows)
        raise Refusal.of([problems[0]._replace(rows=list(shown))])
    return list(target.splices)
