"""The grammar of a hashline patch."""

import re
from typing import NamedTuple

from ropewalk.dialects.patch_text import PatchText
from ropewalk.edits.request import BlockAt, Edit, FromEnd, Gap, Lines, Register, Row, Section

_ROW = r"[0-9]{1,12}|\$(?:-[0-9]{1,12})?"
_HEADER = re.compile(r"\[(.+)#([0-9A-Fa-f]{4})\]\s*")
_ADDRESS = re.compile(rf"([<>]?)({_ROW})(\*?)|({_ROW})(?:\.=|\.\.=?)({_ROW})")
_OPERATION = re.compile(r"(PUT|CUT) +([^\s:]+)(?:(:)| +@([A-Za-z0-9_-]+))?\s*")
_MOVE = re.compile(r"""MV +(?:"([^\s"]+)"|'([^\s']+)'|([^\s"'](?:\S*[^\s"'])?))\s*""")
# The schema allows no argument beside `patch`, so a slip's token is a line of it.
_INSIST = re.compile(r"^INSIST +(\w+) *$\n?", re.MULTILINE)
_FORMS = {
    "PUT": "`PUT address:` with the text in `+` rows below it, or `PUT address [@name]` "
    "(a name has letters, digits, _ and -)",
    "CUT": "`CUT address [@name]` (a name has letters, digits, _ and -)",
    "REM": "`REM` alone, as the file's only operation",
    "MV": "`MV destination`: one path without whitespace, bare or in matching quotes",
}


class Patch(NamedTuple):
    """The sections of a patch, and each of its operations as it was written."""

    sections: list[Section]
    operations: list[dict[str, str | int]]
    insist: str | None


def parse_patch(source: str) -> Patch:
    """Parses a patch. A Refusal names the first bad line and what was expected there."""
    source = source.replace("\r\n", "\n")
    if insist := _INSIST.search(source) if "INSIST" in source else None:
        rest = source[insist.end() :]
        source = source[: insist.start()] + rest if rest else source[: insist.start()].rstrip("\n")
    text, patch = PatchText(source), Patch([], [], insist[1] if insist else None)
    text.open_envelope()
    while text or not patch.sections:
        patch.sections.append(_section(text, patch.operations))
    return patch


def _section(text: PatchText, operations: list[dict[str, str | int]]) -> Section:
    if not (header := _HEADER.fullmatch(text.peek())):
        raise text.expected("a header `[path#TAG]`, with the four hex digits of a read")
    text.take()
    path, edits, remove, destination = header[1], list[Edit](), False, None
    while (text and not text.peek().startswith("[")) or not (edits or remove or destination):
        word, line = text.peek().partition(" ")[0], text.index + 1
        if remove or destination:
            raise text.expected("a new header, as nothing may follow `REM` or `MV` in a section")
        if word not in _FORMS:
            body = ", or a `+` row of the text above" if edits and edits[-1].content else ""
            raise text.expected(f"PUT, CUT, REM or MV{body}")
        operation: dict[str, str | int] = {"line": line, "path": path, "operation": word}
        if found := _OPERATION.fullmatch(text.peek()):
            edits.append(_edit(text, found))
            operation["address"] = found[2]
        elif found := _MOVE.fullmatch(text.peek()):
            operation["destination"] = destination = found[1] or found[2] or found[3]
            text.take()
        elif text.peek().rstrip() == "REM" and not edits:
            remove = bool(text.take())
        else:
            raise text.expected(_FORMS[word])
        operations.append(operation)
    return Section(path, tuple(edits), tag=header[2].upper(), remove=remove, move_to=destination)


def _edit(text: PatchText, found: re.Match[str]) -> Edit:
    word, address, colon, name = found.groups()
    label, register = f"{word} {address} (patch line {text.index + 1})", Register(name or "")
    if (target := _target(address)) is None:
        raise text.expected(
            "an address: 0, N, N.=M, <N, >N, N*, <N* or >N*, with N from 1, $ or $-K"
        )
    if word == "CUT" and (colon or isinstance(target, Gap)):
        raise text.expected("`CUT` with lines or a block, not a gap, and without a colon")
    text.take()
    if colon:
        if not (body := text.take_added()):
            raise text.expected("a `+` row (`+` alone is a blank line; CUT deletes lines)")
        return Edit(target, body, label)
    if text.peek().startswith("+"):
        raise text.expected("no `+` rows, which only follow `PUT address:` with its colon")
    return Edit(target, "", label, register) if word == "CUT" else Edit(target, register, label)


def _target(address: str) -> Lines | BlockAt | Gap | None:
    if not (found := _ADDRESS.fullmatch(address)):
        return None
    side, single, star, first, last = found.groups()
    if single is None:
        return None if 0 in (_row(first), _row(last)) else Lines(_row(first), _row(last))
    row = _row(single)
    if row == 0:
        return None if star or side == "<" else Gap("after", 0)
    if side:
        return Gap("before" if side == "<" else "after", BlockAt(row) if star else row)
    return BlockAt(row) if star else Lines(row, row)


def _row(text: str) -> Row:
    return FromEnd(int(text[2:] or 0)) if text.startswith("$") else int(text)
