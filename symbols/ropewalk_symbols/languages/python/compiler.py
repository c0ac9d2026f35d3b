"""Python's own compiler as a judge, lenient towards syntax newer than this interpreter."""

import re
import sys
import warnings
from pathlib import Path

from tree_sitter import Node, QueryCursor

from ropewalk_symbols.language import Language
from ropewalk_symbols.lexical.lines import line_end
from ropewalk_symbols.parsing.grammars import grammar, parse, query
from ropewalk_symbols.values import Fault, UnreadableError

_FILE = "<ropewalk syntax check>"
_NEWER_SYNTAX = (Path(__file__).with_name("newer_syntax.scm"),)
_MOST_BYTES = 512 << 10  # `compile` takes a few hundred times its text in memory
_OTHER_LINE = re.compile(r" \(detected at line \d+\)| on line \d+")
_LINE_BREAK = re.compile(rb"\r\n?|\n")
_NOT_A_BREAK = re.compile(rb"[^\r\n]")
_SINCE = {"parameters": (3, 12), "alias": (3, 12), "string": (3, 14), "exceptions": (3, 14)}
_SILENCE = ("ignore", None, Warning, re.compile(re.escape(_FILE)), 0)


def compiler_faults(python: Language, text: bytes, *, whole: bool) -> list[Fault] | None:
    """The first error, which is all that the compiler tells; None if the text is too long."""
    if len(text) > _MOST_BYTES:
        return None
    fault = _compile(text)
    if fault and grammar(python) and (older := _in_older_syntax(python, text)) != text:
        fault = _compile(older)
    if fault and not whole and fault.message.startswith("no binding for nonlocal"):
        return []
    return [fault] if fault else []


def _compile(text: bytes) -> Fault | None:
    # A filter that turns warnings into errors must not make valid code fail.
    if warnings.filters[:1] != [_SILENCE]:
        warnings.filterwarnings("ignore", module=re.escape(_FILE))
    try:
        # As a string, since the text is UTF-8 by now whatever its coding line says.
        source = text.decode(errors="surrogateescape")
        if not text.isascii():
            source = re.sub("[\udc80-\udcff]", "x", source)
        compile(source, _FILE, "exec", dont_inherit=True)
    except SyntaxError as error:
        start = max(text.find(b"\0"), 0) if error.lineno is None else 0
        for _, found in zip(range(1, error.lineno or 1), _LINE_BREAK.finditer(text), strict=False):
            start = found.end()
        return Fault(start, start, _OTHER_LINE.sub("", error.msg))
    except ValueError as error:
        return Fault(max(text.find(b"\0"), 0), len(text), str(error))
    except (RecursionError, MemoryError):
        raise UnreadableError("it is nested too deeply for Python's compiler") from None
    return None


def _in_older_syntax(python: Language, text: bytes) -> bytes:
    """The text at its own length, with newer constructs replaced by plain ones."""
    if not (tree := parse(python, text)):
        return text
    older = bytearray(text)
    captures = QueryCursor(query(python, _NEWER_SYNTAX)).captures(tree.root_node)
    for name in _SINCE:
        for node in captures.get(name, []) if sys.version_info < _SINCE[name] else []:
            if not node.has_error and (plain := _plain(name, node, text)):
                older[node.start_byte : node.start_byte + len(plain)] = plain
    return bytes(older)


def _plain(name: str, node: Node, text: bytes) -> bytes | None:
    """Older syntax of the same length for a capture; None if it needs none."""
    source = text[node.start_byte : node.end_byte]
    if name == "alias":
        return b"_ =(" + _NOT_A_BREAK.sub(b" ", source[4:-1]) + b")"
    if name == "exceptions":  # `except A, B:` but not `except A, B as error:`
        return None if b" as " in text[node.start_byte : line_end(text, node.start_byte)] else b"|"
    if name == "parameters":
        return re.sub(rb" (\r?\n)", rb"\\\1", _NOT_A_BREAK.sub(b" ", source))
    opening = text[slice(*node.child(0).byte_range)]
    quote = opening.lstrip(b"fFrRtT")
    holes = b"".join(text[slice(*c.byte_range)] for c in node.children if c.type == "interpolation")
    relaxed = sys.version_info < (3, 12) and any(
        mark in holes for mark in (quote, b"\\", b"#", b"\n")
    )
    if not relaxed and b"t" not in opening.lower():
        return None
    blank = _NOT_A_BREAK.sub(b" ", source)
    if b"\n" in source:
        return b'"""' + blank[3:-3] + b'"""' if len(source) >= 6 else None
    return b'"' + blank[1:-1] + b'"'
