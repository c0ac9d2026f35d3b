"""JSON. Its syntax check uses Python's `json`, and lets comments pass."""

import json
import re
from dataclasses import replace
from pathlib import Path

from ropewalk_symbols.language import Language, Lexicon, node_types
from ropewalk_symbols.lexical import patterns
from ropewalk_symbols.lexical.masking import COMMENT, FILLER, mask, without_comments
from ropewalk_symbols.values import Fault

_LEXICON = Lexicon('/"', comment=patterns.SLASH_COMMENT, literal=patterns.DOUBLE_QUOTED)
_MASKED_COMMENT = re.compile(COMMENT + FILLER + b"*")
_TRAILING_COMMA = re.compile(rb"(?<=[^\s\[{,])\s*(,)\s*[\]}]")


def _faults(text: bytes, *, trailing_commas: bool) -> list[Fault]:
    """The first error that is left once comments, and perhaps trailing commas, are blanked."""
    if not (fault := _strict_fault(text)):
        return []
    masked, plain = mask(text, _LEXICON), bytearray(text)
    spans = [comment.span() for comment in _MASKED_COMMENT.finditer(masked)]
    if trailing_commas:
        spans += [comma.span(1) for comma in _TRAILING_COMMA.finditer(without_comments(masked))]
    for start, end in spans:
        plain[start:end] = b" " * (end - start)
    fault = _strict_fault(bytes(plain)) if spans else fault
    return [fault] if fault and plain.strip() else []


def _strict_fault(text: bytes) -> Fault | None:
    try:
        # Latin-1 keeps offsets in bytes. The hooks save memory and accept numbers of any size.
        json.loads(text.decode("latin-1"), parse_int=len, object_pairs_hook=lambda _: None)
    except json.JSONDecodeError as error:
        return Fault(error.pos, error.pos, error.msg.removesuffix(" at").removesuffix(" starting"))
    return None


JSON = Language(
    "JSON",
    ".json .webmanifest .ipynb",
    _LEXICON,
    grammar="tree_sitter_json",
    queries=(Path(__file__).with_name("declarations.scm"),),
    lists=node_types("object array"),
    bare=node_types("document"),
    compiler=lambda text, _: _faults(text, trailing_commas=False),
    is_one_value=True,
    frames=("{…}", '{…"":0}', "[…]", "[…0]"),
)
JSONC = replace(
    JSON,
    files=".jsonc .code-workspace .babelrc .eslintrc.json devcontainer.json .devcontainer.json"
    " tsconfig*.json jsconfig*.json .vscode/*.json",
    compiler=lambda text, _: _faults(text, trailing_commas=True),
)
LANGUAGES = (JSON, JSONC)
