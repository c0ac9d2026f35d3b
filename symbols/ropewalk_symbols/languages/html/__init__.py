"""HTML, Vue and Svelte: blocks of markup, and the declarations of their scripts."""

from ropewalk_symbols.language import Language, Lexicon, node_types
from ropewalk_symbols.languages.html.scripts import scripts_of

HTML = Language(
    "HTML",
    ".html .htm .vue .svelte",
    Lexicon(""),
    grammar="tree_sitter_html",
    embedded=scripts_of,
    bare=node_types("document raw_text text"),
)
LANGUAGES = (HTML,)
