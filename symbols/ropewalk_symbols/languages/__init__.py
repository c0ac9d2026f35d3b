"""One folder for each language. Any folder here that defines `LANGUAGES` is picked up."""

from functools import lru_cache
from importlib import import_module
from pathlib import PurePath
from pkgutil import iter_modules

from ropewalk_symbols.language import Language
from ropewalk_symbols.languages.plain import PLAIN_TEXT

LANGUAGES: tuple[Language, ...] = tuple(
    language
    for module in iter_modules(__path__)
    for language in import_module(f"{__name__}.{module.name}").LANGUAGES
)
_BY_FILE = {name: language for language in LANGUAGES for name in language.files.split()}
_GLOBS = [name for name in _BY_FILE if "*" in name]


@lru_cache(maxsize=1024)
def language_of(path: str) -> Language:
    """The language that a file's name implies: by a glob, else by its name, else by its suffix."""
    file = PurePath(path)
    names = [*filter(file.match, _GLOBS), file.name, file.suffix.lower()]
    return next((_BY_FILE[name] for name in names if name in _BY_FILE), PLAIN_TEXT)
