"""PHP."""

from pathlib import Path

from ropewalk_symbols.language import Language, Lexicon, ScannerRules, node_types
from ropewalk_symbols.lexical import patterns

_MULTILINE_SINGLE_QUOTED = patterns.MULTILINE_DOUBLE_QUOTED.replace('"', "'")

PHP = Language(
    "PHP",
    ".php",
    Lexicon(
        "/\"'#<",
        comment=rf"{patterns.SLASH_COMMENT}|#(?!\[)[^\r\n]*",
        literal=f"{patterns.HEREDOC}|{patterns.MULTILINE_DOUBLE_QUOTED}|{_MULTILINE_SINGLE_QUOTED}",
        decorator=patterns.HASH_DECORATOR,
    ),
    grammar="tree_sitter_php:language_php",
    queries=(Path(__file__).with_name("declarations.scm"),),
    scanner=ScannerRules(
        headers=(
            ("function", r"function\s+&?NAME"),
            ("class", r"class\s+NAME"),
            ("interface", r"interface\s+NAME"),
            ("trait", r"trait\s+NAME"),
            ("enum", r"enum\s+NAME"),
            ("constant", r"const\s+NAME"),
        ),
        member_headers=(("field", r"(?:[\w?|\\]+\s+)?\$NAME"),),
        modifiers="public|private|protected|static|final|abstract|readonly",
        terminated=True,
        open_ended="=",
        ignored=r"<\?php|\?>",
        containers="namespace|declare",
    ),
    lists=node_types("declaration_list compound_statement array_creation_expression"),
    bare=node_types("text"),
    wrappers=node_types("const_declaration property_declaration"),
    decorators=node_types("attribute_list"),
    imports=r"use\b",
    frames=("<?php\n…", "<?php class C {\n…\n}"),
    package=r"namespace +[\w\\]+;",
    tags=(b"<?php", b"?>"),
    import_statement=r"(?<![ \t])use +(?:function +|const +)?([^;()]+);",
    members_need_type=True,
)
LANGUAGES = (PHP,)
