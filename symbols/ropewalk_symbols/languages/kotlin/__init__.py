"""Kotlin. Swift and Scala share its scanner rules, so their keywords are here too."""

from pathlib import Path

from ropewalk_symbols.language import Language, Lexicon, ScannerRules, node_types
from ropewalk_symbols.lexical import patterns

KOTLIN = Language(
    "Kotlin",
    ".kt .kts",
    Lexicon(
        "/\"'",
        comment=patterns.SLASH_COMMENT,
        nested_comment=True,
        literal=f"{patterns.RAW_TRIPLE_QUOTED}|{patterns.DOUBLE_QUOTED}|{patterns.CHARACTER}",
        decorator=patterns.AT_DECORATOR,
    ),
    grammar="tree_sitter_kotlin",
    queries=(Path(__file__).with_name("declarations.scm"),),
    scanner=ScannerRules(
        headers=(
            ("interface", r"(?:fun\s+)?(?:interface|protocol)\s+NAME"),
            (
                "function",
                r"(?:class\s+)?(?:fun|func|def)\s+(?:<[^(]*?>\s*)?(?:[\w.<>?, *]+\.)?NAME",
            ),
            ("variable", r"(?:class\s+)?(?:val|var|let)\s+(?:<[^(]*?>\s*)?(?:[\w.<>?]+\.)?NAME"),
            ("class", r"(?:enum\s+)?class\s+NAME"),
            ("struct", r"struct\s+NAME"),
            ("enum", r"enum\s+NAME"),
            ("trait", r"trait\s+NAME"),
            ("object", r"object\s+NAME"),
            ("extension", r"extension\s+(?P<name>[\w.]+)"),
            ("type", r"(?:typealias|type)\s+NAME"),
        ),
        member_headers=(("constructor", r"(?P<name>init|constructor)\??\s*[(<]"),),
        modifiers=r"(?:public|private|protected|internal|fileprivate)(?:\(set\)|\[\w+\])?|open"
        "|override|final|abstract|sealed|static|data|inline|suspend|const|lateinit|lazy|implicit"
        "|case|operator|infix|inner|annotation|mutating|required|convenience|weak|external",
        continues_after=r"(?:[,=|&.:]|=>|->)",
        continues_before=patterns.LEADING_OPERATOR,
        never_continues="(?:export|import|const|let|var|val) ",
        containers="companion",
    ),
    lists=node_types("source_file class_body block"),
    decorators=node_types("annotation"),
    modifier_lists=node_types("modifiers"),
    imports=r"import\b",
    # The grammar takes `@Name(arguments)` above a function for an expression.
    rewrites=((r'(?m)^[ \t]*@[\w.:]+(\([\w".:, =]*\))[ \t]*\r?$', ""),),
    package=r"package +[\w.`]+",
    import_statement=r"import +([^\n;]+)",
)
LANGUAGES = (KOTLIN,)
