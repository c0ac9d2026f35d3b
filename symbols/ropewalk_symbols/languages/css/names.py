"""Matching what an agent wrote against the name of a rule, which is its selector or prelude."""

import re

from ropewalk_symbols.languages.css.statements import COMMENT

SEPARATOR = " >> "  # no CSS selector holds this, whereas `.`, `>` and a space all have a meaning

_OPTIONAL_SPACE = re.compile(rf"{COMMENT}|\s*([,>+~=<])\s*|(?<=[(\[:])\s+|\s+(?=[)\]])")
_KEYFRAMES = re.compile(r"@(?:-\w+-)?keyframes ")


def selects(written: str, qualified_name: str) -> bool:
    """Whether `written` is the name, with any number of the names around it.

    Optional spaces and the kind of quote do not count, and `@keyframes` may be left out.
    """
    wanted, names = _parts(written), _parts(qualified_name)
    return len(wanted) <= len(names) and all(
        part in (name, _KEYFRAMES.sub("", name))
        for part, name in zip(reversed(wanted), reversed(names), strict=False)
    )


def _parts(path: str) -> list[str]:
    return [
        _OPTIONAL_SPACE.sub(r"\1", " ".join(part.split())).strip().replace("'", '"')
        for part in path.split(SEPARATOR)
    ]
