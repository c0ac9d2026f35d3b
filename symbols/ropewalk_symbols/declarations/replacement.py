"""The splices that put new text in a declaration's place, or take the declaration out."""

import re

from ropewalk_buffers import Splice
from ropewalk_symbols.language import NEVER, Language
from ropewalk_symbols.lexical.lines import (
    compiled,
    indent_at,
    line_end,
    line_start,
    shown,
    skip_blanks,
    skip_space,
    starts_line,
    trim_space,
)
from ropewalk_symbols.lexical.masking import (
    COMMENT,
    FILLER,
    lines_outside_literals,
    mask,
    without_comments,
)
from ropewalk_symbols.lexical.preamble import DECORATORS, DOC, preamble_parts
from ropewalk_symbols.values import Declaration, Grouping, Replacement, would_damage

_LEADING_SEMICOLON = re.compile(rb";\S")
_ANNOTATION = re.compile(rb"@[\w.]+")


def replacement(text: bytes, language: Language, old: Declaration, new: bytes) -> Replacement:
    """The splices that put `new` in place of `old`. Blank text deletes it."""
    notes = []
    if old.scanned:
        notes.append("Its boundaries come from the lexical scanner, not from a parse.")
    _guard_shared_names(old, new)
    if _LEADING_SEMICOLON.match(text, old.end - 1) and starts_line(text, old.end - 1):
        old = old._replace(end=trim_space(text, old.end - 1))  # `;(next)()` needs its semicolon
    change = _replace if new.strip() else _delete
    return Replacement(change(text, language, old, new, notes), notes)


def extracted(text: bytes, language: Language, old: Declaration) -> bytes:
    """A declaration's lines with its comments and decorators, as they would stand at top level."""
    if old.grouping != Grouping():
        raise would_damage(old, "is one of a group or a list, and cannot stand alone")
    after = skip_blanks(text, old.end)
    ends_statement = text[after : after + 1] == b";" and old.kind != "section"
    tail = _tail(text, language, old, after + 1 if ends_statement else old.end)
    if tail is None or not starts_line(text, old.lead):
        raise would_damage(old, "shares its line with other code")
    start = line_start(text, old.lead)
    indent, lines = text[start : old.lead], text[start:tail] + b"\n"
    return b"".join(
        line.removeprefix(indent) if is_code else line
        for line, is_code in lines_outside_literals(lines, language.lexicon)
    )


def _replace(
    text: bytes, language: Language, old: Declaration, new: bytes, notes: list[str]
) -> list[Splice]:
    new = new[:-2] if new.endswith(b"\r\n") else new.removesuffix(b"\n")
    bare = new.lstrip()
    indent = new[: len(new) - len(bare)]
    had, brought = (
        preamble_parts(text[old.lead : old.start], language.lexicon),
        preamble_parts(bare, language.lexicon),
    )
    body_start = brought[-1].end if brought else 0
    preamble, body = bare[:body_start], bare[body_start:]
    # With nothing to attach to, a kept preamble would pass to the next declaration.
    replaced = {part.role for part in brought} if body else {DOC, DECORATORS}
    kept = [part for part in had if part.role not in replaced]
    for role in dict.fromkeys(part.role for part in had):
        verb = "Kept" if role not in replaced else "Replaced" if body else "Removed"
        notes.append(f"{verb} its {role}.")
    if body and old.grouping.keywords:
        body = _as_group_member(text, language, old, body, notes)
    _note_losses(text, language, old, bare, notes)
    body, end = _fit_ending(text, language, old, body or preamble)
    if body_start == len(bare):
        preamble = b""

    splices = []
    if indent and starts_line(text, old.lead) and (not kept or kept[0].role == DECORATORS):
        splices.append(Splice(line_start(text, old.lead), old.lead, indent))
    if kept and preamble:
        remains = b"".join(text[old.lead + part.start : old.lead + part.end] for part in kept)
        joined = remains + preamble if kept[0].role == DOC else preamble + remains
        return [*splices, Splice(old.lead, end, joined + body)]
    if kept or not had:
        splices = []
        if indent and starts_line(text, old.start):
            splices.append(Splice(line_start(text, old.start), old.start, indent))
        return [*splices, Splice(old.start, end, preamble + body)]
    return [*splices, Splice(old.lead, end, preamble + body)]


def _fit_ending(
    text: bytes, language: Language, old: Declaration, body: bytes
) -> tuple[bytes, int]:
    """The new text and where the old one ends, so that no comma or last comment is doubled."""
    last_line = body[body.rfind(b"\n") + 1 :]
    plain = not any(mark in last_line for mark in (b"/", b"#", b"--"))
    code_end = len(body) if plain else len(without_comments(mask(body, language.lexicon)).rstrip())
    commented = bool(body[code_end:].strip())
    end, comma = old.end, old.grouping.comma
    if comma is not None and comma == skip_blanks(text, end):
        if body[:code_end].endswith(b","):
            end = comma + 1
        elif commented and code_end:
            body, end = body[:code_end] + b"," + body[code_end:], comma + 1
    tail = _tail(text, language, old, end)
    if tail is None and commented and not body.rstrip().endswith(b"*/"):
        raise would_damage(old, "has code after it on its line, which the final comment would hide")
    if tail is not None and (commented or _has_indented_body(language, old)):
        end = tail
    return body, end


