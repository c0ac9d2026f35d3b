"""One list of findings from a tree with errors in it and from the scanner."""

import re
from bisect import bisect_right
from itertools import accumulate

from ropewalk_symbols.findings import ELEMENT, LOCAL, Finding
from ropewalk_symbols.lexical.lines import indent_at, line_start
from ropewalk_symbols.parsing.drift import ParsedText
from ropewalk_symbols.parsing.grammars import errors
from ropewalk_symbols.scanner.rescan import SCANS

_CLOSING = re.compile(rb"[ \t]*(?:\}|end\b)")


class ErrorRanges:
    """Where a tree is in error."""

    def __init__(self, parsed: ParsedText) -> None:
        self._text = bytes(parsed.rope)
        spans = sorted(node.byte_range for node in errors(parsed.tree.root_node))
        self._starts = [start for start, _ in spans]
        self._reach = list(accumulate((end for _, end in spans), max))

    def touches(self, start: int, end: int) -> bool:
        """Whether there is an error in a span, or on the line above, where its start may be."""
        above = line_start(self._text, max(line_start(self._text, start) - 1, 0))
        index = bisect_right(self._starts, end + 1)
        return index > 0 and self._reach[index - 1] >= above

    def holds(self, offset: int) -> bool:
        """Whether an offset is inside an error that begins before it."""
        index = bisect_right(self._starts, offset - 1)
        return index > 0 and self._reach[index - 1] > offset


def reconciled(parsed: ParsedText, from_tree: list[Finding]) -> list[Finding]:
    """The tree's findings where it has no error, and the scanner's elsewhere."""
    language, text, damage = parsed.language, bytes(parsed.rope), ErrorRanges(parsed)
    scan = SCANS.scan(parsed.path, language, parsed.snapshot) if language.scanner else None
    scanned = scan.findings if scan else []
    by_name = {finding.name_span[0]: finding for finding in scanned if finding.kind != LOCAL}
    # Macros mislead a grammar even where it sees no error.
    macros = bool(language.macros)
    result = []
    for finding in from_tree:
        if finding.kind in (LOCAL, ELEMENT):
            result.append(finding)
            continue
        other = by_name.pop(finding.name_span[0], None)
        if damage.touches(finding.lead, finding.end):
            if not other and macros and finding.kind != "macro":
                continue
            finding.sure = is_laid_out(text, finding.start, finding.end)
            if (
                finding.kind == "key"
                and damage.holds(finding.start)
                and indent_at(text, finding.start)
            ):
                finding.sure = False  # the keys around it may be lost, which falsifies its path
            if other and (other.start, other.end) == (finding.start, finding.end):
                finding.sure, finding.scanned, other = other.sure or finding.sure, True, None
            result.append(other or finding)
            continue
        if other and other.sure and (other.start, other.end) != (finding.start, finding.end):
            finding.sure = not macros and is_laid_out(text, finding.start, finding.end)
        elif other and not other.sure:
            finding.sure = is_laid_out(text, finding.start, finding.end)
        result.append(other if other and macros and other.kind == "class" else finding)
    # A missing bracket, too, can hide declarations far from where the parser notices it.
    anywhere = macros or (scan and not scan.is_balanced)
    return result + [f for f in by_name.values() if anywhere or damage.touches(f.lead, f.end)]


def is_laid_out(text: bytes, start: int, end: int) -> bool:
    """Whether indentation agrees that a span is whole.

    Nothing after it is indented into it, and only a closing line stands as far left as its first.
    """
    depth = indent_at(text, start)
    after = re.compile(rb"[^\n]*\n\s*?^([ \t]*)\S", re.MULTILINE).match(text, end)
    if after and len(after[1]) > depth:
        return False
    shallow = re.compile(rb"\n[ \t]{0,%d}(?![)\]}>{#]|end\b)\S" % depth)
    last, closes = indent_at(text, end - 1), _CLOSING.match(text, line_start(text, end - 1))
    return not shallow.search(text, start, end) and (last == depth if closes else last >= depth)
