"""Bash."""

from pathlib import Path

from tree_sitter import Node

from ropewalk_symbols.language import Language, Lexicon, ScannerRules, node_types
from ropewalk_symbols.lexical import patterns

_RAW_STRING = patterns.multiline("'", "[^']*'")


def _declares_several(wrapper: Node) -> bool:
    """Whether it is like `export a=1 b=2`."""
    names = sum(child.type != "word" for child in wrapper.named_children)
    return wrapper.type == "declaration_command" and names > 1


BASH = Language(
    "Bash",
    ".sh .bash .bashrc .bash_profile",
    Lexicon(
        "#\"'<\\",
        comment=patterns.SPACED_HASH_COMMENT,
        literal=rf"\\[^\r\n]|{patterns.HEREDOC}|{patterns.MULTILINE_DOUBLE_QUOTED}|{_RAW_STRING}",
    ),
    grammar="tree_sitter_bash",
    queries=(Path(__file__).with_name("declarations.scm"),),
    scanner=ScannerRules(
        headers=(
            ("function", r"function\s+(?P<name>[^\s(){}]+)"),
            ("function", r"(?P<name>[^\s(){}=$\"]+)\s*\(\s*\)"),
        ),
        continues_after=r"[\\|&]",
        continues_before=r"\{|(?:fi|done|esac|else|elif|then|do)\b",
        never_continues="(?:export|let) ",
    ),
    lists=node_types("program compound_statement do_group"),
    bare=node_types("list"),
    wrappers=node_types("declaration_command redirected_statement"),
    is_group=_declares_several,
    imports=r"(?:alias|source|\.) ",
)
LANGUAGES = (BASH,)
