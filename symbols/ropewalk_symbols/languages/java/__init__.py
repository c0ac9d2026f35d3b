"""Java."""

from pathlib import Path

from ropewalk_symbols.language import Language, Lexicon, ScannerRules, node_types
from ropewalk_symbols.lexical import patterns

JAVA = Language(
    "Java",
    ".java",
    Lexicon(
        "/\"'",
        comment=patterns.SLASH_COMMENT,
        literal=f"{patterns.TRIPLE_QUOTED}|{patterns.QUOTED}",
        decorator=patterns.AT_DECORATOR,
    ),
    grammar="tree_sitter_java",
    queries=(Path(__file__).with_name("declarations.scm"),),
    scanner=ScannerRules(
        headers=(
            ("class", r"(?:class|record|mixin)\s+NAME"),
            ("interface", r"@?interface\s+NAME"),
            ("enum", r"enum\s+NAME"),
            ("struct", r"struct\s+NAME"),
            ("namespace", r"namespace\s+(?P<name>[\w.]+)\s*\{"),
            ("", r"(?:import|package|using|namespace|return|throw|part|library)\b"),
        ),
        modifiers="public|private|protected|internal|static|final|abstract|sealed|non-sealed"
        r"|strictfp|partial|readonly|unsafe|@(?!interface)\w+",
        terminated=True,
        typed=True,
        open_ended=r"(?<![=!<>])=(?!=)",
        opaque_kinds=frozenset(),
        containers="namespace",
    ),
    lists=node_types("program class_body interface_body block constructor_body array_initializer"),
    bare=node_types("enum_body_declarations"),
    wrappers=node_types("field_declaration constant_declaration"),
    decorators=node_types("annotation marker_annotation"),
    modifier_lists=node_types("modifiers"),
    exact_brackets=True,
    frames=("class C {\n…\n}", "class C { void f() {\n…\n} }"),
    package=r"package +[\w.]+;",
    import_statement=r"import +(?:static +)?([\w.*]+);",
    members_need_type=True,
)
LANGUAGES = (JAVA,)
