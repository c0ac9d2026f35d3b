"""Ruby."""

from pathlib import Path

from ropewalk_symbols.language import Language, Lexicon, ScannerRules, node_types
from ropewalk_symbols.lexical import patterns

_BLOCK_COMMENT = patterns.multiline("(?m:^)=begin", r"(?s:.*?)\n=end")
RUBY = Language(
    "Ruby",
    ".rb .rake .gemspec Rakefile Gemfile",
    Lexicon(
        "#\"'</=",
        comment=f"{patterns.HASH_COMMENT}|{_BLOCK_COMMENT}",
        literal=f"{patterns.HEREDOC}|{patterns.QUOTED}",
        regex=True,
        file_comment=f"{patterns.ENCODING_COMMENT}|# *frozen_string_literal",
    ),
    grammar="tree_sitter_ruby",
    queries=(Path(__file__).with_name("declarations.scm"),),
    scanner=ScannerRules(
        headers=(
            ("function", r"def\s+(?:self\.)?(?P<name>\w+[?!=]?|[^\s(]+)"),
            ("class", r"class\s+(?P<name>[\w:]+)"),
            ("module", r"module\s+(?P<name>[\w:]+)"),
            ("constant", r"(?P<name>[A-Z]\w*)\s*=(?![=~])"),
        ),
        modifiers="private|protected|public",
        braces=False,
        continues_after=r"[,\\=]",
        continues_before=r"(?:end|rescue|ensure|else|elsif|when)\b|\.",
        definition=r"(?:def|class) ",
    ),
    lists=node_types("program body_statement hash array"),
    bare=node_types("then"),
    imports=r"(?:alias\w*|attr_\w+|delegate|def_delegators?|define_method|autoload)\b",
    import_statement=r"require(?:_relative)?[ (].*",
)
LANGUAGES = (RUBY,)
