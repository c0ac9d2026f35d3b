"""Rust."""

from pathlib import Path

from ropewalk_symbols.language import Language, Lexicon, ScannerRules, node_types
from ropewalk_symbols.lexical import patterns

_RAW_STRING = patterns.multiline(r'r(?<![^\Wbc]r)(?P<fence>#*)"', '(?s:.*?)"(?P=fence)')

SCANNER_RULES = ScannerRules(
    headers=(
        ("function", r"(?:const\s+(?:(?:unsafe|async|extern|\"+)\s+)*)?fn\s+(?:r#)?NAME"),
        ("struct", r"struct\s+NAME"),
        ("union", r"union\s+NAME"),
        ("enum", r"enum\s+NAME"),
        ("trait", r"trait\s+NAME"),
        ("type", r"type\s+NAME"),
        ("module", r"mod\s+NAME"),
        ("constant", r"const\s+NAME"),
        ("variable", r"(?:static(?:\s+mut)?|var)\s+NAME"),
        ("macro", r"macro_rules!\s*NAME"),
        (
            "impl",
            r"impl\b\s*(?:<(?:->|[^<>]|<(?:->|[^<>]|<[^<>]*>)*>)*+>\s*)?(?:const\s+)?!?"
            r"(?P<name>[^{]+?)(?:\s+for\s+(?P<scope>[^{]+?))?\s*(?:\bwhere\b|\{)",
        ),
    ),
    modifiers=r'pub(?:\s*\([^()]*\))?|async|unsafe|default|auto|extern|"+|export|inline',
    terminated=True,
    open_ended=r"\A(?![^=]*\b(?:fn|impl|trait|struct|enum|union|macro_rules)\b)"
    r"[^=]*\b(?:const|static|type|use|let|var)\b",
    ignored=r"#!",
    containers=r"extern\b",
)
RUST = Language(
    "Rust",
    ".rs",
    Lexicon(
        "/\"'r",
        comment=patterns.SLASH_COMMENT,
        nested_comment=True,
        literal=f"{_RAW_STRING}|{patterns.MULTILINE_DOUBLE_QUOTED}|{patterns.CHARACTER}",
        decorator=patterns.HASH_DECORATOR,
        file_comment=r"//!|/\*!",
        bound_comment=r"///(?!/)|/\*\*(?![*/])",
    ),
    grammar="tree_sitter_rust",
    queries=(Path(__file__).with_name("declarations.scm"),),
    scanner=SCANNER_RULES,
    lists=node_types("source_file block declaration_list match_block array_expression"),
    decorators=node_types("attribute_item"),
    imports=r"(?:pub\b[^;]*?)?use\b|(?!(?:e?print|write|assert|debug_|format|matches|vec))[\w:]+!",
    exact_brackets=True,
    import_statement=r"(?:pub(?:\(\w+\))? +)?use +([^;]+);",
)
LANGUAGES = (RUST,)
