"""Keeping the values and names in protected files out of servers' messages.

A server reads any file that the code imports or includes, and writes a constant's value into its
type. A message does not say where a value is from, so it may quote only what a readable file has.
The same holds for each name or number that a protected source file has.
"""

import re
from collections.abc import Callable, Iterable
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
# A shorter one is more often a count of the server's than a value.
_LONG_NUMBER = re.compile(r"\b\d{3,}\b")
_WORD = re.compile(r"\w+")


def worded(view: ServerView, traits: Traits, errors: Iterable[Error]) -> list[Error]:
    """The errors, each with the message that may be shown."""
    searches, protected_texts = iter(range(_MOST_SEARCHES)), cache(view.project.protected_texts)
    number_searches = iter(range(_MOST_SEARCHES))

    @cache
    def source_of(value: bytes) -> str | None:
        """A file that is not protected, and has the value. Empty if none has; None if unknown."""
        if found := next((path for path, text in view.texts.items() if _has(text, value)), None):
            return found
        if next(number_searches if value.isdigit() else searches, None) is None:
            return None
        return next(filter(view.project.text, sorted(view.project.mentioning(value))), "")

    @cache
    def is_protected(word: bytes) -> bool:
        return any(word_offsets(text, word) for text in protected_texts()) and not source_of(word)

    def without_protected_words(code: re.Match[str]) -> str:
        return _WORD.sub(lambda word: "..." if is_protected(word[0].encode()) else word[0], code[0])

    def worded_one(error: Error) -> Error:
        sources: dict[str, str] = {}

        def is_open(value: str) -> bool:
            if not value or _has(error.snapshot, value.encode()):
                return True
            if source := source_of(value.encode()):
                sources[value] = source
            return bool(source)

        def checked(quoted: re.Match[str]) -> str:
            quote = quoted[0][0]
            value = quoted[0][1:].removesuffix(quote).removesuffix("...")
            return quoted[0] if is_open(value) else f"{quote}...{quote}"

        def checked_number(number: re.Match[str]) -> str:
            """One that no file has is taken for the server's own."""
            return number[0] if is_open(number[0]) or source_of(number[0].encode()) == "" else "..."

        pattern = _values_in(error.message, traits)
        message = re.sub(pattern, checked, error.message) if pattern else error.message
        message = _MAY_BE_CODE.sub(without_protected_words, message)
        message = _LONG_NUMBER.sub(checked_number, message)
        return error._replace(shown=message, sources=tuple(sources.items()))

    return [worded_one(error) for error in errors]


def for_reader(error: Error, can_read: Callable[[str], bool]) -> Error:
    """A worded error, less the values from files that this reader's host keeps from it."""
    shown, sources = error.shown, []
    for value, path in sorted(error.sources, key=lambda each: -len(each[0])):
        if can_read(path):
            sources.append((value, path))
        else:
            shown = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", "...", shown)
    return error._replace(shown=shown, sources=tuple(sources))


def _values_in(message: str, traits: Traits) -> str:
    """The pattern of the quotations in a message that may be values."""
    if message.startswith(_IN_OTHER_FILE):
        return f"{_DOUBLE}|{_SINGLE}"
    if _SINGLE_QUOTED_TYPE.search(message):
        return _SINGLE
    return _DOUBLE if traits.double_quotes_values or "'\"" in message else ""


def _has(text: Snapshot | None, value: bytes) -> bool:
    return bool(text and value in bytes(text.rope))
