"""Zig. It has no grammar here, and the scanner reads it as Rust."""

from dataclasses import replace

from ropewalk_symbols.language import NEVER, Language
from ropewalk_symbols.languages.kotlin import KOTLIN
from ropewalk_symbols.languages.rust import SCANNER_RULES

ZIG = Language(
    "Zig",
    ".zig",
    replace(KOTLIN.lexicon, decorator=NEVER),
    scanner=SCANNER_RULES,
    check="brackets",
)
LANGUAGES = (ZIG,)
