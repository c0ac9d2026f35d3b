"""TypeScript and TSX."""

from dataclasses import replace
from pathlib import Path

from ropewalk_symbols.languages.javascript import ECMASCRIPT_QUERY, IMPORT_PHASE, JAVASCRIPT

TYPESCRIPT = replace(
    JAVASCRIPT,
    name="TypeScript",
    files=".ts .mts .cts",
    grammar="tree_sitter_typescript:language_typescript",
    queries=(
        ECMASCRIPT_QUERY,
        Path(__file__).with_name("declarations.scm"),
    ),
    rewrites_on_error=(
        (r'(?<=[\w>)\]}"])(?<!=>)\s*\n[ \t]*([ \t])<[\s\w]', ";"),  # a call signature after a type
        (r"(?<=[<,])\s*(in out|in|out) +\w", ""),
        (r"\bexport (type) \*", ""),
        (r'\b(import\("+\))\.', "_"),
        (r"\bfor\s*(?:await\s*)?\(\s*((?:await +)?using) +[\w$]+ +of\b", "const"),
        IMPORT_PHASE,
    ),
)
TSX = replace(TYPESCRIPT, name="TSX", files=".tsx", grammar="tree_sitter_typescript:language_tsx")
LANGUAGES = (TYPESCRIPT, TSX)
