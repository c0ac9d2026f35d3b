"""Ways to read a quote that missed: without a view's numbers and marks, or double escapes."""

import re
from collections.abc import Callable, Iterator
from itertools import count
from typing import NamedTuple

_NUMBER = re.compile(r"^ *([0-9]{1,9})(?:\t|:|→| ?\| ?|(?=\r?$))", re.MULTILINE)
_END_MARK = re.compile(r"\^M\$(?:\r(?=\n))?$|\$(?=\r?$)", re.MULTILINE)
_ESCAPE = re.compile(r"\\[nrt\"\\]")
_ESCAPED = {"\\n": "\n", "\\r": "\r", "\\t": "\t", '\\"': '"', "\\\\": "\\"}
_BREAK = re.compile(r"\r?\n|\t")
_LOST = {"\n": ("\\n", "a line break"), "\t": ("\\t", "a tab")}
# An escape is known by this many characters on each side. Each try is a search of the file.
_BESIDE = 8
_LEAST_BESIDE = 3
_MOST_TRIES = 40
_BYTE = re.compile(r"\\x([89a-f][0-9a-f])")


class Reading(NamedTuple):
    """A quote with the mistakes in `causes` undone. `row` is the start by its pasted numbers."""

    text: str
    causes: tuple[str, ...] = ()
    row: int | None = None


def readings(text: str, evidence: str = "") -> list[Reading]:
    """The text as it is, and then without each combination of the slips that it may hold.

    A backslash escape that `evidence`, a part of the file, holds as well is no slip.
    """
    found = [Reading(text), *_unescaped(text, evidence)]
    for undo in (_unnumbered, _unmarked, _with_bytes):
        found += [after for before in found for after in undo(before)]
    return found


def with_escapes(text: str, is_in_file: Callable[[str], bool]) -> Reading | None:
    """The quote with `\\n` and `\\t` where the file has those two characters, if anywhere."""
    lost: dict[str, str] = {}
    tries = count()

    def restore(match: re.Match[str]) -> str:
        escape, name = _LOST[match[0][-1]]
        before = _BREAK.split(text[max(match.start() - _BESIDE, 0) : match.start()])[-1]
        after = _BREAK.split(text[match.end() : match.end() + _BESIDE])[0]
        if len((before + after).strip()) < _LEAST_BESIDE or next(tries) >= _MOST_TRIES:
            return match[0]
        if not is_in_file(before + escape + after):
            return match[0]
        lost[escape] = name
        return escape

    restored = _BREAK.sub(restore, text)
    causes = tuple(
        f"An escape lost: the file has `{escape}`, a backslash and {escape[1]}, where yours has "
        f"{name}. In JSON it is written `\\{escape}`, in the new text too."
        for escape, name in lost.items()
    )
    return Reading(restored, causes) if lost else None


def _unescaped(text: str, evidence: str) -> Iterator[Reading]:
    undone: dict[str, None] = {}

    def undo(match: re.Match[str]) -> str:
        if text[max(match.start() - 3, 0) : match.end() + 1] in evidence:
            return match[0]
        undone[match[0]] = None
        return _ESCAPED[match[0]]

    plain = _ESCAPE.sub(undo, text)
    if undone:
        names = " and ".join(f"`{escape}`" for escape in sorted(undone, key="\\n".__ne__))
        yield Reading(plain, (f"Escaped twice: yours has a literal {names}, backslash included.",))


def _unnumbered(reading: Reading) -> Iterator[Reading]:
    first, *rest = reading.text.removesuffix("\n").split("\n")
    # A copy may begin after the first line's number.
    opening = _NUMBER.match(first) or (_NUMBER.match(rest[0]) if rest else None)
    if opening and all(_NUMBER.match(line) for line in rest if line.strip()):
        cause = "Line-number prefixes: they belong to the view, so drop them from the new text too."
        row = max(int(opening[1]) - 1 - (opening.string is not first), 0)
        yield Reading(_NUMBER.sub("", reading.text), (*reading.causes, cause), row)


def _unmarked(reading: Reading) -> Iterator[Reading]:
    text = reading.text
    if all(_END_MARK.search(line) for line in text.split("\n")[:-1] if line.strip()):
        text = _END_MARK.sub(lambda mark: "\r" * mark[0].startswith("^"), text).removesuffix("\r")
    if (text := text.replace("^I", "\t").replace("^M", "\r")) != reading.text:
        cause = "Whitespace marks: `^I`, `^M` and a closing `$` belong to the view, not the file."
        yield reading._replace(text=text, causes=(*reading.causes, cause))


def _with_bytes(reading: Reading) -> Iterator[Reading]:
    text = _BYTE.sub(lambda byte: chr(0xDC00 + int(byte[1], 16)), reading.text)
    if text != reading.text:
        cause = "Byte escapes: `\\xNN` is only how a view shows a byte that is not UTF-8."
        yield reading._replace(text=text, causes=(*reading.causes, cause))
