"""Splits a style sheet into rules and declarations, without knowing any selector or property."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ropewalk_symbols.lexical import patterns
from ropewalk_symbols.lexical.brackets import OPENERS, pair
from ropewalk_symbols.lexical.lines import skip_space
from ropewalk_symbols.values import Fault

COMMENT = patterns.BLOCK_COMMENT
# Strings, unquoted URLs and escapes, in all of which `;` and brackets are plain text.
LITERAL = rf"""{patterns.QUOTED}|(?i:url)\((?:[^"'()\\\n]|\\.)*+\)|\\[^\r\n]"""

_OPAQUE = re.compile(rf"({COMMENT})|{LITERAL}|(/\*(?s:.*))".encode())
_PUNCTUATION = re.compile(rb"[{};(\[]")
_UNCLOSED = re.compile(rb"""["']|/\*""")
_PROPERTY = re.compile(rb"([-\w*$\x80-\xff]++)\s*:")  # `*` is an old hack, and Tailwind's wildcard
_BRACKETED = re.compile(rb"\(.*\)|\[.*\]", re.DOTALL)
_NEXT_PROPERTY = re.compile(rb"\s(?!progid:)[-\w]++:")
_PROPERTY_AND_VALUE = re.compile(rb"[-\w]++:\s")  # in a selector, no space follows a colon
_TEMPLATE = re.compile(rb"\{\{[^{}\n]*\}\}|\{%|<%")


class _Statement(NamedTuple):
    """The prelude of a rule, a declaration, or an at-rule that has no block. It may be empty."""

    start: int
    end: int
    stop: int  # where the `{`, `;` or `}` that ends it is, or else the end of the text
    depth: int


def simplified(text: bytes) -> bytes:
    """`text` at its own length, with one token for each prelude, property and value.

    A value becomes a number, or in a custom property a word, so that the query can tell them apart.
    """
    code, result = _code(text), bytearray(text)
    for start, end, stop, _ in _statements(code, pair(code).closers):
        ending, size = code[stop : stop + 1], end - start
        if code.startswith(b"@", start) and size > 2:
            last = b"a" if ending in (b"{", b";") else b";"
            result[start:end] = b"@".ljust(size - 1, b"a") + last
        elif ending == b"{":
            result[start:end] = b"a" * size
        elif (name := _PROPERTY.match(code, start, end)) and name.end() < stop:
            value = b"a" if code.startswith(b"--", start) else b"0"
            end = max(end, name.end() + 1)  # the value of `--a: ;` is its blank
            result[start:end] = (b"a" * len(name[1]) + b":").ljust(end - start, value)
        else:  # empty or invalid, and it must not disturb the statements around it
            end = stop + (ending == b";")
            result[start:end] = b" " * (end - start)
    return bytes(result)


def faults(text: bytes) -> list[Fault]:
    """What is left open, or else the statements that are neither a rule nor a declaration."""
    code = _code(text)
    if _TEMPLATE.search(code):
        return []  # it is not CSS until a server has filled it in
    if found := _UNCLOSED.search(code):
        return [Fault(*found.span(), f"`{found[0].decode()}` is never closed")]
    brackets = pair(code)
    return brackets.faults(code) or [
        Fault(statement.start, statement.end, message)
        for statement in _statements(code, brackets.closers)
        if (message := _problem(code, statement))
    ]


def _problem(code: bytes, statement: _Statement) -> str | None:
    words = code[statement.start : statement.end]
    if words.startswith(b"@"):
        return None
    if code.startswith(b"{", statement.stop):
        if not words or words.endswith(b","):
            return "missing a selector before `{`"
        return "missing `;` before this rule" if _PROPERTY_AND_VALUE.match(words) else None
    if not words:
        return None
    if not (name := _PROPERTY.match(words)):
        return "expected `property: value`, or a selector and `{`"
    if not statement.depth:
        return "this declaration is outside any rule"
    value = _BRACKETED.sub(b"", words[name.end() :]).lstrip()
    if words.startswith(b"--"):  # its value may hold a colon, so only a new line is suspect
        value = b"" if b"{" in value else value[value.find(b"\n") :]
    return "missing `;` after this declaration" if _NEXT_PROPERTY.search(value) else None


def _code(text: bytes) -> bytes:
    """`text` with spaces for its comments, and letters for its literals."""

    def painted(found: re.Match[bytes]) -> bytes:
        if found[2]:
            return b"/*".ljust(len(found[0]))
        return (b" " if found[1] else b"a") * len(found[0])

    return _OPAQUE.sub(painted, text)


def _statements(code: bytes, closers: dict[int, int]) -> Iterator[_Statement]:
    position = depth = 0
    while position < len(code):
        start = position = skip_space(code, position)
        # A custom property's value can hold braces too.
        is_custom = code.startswith(b"--", start) and _PROPERTY.match(code, start)
        skipped = OPENERS if is_custom else b"(["
        while (mark := _PUNCTUATION.search(code, position)) and mark[0] in skipped:
            position = closers.get(mark.start(), mark.start()) + 1
        stop = mark.start() if mark else len(code)
        yield _Statement(start, start + len(code[start:stop].rstrip()), stop, depth)
        depth = max(depth + code.startswith(b"{", stop) - code.startswith(b"}", stop), 0)
        position = stop + 1
