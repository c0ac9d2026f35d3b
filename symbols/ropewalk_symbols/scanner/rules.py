"""A language's scanner rules, compiled."""

import re
from functools import cache

from ropewalk_symbols.language import Language, ScannerRules

_NAME = r"(?P<name>[\w$\x80-\xff]+)"


class CompiledRules:
    """The patterns of a `ScannerRules`, under the same names. `rules` has its other fields."""

    def __init__(self, rules: ScannerRules) -> None:
        def compiled(pattern: str) -> re.Pattern[bytes]:
            return re.compile(pattern.replace("NAME", _NAME).encode("latin-1"))

        self.rules = rules
        self.headers = [(kind, compiled(pattern)) for kind, pattern in rules.headers]
        self.member_headers = [(kind, compiled(pattern)) for kind, pattern in rules.member_headers]
        self.modifiers = compiled(rf"(?:(?:{rules.modifiers})\s+(?![(=:]))*")
        self.continues_after = compiled(rf"(?:{rules.continues_after})\Z")
        self.continues_before = compiled(rules.continues_before)
        self.never_continues = compiled(rules.never_continues)
        self.open_ended = compiled(rules.open_ended)
        self.definition = compiled(rules.definition)
        self.ignored = compiled(rules.ignored)
        self.containers = compiled(rules.containers)
        self.type_parameters = compiled(rules.type_parameters)
        self.lists_names = compiled(rules.lists_names)


@cache
def compiled_rules(language: Language) -> CompiledRules:
    """The rules of a language that has some."""
    assert language.scanner
    return CompiledRules(language.scanner)
