"""The names that other tools give to our arguments, where such a name has only one meaning."""

import re
from collections.abc import Iterable
from typing import Any

from ropewalk.edits.refusal import Refusal

# The names in a row are synonyms, whatever their case and underscores. A tool that has one of them
# takes the others for it.
_SYNONYMS = (
    (
        "path file_path file file_name absolute_path relative_path target_file dir_path source "
        "old_path from src"
    ),
    "old old_str old_string old_text",
    "new new_str new_string new_text insert_text replacement",
    "replace_all allow_multiple",
    "expect expected_replacements",
    "content contents file_text",
    "patch patch_text input diff",
    "glob include include_pattern",
    "regex is_regex is_regexp",
    "ignore_case case_insensitive -i",
    "word whole_word",
    "context context_lines -C",
    "to destination new_path dest dst",
)
# Some tools have the model say why it makes a call. That changes nothing about the call.
COMMENTARY = frozenset({"instruction", "explanation", "description"})
_PATTERN_SYNTAX = re.compile(r"[][\\.^$*+?{}()|]")


def folded(name: str) -> str:
    """The form in which `old_string` and `oldString` are equal."""
    return name.replace("_", "").lower()


def spellings_of(fields: Iterable[str]) -> dict[str, str]:
    """Each folded name that means one of the fields, with that field."""
    own = {folded(field): field for field in fields}
    others: dict[str, str] = {}
    for row in _SYNONYMS:
        names = folded(row).split()
        if len(meant := [own[name] for name in names if name in own]) == 1:
            others |= dict.fromkeys(names, meant[0])
    return others | own


def by_value(
    given: dict[str, Any], *meanings: tuple[str, object, dict[str, Any]]
) -> dict[str, Any]:
    """The arguments, where another tool's name with a certain value has become ours.

    Each meaning is that name, its value, and what they come to. One that contradicts another
    argument is left to be refused.
    """
    for other, value, ours in meanings:
        for name in [name for name in given if folded(name) == folded(other)]:
            if given[name] == value and all(given.get(k) in (None, v) for k, v in ours.items()):
                given = {k: v for k, v in given.items() if k != name} | ours
    return given


def with_pattern_as(field: str, given: dict[str, Any]) -> dict[str, Any]:
    """Other tools' `pattern` is a text, a regex or a glob, so it lands only where that is plain."""
    given = by_value(
        given,
        *[("literal", value, {"regex": not value}) for value in (True, False)],
        *[("case_sensitive", value, {"ignore_case": not value}) for value in (True, False)],
    )
    pattern = given.get("pattern")
    if not isinstance(pattern, str) or given.get(field):
        return given
    if given.get("regex") is None and _PATTERN_SYNTAX.search(pattern):
        raise Refusal(
            "bad_arguments",
            f"`pattern` has several meanings. Pass `{field}`, with `regex` true if it is one. "
            "Files are chosen by `glob`.",
        )
    return {name: value for name, value in given.items() if name != "pattern"} | {field: pattern}
