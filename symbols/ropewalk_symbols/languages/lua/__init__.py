"""Lua."""

from pathlib import Path

from ropewalk_symbols.language import Language, Lexicon, ScannerRules, node_types
from ropewalk_symbols.lexical import patterns

_LONG_COMMENT = patterns.multiline(r"--\[(?P<level>=*)\[", r"(?s:.*?)\](?P=level)\]")
_LONG_STRING = patterns.multiline(r"\[(?P<fence>=*)\[", r"(?s:.*?)\](?P=fence)\]")
LUA = Language(
    "Lua",
    ".lua",
    Lexicon(
        "-\"'[",
        comment=rf"{_LONG_COMMENT}|--[^\r\n]*",
        literal=f"{_LONG_STRING}|{patterns.QUOTED}",
    ),
    grammar="tree_sitter_lua",
    queries=(Path(__file__).with_name("declarations.scm"),),
    scanner=ScannerRules(
        headers=(
            ("function", r"(?:local\s+)?function\s+(?:(?P<owner>[\w.]+)[.:])?NAME"),
            ("function", r"(?:local\s+)?(?:(?P<owner>[\w.]+)\.)?NAME\s*=\s*function\b"),
            ("variable", r"local\s+NAME"),
        ),
        braces=False,
        continues_after=r"[,=.]",
        continues_before=r"(?:end|else|elseif|until)\b|\{",
        several_names="before_value",
    ),
    lists=node_types("chunk block table_constructor"),
    wrappers=node_types("variable_declaration"),
    imports=r"[\w.]+\s*=(?!=)",  # `M.name = other`, which the query does not list
)
LANGUAGES = (LUA,)
