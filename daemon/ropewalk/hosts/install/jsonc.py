"""JSON with comments and trailing commas, edited as text so that no other byte changes.

A place in a document is a path of keys and indexes. `delete` undoes `append` exactly.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = r"//[^\n]*|/\*(?s:.*?)\*/"
_TRAILING_COMMA = r"(?<=[^[{,\s])\s*,(?=\s*[]}])"
_TOKEN = re.compile(rf"{_STRING}|[][{{}}:,]|[^][{{}}:,\s]+")
_COMMA = re.compile(r"\s*,")
_REST_OF_LINE = re.compile(r"[ \t]*(//[^\r\n]*)?(?=\r?\n)")


class _Item(NamedTuple):
    """A member or an element. `start` is at its key, if it has one."""

    key: str | int
    start: int
    value_start: int
    end: int


def parse(text: str) -> dict[str, Any]:
    """The object that the text holds; ValueError, with the line, if it is broken."""
    plain = _blank(_blank(text, _COMMENT), _TRAILING_COMMA)
    data = json.loads(plain, strict=False) if plain.strip() else {}
    if not isinstance(data, dict):
        raise ValueError("it does not hold a JSON object")
    return data


def lookup(file: Path, *keys: str) -> Any:
    """A nested value of a settings file; None if it has none, or cannot be read."""
    try:
        value = parse(file.read_text(encoding="utf-8-sig"))
        for key in keys:
            value = value[key]
    except OSError, ValueError, LookupError, TypeError:
        return None
    return value


def missing_braces(text: str) -> str:
    """What to add to a text that is blank or only comments, for it to hold an object."""
    if _blank(text, _COMMENT).strip():
        return ""
    newline = _newline(text)
    return newline * bool(text) + f"{{{newline}}}{newline}"


def append(text: str, path: tuple[str, ...], value: object, key: str | None = None) -> str:
    """Adds a last element to the array at `path` or, with a `key`, a last member to the object."""
    plain = _blank(text, _COMMENT)
    opening = _locate(plain, path).value_start
    item = (f"{json.dumps(key)}: " if key else "") + json.dumps(value, ensure_ascii=False)
    at, indent = opening + 1, _indent(plain, opening) + "    "
    if items := _items(plain, opening):
        end, indent = items[-1].end, _indent(plain, items[-1].start)
        if comma := _COMMA.match(plain, end):
            at, item = comma.end(), item + ","
        else:
            at, text = end + 1, f"{text[:end]},{text[end:]}"
    if rest := _REST_OF_LINE.match(text, at):
        at, item = rest.end(), _newline(text) + indent + item
    return text[:at] + item + text[at:]


def delete(text: str, path: tuple[str | int, ...]) -> str:
    """Takes out a member or an element, with its comma, and its line if it has one to itself."""
    plain = _blank(text, _COMMENT)
    item = _locate(plain, path)
    before, after = text[: item.start], text[item.end :]
    if comma := _COMMA.match(plain, item.end):
        after = text[item.end : comma.end() - 1] + text[comma.end() :]
    elif (previous := plain[: item.start].rstrip()).endswith(","):
        before = before[: len(previous) - 1] + before[len(previous) :]
    if after.startswith(("\n", "\r\n")):
        before = re.sub(r"\r?\n[ \t]*\Z", "", before)
    return before + after


def swap(text: str, path: tuple[str, ...], source: str) -> tuple[str, str]:
    """The text with the JSON `source` in place of a value, and that value as it was written."""
    item = _locate(_blank(text, _COMMENT), path)
    return text[: item.value_start] + source + text[item.end :], text[item.value_start : item.end]


def _locate(plain: str, path: tuple[str | int, ...]) -> _Item:
    item = _Item("", 0, plain.index("{"), len(plain))
    for key in path:  # of two members with one key, the last counts
        item = {each.key: each for each in _items(plain, item.value_start)}[key]
    return item


def _items(plain: str, opening: int) -> list[_Item]:
    items: list[_Item] = []
    for tokens in _between_commas(plain, opening):
        is_member = plain[opening] == "{"
        key = json.loads(tokens[0][0], strict=False) if is_member else len(items)
        items.append(_Item(key, tokens[0].start(), tokens[2 * is_member].start(), tokens[-1].end()))
    return items


def _between_commas(plain: str, opening: int) -> Iterator[list[re.Match[str]]]:
    depth = 0
    tokens: list[re.Match[str]] = []
    for token in _TOKEN.finditer(plain, opening + 1):
        depth += (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
        if depth > 0 or (depth == 0 and token[0] != ","):
            tokens.append(token)
        elif tokens:
            yield tokens
            tokens = []
        if depth < 0:
            return


def _indent(plain: str, position: int) -> str:
    line = plain[plain.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _blank(text: str, pattern: str) -> str:
    """Puts spaces for each match outside a string, so that positions stay as they are."""
    return re.sub(
        f"({_STRING})|{pattern}", lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text
    )
