"""Go."""

import re
from pathlib import Path

from tree_sitter import Node

from ropewalk_symbols.language import Language, Lexicon, ScannerRules, node_types
from ropewalk_symbols.lexical import patterns
from ropewalk_symbols.lexical.lines import line_start
from ropewalk_symbols.lexical.masking import mask, without_comments
from ropewalk_symbols.values import Declaration, would_damage

_LEXICON = Lexicon(
    "/\"'`",
    comment=patterns.SLASH_COMMENT,
    literal=f"{patterns.multiline('`', '[^`]*`')}|{patterns.QUOTED}",
    pragma="//(?:go:|export )",
)
_BARE_NAME = re.compile(rb"\s*[\w, ]+[ \t]*\r?\n")


def _is_parenthesized(wrapper: Node) -> bool:
    return wrapper.child(wrapper.child_count - 1).type == ")"


def _check_constant_deletion(text: bytes, old: Declaration) -> list[str]:
    """In a `const` group, a name without a value repeats the one above, and `iota` counts lines."""
    if not old.grouping.keywords or old.kind != "constant":
        return []
    group_end = text.find(
        b"\n" + text[line_start(text, old.start) : old.start][:-1] + b")", old.end
    )
    rest = without_comments(mask(text[old.end : group_end + 1], _LEXICON))
    if b"=" in text[old.start : old.end] and _BARE_NAME.match(rest.lstrip()):
        raise would_damage(old, "gives its value to the constants after it")
    if rest.strip() and b"iota" in text[old.grouping.keywords[1] : group_end]:
        return ["Its group counts with `iota`, so the constants after it may change value."]
    return []


GO = Language(
    "Go",
    ".go",
    _LEXICON,
    grammar="tree_sitter_go",
    queries=(Path(__file__).with_name("declarations.scm"),),
    scanner=ScannerRules(
        headers=(
            ("method", r"func\s*\(\s*(?:\w+\s+)?\*?\s*(?P<owner>\w+)[^()]*\)\s*NAME\s*\("),
            ("function", r"func\s+NAME"),
            ("struct", r"type\s+NAME(?:\[[^\n]*\])?\s+struct\b"),
            ("interface", r"type\s+NAME(?:\[[^\n]*\])?\s+interface\b"),
            ("type", r"type\s+NAME"),
            ("constant", r"const\s+NAME"),
            ("variable", r"var\s+NAME"),
            ("group", r"(?P<name>const|var|type)\s*\("),
        ),
        member_headers=(("method", r"NAME\("),),
        continues_after=patterns.TRAILING_OPERATOR,
        never_continues="(?:import|const|var) ",
        opaque_kinds=frozenset({"struct"}),
        several_names="before_value",
        groups=(("const", "constant"), ("var", "variable"), ("type", "type")),
    ),
    lists=node_types(
        "source_file statement_list literal_value field_declaration_list const_declaration"
        " var_spec_list"
    ),
    wrappers=node_types("type_declaration const_declaration var_declaration var_spec_list"),
    is_group=_is_parenthesized,
    types_follow_names=True,
    check_deletion=_check_constant_deletion,
    exact_brackets=True,
    frames=("func f() {\n…\n}", "var x = T{\n…\n}", "const (\n…\n)"),
    package=r"package +\w+",
    import_statement=r"import *(?:\(([^)]*)\)|\s([^\n;]+))",
)
LANGUAGES = (GO,)
