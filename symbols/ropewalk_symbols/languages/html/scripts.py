"""The scripts of an HTML, Vue or Svelte file, as a text of their own at the same offsets."""

import re
from dataclasses import replace

from ropewalk_symbols.language import Language
from ropewalk_symbols.languages.javascript import JAVASCRIPT
from ropewalk_symbols.languages.typescript import TSX, TYPESCRIPT

_SCRIPT = re.compile(
    rb"""<!--.*?(?:-->|\Z)|<script((?:\s(?:[^>"']|"[^"]*"|'[^']*')*+)?)>(.*?)(?:</script\b|\Z)""",
    re.DOTALL | re.IGNORECASE,
)
_ATTRIBUTE = re.compile(rb"""\s(type|lang)\s*=\s*["']?([^\s"']*)""", re.IGNORECASE)
_CODE_TYPE = re.compile(rb"|module|.*(?:script|babel|jsx)")
_BLANK = bytes(byte if byte in b"\r\n" else 32 for byte in range(256))
# A server fills these in before a browser sees the script.
_PLACEHOLDER = r"\{\{|\{%|<%|<\?"
_JAVASCRIPT = replace(JAVASCRIPT, gaps=_PLACEHOLDER)
_BY_LANG = {b"ts": TYPESCRIPT, b"typescript": TYPESCRIPT, b"tsx": TSX}


def scripts_of(text: bytes) -> tuple[Language, bytes]:
    """The scripts' language, and the page with spaces for everything else."""
    code, language = bytearray(text.translate(_BLANK)), _JAVASCRIPT
    for script in _SCRIPT.finditer(text):
        if script[2] is None:
            continue
        attributes = dict(_ATTRIBUTE.findall(script[1].lower()))
        if _CODE_TYPE.fullmatch(attributes.get(b"type", b"")):
            code[script.start(2) : script.end(2)] = script[2]
            language = _BY_LANG.get(attributes.get(b"lang", b""), language)
    return language, bytes(code)
