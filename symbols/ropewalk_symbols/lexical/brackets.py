"""Pairing the brackets of masked code."""

import re
from typing import NamedTuple

from ropewalk_symbols.values import Fault

OPENERS = b"([{"
_BRACKET = re.compile(rb"[(){}\[\]]")
_OPENER_OF = dict(zip(b")]}", OPENERS, strict=True))


class Brackets(NamedTuple):
    """The closer of each opener that has one, and the offsets of all brackets without a partner."""

    closers: dict[int, int]
    strays: list[int]

    def faults(self, code: bytes) -> list[Fault]:
        """A syntax error for each bracket of `code` that has no partner."""
        return [
            Fault(
                offset,
                offset + 1,
                f"`{chr(code[offset])}` "
                + ("is never closed" if code[offset] in OPENERS else "closes nothing"),
            )
            for offset in self.strays
        ]


def pair(code: bytes) -> Brackets:
    """Pairs brackets. Braces outrank the others, so a half-typed call does not spoil its block."""
    closers: dict[int, int] = {}
    strays: list[int] = []
    stack: list[int] = []
    for found in _BRACKET.finditer(code):
        offset = found.start()
        opener = _OPENER_OF.get(code[offset])
        if opener is None:
            stack.append(offset)
            continue
        while opener == OPENERS[2] and stack and code[stack[-1]] != opener:
            strays.append(stack.pop())
        if stack and code[stack[-1]] == opener:
            closers[stack.pop()] = offset
        else:
            strays.append(offset)
    return Brackets(closers, sorted(strays + stack))
