"""JavaScript and JSX. TypeScript builds on this, so its forms are here too."""

from pathlib import Path

from ropewalk_symbols.language import Language, Lexicon, ScannerRules, node_types
from ropewalk_symbols.lexical import patterns

_FUNCTION = r"(?:async\b\s*)?(?:function\b|(?:<[^=]*>\s*)?(?:\([^;]*?\)|[\w$]+)\s*(?::[^=;]+)?=>)"
# What can stand between a test function's name and its arguments, as in `it.only.each(`.
_MODIFIERS = (
    r"(?:\.(?:only|skip|todo|each|for|concurrent|sequential|serial|parallel|failing|fails?|fixme"
    r"|skipIf|runIf))*\s*[(`<]"
)
ECMASCRIPT_QUERY = Path(__file__).with_name("ecmascript.scm")

IMPORT_PHASE = (r'\bimport\s+(source|defer)\s+(?:\*|[\w$]+\s+from\s*")', "")

JAVASCRIPT = Language(
    "JavaScript",
    ".js .mjs .cjs .jsx",
    Lexicon(
        "/\"'`#",
        comment=rf"{patterns.SLASH_COMMENT}|\A#![^\r\n]*",
        literal=patterns.QUOTED,
        template="`",
        regex=True,
        decorator=patterns.AT_DECORATOR,
        file_comment=r"//!|/\*!|/// *<reference",
    ),
    grammar="tree_sitter_javascript",
    queries=(ECMASCRIPT_QUERY, Path(__file__).with_name("declarations.scm")),
    scanner=ScannerRules(
        headers=(
            ("function", r"function\b\s*\*?\s*NAME"),
            ("class", r"class\s+(?!extends\b)NAME"),
            ("interface", r"interface\s+NAME"),
            ("enum", r"(?:const\s+)?enum\s+NAME"),
            ("namespace", r"(?:namespace|module)\s+NAME"),
            ("type", r"type\s+NAME\s*[=<]"),
            ("function", rf"(?:const|let|var)\s+NAME\s*(?::[^=;]+)?=\s*{_FUNCTION}"),
            ("class", r"(?:const|let|var)\s+NAME\s*=\s*class\b"),
            ("variable", r"(?:const|let|var)\s+NAME"),
            ("function", rf"(?P<owner>[\w$.]+)\.NAME\s*=\s*(?:class\b|{_FUNCTION})"),
        ),
        member_headers=(
            ("getter", r"get\s+(?P<name>#?[\w$]+)\s*\("),
            ("setter", r"set\s+(?P<name>#?[\w$]+)\s*\("),
            ("method", rf"\*?\s*(?P<name>#?[\w$]+)\??\s*(?:[(<]|=\s*{_FUNCTION})"),
            ("field", r"(?P<name>#?[\w$]+)[?!]?\s*(?:[=:;]|\Z)"),
        ),
        modifiers="export|default|declare|abstract|async|static|public|private|protected"
        "|readonly|override",
        continues_after=patterns.TRAILING_OPERATOR,
        continues_before=rf"{patterns.LEADING_OPERATOR}|[-+] |>",
        never_continues="(?:export|import|const|let|var) ",
        containers="declare|namespace",
        nested_keyword="function",  # scripts keep their functions inside other, often unnamed, ones
        lists_names=r"(?:export )?(?:const|let|var)\s+[\w$]+\s*[=:]",
    ),
    lists=node_types(
        "program statement_block class_body switch_body object array interface_body object_type"
        " enum_body export_clause named_imports variable_declaration lexical_declaration"
    ),
    bare=node_types("jsx_text"),
    wrappers=node_types(
        "export_statement lexical_declaration variable_declaration ambient_declaration"
        " expression_statement"
    ),
    decorators=node_types("decorator"),
    declaring_calls=(
        ("suite", rf"(?:test\.describe|[fx]?describe|suite|context){_MODIFIERS}"),
        ("test", rf"(?:[fx]?it|x?test|specify|Deno\.test){_MODIFIERS}"),
    ),
    semicolons=True,
    imports=r"(?:import|export)\b|(?:const|let|var)\s*[{\[]|(?:module\.)?exports\b",
    exact_brackets=True,
    frames=("class C {\n…\n}", "x = {\n…\n}", "x = [\n…\n]", "switch (x) {\n…\n}"),
    rewrites_on_error=(
        (r'\s(class|for|default)=["{]', "_"),  # reserved words as JSX attributes
        IMPORT_PHASE,
    ),
    import_statement=r'import\s+(?:type\s+)?([\w$\s,*{}]+?)\s*\bfrom\s*"+'
    r'|(?:const|let|var)\s+([\w$\s,:{}]+?)\s*=\s*require\("+\)[\w.]*',
    members_need_type=True,
)
LANGUAGES = (JAVASCRIPT,)
