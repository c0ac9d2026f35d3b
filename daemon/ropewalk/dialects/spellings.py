"""The names that other tools give to our arguments, where such a name has only one meaning."""

from collections.abc import Iterable

# The names in a row are synonyms, whatever their case and underscores. A tool that has one of them
# takes the others for it.
_SYNONYMS = (
    (
        "path file_path file file_name absolute_path relative_path target_file dir_path source "
        "old_path"
    ),
    "old old_str old_string old_text",
    "new new_str new_string new_text insert_text",
    "replace_all allow_multiple",
    "expect expected_replacements",
    "content contents file_text",
    "patch patch_text input diff",
    "glob include include_pattern",
    "regex is_regex is_regexp",
    "ignore_case case_insensitive -i",
    "to destination new_path",
)
# Some tools have the model say why it makes a call. That changes nothing about the call.
COMMENTARY = frozenset({"instruction", "explanation", "description"})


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
