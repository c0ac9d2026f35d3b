"""What a query or the scanner finds, before it is known what each declaration is nested in."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from ropewalk_symbols.lexical.lines import shown
from ropewalk_symbols.values import ByteRange, Grouping

# Findings that only shape the names of others: an anonymous function, an element of an array.
LOCAL, ELEMENT = "local", "element"
KEY_PATH = "key path"  # a key whose name is a dotted path, which `named` splits

TYPES = {"class", "struct", "interface", "trait", "enum", "impl", "extension", "object", "union"}
_GENERICS = re.compile(r"<.*>|(?<=\w)\[.*\]|\.prototype$|::$|^[&*]+(?:'\w+ )?(?:mut )?", re.DOTALL)
_KEY_PART = re.compile(r""""((?:[^"\\]|\\.)*)"|'([^']*)'|([^.\s]+)""")


@dataclass(slots=True)
class Finding:
    """A declaration without its qualified name. See `Declaration` for the shared fields."""

    kind: str
    name: str
    name_span: ByteRange
    start: int
    end: int
    lead: int
    owner: str = ""  # a qualifier written into the declaration, such as a Go receiver
    scope: str = ""  # the name that it gives its children, if not its own
    grouping: Grouping = Grouping()  # noqa: RUF009 - a tuple
    scanned: bool = False
    sure: bool = True

    def moved(self, move: Callable[[int], int]) -> Finding:
        """The same, at the offsets that `move` gives."""
        keywords, comma, shared_with = grouping = self.grouping
        if keywords or comma is not None:
            keywords = keywords and (move(keywords[0]), move(keywords[1]))
            grouping = Grouping(keywords, None if comma is None else move(comma), shared_with)
        return Finding(
            self.kind,
            self.name,
            (move(self.name_span[0]), move(self.name_span[1])),
            move(self.start),
            move(self.end),
            move(self.lead),
            self.owner,
            self.scope,
            grouping,
            self.scanned,
            self.sure,
        )


def named(
    text: bytes, kind: str, span: ByteRange, owners: list[bytes], scope: ByteRange | None = None
) -> Finding:
    """A finding, not yet measured, with its name as a selector would spell it."""
    name, inner = _words(text[span[0] : span[1]]), ""
    owner = ".".join(_GENERICS.sub("", _words(each)) for each in owners)
    if scope:
        inner = _GENERICS.sub("", _words(text[scope[0] : scope[1]])).split("::")[-1]
        name = f"{kind} {_GENERICS.sub('', name)}" + f" for {inner}" * (scope != span)
    elif kind == KEY_PATH:
        *path, name = ["".join(part) for part in _KEY_PART.findall(name)]
        kind, owner = "key", ".".join(path)
    elif kind == "section":
        name = re.sub(r" #+$", "", name)
    elif len(name) > 2 and name[0] == name[-1] and name[0] in "\"'`":
        name = name[1:-1]
    elif kind in (*TYPES, "module", "namespace"):
        owner, _, name = _GENERICS.sub("", name).rpartition("::")
    elif name.startswith("operator "):
        name = name.partition("(")[0].strip()
    elif kind == "variable" and name.isupper():
        kind = "constant"
    return Finding(kind, name, span, *span, span[0], owner.replace("::", "."), inner)


def _words(text: bytes) -> str:
    return " ".join(shown(text).split())
