"""New text for a symbol that does not line up with its place."""

import re

from ropewalk_symbols.declarations.slips.wording import amount, slip
from ropewalk_symbols.language import Language
from ropewalk_symbols.lexical.brackets import pair
from ropewalk_symbols.lexical.lines import (
    compiled,
    indent_at,
    line_end,
    line_start,
    skip_space,
    starts_line,
)
from ropewalk_symbols.lexical.masking import mask, without_comments
from ropewalk_symbols.values import Declaration, SymbolError

# Directives and labels are often flush left, whatever is around them.
_CODE_LINE = re.compile(rb"\n([ \t]*+)(?!#|\w+:[ \t]*\r?\n)\S")
_LATER_LINE = re.compile(rb"\n([ \t]*+)\S")


def refuse_wrong_indentation(text: bytes, language: Language, old: Declaration, new: bytes) -> None:
    """Raises SymbolError if `new` would not line up with the place of `old`.

    Its first line may come without indentation, as it then gets that of `old`. Another indentation
    throughout is allowed where it has no meaning, as the code around may be getting it too.
    """
    start = skip_space(new, 0)
    if start == len(new):
        return
    margin = text[line_start(text, old.start) : old.start]
    if not starts_line(text, old.start):
        # Only behind a list item's dash does the column of a declaration bind its other lines.
        is_item = compiled(language.flush_item).match(margin.lstrip())
        margin = b" " * len(margin) if is_item else margin[: indent_at(text, old.start)]
    elif (given := new[line_start(new, start) : start]) and given != margin:
        if language.opens_body:
            raise _misindented(old, margin, given, "each line")
        return
    if not margin:
        return
    had = _falls_short(text[old.start : old.end], language, len(margin))
    if not had and _falls_short(new[start:], language, len(margin)):
        lines = "each line after the first" if new[line_start(new, start) : start] else "each line"
        raise _misindented(old, margin, b"", lines)


def _falls_short(declaration: bytes, language: Language, depth: int) -> bool:
    """Whether the later lines of a text that starts at column `depth` are too far left for that."""
    masked = mask(declaration, language.lexicon)
    code = without_comments(masked)
    lines = list((_LATER_LINE if language.opens_body else _CODE_LINE).finditer(code))
    if not lines:
        return False
    if len(lines[-1][1]) < depth:
        return True
    if not language.opens_body:
        return False
    closers, opener = pair(code).closers, compiled(rf"(?:{language.opens_body})\Z")
    inside = max((end for start, end in closers.items() if start < lines[0].start()), default=0)
    for line in lines:
        if line.start() < inside:
            continue
        before = code[: line.start()].rstrip()
        if len(line[1]) < depth:
            return True
        if opener.search(before, max(len(before) - 80, 0)):
            is_item = compiled(language.flush_item).match(code, line.end(1))
            return len(line[1]) == depth and not is_item
        if len(line[1]) > depth:
            return False
        inside = max(
            (
                end
                for start, end in closers.items()
                if line.start() < start < line_end(code, line.end(1))
            ),
            default=0,
        )
    return False


def _misindented(old: Declaration, wanted: bytes, given: bytes, lines: str) -> SymbolError:
    if wanted.startswith(given):
        advice = f"needs {amount(wanted[len(given) :], 'more ')} on {lines}"
    elif given.startswith(wanted):
        advice = f"needs {amount(given[len(wanted) :], 'fewer ')} on {lines}"
    else:
        advice = f"must begin with {amount(wanted)}, not {amount(given)}"
    return slip(
        f"The new text for `{old.qualified_name}` is at the wrong indentation, and nothing is "
        f"re-indented. It {advice}, to stand where line {old.first_line} does."
    )
