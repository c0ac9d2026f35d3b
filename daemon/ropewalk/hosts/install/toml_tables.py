"""TOML edited as text, a whole table at a time, so that no other byte changes."""

import re
import tomllib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

# Blank lines and comments at the end of a table, which people mean for the next one.
_LEAD = re.compile(r"(?m)^(?:[ \t]*(?:#[^\n]*)?\r?\n)*+(?:[ \t]*#[^\n]*)?\Z")


class Table(NamedTuple):
    """A header with its keys, the comments and blank lines above it, and its own data."""

    lead: str
    body: str
    data: dict[str, Any]


def rewrite(text: str, change: Callable[[Table], str | None], appended: list[str]) -> str:
    """Gives each table the body that `change` returns, or drops it for None, and appends others.

    A dropped table takes along the one blank line that an appended table gets above it.
    """
    tomllib.loads(text)
    newline = "\r\n" if "\r\n" in text else "\n"
    is_unterminated = bool(text) and not text.endswith("\n")
    result = ""
    for table in _tables(text + newline * is_unterminated):
        if (body := change(table)) is None:
            result += table.lead.removesuffix(newline) if _ends_blank(table.lead) else table.lead
        else:
            result += table.lead + body
    for body in appended:
        result += newline * bool(result) + body.replace("\n", newline) + newline
    return result.removesuffix(newline) if is_unterminated else result


def _ends_blank(lead: str) -> bool:
    return bool(re.search(r"(\A|\n)\r?\n\Z", lead))


def _tables(text: str) -> Iterator[Table]:
    start, lead = 0, ""
    for end in [*(found.start() for found in re.finditer(r"(?m)^[ \t]*\[", text)), len(text)]:
        try:
            data = tomllib.loads(text[start:end])
        except tomllib.TOMLDecodeError:
            continue  # that bracket is inside an array or a string
        tail = _LEAD.search(text[start:end])
        cut = start + tail.start() if tail else end
        yield Table(lead, text[start:cut], data)
        start, lead = end, text[cut:end]
    yield Table(lead, "", {})
