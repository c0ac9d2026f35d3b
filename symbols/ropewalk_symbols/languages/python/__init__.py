"""Python. Its syntax check uses the interpreter's own compiler."""

from pathlib import Path

from ropewalk_symbols.language import Language, Lexicon, ScannerRules, node_types
from ropewalk_symbols.languages.python.compiler import compiler_faults
from ropewalk_symbols.lexical import patterns

PYTHON = Language(
    "Python",
    ".py .pyi .pyw",
    Lexicon(
        "#\"'",
        comment=patterns.HASH_COMMENT,
        literal="|".join(
            [patterns.TRIPLE_QUOTED, patterns.TRIPLE_QUOTED.replace('"', "'"), patterns.QUOTED]
        ),
        formatted=r"(?i)\b(?:r?[ft]|[ft]r)\Z",
        decorator=r"@[^\r\n(\[\x01]*",
        file_comment=patterns.ENCODING_COMMENT,
    ),
    grammar="tree_sitter_python",
    queries=(Path(__file__).with_name("declarations.scm"),),
    scanner=ScannerRules(
        headers=(
            ("function", r"(?:async\s+)?def\s+NAME"),
            ("class", r"class\s+NAME"),
            ("type", r"type\s+NAME\s*[=\[]"),
            ("variable", r"(?!(?:else|try|finally|except|lambda)\b)NAME[ \t]*(?:=(?!=)|:)"),
        ),
        braces=False,
        continues_after=r"\\",
        continues_before=r"(?:else|elif|except|finally)\b",
        never_continues="import ",
        definition=r"@|(?:def|class|async def) ",
        several_names="chained",
    ),
    lists=node_types("module block dictionary list set"),
    wrappers=node_types("decorated_definition expression_statement assignment"),
    decorators=node_types("decorator"),
    opens_body=":",
    definition_gap=2,
    docstring=r""":\s*\n\s*[rRuU]?(?:\"\"\"|\'\'\')""",
    imports=r"(?:lazy +)?(?:import|from)\b",
    compiler=compiler_faults,
    exact_brackets=True,
    frames=("async def f():\n for _ in _:\n…", "async def f():\n…", "x = [\n…]", "x = {\n…}"),
    rewrites_on_error=((r"(?m)^[ \t]*(lazy)[ \t]+(?:import|from)\b", "0;"),),
    misparsed=r"[\w.,: ]+=[ \t]*\r?\n",  # the grammar takes the next line for the missing value
    import_statement=r"from __future__ .*"
    r"|(?:lazy +)?(?:from +[\w.]+ +)?import +(?:\(([^)]*)\)|([^;\n]+))",
    epilogue=r'(?m)^(if __name__ *== *"{10} *:)',
)
LANGUAGES = (PYTHON,)
