"""What a declaration takes from the rest of its file. Names are matched as words, not by scope."""

import re
from collections.abc import Set

from ropewalk_symbols.language import Language
from ropewalk_symbols.lexical.lines import compiled, shown
from ropewalk_symbols.lexical.masking import mask, without_comments
from ropewalk_symbols.values import Declaration, Needs

_WORD = re.compile(r"\w+")
_FREE_NAME = re.compile(r"(?<!\w)(?<![^.]\.)(?<!::)(?<!->)\w+")
_OWN_MEMBER = re.compile(r"\b(?:self|this|cls|Self)(?:\.|::|->)(\w+)")
_LITERAL = re.compile(rb'"+')
# What may be code inside a string: a hole, or all of it as a quoted type.
_IN_LITERAL = re.compile(r"""\{([^{}\n]*)\}|\$(\w+)|\A["']([A-Z][\w.\[\], |]*)["']\Z""")
# One of an import's list. What stands directly before a brace is the path of those inside it.
_ITEM = re.compile(r"(?<![^\s,;{(])[^\s,;{}()][^,;{}()]*+(?!\{)")
_GO_VERSION = re.compile(r'[./]v\d+"')
_EMPTY_GROUP = re.compile(r"[\w:.\\]*\{[\s,]*\}")
_SPARE_SEPARATOR = re.compile(r"(?:\A|(?<=[{(]))\s*[,;][\s,;]*|[,;](?=\s*(?:[,;})]|\Z))")


class FileNames:
    """The names that a text imports and declares."""

    def __init__(self, text: bytes, language: Language, declarations: list[Declaration]) -> None:
        self._text, self._declarations = text, declarations
        self._code = without_comments(mask(text, language.lexicon))
        pattern = compiled(rf"(?m)^[ \t]*(?:{language.import_statement})")
        self._imports = list(pattern.finditer(self._code))

    def provided(self) -> set[str]:
        """The names at top level, and whole the imports that do not say which names they bring."""
        found = {each.name for each in self._declarations if not each.depth}
        for statement in self._imports_at(len(self._text)):
            head, items, tail = self._parts(statement)
            found |= {*_all_bound(items), _spaced(head + items + tail)}
        return found

    def needs(self, moved: Declaration, provided: Set[str]) -> Needs:
        """What a declaration would lack in a file that has the `provided`."""
        used = self._used(moved) - {moved.name}
        wanted, imports, imported = used - provided, [], set[str]()
        for statement in self._imports_at(moved.lead):
            head, items, tail = self._parts(statement)
            imported |= _all_bound(items)
            if _spaced(head + items + tail) in provided:
                continue
            if (kept := _narrowed(items, wanted)) or not items:
                imports.append(_spaced(head + kept + tail))
        visible = [
            each.name
            for each in self._declarations
            if each.name in wanted
            and not moved.lead <= each.name_start < moved.end
            and moved.qualified_name.startswith(each.qualified_name.removesuffix(each.name))
        ]
        unused = sorted(used & imported - self._words_outside(moved))
        return Needs([*dict.fromkeys(imports)], [*dict.fromkeys(visible)], unused)

    def _imports_at(self, offset: int) -> list[re.Match[bytes]]:
        """The imports but for those in the bodies of functions that an offset is not in."""
        others = [
            each
            for each in self._declarations
            if each.kind in ("function", "method") and not each.start < offset < each.end
        ]
        return [i for i in self._imports if not any(d.start < i.start() < d.end for d in others)]

    def _parts(self, statement: re.Match[bytes]) -> tuple[str, str, str]:
        """An import's list without comments, and what stands before and after it."""
        group, end = statement.lastindex, statement.end()
        edges = statement.span(group) if group else (end, end)
        spans = (statement.start(), edges[0]), edges, (edges[1], end)
        head, items, tail = (self._uncommented(*span) for span in spans)
        # Quoted items, which only Go has, are separated by line endings.
        return head, _spaced(re.sub(r'(?<=")\s*\n(?=\s*\S)', ";", items)), tail

    def _uncommented(self, start: int, end: int) -> str:
        def restored(literal: re.Match[bytes]) -> bytes:
            return self._text[start + literal.start() : start + literal.end()]

        return shown(_LITERAL.sub(restored, self._code[start:end]))

    def _used(self, moved: Declaration) -> set[str]:
        code = bytearray(self._code)
        for each in self._declarations:
            if moved.lead <= each.name_start < moved.end:
                code[each.name_start : each.name_end] = b" " * (each.name_end - each.name_start)
        pieces = [shown(bytes(code[moved.lead : moved.end]))]
        for literal in _LITERAL.finditer(self._code, moved.lead, moved.end):
            holes = _IN_LITERAL.findall(shown(self._text[slice(*literal.span())]))
            pieces += map("".join, holes)
        text = "\n".join(pieces)
        return {*_FREE_NAME.findall(text), *(_OWN_MEMBER.findall(text) if moved.depth else ())}

    def _words_outside(self, moved: Declaration) -> set[str]:
        """Those of strings and comments too, so that no import is wrongly called unused."""
        rest = bytearray(self._text)
        for start, end in [(moved.lead, moved.end), *(each.span() for each in self._imports)]:
            rest[start:end] = b" " * (end - start)
        return set(_WORD.findall(shown(bytes(rest))))


def _all_bound(items: str) -> set[str]:
    return {name for item in _ITEM.finditer(items) for name in _bound(item)}


def _bound(item: re.Match[str]) -> list[str]:
    """The names that an item of an import's list may bind."""
    text = item[0].strip()
    if text == "self":  # Rust's name for the path before the brace
        return _WORD.findall(item.string[: item.string.rfind("{", 0, item.start())])[-1:]
    words = _WORD.findall(_GO_VERSION.sub("", text))
    if '"' in text:
        return words[-1:] if text.startswith('"') else words[:1]
    if "." in text and " " not in text and text.islower():  # `import os.path` binds `os`
        return [words[0], words[-1]]
    return words[-1:]


def _narrowed(items: str, wanted: Set[str]) -> str:
    """An import's list with only its wildcards and the wanted names."""

    def kept(item: re.Match[str]) -> str:
        is_wildcard = item[0].rstrip().endswith(("*", "._"))
        return item[0] if is_wildcard or not wanted.isdisjoint(_bound(item)) else ""

    items, emptied = _ITEM.sub(kept, items), 1
    while emptied:
        items, emptied = _EMPTY_GROUP.subn("", items)
    return _SPARE_SEPARATOR.sub("", re.sub(r" +(?=[,;])", "", items)).strip()


def _spaced(text: str) -> str:
    return " ".join(text.split())
