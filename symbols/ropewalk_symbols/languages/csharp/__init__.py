"""C#."""

from pathlib import Path

from ropewalk_symbols.language import Language, Lexicon, node_types
from ropewalk_symbols.languages.java import JAVA
from ropewalk_symbols.lexical import patterns

_VERBATIM_STRING = patterns.multiline(r'@\$?"', '(?:[^"]|"")*+"')

CSHARP = Language(
    "C#",
    ".cs",
    Lexicon(
        "/\"'@",
        comment=patterns.SLASH_COMMENT,
        literal="|".join(
            [
                patterns.RAW_TRIPLE_QUOTED,
                _VERBATIM_STRING,
                patterns.DOUBLE_QUOTED,
                patterns.CHARACTER,
            ]
        ),
        directives=True,
        decorator=r"(?=\[)",
        bound_comment="///(?!/)",
    ),
    grammar="tree_sitter_c_sharp",
    queries=(Path(__file__).with_name("declarations.scm"),),
    scanner=JAVA.scanner,
    lists=node_types("compilation_unit declaration_list block initializer_expression"),
    wrappers=node_types("variable_declaration field_declaration event_field_declaration"),
    decorators=node_types("attribute_list"),
    imports=r"using\s+\w+\s*=",
    exact_brackets=True,
    frames=JAVA.frames,
    gaps=r"^\s*#\s*(?:if|el|endif)",
    package=r"namespace +[\w.]+;",
    import_statement=r"using +(?:static +|\w+ *= *)?[\w.]+;",
    members_need_type=True,
)
LANGUAGES = (CSHARP,)
