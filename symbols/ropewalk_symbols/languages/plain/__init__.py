"""Any file that no other language claims. The scanner looks for forms that many share."""

from ropewalk_symbols.language import Language, ScannerRules
from ropewalk_symbols.languages.java import JAVA

PLAIN_TEXT = Language(
    "plain text",
    "",
    JAVA.lexicon,
    scanner=ScannerRules(
        headers=(
            ("function", r"(?:function|func|fun|fn|defp?|sub|proc|rpc)\s+NAME\s*(?:[({]|do\b)"),
            ("type", r"(?:class|struct|interface|enum|message|service|contract)\s+NAME[^\n;]*\{"),
        ),
        modifiers="pub|public|private|export|static",
        continues_before=r"\{|end\b",
        containers=r"extern\b|namespace|declare",
    ),
    check="none",
)
LANGUAGES = (PLAIN_TEXT,)
