"""CSS: rules, at-rules and custom properties.

The grammar rejects much valid CSS, such as `@container (width > 1px)` and `12.5%` in keyframes. So
it is shown only the shape of a style sheet, and the syntax check does not use it.
"""

from pathlib import Path

from ropewalk_symbols.language import Language, Lexicon, ScannerRules, node_types
from ropewalk_symbols.languages.css.names import SEPARATOR, selects
from ropewalk_symbols.languages.css.statements import COMMENT, LITERAL, faults, simplified

_PRELUDE = r"(?P<name>[^{};]*[^{};\s])\s*"

CSS = Language(
    "CSS",
    ".css",
    Lexicon("/\"'\\uU", comment=COMMENT, literal=LITERAL, file_comment=r"/\*!"),
    grammar="tree_sitter_css",
    queries=(Path(__file__).with_name("declarations.scm"),),
    scanner=ScannerRules(
        headers=(
            ("variable", r"(?P<name>--[-\w\x80-\xff]+)\s*:"),
            ("at-rule", rf"(?=@){_PRELUDE}[{{;]"),
            ("rule", rf"(?![-\w]+:\s){_PRELUDE}\{{"),
        ),
        terminated=True,
        container_kinds=frozenset({"rule", "at-rule"}),
    ),
    separator=SEPARATOR,
    selects=selects,
    lists=node_types("stylesheet block"),
    heading=r"(?!--)",  # all but custom properties
    compiler=lambda text, _: faults(text),
    frames=("a{…}",),
    simplified=simplified,
)
LANGUAGES = (CSS,)
