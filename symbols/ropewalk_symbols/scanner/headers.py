"""What a statement declares, judged by how it begins."""

import re
from typing import NamedTuple

from ropewalk_symbols.lexical.lines import match_end
from ropewalk_symbols.scanner.rules import CompiledRules
from ropewalk_symbols.values import ByteRange

_CALL = re.compile(
    rb"(?<!\w)(?P<owner>(?:\w++(?:<[^<>()]*>)?::)*)"
    rb"(?P<name>operator\b\s*(?:\(\s*\)|[^(]+?)|~?(?<![\w@.])[A-Za-z_]\w*)\s*(?:<[^<>()]*>\s*)?\("
)
_POINTER = re.compile(
    rb"\(\s*(?:\w+\s*)?[*^][\s*]*(?:const\s+)?(?P<name>\w+)\s*(?:\[[^()]*)?\)\s*[(\[]"
)
_LAST_NAME = re.compile(
    rb"[\w*&>\]}?](?:\s|(?<=[*&}]))\s*(?P<owner>(?:\w+(?:<[^<>()]*>)?::)*)(?P<name>[A-Za-z_$][\w$]*)"
    rb"\s*(?:\[\s*\]\s*|__\w+\s*\(\s*\)\s*|\{\s*\}\s*)*(?:[=;,]|:\s*\d|\Z)"
)
_BEFORE_VALUE = re.compile(rb"(?:operator\s*[^\w\s(]+|<[^<>=]*=[^<>]*>|[^=])*")
_INITIALISERS = re.compile(rb"\)[\w\s]*:(?!:)|\b(?:throws|where)\b")
_NOT_A_NAME = re.compile(
    rb"if|for|foreach|while|switch|catch|return|sizeof|new|throw|noexcept|decltype|alignas|asm"
    rb"|requires|synchronized|void|int|char|__attribute__|__declspec|__asm__"
)
_GENERICS = re.compile(rb"<(?:[^<>=]|=>)*+>")
_LATER_ITEM = re.compile(
    rb",[\s*&]*(?:([A-Za-z_$][\w$]*)\s*(?=[=,;\[:]|\Z|[\w*][^>]*\Z)|[{\[]\s*[}\]]\s*=)"
)
_STORAGE = re.compile(rb"\b(?:static|extern|typedef|const)\b")
_ATTRIBUTE = re.compile(rb"__\w+|[A-Z0-9_]+")


class Header(NamedTuple):
    """A kind, and where the name and its qualifiers are."""

    kind: str
    name: ByteRange
    owner: bytes = b""
    scope: ByteRange | None = None


def keyword_header(
    patterns: CompiledRules, code: bytes, start: int, end: int, *, member: bool
) -> Header | None:
    """What the first matching header pattern declares. An empty kind means nothing."""
    position = match_end(patterns.modifiers, code, start)
    for kind, pattern in (patterns.member_headers if member else []) + patterns.headers:
        if found := pattern.match(code, position, min(end, position + 2048)):
            groups = found.groupdict()
            name = found.span("name") if kind else found.span()
            scope = name if kind in ("impl", "extension") else None
            scope = found.span("scope") if groups.get("scope") else scope
            return Header(kind, name, groups.get("owner") or b"", scope)
    return None


def typed_header(flat: bytes, code: bytes, start: int, *, member: bool) -> Header | None:
    """What a statement like C's declares. `flat` is its code with its brackets emptied."""

    def header(kind: str, found: re.Match[bytes], shift: int = start) -> Header:
        first, last = found.span("name")
        return Header(kind, (first + shift, last + shift), found.groupdict().get("owner") or b"")

    declared = flat[: match_end(_BEFORE_VALUE, flat, 0)]
    kind = "type" if re.search(rb"\btypedef\b", declared) else "variable"
    for opener in re.finditer(rb"\(", declared):
        if pointer := _POINTER.match(code, start + opener.start()):
            return header(kind, pointer, 0)
    signature = declared.partition(b"{")[0]
    if cut := _INITIALISERS.search(signature):
        signature = signature[: cut.start() + 1]
    calls = [call for call in _CALL.finditer(signature) if not _NOT_A_NAME.fullmatch(call["name"])]
    plain = [call for call in calls if not _ATTRIBUTE.fullmatch(call["name"])]
    named = _LAST_NAME.search(_without_generics(declared))
    if named and calls and (kind == "type" or not flat.rstrip(b"; ").endswith(b"}")):
        # `EXPORT(int) count;` declares a variable, but `int f(void) PURE;` does not.
        typed_before = _STORAGE.sub(b"", signature[: calls[-1].start()]).strip()
        if named.start("name") > calls[-1].start() and not typed_before and not member:
            return header(kind, named)
    if calls:
        call = (plain or calls)[-1 if plain or b"{" in declared else 0]
        defined = b"{" in declared or (declared.rstrip().endswith(b")") and b";" not in flat)
        if call.start() or defined or call["owner"] or (member and plain):
            return header(
                "type" if kind == "type" else "function" if defined else "prototype", call
            )
        return None
    return header(kind, named) if named else None


def _without_generics(code: bytes) -> bytes:
    while (plainer := re.sub(_GENERICS, lambda found: b"_" * len(found[0]), code)) != code:
        code = plainer
    return code


def later_items(flat: bytes, start: int) -> list[tuple[int, ByteRange | None]]:
    """Each comma of `int a = 1, b;` and the name after it; None for a destructuring pattern."""
    return [
        (start + item.start(), (start + item.start(1), start + item.end(1)) if item[1] else None)
        for item in _LATER_ITEM.finditer(_without_generics(flat))
    ]
