"""Dart. It has no grammar here, and the scanner reads it as Java."""

from ropewalk_symbols.language import Language
from ropewalk_symbols.languages.java import JAVA

DART = Language("Dart", ".dart", JAVA.lexicon, scanner=JAVA.scanner, check="brackets")
LANGUAGES = (DART,)