def _delete(
    text: bytes, language: Language, old: Declaration, _: bytes, notes: list[str]
) -> list[Splice]:
    start, end, comma = old.lead, old.end, old.grouping.comma
    if language.check_deletion:
        notes += language.check_deletion(text, old)
    if roles := dict.fromkeys(
        part.role for part in preamble_parts(text[start : old.start], language.lexicon)
    ):
        notes.append(f"Deleted its {' and '.join(roles)} too.")
    splices = []
    if comma is None:
        after = skip_blanks(text, end)
        end = after + 1 if text[after : after + 1] == b";" and old.kind != "section" else end
    elif comma == skip_space(text, end):
        end = comma + 1
    elif comma + 1 == trim_space(text, start) and not _has_own_lines(text, language, old):
        return [Splice(comma, end, b"")]
    else:
        splices.append(Splice(comma, comma + 1, b""))
    tail = _tail(text, language, old, end)
    if tail is None:
        end = skip_blanks(text, end)
    elif starts_line(text, start):
        start, end = _with_blank_lines(text, line_start(text, start), line_end(text, tail))
    elif old.kind == "key" and _next_is_aligned(text, start, tail):
        end = skip_space(text, tail)  # the next key moves up behind the list item's dash
    else:
        start = trim_space(text, start)
    return sorted([*splices, Splice(start, end, b"")])


def _with_blank_lines(text: bytes, start: int, end: int) -> tuple[int, int]:
    """Whole lines that are to go, widened over the blank lines on one side of them, or on both."""
    last, following = trim_space(text, start), skip_space(text, end)
    above = line_end(text, last - 1) if last else 0
    if following == len(text):
        if above and not text.endswith(b"\n"):  # the file stays without a final line ending
            above -= 2 if text.endswith(b"\r\n", 0, above) else 1
        return above, following
    below = line_start(text, following)
    if not last:
        return 0, below
    depth = indent_at(text, start)
    if text[following] in b")]}" or indent_at(text, following) < depth:
        return above, end  # it was the last in its block
    is_first = text[last - 1] in b"([{" or indent_at(text, last - 1) < depth
    if is_first or text.count(b"\n", above, start) >= text.count(b"\n", end, below):
        return start, below
    return above, end


def _has_own_lines(text: bytes, language: Language, old: Declaration) -> bool:
    return starts_line(text, old.lead) and _tail(text, language, old, old.end) is not None


def _next_is_aligned(text: bytes, start: int, end: int) -> bool:
    return indent_at(text, skip_space(text, end)) == start - line_start(text, start)


def _has_indented_body(language: Language, old: Declaration) -> bool:
    return bool(language.opens_body) and old.kind in ("function", "method", "class")


def _tail(text: bytes, language: Language, old: Declaration, end: int) -> int | None:
    """The end of the comments that trail a declaration; None if code follows on its line."""
    rest = text[end : min(line_end(text, end), end + 4096)].rstrip(b"\r\n")
    if rest and mask(rest, language.lexicon).strip(b" \t" + COMMENT + FILLER):
        return None
    end += len(rest)
    if _has_indented_body(language, old):
        depth = indent_at(text, old.start)
        while text.startswith(b"#", at := skip_space(text, end)) and indent_at(text, at) > depth:
            end = trim_space(text, line_end(text, at))
    return end


def _as_group_member(
    text: bytes, language: Language, old: Declaration, body: bytes, notes: list[str]
) -> bytes:
    """Strips the group's keywords: `const b = 2;` becomes `b = 2` for `const a = 1, b = 1;`."""
    assert old.grouping.keywords
    keywords = text[slice(*old.grouping.keywords)].split()
    for first in range(len(keywords)):
        repeated = rb"\s+".join(map(re.escape, keywords[first:])) + rb"(?![\w$])\s*"
        if found := re.match(repeated, body):
            body = body[found.end() :]
            break
    if re.match(rb"[\w$]+[ \t]+[*&]*" + re.escape(old.name.encode()) + rb"\b|\(\s*\n", body) or (
        not language.types_follow_names and re.match(rb"[\w$<>\[\], ]*[\w$>\]] +[\w$]", body)
    ):
        raise would_damage(
            old,
            f"shares `{shown(b' '.join(keywords))}` with other names. Pass only its own part, "
            f"now `{shown(text[old.start : old.end][:80])}`",
        )
    notes.append(f"It is one of a `{shown(b' '.join(keywords))}` group; the rest is unchanged.")
    return body.removesuffix(b";")


def _guard_shared_names(old: Declaration, new: bytes) -> None:
    words = set(re.findall(r"[\w$]+", shown(new))) if old.grouping.shared_with else set()
    if lost := [name for name in old.grouping.shared_with if name.lstrip("$") not in words | {"_"}]:
        raise would_damage(old, f"is declared together with {', '.join(lost)}, which would be lost")


def _note_losses(
    text: bytes, language: Language, old: Declaration, new: bytes, notes: list[str]
) -> None:
    """Adds a note for a docstring or an inner annotation that the new text lacks."""
    if _has_indented_body(language, old):
        docstring = compiled(language.docstring)
        if docstring.search(text, old.start, old.end) and not docstring.search(new):
            notes.append("The old text had a docstring, and the new text has none.")
    elif language.lexicon.decorator != NEVER:
        inner = _ANNOTATION.findall(text, old.start, old.name_start)
        notes += [f"The new text drops {shown(name)}." for name in inner if name not in new]
