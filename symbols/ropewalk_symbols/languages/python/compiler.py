"""Python's own compiler as a judge, lenient towards syntax newer than this interpreter."""

import re
import sys
import warnings

from ropewalk_symbols.languages.python.newer_syntax import in_older_syntax
from ropewalk_symbols.values import Fault, UnreadableError

_FILE = "<ropewalk syntax check>"
_MOST_BYTES = 512 << 10  # `compile` takes a few hundred times its text in memory
_OTHER_LINE = re.compile(r" \(detected at line \d+\)| on line \d+")
_LINE_BREAK = re.compile(rb"\r\n?|\n")
_SILENCE = ("ignore", None, Warning, re.compile(re.escape(_FILE)), 0)


def compiler_faults(text: bytes, whole: bool) -> list[Fault] | None:
    """The first error, which is all that the compiler tells; None if the text is too long."""
    if len(text) > _MOST_BYTES:
        return None
    fault = _compile(text)
    if fault and sys.version_info < (3, 15) and (older := in_older_syntax(text)) != text:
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
    except RecursionError, MemoryError:
        raise UnreadableError("it is nested too deeply for Python's compiler") from None
    return None
