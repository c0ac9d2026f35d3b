"""New text for a symbol that is only its body or its value."""

import re
from collections.abc import Callable

from ropewalk_symbols.declarations.slips.wording import amount, slip
from ropewalk_symbols.language import Language
from ropewalk_symbols.lexical.brackets import pair
from ropewalk_symbols.lexical.lines import (
    compiled,
    indent_at,
    line_start,
    shown,
    skip_space,
)
from ropewalk_symbols.lexical.masking import mask, without_comments
from ropewalk_symbols.lexical.preamble import preamble_parts
from ropewalk_symbols.values import Declaration

_VALUES = {"variable", "constant", "field"}
_STATEMENT = re.compile(rb"(?:return|throw|raise|yield|await|new)\b(?!\s*[(:=<]|\w)|return\b")
_RETURN = re.compile(rb"(?m)^[ \t]*return\b")


def refuse_bare_text(
    text: bytes,
    language: Language,
    old: Declaration,
    new: bytes,
    declared: Callable[[], list[Declaration]],
) -> None:
    """Raises SymbolError if `new` is only a body or a value for `old`.

    `declared` gives the declarations that `new` makes once it is in the file, with offsets into
    `new`. It costs a parse, so it is not called if `new` begins as `old` does.
    """
    start = skip_space(new, 0)
    if parts := preamble_parts(new[start:], language.lexicon):
        start += parts[-1].end
    header = text[old.start : min(skip_space(text, old.name_end) + 1, old.end)]
    if start == len(new) or (new.startswith(header, start) and old.name_end < old.end):
        return
    if compiled(language.imports).match(new, start) and old.name.encode() in new:
        return
    if _declares(text, language, old, new, start, declared()):
        return
    if old.kind == "key":
        part, needs = "a bare value", "the key too"
        if extra := new[line_start(new, start) + indent_at(text, old.start) : start]:
            needs += f", with {amount(extra, 'fewer ')} before it"
    elif old.kind == "section":
        part, needs = "a bare body", "the heading too"
    else:
        part = "a bare value" if old.kind in _VALUES else "a bare body"
        needs = "the whole declaration"
    first_line = shown(text[old.start : min(old.end, old.start + 80)].splitlines()[0])
    raise slip(
        f"The new text for `{old.qualified_name}` is {part}, so the {old.kind} itself would be "
        f"lost. It must hold {needs}. The {old.kind} now begins `{first_line}`."
    )


def _declares(
    text: bytes,
    language: Language,
    old: Declaration,
    new: bytes,
    start: int,
    made: list[Declaration],
) -> bool:
    """Whether `new`, whose code begins at `start`, declares something that can succeed `old`."""
    heading = compiled(language.heading)
    if old.kind in ("key", "section") or heading.match(text, old.start):
        first = next((each for each in made if each.start == start), None)
        lost_heading = heading.match(text, old.start) and not heading.match(new, start)
        if first is None or first.name == old.name:
            return first is not None
        return not lost_heading and not (old.kind == "key" and _is_inner_key(text, old, new, first))
    code = bytearray(without_comments(mask(new, language.lexicon)))
    if _STATEMENT.match(code, start) and not any(
        each.start == start and code[each.end - 1] == ord("}") for each in made
    ):
        return False
    if any(each.name == old.name for each in made):
        return True
    # What is in brackets belongs to a value or a statement, unless it is a group of declarations.
    reach = 0
    for opener, closer in sorted(pair(bytes(code)).closers.items()):
        if opener >= reach:
            code[opener + 1 : closer], reach = b" " * (closer - opener - 1), closer
    outermost = [each for each in made if code[each.start] != ord(" ") or each.grouping.keywords]
    for each in outermost:
        first_byte = max(each.grouping.keywords[0] if each.grouping.keywords else each.lead, 0)
        code[first_byte : each.end] = b" " * len(code[first_byte : each.end])
    if not outermost or _RETURN.search(code):
        return False
    # Variables among other statements are what a function's body looks like.
    only_variables = all(each.kind in _VALUES for each in outermost)
    return not (only_variables and old.kind not in _VALUES and code.strip(b" \t\r\n;,()"))


def _is_inner_key(text: bytes, old: Declaration, new: bytes, first: Declaration) -> bool:
    """Whether `new` opens with a key from inside `old`, rather than with a new name for `old`."""
    key = re.compile(rb"""[\s{,"']%b["']?[ \t]*[:=]""" % re.escape(first.name.encode()))
    shift = new.find(first.name.encode()) + 1
    return bool(key.search(text, old.name_end, old.end)) and not key.search(new, shift)
