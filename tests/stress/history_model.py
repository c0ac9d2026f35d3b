"""A plain model of whose each line is, for test_histories.py. It shares no code with the product.

A file is a list of lines, and lines are told apart by identity. Commits and stashes hold such lists,
so a line keeps its identity wherever git takes it. A deletion leaves a line without text.
"""

from dataclasses import dataclass
from difflib import SequenceMatcher


@dataclass(eq=False)
class Line:
    """`ancestors` are the lines that this one took the place of, and theirs."""

    text: str
    ancestors: frozenset = frozenset()


@dataclass(eq=False)
class Change:
    """An agent's call, which put `added` in the place of `removed` in one file."""

    operation: int
    agent: int
    file: int
    added: list
    removed: list
    kept: bool = False
    undone: bool = False


def text_of(lines):
    return "".join(line.text for line in lines)


def replacing(old, texts):
    """New lines in the place of old ones."""
    ancestors = frozenset(old).union(*(line.ancestors for line in old))
    return [Line(text, ancestors) for text in texts]


def reformatted(lines, text):
    """The lines of a formatter's output. Those that it left alone are the same lines."""
    visible, new = [line for line in lines if line.text], text.splitlines(keepends=True)
    result = list(lines)
    matcher = SequenceMatcher(None, [line.text for line in visible], new, autojunk=False)
    for tag, a, b, c, d in matcher.get_opcodes():
        if tag == "replace" and b - a == d - c:
            for line, form in zip(visible[a:b], new[c:d], strict=True):
                result[result.index(line)] = replacing([line], [form])[0]
        elif tag == "replace" and b - a == 1:
            index = result.index(visible[a])
            result[index : index + 1] = replacing(visible[a:b], new[c:d])
        elif tag != "equal":
            return None
    return result


def merged(base, ours, theirs):
    """`ours` with the changes from `base` to `theirs`; None if they meet."""
    result = list(ours)
    opcodes = SequenceMatcher(None, base, theirs, autojunk=False).get_opcodes()
    for tag, a, b, c, d in opcodes:
        if tag == "equal":
            continue
        above = base[a - 1 : a]
        if any(line not in result for line in above):
            return None
        start = result.index(above[0]) + 1 if above else 0
        if result[start : start + b - a] != base[a:b]:
            return None
        result[start : start + b - a] = theirs[c:d]
    return list(dict.fromkeys(result))


def as_last_seen(lines, versions):
    """The latest of a file's versions that has the text of these lines; else the lines.

    Every new line has its own text, so versions with one text differ only in their deletions. If an
    agent deletes a line that git never had, no file and no commit shows whether git has taken that
    deletion away or committed it. So a return to a text is a return to its deletions.
    """
    return versions.get(text_of(lines), lines)


def successors(change, lines):
    """The lines of a file that are a change's own, or that others made of those."""
    own = set(change.added)
    return [line for line in lines if line in own or not own.isdisjoint(line.ancestors)]


def is_intact(change, lines):
    """Whether all of a change's lines are there, with nothing between them."""
    if change.added[0] not in lines:
        return False
    start = lines.index(change.added[0])
    return lines[start : start + len(change.added)] == change.added


def undone(change, lines):
    """The lines without a change, or whatever became of it."""
    mine = successors(change, lines)
    return lines[: lines.index(mine[0])] + change.removed + lines[lines.index(mine[-1]) + 1 :]
