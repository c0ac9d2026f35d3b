"""C++, and `.h` files, which may be either language: this grammar reads nearly all C."""

from dataclasses import replace
from pathlib import Path

from ropewalk_symbols.languages.c import SCANNER_RULES, C

CPP = replace(
    C,
    name="C++",
    files=".h .cc .cpp .cxx .c++ .hh .hpp .hxx .ipp .tcc .cu .cuh",
    grammar="tree_sitter_cpp",
    queries=(*C.queries, Path(__file__).with_name("declarations.scm")),
    scanner=SCANNER_RULES,
    # The grammar takes `class APP_API Box {` for a function.
    rewrites=((r"\b(?:class|struct) +([A-Z0-9]+_[A-Z0-9_]*) +\w+\s*(?:final\s*)?[:{]", ""),),
)
LANGUAGES = (CPP,)
