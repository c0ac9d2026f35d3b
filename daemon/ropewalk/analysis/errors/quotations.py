"""Keeping the values and names in protected files out of servers' messages.

A server reads any file that the code imports or includes, and writes a constant's value into its
type. A message does not say where a value is from, so it may quote only what a readable file has.
The same holds for each name or number that a protected source file has.
"""

import re
from collections.abc import Iterable
from functools import cache

from ropewalk.analysis.servers.table import Traits
from ropewalk.analysis.servers.view import Error, ServerView
from ropewalk_buffers import Snapshot, word_offsets

# Each goes through the text of the whole project. Past these, a value is left out.
_MOST_SEARCHES = 8
# A long value is cut short, perhaps with its closing quote.
_DOUBLE = r'"(?:[^"\\]|\\.?)*"?'
_SINGLE = r"'(?:[^'\\]|\\.?)*'?"
# clangd's words for an error in a file that need not be code, so that any name may be a value.
_IN_OTHER_FILE = "In included file"
_SINGLE_QUOTED_TYPE = re.compile(r"""Literal\[[^"\]]*'""")
# Quoted text, or else a word that is not plain prose: it has a capital, a digit or an underscore.
_MAY_BE_CODE = re.compile(r"""`[^`]*`|'[^']*'|"[^"]*"|(?<!^)\b\w*[A-Z\d_]\w*""")
_WORD = re.compile(r"\w+")


def worded(view: ServerView, traits: Traits, errors: Iterable[Error]) -> list[Error]:
    """The errors, each with the message that may be shown."""
    searches, protected_texts = iter(range(_MOST_SEARCHES)), cache(view.project.protected_texts)

    @cache
    def is_readable(value: bytes) -> bool:
        if any(_has(text, value) for text in view.texts.values()):
            return True
        paths = view.project.mentioning(value) if next(searches, None) is not None else ()
        return any(map(view.project.text, paths))

    @cache
    def is_protected(word: bytes) -> bool:
        return any(word_offsets(text, word) for text in protected_texts()) and not is_readable(word)

    def without_protected_words(code: re.Match[str]) -> str:
        return _WORD.sub(lambda word: "..." if is_protected(word[0].encode()) else word[0], code[0])

    def shown(error: Error) -> str:
        def checked(quoted: re.Match[str]) -> str:
            quote = quoted[0][0]
            value = quoted[0][1:].removesuffix(quote).removesuffix("...").encode()
            is_open = not value or _has(error.snapshot, value) or is_readable(value)
            return quoted[0] if is_open else f"{quote}...{quote}"

        pattern = _values_in(error.message, traits)
        message = re.sub(pattern, checked, error.message) if pattern else error.message
        return _MAY_BE_CODE.sub(without_protected_words, message)

    return [error._replace(shown=shown(error)) for error in errors]


def _values_in(message: str, traits: Traits) -> str:
    """The pattern of the quotations in a message that may be values."""
    if message.startswith(_IN_OTHER_FILE):
        return f"{_DOUBLE}|{_SINGLE}"
    if _SINGLE_QUOTED_TYPE.search(message):
        return _SINGLE
    return _DOUBLE if traits.double_quotes_values or "'\"" in message else ""


def _has(text: Snapshot | None, value: bytes) -> bool:
    return bool(text and value in bytes(text.rope))
