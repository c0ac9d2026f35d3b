"""C. C++ builds on this, so its forms are here too."""

from dataclasses import replace
from pathlib import Path

from ropewalk_symbols.findings import TYPES
from ropewalk_symbols.language import Language, Lexicon, ScannerRules, node_types
from ropewalk_symbols.languages.c.declarators import DECLARATORS, unwrap
from ropewalk_symbols.lexical import patterns

_TYPE_HEADER = (
    r"(?:[A-Z_][A-Z0-9_]+(?:\([^()]*\))?\s+)*?NAME\s*(?:<[^{;]*>\s*)?(?:final\s*)?(?::[^:]|\{)"
)
_TEMPLATE = r"template\s*<(?:[^<>{;]|<(?:[^<>{;]|<[^<>{;]*>)*>)*>"
_RAW_STRING = patterns.multiline(r'R"(?P<fence>[^\s()\\"]{0,16})\(', r'(?s:.*?)\)(?P=fence)"')

SCANNER_RULES = ScannerRules(
    headers=(
        ("class", rf"class\s+{_TYPE_HEADER}"),
        ("struct", rf"struct\s+{_TYPE_HEADER}"),
        ("union", rf"union\s+{_TYPE_HEADER}"),
        ("enum", rf"enum\s+(?:class\s+|struct\s+)?{_TYPE_HEADER}"),
        ("namespace", r"namespace\s+(?P<name>[\w:]+)\s*\{"),
        ("type", r"using\s+NAME\s*="),
        ("", r"(?:using|namespace|return|static_assert|friend\s+(?:class|struct))\b"),
        ("", r"(?:class|struct|union|enum)\s+\w+\s*;"),
    ),
    modifiers=rf"{_TEMPLATE}|static|const|inline|typedef",
    terminated=True,
    typed=True,
    open_ended=r"\btypedef\b|(?<![=!<>])(?<!operator)=(?!=)(?![^<]*>[^;]*\()[^;]*\Z"
    r"|\b(?:class|struct|union|enum)\b(?:[^()]|__\w+\s*\( *\))*\Z",
    ignored=r"(?:public|private|protected|signals|Q_\w+)(?:\s+\w+)?\s*:(?!:)"
    r"|[A-Z_][A-Z0-9_]*(?:[ \t]*\((?:[^(){};]|\([^(){};]*\))*\))?(?=[ \t]*\r?\n[ \t]*\r?\n"
    r"\s*+[^{]|[ \t]*\r?\n[A-Z_][A-Z0-9_]*\([^\n]*\)[ \t]*\r?\n\s*+[^{])"
    r"|\w+_(?:BEGIN|END)_\w+\b(?!\s*\()",
    opaque_kinds=frozenset(),
    containers=r"extern\b|(?:inline )?namespace",
    prototypes=True,
    names_after_body=True,
    type_parameters=_TEMPLATE,
    lists_names=r"typedef\b",
)
C = Language(
    "C",
    ".c",
    Lexicon(
        "/\"'R",
        comment=patterns.SLASH_COMMENT,
        literal=f"{_RAW_STRING}|{patterns.DOUBLE_QUOTED}|{patterns.CHARACTER}",
        directives=True,
        decorator=r"(?=\[\[)",
        file_comment=r"/[/*][!/*]\s*(?:\*\s*)?[\\@]file\b",  # Doxygen's
    ),
    grammar="tree_sitter_c",
    queries=(Path(__file__).with_name("declarations.scm"),),
    scanner=replace(SCANNER_RULES, opaque_kinds=frozenset({*TYPES, "namespace"})),
    lists=node_types(
        "translation_unit compound_statement declaration_list field_declaration_list"
        " enumerator_list initializer_list"
    ),
    wrappers=node_types(
        "declaration field_declaration type_definition template_declaration linkage_specification"
        " friend_declaration"
    ),
    decorators=node_types("attribute_declaration"),
    unwrap_declarator=unwrap,
    declarators=DECLARATORS,
    semicolons=True,
    imports=r"using\b|#\s*include\b|[A-Z][A-Z0-9_]+\(|(?:class|struct|union|enum)\s+\w+\s*;",
    exact_brackets=True,
    # Names that look like macros, directives, continued lines, and `each(a, b) {`.
    macros=r"\b(?:[A-Z][A-Z0-9]*_\w*|[A-Z]{3,}|_\w+)\b|^\s*#|\\$"
    r"|^[ \t]+(?!(?:if|for|while|switch)\b)\w+ ?\(.*\)\s*\{",
    import_statement=r"# *include.*|using namespace .*",
    # An include guard, unlike a default for a macro, does not end right after its `#define`.
    epilogue=r"\A\s*# *ifndef +\w+\s+# *define .*+(?!\s*# *endif\s+\S)(?s:.*)\n(# *endif)\s*\Z",
)
LANGUAGES = (C,)
