"""Scala."""

from pathlib import Path

from ropewalk_symbols.language import Language, node_types
from ropewalk_symbols.languages.kotlin import KOTLIN

SCALA = Language(
    "Scala",
    ".scala .sc .sbt",
    KOTLIN.lexicon,
    grammar="tree_sitter_scala",
    queries=(Path(__file__).with_name("declarations.scm"),),
    scanner=KOTLIN.scanner,
    lists=node_types("compilation_unit template_body block indented_block"),
    bare=node_types("indented_cases"),
    decorators=node_types("annotation"),
    modifier_lists=node_types("modifiers"),
    imports=r"(?:import|export)\b",
    package=r"package +[\w.]+(?=[ \t]*\r?\n)",
    import_statement=r"import +([\w.]+\{[^}]*\}|[^\n;]+)",
)
LANGUAGES = (SCALA,)
