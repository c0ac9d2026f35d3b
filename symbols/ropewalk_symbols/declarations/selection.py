"""Selectors such as `Outer.name@12`, and the refusals when one does not pick one declaration."""

import re
from collections import Counter
from dataclasses import dataclass

from rapidfuzz import fuzz, process

from ropewalk_buffers import Rope
from ropewalk_symbols.findings import Finding
from ropewalk_symbols.language import Language
from ropewalk_symbols.values import Declaration, SymbolError

_MOST_LISTED = 30
_PLACE = re.compile(r"(.+?)\s*@\s*(\d{1,12})(?::(\d{1,12}))?", re.DOTALL)
_SPELLINGS = (
    (re.compile(r"^\(\*?(\w+)\)\."), r"\1."),  # (*Server).Run
    (re.compile(r"\[(\d+)\]"), r".\1"),
    (re.compile(r"^#+ |\(\)$"), ""),
    (re.compile(r"\.prototype\.|::|(?<=\w)[:#](?=\w)"), "."),
)
_CALLABLE = {"function", "method", "constructor", "getter", "setter", "prototype", "macro"}
_TYPES = {"type", "class", "struct", "interface", "enum", "trait", "union", "object"}
_VALUES = {"variable", "constant", "field", "property"}
# What a `kind` means when no declaration has exactly that kind.
_FAMILIES = {
    **dict.fromkeys(["function", "method", "func", "fn", "def", "fun"], _CALLABLE),
    **dict.fromkeys(["type", "class"], _TYPES),
    **dict.fromkeys([*_VALUES, "var", "let", "const", "val"], _VALUES),
    "describe": {"suite"},
    "it": {"test"},
    **dict.fromkeys(["module", "namespace", "mod"], frozenset({"module", "namespace"})),
}
# These repeat the name of a class or a function, so they are picked only if nothing else is.
_SECONDARY = {"constructor", "prototype", "suite", "test"}


@dataclass(frozen=True, slots=True)
class Selector:
    """A name as an agent wrote it, the plain spelling of it, and perhaps a place."""

    written: str
    plain: str
    line: int | None
    column: int | None
    language: Language

    @classmethod
    def parse(cls, text: str, language: Language) -> Selector:
        """Reads a selector. No text is invalid, though it may match nothing."""
        name, line, column = text.strip(), None, None
        if place := _PLACE.fullmatch(name):
            name, line, column = place[1], int(place[2]), int(place[3]) if place[3] else None
        if language.selects:
            return cls(name, name, line, column, language)
        plain = name
        for pattern, spelling in _SPELLINGS:
            plain = pattern.sub(spelling, plain)
        return cls(name, plain.lstrip("."), line, column, language)

    def named(self, declarations: list[Declaration]) -> list[Declaration]:
        """Those that have the name, wherever they are and of whatever kind."""
        if selects := self.language.selects:
            return [each for each in declarations if selects(self.written, each.qualified_name)]
        return [
            each
            for each in declarations
            if _is_named(each, self.plain) or _is_named(each, self.written)
        ]

    def may_mean(self, findings: list[Finding]) -> list[Finding]:
        """Those that could be `named`, to judge by their own names alone."""
        if self.language.selects:
            return findings
        plain, written = self.plain.endswith, self.written.endswith
        return [each for each in findings if plain(each.name) or written(each.name)]

    def narrowed(self, named: list[Declaration], kind: str | None, rope: Rope) -> list[Declaration]:
        """Those of the `named` that also fit the kind and the selector's place."""
        if kind := (kind or "").strip().lower():
            family = _FAMILIES.get(kind, ())
            named = [d for d in named if d.kind == kind] or [d for d in named if d.kind in family]
        if (line := self.line) is not None:
            named = [d for d in named if d.first_line == line] or [
                d for d in named if rope.line_of(d.lead) < line <= d.last_line
            ]
        if self.column is not None:
            named = [d for d in named if _column(d, rope) == self.column]
        whole_paths = [d for d in named if d.kind == "key" and d.qualified_name == self.plain]
        return whole_paths or [d for d in named if d.kind not in _SECONDARY] or named


def choose(
    selector: Selector, kind: str | None, declarations: list[Declaration], rope: Rope
) -> Declaration:
    """The one declaration that is meant, or a refusal that says how to name it."""
    named = selector.named(declarations)
    meant = selector.narrowed(named, kind, rope)
    if len(meant) > 1:
        raise SymbolError(
            "ambiguous_symbol",
            f"`{selector.written}` is declared {len(meant)} times. Pass one of these selectors:\n"
            + _listing(meant, named, rope, selector.language),
        )
    if not meant and named:
        wanted = f" of kind {kind}" * bool(kind) + f" at line {selector.line}" * bool(selector.line)
        raise SymbolError(
            "symbol_not_found",
            f"There is no `{selector.written}`{wanted}. With that name there is:\n"
            + _listing(named, named, rope, selector.language),
        )
    if not meant:
        raise SymbolError("symbol_not_found", _unknown(selector, declarations))
    if not (found := meant[0]).sure:
        raise SymbolError(
            "unsure_boundary",
            f"`{found.qualified_name}` starts at line {found.first_line}, but the code there does "
            "not parse and its end is uncertain. Edit it by text or by line numbers.",
        )
    return found


def _is_named(declaration: Declaration, name: str) -> bool:
    qualified = declaration.qualified_name
    return qualified == name or (
        len(name) >= len(declaration.name) and qualified.endswith("." + name)
    )


def _column(declaration: Declaration, rope: Rope) -> int:
    return declaration.name_start - rope.line_start(declaration.first_line - 1) + 1


def _listing(
    listed: list[Declaration], named: list[Declaration], rope: Rope, language: Language
) -> str:
    rows = []
    lines = Counter(each.first_line for each in named)
    for each in listed[:_MOST_LISTED]:
        name = each.qualified_name
        alone = Selector.parse(name, language)
        if alone.narrowed(alone.named(named), None, rope) != [each]:
            name += f"@{each.first_line}"
            name += f":{_column(each, rope)}" if lines[each.first_line] > 1 else ""
        rows.append(f"  line {each.first_line}, {each.kind}: {name}")
    if len(listed) > _MOST_LISTED:
        rows.append(f"  and {len(listed) - _MOST_LISTED} more; add the outer name or @LINE")
    return "\n".join(rows)


def _unknown(selector: Selector, declarations: list[Declaration]) -> str:
    message = f"No declaration of `{selector.written}` is in this file."
    if not declarations:
        return f"{message} None at all was found in it, so edit it by text or by line numbers."
    last = selector.plain.rpartition(selector.language.separator)[2].lower()
    names = [each.name.lower() for each in declarations]
    near = process.extract(last, names, scorer=fuzz.ratio, limit=5, score_cutoff=55)
    # A name can be a list, such as `h1, h2`, which is far from each of its items by spelling.
    lists = [i for i, name in enumerate(names) if last in map(str.strip, name.split(","))]
    indexes = list(dict.fromkeys([*lists, *(index for _, _, index in near)]))[:5]
    shown = [declarations[index] for index in indexes] or declarations[:10]
    listing = ", ".join(f"{d.qualified_name} ({d.kind}, line {d.first_line})" for d in shown)
    return f"{message} {'Nearest names' if indexes else 'Its declarations begin with'}: {listing}."
