"""The shape that every match of a regex has, by which texts are ruled out if it has no word.

A shape is a run of character classes, such as four digits and a dash. Once each byte of a text is
replaced by a mark for its class, the shape can be found as fast as a literal.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import regex
from stringzilla import translate

from ropewalk.edits.request import Pattern
from ropewalk.workspace.index.literals import has_line_flag, literals_of, tokens_of

_MOST_ATOMS = 128
_ASCII = "".join(map(chr, range(128)))
# A class's mark is one of its characters. These are for all other bytes, and for an empty class.
_BEYOND_ASCII, _IN_NO_CLASS, _NEVER = 128, 129, 130
_ONE_CHARACTER = re.compile(r"(?s)\.|\\[dDfnpPrsStvwW].*|\[.*")
# Stands between two atoms that need not be neighbours in a match.
_GAP = ""


class Shape(NamedTuple):
    """`table` has each byte's mark, and `run` is the marks that a match in ASCII holds."""

    table: bytes
    run: bytes

    @property
    def needles(self) -> list[bytes]:
        """Each match holds one of these, once it is marked."""
        return [self.run, bytes([_BEYOND_ASCII])]

    def marked(self, text: bytes) -> bytes:
        """A text's marks, and one of a line's ending, since `$` also matches at the text's end."""
        marks: bytes = translate(text + b"\n", self.table)
        return marks


@lru_cache(maxsize=4)
def shape_of(pattern: Pattern) -> Shape | None:
    """For a worker: the longest shape of a valid regex, if it has any."""
    tokens = tokens_of(pattern)
    if any(map(has_line_flag, tokens)):
        return None
    runs = ([*run] for is_run, run in groupby(_atoms(iter(tokens)), bool) if is_run)
    if not (atoms := max(runs, key=len, default=[])):
        return None
    # A flag may hold for only a part of the regex, and it takes letters out of a negated class.
    flags = {0, regex.IGNORECASE * literals_of(pattern).ignore_case}
    classes = {
        atom: {ord(each) for flag in flags for each in regex.findall(atom, _ASCII, flag)}
        for atom in set(atoms)
    }
    table = [_IN_NO_CLASS] * 128 + [_BEYOND_ASCII] * 128
    for members in classes.values():  # classes that overlap become one
        taken = {table[byte] for byte in members} - {_IN_NO_CLASS}
        joined = members | {byte for byte, mark in enumerate(table) if mark in taken}
        for byte in joined:
            table[byte] = min(joined)
    run = [table[min(classes[atom])] if classes[atom] else _NEVER for atom in atoms]
    return Shape(bytes(table), bytes(run))


def _atoms(tokens: Iterator[re.Match[str]]) -> list[str]:
    """Reads to the end of a group or of the regex, and gives what each match of it has."""
    atoms, last, is_choice = list[str](), list[str](), False
    for token in tokens:
        kind, text = token.lastgroup, token[0]
        if kind == "close":
            break
        if kind == "optional":
            last = [_GAP]
        elif kind == "repeat":
            last = _repeated(last, text)
        else:
            atoms += last
            is_choice |= kind == "bar"
            if kind in ("open", "lookaround"):
                inner = _atoms(tokens)
                last = inner if kind == "open" else [_GAP]
            elif kind == "literal":
                last = [regex.escape(text[-1])]
            elif text == "$":
                last = ["\n", _GAP]
            else:
                last = [text if _ONE_CHARACTER.fullmatch(text) else _GAP]
    return [_GAP] if is_choice else atoms + last


def _repeated(atoms: list[str], quantifier: str) -> list[str]:
    """A match of a repeat both starts and ends with as many as it must have."""
    least = int(count[0]) if (count := re.search("[0-9]+", quantifier)) else 1
    if len(atoms) * least > _MOST_ATOMS:
        return [*(atoms * min(least, _MOST_ATOMS))[:_MOST_ATOMS], _GAP]
    is_exact = count and "," not in quantifier
    return atoms * least if is_exact else [*atoms * least, _GAP, *atoms * least]
