"""Swift."""

from pathlib import Path

from ropewalk_symbols.language import Language, Lexicon, node_types
from ropewalk_symbols.languages.kotlin import KOTLIN
from ropewalk_symbols.lexical import patterns

_RAW_STRING = patterns.multiline('(?P<fence>#+)"', '(?s:.*?)"(?P=fence)')

SWIFT = Language(
    "Swift",
    ".swift",
    Lexicon(
        '/"#',
        comment=patterns.SLASH_COMMENT,
        nested_comment=True,
        literal=f"{_RAW_STRING}|{patterns.TRIPLE_QUOTED}|{patterns.DOUBLE_QUOTED}",
        decorator=patterns.AT_DECORATOR,
    ),
    grammar="tree_sitter_swift",
    queries=(Path(__file__).with_name("declarations.scm"),),
    scanner=KOTLIN.scanner,
    lists=node_types("source_file class_body statements"),
    decorators=node_types("attribute"),
    modifier_lists=node_types("modifiers"),
    imports=r"import\b",
    import_statement=r"import .*",
)
LANGUAGES = (SWIFT,)
