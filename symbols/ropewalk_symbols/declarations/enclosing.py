"""The name around an offset, read off the less indented lines above it. It needs no parse."""

import re
from time import monotonic

from ropewalk_buffers import Rope
from ropewalk_symbols.declarations.nesting import nest
from ropewalk_symbols.findings import TYPES, Finding, named
from ropewalk_symbols.language import Language
from ropewalk_symbols.lexical.lines import indent_at, line_start
from ropewalk_symbols.lexical.masking import mask, without_comments
from ropewalk_symbols.scanner.headers import keyword_header, typed_header
from ropewalk_symbols.scanner.rules import compiled_rules

_SECONDS = 0.012
_STEP = 16 << 10
_LONGEST_LINE = 400


def names_around(language: Language, rope: Rope, offsets: list[int]) -> list[str | None]:
    """The qualified name at each offset, as far as a few milliseconds for all of them allow."""
    # Each gets its share of the time, and whatever the ones before it did not use.
    now, share = monotonic(), _SECONDS / (len(offsets) or 1)
    return [
        _name_around(language, rope, min(max(offset, 0), len(rope)), now + share * turn)
        if monotonic() < now + _SECONDS
        else None
        for turn, offset in enumerate(offsets, 1)
    ]


def _name_around(language: Language, rope: Rope, offset: int, deadline: float) -> str | None:
    """The qualified name at an offset, without the outer parts not reached by `deadline`."""
    start = rope.line_start(rope.line_of(offset))
    headers = [rope.slice(start, start + _LONGEST_LINE).partition(b"\n")[0]]
    closes = headers[0].lstrip()[:1] in (b"}", b")", b"]", b"{")
    depth = indent_at(headers[0], 0) + closes if headers[0].strip() else _LONGEST_LINE
    while depth and start:
        base = max(start - _STEP, 0)
        text = b"\n" * (base == 0) + rope.slice(base, start)
        shallower = re.compile(rb"\n[ \t]{0,%d}(?![)\]}{#/*]|\w+:\s*\n)\S" % (depth - 1))
        if found := [line.end() for line in shallower.finditer(text)]:
            first = line_start(text, found[-1])
            headers.append(text[first : first + _LONGEST_LINE].partition(b"\n")[0])
            depth, start = indent_at(text, first), base + first - (base == 0)
        else:
            start = base and rope.line_start(rope.line_of(base) + 1)
            start = base if start >= base + _STEP else start
            if monotonic() > deadline:
                break
    findings: list[Finding] = []
    for header in reversed(headers):
        member = bool(findings) and findings[-1].kind in TYPES
        if finding := _declared(language, header, member=member, outermost=not findings):
            finding.start, finding.end = len(findings), 2 * len(headers) - len(findings)
            findings.append(finding)
    declarations = nest(findings, rope, language.separator)
    return declarations[-1].qualified_name if declarations else None


def _declared(language: Language, line: bytes, *, member: bool, outermost: bool) -> Finding | None:
    patterns, line = compiled_rules(language), line.strip()
    code = without_comments(mask(line, language.lexicon)) + b" {"
    head = keyword_header(patterns, code, 0, len(code), member=member)
    if head is None and patterns.rules.typed and (member or outermost) and b"(" in code:
        head = typed_header(code[: code.index(b"(")] + b"() {}", code, 0, member=member)
    if head is None or head.kind in ("", "group"):
        return None
    return named(line, head.kind, head.name, [head.owner], head.scope)
