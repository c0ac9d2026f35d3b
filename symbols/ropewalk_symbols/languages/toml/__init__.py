"""TOML."""

from pathlib import Path

from ropewalk_symbols.language import Language, Lexicon, node_types
from ropewalk_symbols.lexical import patterns

_RAW_STRING = patterns.multiline("'''", "(?s:.*?)'''")
TOML = Language(
    "TOML",
    ".toml Cargo.lock uv.lock poetry.lock",
    Lexicon(
        "#\"'",
        comment=patterns.SPACED_HASH_COMMENT,
        literal="|".join([patterns.TRIPLE_QUOTED, _RAW_STRING, patterns.QUOTED]),
    ),
    grammar="tree_sitter_toml",
    queries=(Path(__file__).with_name("declarations.scm"),),
    lists=node_types("document array"),
    heading=r"\[",
    epilogue=r'(?m)^(\[\[?[\w.\-" ]+\]\]?)[ \t]*\r?$',
)
LANGUAGES = (TOML,)
